package change

import (
	"context"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
)

// Truncate removes a table's rows and bulk COPY's load metadata. Pipes and channels keep their places.
func Truncate(ctx context.Context, l *lake.Lake, table catalog.Table) error {
	commit := &catalog.Commit{ID: catalog.NewID(), Table: table, Time: l.Now(), Truncate: true}
	if err := l.Catalog.Apply(ctx, commit); err != nil {
		return err
	}
	l.Reclaim(ctx)
	return nil
}

// Rename gives a table a free name in any schema. The table keeps all that it has.
func Rename(ctx context.Context, l *lake.Lake, table catalog.Table, to catalog.Name) error {
	return catalog.Redefine(ctx, l.Catalog, table, func(current *catalog.Table) error {
		current.Name = to
		return nil
	})
}

// Drop removes a table, with its load metadata, its channels, the files of its own
// stage, and what was published of it.
func Drop(ctx context.Context, l *lake.Lake, table catalog.Table) error {
	return lake.Drop(ctx, l, table)
}
