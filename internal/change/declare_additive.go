package change

import (
	"context"
	"errors"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
)

// DeclareAdditively is Declare, but it adds the columns that the table lacks, and
// accepts the columns that it does not name.
func DeclareAdditively(ctx context.Context, l *lake.Lake, name catalog.Name, columns []Column, o Options) (catalog.Table, error) {
	stored, err := Declare(ctx, l, name, columns, o)
	if !errors.Is(err, catalog.ErrDiffers) {
		return stored, err
	}
	if stored, err = catalog.Find[catalog.TableDefinition](ctx, l.Catalog, name); err != nil {
		return catalog.Table{}, err
	}
	missing := slices.Clone(columns)
	for i := range missing {
		missing[i].IfNotExists = true
	}
	return stored, Alter(ctx, l, stored, func(d *Draft) error { return d.Add(Declaration{Columns: missing}) })
}
