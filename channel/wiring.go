package channel

import (
	"github.com/penstock/penstock/internal/wiring"
)

// inside has, as its methods, what the module's other packages may call and users may not.
type inside struct{}

type accessor = wiring.Accessor[inside]

var _ = new(Channel).accessor // only other packages use it, which a linter cannot see

// Connect sets what only the module's own connectors need. mergeOrigin is that of
// catalog.OpenRequest, and onOpen is given each handle before the source is read for it.
func (inside) Connect(o *IngestOptions, mergeOrigin func(stored string) (string, bool), onOpen func(*Channel)) {
	o.mergeOrigin, o.onOpen = mergeOrigin, onOpen
}

// OnTimeline returns the message with a timeline, which commits with its position.
func (inside) OnTimeline(m Message, timeline string) Message {
	m.timeline = timeline
	return m
}

// Timeline returns that of the position which a source is asked to read after.
func (inside) Timeline(c *Channel) string {
	c.stream.mu.Lock()
	defer c.stream.mu.Unlock()
	return c.timeline
}
