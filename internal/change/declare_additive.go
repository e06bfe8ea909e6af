package change

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/rowjson"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/types"
)

// An additive declaration cannot know whether it is the older version of a service or the
// newer. So each rule here gives the same table in either order, and only ever lets the table
// take more: the wider type wins, and a constraint holds only while every version declares it.

// errUnchanged spares a commit, which would void the plans of the loads under way.
var errUnchanged = errors.New("the table has all that is declared")

// DeclareAdditively is Declare for one of several versions of a service. In one commit, it
// changes the table so that this version and every earlier one can load into it.
func DeclareAdditively(ctx context.Context, l *lake.Lake, name catalog.Name, columns []Column, o Options) (catalog.Table, error) {
	stored, wanted, err := findOrCreate(ctx, l, name, columns, o)
	if err != nil {
		return catalog.Table{}, err
	}
	var before, after []types.Column
	var difference string
	err = Alter(ctx, l, stored, func(d *Draft) error {
		original := draftOf(d.def, d.now).def
		difference = d.accommodate(wanted)
		before, after = original.Columns, d.def.Columns
		if difference != "" || reflect.DeepEqual(d.def, original) {
			return errUnchanged
		}
		return nil
	})
	if err != nil && !errors.Is(err, errUnchanged) {
		return catalog.Table{}, err
	}
	if difference != "" {
		return catalog.Table{}, errDiffers(stored.Name, difference)
	}
	if relaxed := takeNullAgainst(slices.Concat(before, wanted.Columns), after); relaxed != nil {
		l.Logger.WarnContext(ctx, "NOT NULL is not enforced, since some rows or declarations of the table go without it",
			"table", stored.Name.String(), "columns", relaxed)
	}
	return stored, nil
}

// takeNullAgainst returns the names of the columns that take NULL, though they are NOT NULL among others.
func takeNullAgainst(others, columns []types.Column) (names []string) {
	wasNotNull := map[string]bool{}
	for _, c := range others {
		if c.NotNull {
			wasNotNull[types.Fold(c.Name)] = true
		}
	}
	for _, c := range columns {
		if !c.NotNull && wasNotNull[types.Fold(c.Name)] {
			names = append(names, c.Name)
		}
	}
	return names
}

// accommodate changes the draft to serve a declaration too, or says why no table can serve both.
func (d *Draft) accommodate(wanted catalog.TableDefinition) (difference string) {
	unnamed := make(map[string]int, len(d.def.Columns)) // the position of each column that is not declared
	for i, c := range d.def.Columns {
		unnamed[types.Fold(c.Name)] = i
	}
	earlier := d.declaredPositions()
	added := map[string]string{} // the new columns' names, by the key that a struct's field matches
	var order []int
	for _, want := range wanted.Columns {
		position, exists := unnamed[types.Fold(want.Name)]
		delete(unnamed, types.Fold(want.Name))
		if !exists {
			order = append(order, len(d.def.Columns))
			d.addBesideOthers(want)
			added[rowjson.WithoutUnderscores(want.Name)] = want.Name
			continue
		}
		order = append(order, position)
		if difference := d.accommodateColumn(&d.def.Columns[position], want); difference != "" {
			return difference
		}
	}
	for _, position := range slices.Sorted(maps.Values(unnamed)) {
		c := &d.def.Columns[position]
		if twin, isAdded := added[rowjson.WithoutUnderscores(c.Name)]; isAdded {
			// One field of a struct matches both names, so one of the columns would silently stay NULL.
			return fmt.Sprintf("it has the column %q, and not %q; declare the first name, or rename the column", c.Name, twin)
		}
		c.NotNull = c.NotNull && c.HasDefault()
	}
	d.recordOrder(earlier, order)
	return d.accommodateOptions(OptionsOf(wanted))
}

// addBesideOthers adds a column that other versions give no value for. Unlike addColumn it
// refuses nothing: where a row can have no value, the column takes NULL.
func (d *Draft) addBesideOthers(c types.Column) {
	d.def.LastColumnID++
	c.ID = d.def.LastColumnID
	isConstant := c.Default != "" && expr.IsLiteral(c.Default)
	c.Initial = d.initialOf(c)
	fillsEveryRow := isConstant || c.HasDefault() && !d.hasRows
	c.NotNull = c.NotNull && fillsEveryRow
	d.def.Columns = append(d.def.Columns, c)
}

