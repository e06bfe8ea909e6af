package table

import (
	"context"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/wiring"
)

// inside has, as its methods, what the module's other packages may call and users may not.
type inside struct{}

type accessor = wiring.Accessor[inside]

var _ = new(Table).accessor // only other packages use it, which a linter cannot see

// Create is penstock.DB.CreateTable.
func (inside) Create(ctx context.Context, l *lake.Lake, name string, columns []Column, options Options) (*Table, error) {
	parsed, err := catalog.ParseName(name)
	if err != nil {
		return nil, err
	}
	declared := make([]change.Column, len(columns))
	for i, c := range columns {
		declared[i] = c.declared()
	}
	declare := change.Declare
	if options.Additive {
		declare = change.DeclareAdditively
	}
	stored, err := declare(ctx, l, parsed, declared, options.declared())
	if err != nil {
		return nil, err
	}
	return &Table{lake: l, stored: stored}, nil
}

// Open is penstock.DB.Table.
func (inside) Open(ctx context.Context, l *lake.Lake, name string) (*Table, error) {
	stored, err := lake.Find[catalog.TableDefinition](ctx, l, name)
	if err != nil {
		return nil, err
	}
	return &Table{lake: l, stored: stored}, nil
}

// Stored says what table a handle is on.
func (inside) Stored(t *Table) catalog.Table {
	if t == nil { // no table has this id, so every use of it is an error
		return catalog.Table{Name: catalog.Name{Database: catalog.DefaultDatabase, Schema: catalog.DefaultSchema, Object: "<nil>"}}
	}
	return t.stored
}

// NewCondition reads the arguments of [Table.Delete].
func (inside) NewCondition(t *Table, where string, args []any) (change.Condition, error) {
	return t.condition(where, args)
}
