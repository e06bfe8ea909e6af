// Package change is the one way to change what a table has. The Go API and statements
// both call it, so every rule about a table lives here. Each change is one commit.
//
// A definition changes through a [Draft], whose methods each hold the rules of one
// change. [Create] and [Alter] check the finished draft as a whole, and commit it.
package change

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/scan"
	"github.com/penstock/penstock/internal/types"
)

// Edit changes a table's definition. After a conflict it is called again, with a new draft.
type Edit func(d *Draft) error

// Alter commits a change of a table's definition, with any files that a widening has
// to rewrite. Loads under way are planned again.
func Alter(ctx context.Context, l *lake.Lake, table catalog.Table, edit Edit) (err error) {
	ctx, end, err := l.Begin(ctx)
	if err != nil {
		return err
	}
	defer end(&err)
	a := &alteration{lake: l, table: table, edit: edit, checked: map[checkedColumn]bool{}}
	if err := catalog.RetryOnConflict(func() error { return a.try(ctx) }); err != nil {
		return err
	}
	if !a.isCatchingUp() {
		// The change is committed and scans are right, so a failure is only logged.
		if _, err := ConvertedFiles(ctx, l, table); err != nil {
			l.Logger.WarnContext(ctx, "some files keep a column's former type until the next compaction", "table", table.Name.String(), "error", err)
		}
	}
	l.CleanUp(ctx, table.ID)
	return nil
}

type alteration struct {
	lake  *lake.Lake
	table catalog.Table
	edit  Edit
	// checked lasts through conflicts, so that beside a busy writer only new files are read.
	checked map[checkedColumn]bool
	rounds  int // of converting files for a widening
}

// checkedColumn is a column of a data file that has no NULL.
type checkedColumn struct {
	path string
	id   int
}

func (a *alteration) try(ctx context.Context) error {
	state, files, err := a.lake.Catalog.Snapshot(ctx, a.table)
	if err != nil {
		return err
	}
	draft := draftOf(state.Definition, a.lake.Now())
	draft.hasRows = len(files) > 0
	draft.hasPast = state.Seq > 0
	if err := a.edit(draft); err != nil {
		return a.refuse(err)
	}
	edited := state.Table
	edited.Definition = draft.def
	if err := checkTable(edited); err != nil {
		return a.refuse(err)
	}

	// The commit checks that what was learned of the rows still holds.
	expect := catalog.Expectations{Seen: &state, Empty: !draft.hasRows}
	for _, c := range becameNotNull(state.Definition.Columns, edited.Definition.Columns) {
		if err := a.requireNoNulls(ctx, files, c); err != nil {
			return a.refuse(err)
		}
		expect.SameRows = true
	}

	if err := a.commit(ctx, edited, expect); err != nil {
		return err
	}
	edited.Version++
	a.lake.OnAlter(edited)
	return nil
}

func (a *alteration) commit(ctx context.Context, edited catalog.Table, expect catalog.Expectations) error {
	commit := &catalog.Commit{ID: catalog.NewID(), Table: a.table, Time: a.lake.Now(), Definition: &edited.Definition, Expect: expect}
	seen := expect.Seen.Table
	gotNewID := func(c types.Column) bool { return len(c.Formers) > 0 && c.ID > seen.Definition.LastColumnID }
	if !expect.Empty && slices.ContainsFunc(edited.Definition.Columns, gotNewID) {
		return a.commitConverted(ctx, edited, commit)
	}
	a.lake.OnAlter(seen)
	return a.lake.Catalog.Apply(ctx, commit)
}

// becameNotNull returns the columns that took NULL before a change, and do not after it.
func becameNotNull(before, after []types.Column) (columns []types.Column) {
	wasNullable := map[int]bool{}
	for _, c := range before {
		wasNullable[c.FirstID()] = !c.NotNull
	}
	for _, c := range after {
		if c.NotNull && wasNullable[c.FirstID()] {
			columns = append(columns, c)
		}
	}
	return columns
}

func (a *alteration) refuse(err error) error {
	return fmt.Errorf("alter table %q: %w", a.table.Name, err)
}

func (a *alteration) requireNoNulls(ctx context.Context, files []datafile.File, c types.Column) error {
	unchecked := slices.DeleteFunc(slices.Clone(files), func(f datafile.File) bool { return a.checked[checkedColumn{f.Path, c.ID}] })
	c.NotNull = false // as the files have it
	for batch, err := range scan.Files(a.lake, unchecked, []types.Column{c}).Batches(ctx) {
		if err != nil {
			return err
		}
		if slices.Contains(batch.Vectors[0].Null, true) {
			return fmt.Errorf("column %q has a NULL, so it cannot become NOT NULL", c.Name)
		}
	}
	for _, f := range unchecked {
		a.checked[checkedColumn{f.Path, c.ID}] = true
	}
	return nil
}

// checkTable has the rules that hold for a table however it came by its definition.
func checkTable(t catalog.Table) error {
	if t.IsTemporary() && t.Definition.Iceberg != nil {
		return errors.New("a temporary table cannot be published for Iceberg")
	}
	if err := types.CheckColumns(t.Definition.Columns); err != nil {
		return err
	}
	return checkUpsert(t.Definition)
}
