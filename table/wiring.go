package table

import (
	"context"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/wiring"
)

// inside has, as its methods, what the module's other packages may call and users may not.
type inside struct{}

type accessor = wiring.Accessor[inside]

var _ = new(Table).accessor // only other packages use it, which a linter cannot see

// Incarnation returns a text that changes each time that CREATE OR REPLACE TABLE replaces the table.
func (inside) Incarnation(ctx context.Context, t *Table) (string, error) {
	state, err := t.lake.Catalog.State(ctx, t.stored)
	if err != nil {
		return "", err
	}
	return catalog.TableStageID(state.Table), nil // each replacement gets a stage of its own
}

// Lake returns the one that the table is in.
func (inside) Lake(t *Table) *lake.Lake { return t.lake }
