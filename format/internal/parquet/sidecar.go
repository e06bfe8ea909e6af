package parquet

import (
	"fmt"
	"slices"

	"github.com/penstock/penstock/format/internal/columnar"
	"github.com/penstock/penstock/internal/sidecar"
	"github.com/penstock/penstock/internal/types"
)

// A file that Penstock wrote has the offsets and nanoseconds of its times beside the
// columns, as package sidecar describes. Reading those lets an unload load back equal.

// mayHaveSidecar reports whether a top-level field is of a type that gets one.
func mayHaveSidecar(n *node) bool {
	return n.leaf != nil && (n.Kind == columnar.Time || n.Kind == columnar.Timestamp || n.Kind == columnar.Instant)
}

// findSidecars notes the sidecar of each chunk, and widens the fields' types to hold them.
func findSidecars(root *node, groups []groupMetadata) error {
	for _, n := range root.children {
		for i := 0; i < len(groups) && mayHaveSidecar(n); i++ {
			if err := groups[i].findSidecar(n); err != nil {
				return fmt.Errorf("the field %s: %w", types.Quote(n.Name), err)
			}
		}
	}
	return nil
}

func (g *groupMetadata) findSidecar(n *node) error {
	if g.NumRows == 0 {
		return nil
	}
	metadata := g.Columns[n.leaf.column].Metadata.V.KeyValues
	at := slices.IndexFunc(metadata, func(pair keyValue) bool { return pair.Key == sidecar.Key })
	if at < 0 {
		return nil
	}
	reader, err := sidecar.NewReader(metadata[at].Value)
	if err != nil {
		return err
	}
	written := reader.Type
	if written.Kind.IsZoned() != (n.Kind == columnar.Instant) {
		return fmt.Errorf("its offsets and nanoseconds are those of a %s", written)
	}
	n.Nanos = n.Nanos || written.HasNanos()
	n.Offsets = n.Offsets || written.Kind == types.TimestampTZ
	if g.sidecars == nil {
		g.sidecars = map[*node]*sidecar.Reader{}
	}
	g.sidecars[n] = reader
	return nil
}

// loadSidecars reads those of the row group's columns, before its first row.
func (g *rowGroup) loadSidecars(arrays []columnar.Array) error {
	return g.each(arrays, func(c *columnReader, _ *columnar.Array) error {
		if c.sidecar == nil {
			return nil
		}
		return c.sidecar.Load(c.pages.window.source, c.pages.window.limit, g.rows)
	})
}
