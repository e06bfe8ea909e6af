package change

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
)

// NewTable is a table to create, or to put in the place of another.
//
// Its rows are written before it has a name, and one commit then makes it whole. A
// replacement keeps the old table's id, so no reader finds the name free and Iceberg
// keeps its address. Its columns get field ids that the old table never used.
type NewTable struct {
	catalog.Creation
	// Define returns the definition. It is called again after a conflict.
	Define func(ctx context.Context) (catalog.TableDefinition, error)
	// Fill, if it is not nil, writes rows for the draft and applies the commit with them.
	Fill func(ctx context.Context, draft catalog.TableState, commit *catalog.Commit) error
}

// mostRebuilds bounds how often a table is filled again beside a busy writer.
const mostRebuilds = 4

// Create makes the table. If another commit changes the rows of the table to be
// replaced, a replacement that reads those rows is built again. Any other is
// refused, since it would discard rows that nobody has seen.
func Create(ctx context.Context, l *lake.Lake, t NewTable) error {
	for rebuilds := 0; ; {
		readsOld, err := t.try(ctx, l)
		if errors.Is(err, catalog.ErrRowsChanged) {
			if !readsOld || rebuilds == mostRebuilds {
				return fmt.Errorf("table %q was not replaced; pause its writers and try again: %w", t.Name, err)
			}
			rebuilds++
		}
		if !errors.Is(err, catalog.ErrConflict) {
			return err
		}
	}
}

func (t NewTable) try(ctx context.Context, l *lake.Lake) (readsOld bool, err error) {
	old, err := t.findReplaced(ctx, l)
	if err != nil {
		return false, err
	}
	ctx = catalog.Tracking(ctx)
	d, err := t.Define(ctx)
	if err != nil {
		return false, err
	}
	draft, commit := t.plan(d, old)
	if err := checkTable(draft.Table); err != nil {
		return false, err
	}
	if t.Fill != nil {
		commit.Sources = catalog.UsedIn(ctx)
		err = t.Fill(ctx, draft, commit)
	} else {
		err = l.Catalog.Apply(ctx, commit)
	}
	if old == nil {
		return false, err
	}
	if err == nil {
		l.CleanUp(ctx, old.ID)
	}
	return catalog.UsedIn(ctx).Includes(old.ID), err
}

// findReplaced returns nil if the table takes no other's place.
func (t NewTable) findReplaced(ctx context.Context, l *lake.Lake) (*catalog.TableState, error) {
	if !t.Replace {
		return nil, nil
	}
	old, err := catalog.Find[catalog.TableDefinition](catalog.InSession(ctx, t.Session), l.Catalog, t.Name)
	if errors.Is(err, catalog.ErrNotFound) || err == nil && old.Session != t.Session {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	state, err := l.Catalog.State(ctx, old)
	return &state, err
}

func (t NewTable) plan(d catalog.TableDefinition, old *catalog.TableState) (catalog.TableState, *catalog.Commit) {
	commit := &catalog.Commit{ID: catalog.NewID(), Time: t.Time}
	var draft catalog.TableState
	if old == nil {
		d.StageID = ""
		draft.Table = catalog.Table{ID: catalog.NewID(), Version: 1, Session: t.Session}
		commit.Create = &t.Creation
	} else {
		d = renumbered(d, old.Definition.LastColumnID)
		d.StageID = catalog.NewID()
		draft = *old
		commit.Truncate, commit.Definition = true, &d
		commit.Expect.SameRows = t.Fill != nil
	}
	draft.Name, draft.Definition = t.Name, d
	commit.Table, commit.Expect.Seen = draft.Table, &draft
	return draft, commit
}

// renumbered gives the columns the field ids that follow another table's last.
func renumbered(d catalog.TableDefinition, last int) catalog.TableDefinition {
	newIDs := map[int]int{}
	d.Columns = slices.Clone(d.Columns)
	for i, c := range d.Columns {
		last++
		newIDs[c.ID], d.Columns[i].ID = last, last
	}
	d.LastColumnID = last

	d.Keys = slices.Clone(d.Keys)
	for i, key := range d.Keys {
		d.Keys[i].Columns = nil
		for _, id := range key.Columns {
			d.Keys[i].Columns = append(d.Keys[i].Columns, newIDs[id])
		}
	}
	return d
}
