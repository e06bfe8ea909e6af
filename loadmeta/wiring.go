package loadmeta

import (
	"context"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/stage"
)

// inside has, as its methods, the functions that the module's other packages may call and users may not.
type inside struct{}

type accessor = wiring.Accessor[inside]

var _ = new(LoadMetadata).accessor // only other packages use it, which a linter cannot see

// ruleFinder returns which of a ledger's records count now.
type ruleFinder = func(context.Context) (lake.Rules, error)

// peerFinder returns the other ledgers whose loads from under a root count too.
type peerFinder = func(context.Context, access.Root) ([]lake.Peer, error)

// NewForTable returns the load metadata of a table. peers may be nil.
func (inside) NewForTable(l *lake.Lake, table catalog.Table, peers peerFinder) *LoadMetadata {
	return &LoadMetadata{lake: l, ledger: table.Ledger(), rules: l.BulkRules, peers: peers}
}

// NewForCopy is NewForTable for a bulk COPY that is about to load. After a Check, the
// table remembers each loaded file among the files for the whole of its retention again.
func (inside) NewForCopy(l *lake.Lake, table catalog.Table, peers peerFinder) *LoadMetadata {
	return &LoadMetadata{lake: l, ledger: table.Ledger(), rules: l.BulkRules, peers: peers, renews: true}
}

// NewForPipe returns the load metadata of a pipe. peers may be nil.
func (inside) NewForPipe(l *lake.Lake, pipe catalog.Pipe, rules ruleFinder, peers peerFinder) *LoadMetadata {
	return &LoadMetadata{lake: l, ledger: pipe.Ledger(), rules: rules, peers: peers}
}

// FindUnchanged reports which of the files a table has certainly loaded, and need not Check.
func (inside) FindUnchanged(ctx context.Context, m *LoadMetadata, from *stage.Stage, files []stage.File) ([]bool, error) {
	return m.findUnchanged(ctx, from, files)
}

// LoadsOf returns, for each file, the records that a ledger and its peers have of the file's loads.
func (inside) LoadsOf(ctx context.Context, m *LoadMetadata, from *stage.Stage, files []stage.File) ([][]*catalog.Record, error) {
	return m.loadsOf(ctx, from, files)
}

// NewEntry returns a stored record as users see it.
func (inside) NewEntry(r *catalog.Record) *Entry { return newEntry(r) }

// NewRecord returns the stored form of an outcome.
func (inside) NewRecord(o *Outcome) catalog.FileLoad { return newRecord(o) }
