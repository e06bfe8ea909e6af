package load

import (
	"github.com/penstock/penstock/internal/keyed"
	"github.com/penstock/penstock/loadmeta"
)

// OnFileCounts has report called before each try at the commit of files into
// a keyed table, once each Outcome says what its rows do. report may be nil.
func (l *Prepared) OnFileCounts(report func()) {
	l.OnCounts(func(count keyed.Counter) {
		l.countFiles(count)
		if report != nil {
			report()
		}
	})
}

// countFiles rests on the load's rows being those of its loaded files, in the order of the files.
func (l *Prepared) countFiles(count keyed.Counter) {
	counts := make([]loadmeta.Upserts, len(l.Files))
	var first int64
	for i := range counts {
		end := first + l.Outcome(i).RowsLoaded
		counts[i] = loadmeta.Upserts(count(first, end))
		first = end
	}
	l.fileCounts = counts
}
