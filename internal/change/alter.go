// Package change makes the changes to a table that the Go API and statements
// share. Each change is one commit.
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

// Edit changes a table's definition. It is called again after a conflict.
type Edit func(d *catalog.TableDefinition, hasRows bool) error

// Alter commits a change of a table's definition. Loads under way are planned again.
func Alter(ctx context.Context, l *lake.Lake, table catalog.Table, edit Edit) error {
	a := alteration{lake: l, table: table, edit: edit, checked: map[checkedColumn]bool{}}
	if err := catalog.RetryOnConflict(func() error { return a.try(ctx) }); err != nil {
		return err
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
}

// checkedColumn is a column of a data file that has no NULL.
type checkedColumn struct {
	path string
	id   int
}

func (a alteration) try(ctx context.Context) error {
	state, files, err := a.lake.Catalog.Snapshot(ctx, a.table)
	if err != nil {
		return err
	}
	wasNullable := map[int]bool{}
	for _, c := range state.Definition.Columns {
		wasNullable[c.ID] = !c.NotNull
	}
	before, edited := state.Table, state.Table
	before.Definition.Columns = slices.Clone(before.Definition.Columns) // the edit changes them in place
	if err := a.edit(&edited.Definition, len(files) > 0); err != nil {
		return a.refuse(err)
	}
	if err := checkTable(edited); err != nil {
		return a.refuse(err)
	}

	expect := catalog.Expectations{Seen: &state, Empty: len(files) == 0}
	for _, c := range edited.Definition.Columns {
		if c.NotNull && wasNullable[c.ID] {
			if err := a.requireNoNulls(ctx, files, c); err != nil {
				return a.refuse(err)
			}
			expect.SameRows = true
		}
	}
	a.lake.OnAlter(before)
	err = a.lake.Catalog.Apply(ctx, &catalog.Commit{
		ID: catalog.NewID(), Table: a.table, Time: a.lake.Now(), Definition: &edited.Definition, Expect: expect,
	})
	if err != nil {
		return err
	}
	edited.Version++
	a.lake.OnAlter(edited)
	return nil
}

func (a alteration) refuse(err error) error {
	return fmt.Errorf("alter table %q: %w", a.table.Name, err)
}

func (a alteration) requireNoNulls(ctx context.Context, files []datafile.File, c types.Column) error {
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
	return types.CheckColumns(t.Definition.Columns)
}
