package statement

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/table"
)

// tableFor gives a table the columns of a query, under other names if there are any.
func (s *Session) tableFor(in insertion, names []string) tableSource {
	return func(ctx context.Context) (catalog.TableDefinition, error) {
		rows, err := in.query(ctx, &expansion{})
		if err == nil && names != nil {
			err = in.checkWidth(len(rows.Columns), len(names))
		}
		if err != nil {
			return catalog.TableDefinition{}, err
		}
		var declared declarations
		for i, c := range rows.Columns {
			if names != nil {
				c.Name = names[i]
			}
			declared.add(table.Column{Name: c.Name, Type: format.Type(c.Type.String())}, "")
		}
		return s.defineTable(declared)
	}
}

// createFilled is CREATE TABLE AS SELECT. The table gets its name only once it
// is full, so the query may read the one that it replaces, and may fail.
func (s *Session) createFilled(ctx context.Context, c creation, d catalog.TableDefinition, in insertion) (*Result, error) {
	fillThen := func(makeRoom func() error) error {
		draft := c.name
		draft.Object = "UNFINISHED_" + uuid.NewString()
		t, err := catalog.Create(ctx, s.lake.Catalog, draft, d, s.now)
		if err != nil {
			return err
		}
		if _, err = s.insert(ctx, t, in); err == nil {
			err = makeRoom()
		}
		if err == nil {
			err = catalog.Rename(ctx, s.lake.Catalog, t, c.name, s.now)
		}
		if err != nil {
			return errors.Join(err, s.dropTable(context.WithoutCancel(ctx), draft))
		}
		return nil
	}
	return s.finish(ctx, c,
		func() error { return fillThen(func() error { return nil }) },
		func() error { return fillThen(func() error { return s.dropTable(ctx, c.name) }) })
}