func (d *Draft) accommodateColumn(c *types.Column, want types.Column) (difference string) {
	is := *c
	if is.FromVersion1 {
		is = asDeclaredInVersion1(is, want)
	}
	isComparable := want.Type.Holds(is.Type) || is.Type.Holds(want.Type)
	hasOtherDefault := is.Default != "" && want.Default != "" && is.Default != want.Default
	if !isComparable || hasOtherDefault || is.Identity != want.Identity {
		return fmt.Sprintf("its column is %s, not %s", describeColumn(is), describeColumn(want))
	}
	if !is.Type.Holds(want.Type) {
		d.widen(c, want.Type)
	}
	if want.Default != "" {
		c.Default = want.Default
	}
	c.NotNull = is.NotNull && want.NotNull
	c.Exact = is.Exact && want.Exact
	return ""
}

// declaredPositions returns those of the columns that no load added.
func (d *Draft) declaredPositions() (positions []int) {
	for i, c := range d.def.Columns {
		if !c.WasAdded() {
			positions = append(positions, i)
		}
	}
	return positions
}

// recordOrder keeps the order of a declaration's columns, for its loads by position. Until
// two declarations differ nothing is on record, and the table's order stands for the first.
func (d *Draft) recordOrder(first, order []int) {
	recorded := types.DeclaredOrders(d.def.Columns)
	if recorded == nil {
		recorded = types.Orders{first}
	}
	if slices.ContainsFunc(recorded, func(other []int) bool { return slices.Equal(other, order) }) {
		return
	}
	recorded = append(recorded, order)
	for i := range d.def.Columns {
		d.def.Columns[i].Places = make([]int, len(recorded))
	}
	for declaration, positions := range recorded {
		for place, position := range positions {
			d.def.Columns[position].Places[declaration] = place + 1
		}
	}
}

// accommodateOptions takes an option from whichever side sets it. Of two sizes or spans it takes the larger.
func (d *Draft) accommodateOptions(want Options) (difference string) {
	is := d.Options()
	if !sameName(is.ExpireBy, want.ExpireBy) {
		// Either choice would overrule a version: one would lose rows that it wants, or keep rows that must go.
		return fmt.Sprintf("its option ExpireBy is %q, not %q, and a declaration never changes which rows expire; "+
			"declare the table's value, or change it with SetOptions or ALTER TABLE", is.ExpireBy, want.ExpireBy)
	}
	both := is
	if want.Compression != catalog.Snappy {
		both.Compression = want.Compression
	}
	both.TargetFileSize = largerChoice(is.TargetFileSize, want.TargetFileSize, defaultTargetFileSize)
	both.Evolve = is.Evolve || want.Evolve
	both.MaxAddedColumns = largerChoice(is.MaxAddedColumns, want.MaxAddedColumns, defaultMaxAddedColumns)
	both.RedactRejects = is.RedactRejects || want.RedactRejects
	both.ExpireAfter = max(is.ExpireAfter, want.ExpireAfter)
	if !is.Iceberg {
		both.Iceberg = want.Iceberg
		both.IcebergCatalog = want.IcebergCatalog
		both.IcebergNamespace = want.IcebergNamespace
	}

	// Two places to publish in have no middle.
	required := both
	required.Upsert = want.Upsert // and a key decides what every load means
	if want.Iceberg {
		required.IcebergCatalog = want.IcebergCatalog
		required.IcebergNamespace = want.IcebergNamespace
	}
	if difference := optionsDifference(both, required); difference != "" {
		return difference
	}
	if both == is {
		return ""
	}
	if err := d.SetOptions(both); err != nil {
		return err.Error()
	}
	return ""
}

// largerChoice returns the larger of two settings, where zero and the default count as not set.
func largerChoice[T int | int64](a, b, byDefault T) T {
	switch {
	case b == 0, b == byDefault && a != 0:
		return a
	case a == 0, a == byDefault:
		return b
	default:
		return max(a, b)
	}
}
