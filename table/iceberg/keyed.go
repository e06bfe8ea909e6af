package iceberg

import (
	"iter"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	icetable "github.com/apache/iceberg-go/table"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
)

// An upsert cannot be published as a delete and then an append, since a reader of the snapshot
// between them would miss the key. Nor can it move ahead of a compaction, since it may delete from
// the file that the compaction wrote. So the commits of a keyed table keep their order, and are cut
// into runs: those that change rows, and those that only compact. Each run gives one
// snapshot with its net change, which therefore shows the table as the run's last commit left it.

// isKeyed reports whether a commit changed the files of a keyed table.
func isKeyed(c catalog.FileChange) bool {
	hasIndex := func(f catalog.AddedFile) bool {
		_, found := datafile.IndexOf(f.Path)
		return found
	}
	return len(c.Deletions) > 0 || slices.ContainsFunc(slices.Concat(c.Loaded, c.Rewritten, c.Removed), hasIndex)
}

// endOfKeyedVersion returns the last commit that fits within maxRounds, each of which is two runs.
func endOfKeyedVersion(log []catalog.LoggedCommit, latest int64) int64 {
	runs := 0
	for run := range splitBy(log, func(c catalog.LoggedCommit) bool { return c.Kind == catalog.Compaction }) {
		if runs == 2*maxRounds {
			return run[0].Seq - 1
		}
		runs++
	}
	return latest
}

func groupKeyed(commits []catalog.FileChange, kinds map[int64]catalog.CommitKind) (changes []difference) {
	for run := range splitBy(commits, func(c catalog.FileChange) bool { return kinds[c.Seq] == catalog.Compaction }) {
		changes = append(changes, netChange(run, kinds))
	}
	return slices.DeleteFunc(changes, difference.isEmpty)
}

// netChange returns what some commits did together.
func netChange(commits []catalog.FileChange, kinds map[int64]catalog.CommitKind) difference {
	net := newDifference(icetable.OpOverwrite)
	keepsRows := true
	for _, c := range commits {
		// A commit may delete some or all of the rows of a file that it adds.
		net.add(c.Loaded)
		net.add(c.Rewritten)
		for _, d := range c.Deletions {
			if net.deleted[d.Path] == nil {
				net.deleted[d.Path] = roaring.New()
			}
			net.deleted[d.Path].Or(d.Positions)
		}
		net.remove(c.Removed)
		keepsRows = keepsRows && kinds[c.Seq] == catalog.Compaction
	}
	switch {
	case keepsRows:
		net.operation = icetable.OpReplace
	case len(net.added) == 0:
		net.operation = icetable.OpDelete
	case len(net.removed)+len(net.deleted) == 0:
		net.operation = icetable.OpAppend
	}
	return net
}

// splitBy cuts a slice wherever the result of the test changes.
func splitBy[T any](all []T, test func(T) bool) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for from, to := 0, 0; from < len(all); from = to {
			result := test(all[from])
			for to < len(all) && test(all[to]) == result {
				to++
			}
			if !yield(all[from:to]) {
				return
			}
		}
	}
}
