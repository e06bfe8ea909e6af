package table

import (
	"context"
	"fmt"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/sql/expr"
)

// AddColumn adds a column after the others. The rows already there have its
// default, which must then be a constant, or else NULL. No data file is rewritten,
// until a default has to be published for Iceberg.
func (t *Table) AddColumn(ctx context.Context, column Column) error {
	return t.alter(ctx, func(d *catalog.TableDefinition, hasRows bool) error { return column.addTo(d, hasRows, t.lake.Now()) })
}

// AddColumn serves statements, which add columns among other changes in one commit.
func (inside) AddColumn(d *catalog.TableDefinition, c Column, hasRows bool, now time.Time) error {
	return c.addTo(d, hasRows, now)
}

func (c Column) addTo(d *catalog.TableDefinition, hasRows bool, now time.Time) error {
	d.LastColumnID++
	added, err := c.define(d.LastColumnID, now)
	switch {
	case err != nil:
		return fmt.Errorf("column %q: %w", c.Name, err)
	case hasRows && added.Identity.Step != 0:
		return fmt.Errorf("column %q is AUTOINCREMENT, and cannot number the rows that the table has", c.Name)
	case hasRows && c.NotNull && added.Default == "":
		return fmt.Errorf("column %q is NOT NULL and has no default for the rows that the table has", c.Name)
	case hasRows && !expr.IsLiteral(added.Default) && added.Default != "":
		return fmt.Errorf("the default of column %q must be a constant, since the table has rows", c.Name)
	case hasRows:
		added.Initial = added.Default
	}
	d.Columns = append(d.Columns, added)
	return nil
}

// RenameColumn renames a column, in the rows already there too.
func (t *Table) RenameColumn(ctx context.Context, from, to string) error {
	return t.alter(ctx, func(d *catalog.TableDefinition, _ bool) error { return d.RenameColumn(from, to) })
}

// DropColumn removes a column. A new column of the same name does not get its
// values. [Table.Compact] and penstock.DB.Run rewrite the data files that hold
// them, and the old files are deleted after the grace period.
func (t *Table) DropColumn(ctx context.Context, name string) error {
	return t.alter(ctx, func(d *catalog.TableDefinition, _ bool) error { return d.DropColumn(name) })
}

// Options returns the table's options, with the defaults filled in.
func (t *Table) Options(ctx context.Context) (Options, error) {
	state, err := t.lake.Catalog.State(ctx, t.stored)
	return optionsOf(state.Definition), err
}

// SetOptions replaces all of the table's options, for loads from now on.
func (t *Table) SetOptions(ctx context.Context, options Options) error {
	return t.alter(ctx, func(d *catalog.TableDefinition, _ bool) error { return options.define(d) })
}

func (t *Table) alter(ctx context.Context, edit change.Edit) error {
	return change.Alter(ctx, t.lake, t.stored, edit)
}

// Evolution is a change that a load made to a column, under [Options.Evolve].
type Evolution struct {
	Column string
	Change Change
	Time   time.Time
	// LoadID is that of the commit. File or Channel has the first rows that
	// needed the change; neither is set for an Elastic channel. Pipe is set if a
	// pipe loaded the file.
	LoadID, Pipe, File, Channel string
}

// Change is what a load did to a column, in Snowflake's words.
type Change string

// The changes.
const (
	ColumnAdded    Change = "ADD_COLUMN"
	NotNullDropped Change = "DROP_NOT_NULL"
)

// Evolutions returns the changes that loads have made, in the order of the
// columns. Renaming a column clears its record.
func (t *Table) Evolutions(ctx context.Context) (all []Evolution, err error) {
	state, err := t.lake.Catalog.State(ctx, t.stored)
	for _, c := range state.Definition.Columns {
		if e := c.Evolution; e != nil {
			change := NotNullDropped
			if e.Added {
				change = ColumnAdded
			}
			all = append(all, Evolution{c.Name, change, e.Time, e.LoadID, e.Pipe, e.File, e.Channel})
		}
	}
	return all, err
}
