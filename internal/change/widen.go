package change

import (
	"fmt"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// # Widening
//
// A column may take any type that holds every value of its present type. The rule goes
// by types alone, so that it also holds for rows that are buffered or still to come.
//
// Where Iceberg has the promotion, only the definition changes. Elsewhere a reader would
// take the stored 25 for 0.25, so the column gets a new field id, and remembers the former.
// A data file that has a column under a former id is *stale*. Scans convert its values, so
// the table is right whether or not any file is stale. Other engines cannot convert, so:
//
//   - Alter rewrites the files, and commits them with the definition.
//   - A load that widens a column rewrites nothing, since its channel or pipe would wait
//     for the whole table. Compaction, Table.Files and the Iceberg publisher rewrite those files.
//
// No commit adds a stale file afterwards, since a new definition voids every plan.

// WidenColumn gives a column a type that holds every value of its present type.
func (d *Draft) WidenColumn(name, to string) error {
	c, err := d.column(name)
	if err != nil {
		return err
	}
	wide, err := types.Parse(to)
	if err != nil {
		return fmt.Errorf("column %q: %w", c.Name, err)
	}
	if !wide.Holds(c.Type) {
		return codedf(syntax.CodeTypes, "column %q cannot change from %s to %s: %s", c.Name, c.Type, wide, whyNotWider(c.Type, wide))
	}
	d.widen(c, wide)
	return nil
}

// Widened returns a definition in which the columns at those positions have types that hold their present types.
func Widened(def catalog.TableDefinition, wider map[int]types.Type) catalog.TableDefinition {
	d := &Draft{def: def}
	d.def.Columns = slices.Clone(def.Columns)
	d.def.Keys = slices.Clone(def.Keys)
	for i := range d.def.Columns {
		if wide, isWidened := wider[i]; isWidened {
			d.widen(&d.def.Columns[i], wide)
		}
	}
	return d.def
}

func whyNotWider(from, to types.Type) string {
	isExactNumber := from.Kind == types.Int || from.Kind == types.Number
	switch {
	case isExactNumber && to.Kind == types.Number && to.Scale < from.Scale:
		return "digits after the point would be lost"
	case isExactNumber && to.Kind == types.Number:
		whole := from.WholeDigits()
		scale := min(to.Scale, types.MaxPrecision-whole)
		return fmt.Sprintf("its values may have %d digits before the point, which NUMBER(%d,%d) holds", whole, whole+scale, scale)
	case from.Kind != to.Kind:
		return "a type can only be widened, and that is another kind of type"
	case from.Kind.HasClock():
		return "digits of a second would be lost"
	default:
		return "longer values would not fit"
	}
}

func (d *Draft) widen(c *types.Column, wide types.Type) {
	if wide == c.Type {
		return
	}
	if c.Initial != "" && (wide.Scale > c.Type.Scale || wide.Kind.HasClock()) {
		// The older rows have the default as the narrow type rounded it. The line break ends any comment.
		c.Initial = fmt.Sprintf("CAST(%s\nAS %s)", c.Initial, c.Type)
	}
	if wide.Kind.HasClock() {
		c.FromVersion1 = false // or a precision of 9 would go without saying
	}
	if !c.Type.PromotesTo(wide) {
		d.giveNewID(c)
	}
	c.Type = wide
}

func (d *Draft) giveNewID(c *types.Column) {
	former := c.ID
	c.Formers = append(slices.Clone(c.Formers), types.Former{ID: former, Type: c.Type})
	d.def.LastColumnID++
	c.ID = d.def.LastColumnID
	for i := range d.def.Keys {
		key := &d.def.Keys[i]
		if at := slices.Index(key.Columns, former); at >= 0 {
			key.Columns = slices.Clone(key.Columns)
			key.Columns[at] = c.ID
		}
	}
}

// isStale reports whether a file, which must come with its bounds, has a column under a former field id.
func isStale(f datafile.File, columns []types.Column) bool {
	isInFile := func(former types.Former) bool { return f.Extent().Has(former.ID) }
	return slices.ContainsFunc(columns, func(c types.Column) bool { return slices.ContainsFunc(c.Formers, isInFile) })
}
