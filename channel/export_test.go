package channel

import "github.com/penstock/penstock/internal/lake"

// LakeOf lets tests see the memory budget, and break the storage.
func LakeOf(e *Elastic) *lake.Lake { return e.handle.stream.engine.lake }

// TypedAppends counts the appends in the open group that are kept as columns.
func TypedAppends(c *Channel) (n int) {
	s := c.handle.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.open.entries {
		if e.Typed != nil {
			n++
		}
	}
	return n
}
