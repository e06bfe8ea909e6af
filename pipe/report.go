package pipe

import (
	"context"
	"fmt"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/loadmeta"
)

// LoadMetadata returns what the pipe remembers: its history, its load errors
// and its usage.
func (p *Pipe) LoadMetadata() *loadmeta.LoadMetadata {
	own := ledgers.New(p.engine.lake, p.stored.Ledger(), func(ctx context.Context) (lake.Rules, error) {
		v, err := p.view(ctx)
		if err != nil {
			return lake.Rules{}, err
		}
		return v.rules(), nil
	})
	return ledgers.WithPeers(own, p.bulkPeer)
}

// Report is a page of a pipe's history.
type Report struct {
	Entries []*loadmeta.Entry // up to 500, oldest first; empty if there is nothing new
	// Next is the cursor that goes on from here. It stays valid across restarts.
	Next string
	// Complete is false if entries after the cursor given have been pruned or forgotten.
	Complete bool
}

// Report returns the outcomes after a cursor, so that a caller sees each exactly
// once. The empty cursor starts at the oldest that is kept.
func (p *Pipe) Report(ctx context.Context, cursor string) (Report, error) {
	const layout = "%d_%d"
	var from catalog.RecordKey
	if cursor != "" {
		if _, err := fmt.Sscanf(cursor, layout, &from.Seq, &from.Ordinal); err != nil || fmt.Sprintf(layout, from.Seq, from.Ordinal) != cursor {
			return Report{}, p.wrap(fmt.Errorf("%s is not a cursor that Report gave", types.Quote(cursor)))
		}
	}
	if _, err := p.fileView(ctx); err != nil {
		return Report{}, err
	}
	page, next, marks, err := p.engine.lake.Catalog.History(ctx, p.stored.Ledger(), catalog.Span{}, from)
	if err != nil {
		return Report{}, err
	}
	report := Report{Next: fmt.Sprintf(layout, next.Seq, next.Ordinal), Complete: cursor == "" || from.Seq > marks.PrunedSeq}
	for i := range page {
		report.Entries = append(report.Entries, ledgers.Entry(&page[i]))
	}
	return report, nil
}
