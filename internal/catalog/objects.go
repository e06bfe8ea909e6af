package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/types"
)

// Object is a named definition.
type Object[D Definition] struct {
	ID   string
	Name Name
	// Version grows whenever plans made against the object stop being valid.
	Version    int64
	Definition D
	Created    time.Time
}

// Table is a stored table.
type Table = Object[TableDefinition]

// Stage is a stored named stage.
type Stage = Object[StageDefinition]

// Pipe is a stored pipe.
type Pipe = Object[PipeDefinition]

// selectObjects returns a query for all of the kind $1, and the conditions that
// narrow it to one name, a parameter for each part.
func selectObjects(kind string) (all, named string) {
	switch kind {
	case "database", "integration":
		return `
			SELECT o.id, '', '', o.name, o.version, o.definition, o.created_at
			FROM objects o WHERE o.parent_id = '' AND o.kind = $1`, ` AND o.name_key = $2`
	case "schema":
		return `
			SELECT o.id, d.name, '', o.name, o.version, o.definition, o.created_at
			FROM objects d
			JOIN objects o ON o.parent_id = d.id AND o.kind = $1
			WHERE d.parent_id = '' AND d.kind = 'database'`, ` AND d.name_key = $2 AND o.name_key = $3`
	default:
		return `
			SELECT o.id, d.name, s.name, o.name, o.version, o.definition, o.created_at
			FROM objects d
			JOIN objects s ON s.parent_id = d.id AND s.kind = 'schema'
			JOIN objects o ON o.parent_id = s.id AND o.kind = $1
			WHERE d.parent_id = '' AND d.kind = 'database'`, ` AND d.name_key = $2 AND s.name_key = $3 AND o.name_key = $4`
	}
}

func scanObject[D Definition](row scanner) (o Object[D], err error) {
	var definition []byte
	if err := row.Scan(&o.ID, &o.Name.Database, &o.Name.Schema, &o.Name.Object, &o.Version, &definition, (*instant)(&o.Created)); err != nil {
		return o, err
	}
	return o, o.decode(definition)
}

// scanListed takes an object that a later release has extended, so that the
// object hides no other. Whatever goes on to use the object is refused.
func scanListed[D Definition](row scanner) (Object[D], error) {
	o, err := scanObject[D](row)
	if errors.Is(err, ErrNewerFormat) {
		return o, nil
	}
	return o, err
}

func find[D Definition](t tx, name Name) (Object[D], error) {
	var d D
	args := []any{d.kind()}
	for _, part := range name.parts() {
		args = append(args, types.Fold(part))
	}
	all, named := selectObjects(d.kind())
	o, err := scanObject[D](t.row(all+named, args...))
	return o, notFound(err, d.kind(), name)
}

func notFound(err error, kind string, name Name) error {
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("%s %q %w", kind, name, ErrNotFound)
	}
	return err
}

// Find returns the object of that name, or ErrNotFound.
func Find[D Definition](ctx context.Context, c *Catalog, name Name) (o Object[D], err error) {
	err = c.read(ctx, func(t tx) error {
		o, err = find[D](t, name)
		return err
	})
	return o, err
}

// List returns every object of a kind, in order of name.
func List[D Definition](ctx context.Context, c *Catalog) (all []Object[D], err error) {
	var d D
	query, _ := selectObjects(d.kind())
	err = c.read(ctx, func(t tx) error {
		all, err = collect(t, scanListed[D], query, d.kind())
		return err
	})
	slices.SortFunc(all, func(a, b Object[D]) int {
		return cmp.Compare(types.Fold(a.Name.String()), types.Fold(b.Name.String()))
	})
	return all, err
}

// Create stores a definition, with its database and schema if they are
// missing. If the name is taken, it returns the object that has it.
func Create[D Definition](ctx context.Context, c *Catalog, name Name, d D, now time.Time) (Object[D], error) {
	return create(ctx, c, name, d, now, func(tx, Object[D]) error { return nil })
}

// CreateNew is Create, but returns ErrExists if the name is taken.
func CreateNew[D Definition](ctx context.Context, c *Catalog, name Name, d D, now time.Time) error {
	var made string
	o, err := create(ctx, c, name, d, now, func(_ tx, o Object[D]) error {
		made = o.ID
		return nil
	})
	if err == nil && o.ID != made {
		err = fmt.Errorf("%s %q %w", d.kind(), name, ErrExists)
	}
	return err
}

// create calls start in the transaction that makes the object, if one does.
func create[D Definition](ctx context.Context, c *Catalog, name Name, d D, now time.Time, start func(tx, Object[D]) error) (o Object[D], err error) {
	if o, err = Find[D](ctx, c, name); !errors.Is(err, ErrNotFound) {
		return o, err
	}
	definition, err := json.Marshal(d)
	if err != nil {
		return o, err
	}
	err = c.writeNames(ctx, func(t tx) error {
		id := NewID()
		parent, err := t.placeFor(d.kind(), name, now)
		if err == nil {
			_, err = t.ensure(id, parent, d.kind(), name.Object, string(definition), now)
		}
		if err == nil {
			o, err = find[D](t, name)
		}
		if err != nil || o.ID != id {
			return err
		}
		if d.kind() == "table" || d.kind() == "pipe" {
			if err := t.exec(`INSERT INTO ledgers (id, seq, pruned_seq) VALUES ($1, 0, 0)`, id); err != nil {
				return err
			}
		}
		return start(t, o)
	})
	return o, err
}

