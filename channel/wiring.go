package channel

import (
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/wiring"
)

// inside has, as its methods, what the module's other packages may call and users may not.
type inside struct{}

type accessor = wiring.Accessor[inside]

var _ = new(Channel).accessor // only other packages use it, which a linter cannot see

// NewEngine serves penstock.Open.
func (inside) NewEngine(l *lake.Lake) *engine { return newEngine(l) }

// NewConnectorOptions returns the options with two hooks that only the module's own
// connectors need. mergeOrigin is that of catalog.OpenRequest. beforeRead is called
// before each Source.Read, with the handle and the timeline of the position to read after.
func (inside) NewConnectorOptions(
	o IngestOptions,
	mergeOrigin func(stored string) (merged string, ok bool),
	beforeRead func(c *Channel, timeline string),
) IngestOptions {
	o.mergeOrigin = mergeOrigin
	o.beforeRead = beforeRead
	return o
}

// NewMessage returns a message with a timeline, which commits with its position.
func (inside) NewMessage(rows Rows, position, timeline string) Message {
	return Message{Rows: rows, Position: position, timeline: timeline}
}
