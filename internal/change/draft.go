package change

import (
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/types"
)

// Draft is a table's definition while it is made or changed. Its methods are the only
// way to change it, so the Go API and statements cannot differ on a rule. A draft is
// thrown away once a method has failed, so a method may leave it half changed.
type Draft struct {
	def     catalog.TableDefinition
	hasRows bool
	// hasPast says that the table may have had rows, which its change feed can still give.
	hasPast bool
	now     time.Time // when a default is tried out
}

// Declaration is the columns and keys that a table is given at one time.
type Declaration struct {
	Columns []Column
	Keys    []Key
}

// NewDraft starts a new table, which has the default options.
func NewDraft(declared Declaration, now time.Time) (*Draft, error) {
	// The names come first, since every other error goes by a column's name.
	named := make([]types.Column, len(declared.Columns))
	for i, c := range declared.Columns {
		named[i].Name = c.Name
	}
	if err := types.CheckColumns(named); err != nil {
		return nil, err
	}

	d := draftOf(catalog.TableDefinition{}, now)
	if err := d.SetOptions(Options{}); err != nil {
		return nil, err
	}
	if err := d.Add(declared); err != nil {
		return nil, err
	}
	return d, nil
}

// DraftLike starts a new table with another's columns, keys and options. The new
// table is neither published nor transient, and has none of the other's past.
func DraftLike(model catalog.TableDefinition, now time.Time) *Draft {
	d := draftOf(model, now)
	for i := range d.def.Columns {
		d.def.Columns[i].Initial = ""
		d.def.Columns[i].Evolution = nil
		d.def.Columns[i].FormerNames = nil
		d.def.Columns[i].Formers = nil
		d.def.Columns[i].Widenings = nil
		d.def.Columns[i].Places = nil
	}
	if model.Upsert != nil {
		own := *model.Upsert
		own.Salt = rand.Text()
		d.def.Upsert = &own
	}
	d.UnsetIceberg()
	d.UnsetProperty(kindProperty)
	return d
}

// draftOf copies whatever a draft changes in place.
func draftOf(def catalog.TableDefinition, now time.Time) *Draft {
	d := &Draft{def: def, now: now}
	d.def.Columns = slices.Clone(def.Columns)
	d.def.Keys = slices.Clone(def.Keys)
	d.def.Properties = catalog.Properties{}
	d.SetProperties(def.Properties)
	d.storeClusterKey(ClusterKey(def))
	return d
}

// Add puts columns after the others, and then adds keys, which may use any column.
func (d *Draft) Add(declared Declaration) error {
	inPrimaryKey := primaryKeyColumns(declared.Keys)
	for _, c := range declared.Columns {
		if c.IfNotExists && d.HasColumn(c.Name) {
			continue
		}
		// addKey would see to this too, but after the column's default was judged.
		if inPrimaryKey[types.Fold(c.Name)] {
			c.NotNull = true
		}
		if err := d.addColumn(c); err != nil {
			return err
		}
	}
	for _, key := range declared.Keys {
		if err := d.addKey(key); err != nil {
			return err
		}
	}
	return nil
}

const kindProperty = "KIND"

// MarkTransient records that the table was declared TRANSIENT, which changes nothing else.
func (d *Draft) MarkTransient() { d.def.Properties[kindProperty] = "TRANSIENT" }

// SetProperties records what only statements say of a table, such as its comment.
func (d *Draft) SetProperties(properties catalog.Properties) { maps.Copy(d.def.Properties, properties) }

// UnsetProperty removes a property, if the table has it.
func (d *Draft) UnsetProperty(name string) { delete(d.def.Properties, name) }

func sameName(a, b string) bool { return types.Fold(a) == types.Fold(b) }
