package table

import (
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/wiring"
)

// inside has, as its methods, what the module's other packages may call and users may not.
type inside struct{}

type door = wiring.Door[inside]

var _ = new(Table).door // only other packages use it, which a linter cannot see

// Lake returns the one that the table is in.
func (inside) Lake(t *Table) *lake.Lake { return t.lake }