// writeNames is write for whatever gives a name, or relies on one being free.
func (c *Catalog) writeNames(ctx context.Context, f func(tx) error) error {
	return c.write(ctx, func(t tx) error {
		if err := t.exec(`UPDATE lake SET id = id`); err != nil {
			return err
		}
		return f(t)
	})
}

// placeFor returns the id of the parent that the name gives an object, making
// that if it is missing. A table and a view cannot share a name.
func (t tx) placeFor(kind string, name Name, now time.Time) (parent string, err error) {
	if name.Database != "" {
		parent, err = t.ensure(NewID(), "", "database", name.Database, "{}", now)
	}
	if name.Schema != "" && err == nil {
		parent, err = t.ensure(NewID(), parent, "schema", name.Schema, "{}", now)
	}
	rival := map[string]string{"table": "view", "view": "table"}[kind]
	if err != nil || rival == "" {
		return parent, err
	}
	taken, err := collect(t, scanText, selectChild, parent, rival, types.Fold(name.Object))
	if len(taken) > 0 {
		err = fmt.Errorf("%s %q %w", rival, name, ErrExists)
	}
	return parent, err
}

const selectChild = `SELECT id FROM objects WHERE parent_id = $1 AND kind = $2 AND name_key = $3`

// ensure returns the id of the object that has the name afterwards. A new
// database gets the default schema.
func (t tx) ensure(newID, parent, kind, name, definition string, now time.Time) (id string, err error) {
	err = t.exec(`
		INSERT INTO objects (id, parent_id, kind, name, name_key, version, definition, created_at)
		VALUES ($1, $2, $3, $4, $5, 1, $6, $7) ON CONFLICT DO NOTHING`,
		newID, parent, kind, name, types.Fold(name), definition, micros(now))
	if err != nil {
		return "", err
	}
	err = t.row(selectChild, parent, kind, types.Fold(name)).Scan(&id)
	if id == newID && kind == "database" {
		_, err = t.ensure(NewID(), id, "schema", DefaultSchema, "{}", now)
	}
	return id, err
}

// Drop removes an object that has no ledger, and nothing within it. A table is
// dropped by a Commit.
func Drop[D Definition](ctx context.Context, c *Catalog, o Object[D]) error {
	return c.writeNames(ctx, func(t tx) error {
		if within, err := collect(t, scanText, `SELECT name FROM objects WHERE parent_id = $1 LIMIT 1`, o.ID); err != nil {
			return err
		} else if len(within) > 0 {
			return fmt.Errorf("%s %q still has %q within it", o.Definition.kind(), o.Name, within[0])
		}
		return notFound(t.row(`DELETE FROM objects WHERE id = $1 RETURNING id`, o.ID).Scan(new(string)), o.Definition.kind(), o.Name)
	})
}

// Redefine changes a definition in one transaction, and voids plans made against it.
func Redefine[D Definition](ctx context.Context, c *Catalog, o Object[D], change func(*D) error) error {
	return c.writeHolding(ctx, o.ID, func(t tx) error {
		var text []byte
		var d D
		err := t.row(`UPDATE objects SET version = version + 1 WHERE id = $1 RETURNING definition`, o.ID).Scan(&text)
		if err != nil {
			return notFound(err, d.kind(), o.Name)
		}
		if err = Decode(text, &d); err == nil {
			err = change(&d)
		}
		if err == nil {
			text, err = json.Marshal(d)
		}
		if err != nil {
			return err
		}
		return t.exec(`UPDATE objects SET definition = $2 WHERE id = $1`, o.ID, string(text))
	})
}

// ErrExists refuses a name that another object has.
var ErrExists = errors.New("already exists")

// Rename gives an object another name, in any schema, and voids plans made against it.
func Rename[D Definition](ctx context.Context, c *Catalog, o Object[D], to Name, now time.Time) error {
	return c.writeNames(ctx, func(t tx) error {
		if err := t.hold(o.ID); err != nil {
			return err
		}
		kind := o.Definition.kind()
		if other, err := find[D](t, to); err == nil && other.ID != o.ID {
			return fmt.Errorf("%s %q %w", kind, to, ErrExists)
		}
		parent, err := t.placeFor(kind, to, now)
		if err != nil {
			return err
		}
		return notFound(t.row(`UPDATE objects SET parent_id = $2, name = $3, name_key = $4, version = version + 1 WHERE id = $1 RETURNING id`,
			o.ID, parent, to.Object, types.Fold(to.Object)).Scan(new(string)), kind, o.Name)
	})
}
