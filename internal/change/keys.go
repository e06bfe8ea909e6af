package change

import (
	"errors"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// Key is a catalog.Key as it is declared, with its columns by name.
type Key struct {
	Name       string
	Kind       string
	Columns    []string
	References string
}

// primaryKeyColumns returns the folded names of the columns of the first primary key.
func primaryKeyColumns(keys []Key) map[string]bool {
	names := map[string]bool{}
	i := slices.IndexFunc(keys, func(k Key) bool { return k.Kind == catalog.PrimaryKey })
	if i < 0 {
		return names
	}
	for _, name := range keys[i].Columns {
		names[types.Fold(name)] = true
	}
	return names
}

// addKey makes the columns of a primary key NOT NULL, as Snowflake does. Alter then
// looks for a NULL in the rows that are there.
func (d *Draft) addKey(key Key) error {
	positions, err := types.Pick(d.def.Columns, key.Columns)
	if err != nil {
		return codedf(syntax.CodeIdentifier, "in %s, %w", key.Kind, err)
	}
	if err := d.checkKeyIsNew(key); err != nil {
		return err
	}
	stored := catalog.Key{Name: key.Name, Kind: key.Kind, References: key.References}
	for _, i := range positions {
		c := &d.def.Columns[i]
		stored.Columns = append(stored.Columns, c.ID)
		if key.Kind == catalog.PrimaryKey {
			c.NotNull = true
		}
	}
	d.def.Keys = append(d.def.Keys, stored)
	return nil
}

func (d *Draft) checkKeyIsNew(key Key) error {
	for _, other := range d.def.Keys {
		if key.Kind == catalog.PrimaryKey && other.Kind == catalog.PrimaryKey {
			return codedf(syntax.CodeExists, "the table already has a primary key")
		}
		if key.Name != "" && sameName(key.Name, other.Name) {
			return codedf(syntax.CodeExists, "the table already has a constraint %s", types.Quote(key.Name))
		}
	}
	return nil
}

// ErrNoSuchKey means that DropKey found no key to drop.
var ErrNoSuchKey = errors.New("the table has no such key")

// DropKey removes the key that has the name. With no name, it removes the first key
// of the kind that has the columns, if any are given. The columns stay NOT NULL.
func (d *Draft) DropKey(key Key) error {
	var ids []int
	for _, name := range key.Columns {
		c, err := d.column(name)
		if err != nil {
			return err
		}
		ids = append(ids, c.ID)
	}
	i := slices.IndexFunc(d.def.Keys, func(stored catalog.Key) bool {
		if key.Name != "" {
			return sameName(stored.Name, key.Name)
		}
		return stored.Kind == key.Kind && (ids == nil || slices.Equal(stored.Columns, ids))
	})
	if i < 0 {
		return ErrNoSuchKey
	}
	d.def.Keys = slices.Delete(d.def.Keys, i, i+1)
	return nil
}

func (d *Draft) dropKeysOn(columnID int) {
	d.def.Keys = slices.DeleteFunc(d.def.Keys, func(k catalog.Key) bool { return slices.Contains(k.Columns, columnID) })
}
