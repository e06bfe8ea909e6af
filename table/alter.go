package table

import (
	"context"
	"errors"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/types"
)

// AddColumn adds a column after the others. The rows already there have its
// default, which must then be a constant, or else NULL. No data file is rewritten,
// until a default has to be published for Iceberg.
func (t *Table) AddColumn(ctx context.Context, column Column) error {
	added := change.Declaration{Columns: []change.Column{column.declared()}}
	return t.alter(ctx, func(d *change.Draft) error { return d.Add(added) })
}

// RenameColumn renames a column, in the rows already there too. Keys and CLUSTER BY follow it.
func (t *Table) RenameColumn(ctx context.Context, from, to string) error {
	return t.alter(ctx, func(d *change.Draft) error { return d.RenameColumn(from, to) })
}

// DropColumn removes a column. A new column of the same name does not get its
// values. [Table.Compact] and penstock.DB.Run rewrite the data files that hold
// them, and the old files are deleted after the grace period. The keys that the
// column is part of go with it, but a column that CLUSTER BY or [Options.ExpireBy] uses is refused.
func (t *Table) DropColumn(ctx context.Context, name string) error {
	return t.alter(ctx, func(d *change.Draft) error { return d.DropColumn(name) })
}

// WidenColumn gives a column a type that holds every value of its present type: longer
// text or binary, more digits before or after the point, a finer time, or for an INT a
// NUMBER with at least 19 digits before the point. Any other type is refused.
//
// An INT that becomes a NUMBER, and a NUMBER that gets a larger scale, have the data
// files rewritten under a new field id, while loads go on. The other changes rewrite nothing.
func (t *Table) WidenColumn(ctx context.Context, name string, to format.Type) error {
	return t.alter(ctx, func(d *change.Draft) error { return d.WidenColumn(name, string(to)) })
}

// Options returns the table's options, with the defaults filled in.
func (t *Table) Options(ctx context.Context) (Options, error) {
	state, err := t.lake.Catalog.State(ctx, t.stored)
	return optionsOf(state.Definition), err
}

// SetOptions replaces all of the table's options, for loads from now on.
func (t *Table) SetOptions(ctx context.Context, options Options) error {
	if options.Additive {
		return errors.New("the option Additive belongs to a declaration; give it to CreateTable")
	}
	return t.alter(ctx, func(d *change.Draft) error { return d.SetOptions(options.declared()) })
}

func (t *Table) alter(ctx context.Context, edit change.Edit) error {
	return change.Alter(ctx, t.lake, t.stored, edit)
}

// Evolution is a change that a load made to a column, under [Options.Evolve].
type Evolution struct {
	Column string
	Change Change
	// From and To are the types of a column that was widened.
	From, To format.Type
	Time     time.Time
	// LoadID is that of the commit. File or Channel has the first rows that
	// needed the change; neither is set for an Elastic channel. Pipe is set if a
	// pipe loaded the file.
	LoadID, Pipe, File, Channel string
}

// Change is what a load did to a column, in Snowflake's words where it has any.
type Change string

// The changes.
const (
	ColumnAdded    Change = "ADD_COLUMN"
	NotNullDropped Change = "DROP_NOT_NULL"
	ColumnWidened  Change = "WIDEN_COLUMN"
)

// Evolutions returns the changes that loads have made, in the order of the
// columns. Renaming a column clears its record.
func (t *Table) Evolutions(ctx context.Context) (all []Evolution, err error) {
	state, err := t.lake.Catalog.State(ctx, t.stored)
	for _, c := range state.Definition.Columns {
		if c.Evolution != nil {
			all = append(all, evolutionOf(c.Name, c.Evolution))
		}
		for _, widening := range c.Widenings {
			all = append(all, evolutionOf(c.Name, widening))
		}
	}
	return all, err
}

func evolutionOf(column string, stored *types.Evolution) Evolution {
	e := Evolution{Column: column, Time: stored.Time, LoadID: stored.LoadID, Pipe: stored.Pipe, File: stored.File, Channel: stored.Channel}
	switch {
	case stored.Added:
		e.Change = ColumnAdded
	case stored.To != types.Type{}:
		e.Change = ColumnWidened
		e.From = format.Type(stored.From.String())
		e.To = format.Type(stored.To.String())
	default:
		e.Change = NotNullDropped
	}
	return e
}
