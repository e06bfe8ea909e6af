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
	return ledgers.NewForPipe(p.engine.lake, p.stored, p.currentRules, p.currentPeers)
}

// currentRules say which of the pipe's records count, by its retention as it is now.
func (p *Pipe) currentRules(ctx context.Context) (lake.Rules, error) {
	s, err := p.snapshot(ctx)
	if err != nil {
		return lake.Rules{}, err
	}
	return s.rules(), nil
}

func (p *Pipe) pruneHistory(ctx context.Context) {
	p.engine.lake.Prune(ctx, p.stored.Ledger(), p.currentRules)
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
	from, err := parseCursor(cursor)
	if err != nil {
		return Report{}, p.wrap(err)
	}
	if _, err := p.fileSnapshot(ctx); err != nil {
		return Report{}, err
	}
	page, next, position, err := p.engine.lake.Catalog.History(ctx, p.stored.Ledger(), catalog.Span{}, from)
	if err != nil {
		return Report{}, p.wrap(fmt.Errorf("read the history: %w", err))
	}
	return Report{
		Entries:  newEntries(page),
		Next:     formatCursor(next),
		Complete: cursor == "" || from.Seq > position.PrunedSeq,
	}, nil
}

const cursorLayout = "%d_%d"

func formatCursor(key catalog.RecordKey) string {
	return fmt.Sprintf(cursorLayout, key.Seq, key.Ordinal)
}

func parseCursor(cursor string) (catalog.RecordKey, error) {
	var key catalog.RecordKey
	if cursor == "" {
		return key, nil
	}
	_, err := fmt.Sscanf(cursor, cursorLayout, &key.Seq, &key.Ordinal)
	// Sscanf ignores whatever follows the numbers, so the cursor is also written back.
	if err != nil || formatCursor(key) != cursor || key.Ordinal < 0 {
		return catalog.RecordKey{}, fmt.Errorf("%s is not a cursor that Report gave", types.Quote(cursor))
	}
	return key, nil
}

func newEntries(records []catalog.Record) []*loadmeta.Entry {
	var entries []*loadmeta.Entry
	for i := range records {
		entries = append(entries, ledgers.NewEntry(&records[i]))
	}
	return entries
}
