package change

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// Column is a column as it is declared. table.Column documents the fields that the two share.
type Column struct {
	Name     string
	Type     string
	NotNull  bool
	Default  string
	Identity types.Identity
	Exact    bool
	Comment  string
	// IfNotExists leaves the column out if the table has one of that name.
	IfNotExists bool
}

// define checks a declared column, and returns it as it is stored.
func (c Column) define(id int, now time.Time) (types.Column, error) {
	columnType, err := types.Parse(c.Type)
	if err != nil {
		return types.Column{}, err
	}
	defined := types.Column{
		ID:       id,
		Name:     c.Name,
		Type:     columnType,
		NotNull:  c.NotNull,
		Default:  strings.TrimSpace(c.Default),
		Identity: c.Identity,
		Exact:    c.Exact,
		Comment:  c.Comment,
	}
	if err := checkIdentity(defined); err != nil {
		return types.Column{}, err
	}
	if err := checkDefault(defined, now); err != nil {
		return types.Column{}, err
	}
	return defined, nil
}

func checkIdentity(c types.Column) error {
	if c.Identity == (types.Identity{}) {
		return nil
	}
	isExactNumber := c.Type.Kind == types.Int || c.Type.Kind == types.Number
	if !isExactNumber || c.Default != "" || c.Identity.Step == 0 {
		return errors.New("AUTOINCREMENT needs an exact number with no default, and a step other than zero")
	}
	return nil
}

// checkDefault evaluates a default once, so that a bad one fails now and not in a load.
func checkDefault(c types.Column, now time.Time) error {
	if c.Default == "" {
		return nil
	}
	value, err := expr.Constant(c.Default, c.Type, now)
	if err != nil {
		return fmt.Errorf("default: %w", err)
	}
	if c.NotNull && value.IsNull(0) {
		return errors.New("it is NOT NULL, and its default is NULL")
	}
	return nil
}

func (d *Draft) addColumn(c Column) error {
	d.def.LastColumnID++
	added, err := c.define(d.def.LastColumnID, d.now)
	if err != nil {
		return fmt.Errorf("column %q: %w", c.Name, err)
	}
	if d.hasRows {
		if err := checkFitsOldRows(added); err != nil {
			return err
		}
	}
	added.Initial = d.initialOf(added)
	d.def.Columns = append(d.def.Columns, added)
	return nil
}

// initialOf returns the value of a new column in the rows from before it, or "" for NULL.
func (d *Draft) initialOf(c types.Column) string {
	if d.hasPast && c.Default != "" && expr.IsLiteral(c.Default) {
		return c.Default
	}
	return ""
}

// checkFitsOldRows refuses a new column unless one constant serves as its value in
// all the rows that are there, since their data files are not rewritten.
func checkFitsOldRows(c types.Column) error {
	switch {
	case c.Identity.Step != 0:
		return fmt.Errorf("column %q is AUTOINCREMENT, and cannot number the rows that the table has", c.Name)
	case c.Default == "" && c.NotNull:
		return fmt.Errorf("column %q is NOT NULL and has no default for the rows that the table has", c.Name)
	case c.Default != "" && !expr.IsLiteral(c.Default):
		return fmt.Errorf("the default of column %q must be a constant, since the table has rows", c.Name)
	default:
		return nil
	}
}

// HasColumn ignores the case of the name, as every method that takes one does.
func (d *Draft) HasColumn(name string) bool { return columnIndex(d.def.Columns, name) >= 0 }

func columnIndex(columns []types.Column, name string) int {
	folded := types.Fold(name)
	return slices.IndexFunc(columns, func(c types.Column) bool { return types.Fold(c.Name) == folded })
}

// column returns a column to be changed in place.
func (d *Draft) column(name string) (*types.Column, error) {
	if i := columnIndex(d.def.Columns, name); i >= 0 {
		return &d.def.Columns[i], nil
	}
	var names []string
	for _, c := range d.def.Columns {
		names = append(names, c.Name)
	}
	return nil, codedf(syntax.CodeIdentifier, "there is no column %s%s", types.Quote(name), syntax.Nearest(name, names))
}

// codedf returns an error that has one of Snowflake's codes.
func codedf(code, format string, args ...any) error {
	return syntax.Place{}.Errorf(code, format, args...)
}

// RenameColumn renames a column, in the cluster key too. It clears the record of how
// a load changed the column, which was made under the old name.
func (d *Draft) RenameColumn(from, to string) error {
	c, err := d.column(from)
	if err != nil {
		return err
	}
	if err := d.checkNotInDeleteWhen(c); err != nil && !sameName(from, to) {
		return err
	}
	if !slices.Contains(c.FormerNames, c.Name) {
		c.FormerNames = append(slices.Clip(c.FormerNames), c.Name)
	}
	c.Name = to
	c.Evolution = nil
	c.Widenings = nil
	d.renameInClusterKey(from, to)
	d.renameInUpsert(from, to)
	return nil
}

// DropColumn removes a column, and the keys that it is part of. It refuses a column
// of the cluster key or of DeleteWhen, and the column by which rows expire.
func (d *Draft) DropColumn(name string) error {
	c, err := d.column(name)
	if err != nil {
		return err
	}
	if len(d.def.Columns) == 1 {
		return fmt.Errorf("column %q is the only one", name)
	}
	if err := d.checkNotInClusterKey(name); err != nil {
		return err
	}
	if err := d.checkNotExpiredBy(c); err != nil {
		return err
	}
	if err := d.checkNotInDeleteWhen(c); err != nil {
		return err
	}
	id := c.ID
	d.dropKeysOn(id)
	d.def.Columns = slices.DeleteFunc(d.def.Columns, func(c types.Column) bool { return c.ID == id })
	return nil
}

// DropNotNull lets a column take NULL, even a column of the primary key.
func (d *Draft) DropNotNull(name string) error {
	c, err := d.column(name)
	if err != nil {
		return err
	}
	c.NotNull = false
	return nil
}

// DropDefault removes a column's default or AUTOINCREMENT. The rows that are older
// than the column keep the default that it was added with.
func (d *Draft) DropDefault(name string) error {
	c, err := d.column(name)
	if err != nil {
		return err
	}
	c.Default = ""
	c.Identity = types.Identity{}
	return nil
}

// SetColumnComment removes the comment if the new one is empty.
func (d *Draft) SetColumnComment(name, comment string) error {
	c, err := d.column(name)
	if err != nil {
		return err
	}
	c.Comment = comment
	return nil
}
