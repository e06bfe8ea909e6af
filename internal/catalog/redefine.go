package catalog

import (
	"context"
	"encoding/json"
	"time"

	"github.com/penstock/penstock/internal/types"
)

// Redefine reads an object again, changes it and stores it, all in one transaction,
// so that earlier plans conflict. The change may have it renamed too, into any
// schema. The change cannot use the catalog, and may be called more than once.
func Redefine[D Definition](ctx context.Context, c *Catalog, old Object[D], change func(*Object[D]) error) error {
	var refusal error // of the change, which is returned as it is
	err := c.writeNames(ctx, func(t tx) error {
		if err := t.lockLedger(old.ID); err != nil {
			return err
		}
		o, err := reread(t, old)
		if err != nil {
			return err
		}
		refusal = change(&o)
		if refusal != nil {
			return refusal
		}
		if o.Name != old.Name {
			if err := rename(t, o); err != nil {
				return err
			}
		}
		return t.storeDefinition(o.ID, o.Definition)
	})
	if refusal != nil {
		return refusal
	}
	return err
}

// reread returns an object as it is now, under the name by which it was found.
func reread[D Definition](t tx, old Object[D]) (Object[D], error) {
	o := Object[D]{ID: old.ID, Name: old.Name, Session: old.Session}
	var definition []byte
	row := t.row(`SELECT version, body, created_at FROM objects WHERE id = $1`, o.ID)
	if err := row.Scan(&o.Version, &definition, (*instant)(&o.Created)); err != nil {
		return o, notFound(err, o.Definition.kind(), o.Name)
	}
	err := o.decode(definition)
	return o, err
}

func rename[D Definition](t tx, o Object[D]) error {
	parent, err := t.parentOf(o.Name, false, time.Time{})
	if err != nil {
		return err
	}
	if err := t.requireFreeName(parent, o.Definition.kind(), o.Name, o.Session, o.ID); err != nil {
		return err
	}
	return t.exec(`UPDATE objects SET parent_id = $2, name = $3, name_key = $4 WHERE id = $1`,
		o.ID, parent, o.Name.Object, types.Fold(o.Name.Object))
}

func (t tx) storeDefinition(id string, d Definition) error {
	text, err := json.Marshal(d)
	if err != nil {
		return err
	}
	return t.exec(`UPDATE objects SET version = version + 1, body = $2 WHERE id = $1`, id, string(text))
}
