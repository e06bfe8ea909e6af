package parquet

import (
	"fmt"
	"slices"
	"sync"

	"github.com/penstock/penstock/format/internal/columnar"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

const (
	// A step is sized to fit stepBytes if each value were as large as the largest
	// of its page. Only its last row can be larger, by having many entries.
	stepBytes   = columnar.BatchBytes / 2
	stepEntries = 2048

	// The columns of a row group share readAhead bytes for reading the file.
	readAhead, leastRead, mostRead = 4 << 20, 8 << 10, 512 << 10
)

// rowGroup is a columnar.Part.
type rowGroup struct {
	columns []columnReader
	rows    int64 // still to read
	memory  int64
	started bool
	work    *workspace
}

// workspace is what the columns of a row group use in turn.
type workspace struct {
	thrift  unmarshaler
	stored  column.Vector
	levels  [stepEntries]int32
	numbers [2][stepEntries]int32 // for a valueDecoder

	held int64 // bytes of pages and dictionaries
	room int   // bytes that this step may still add to the arrays
}

var workspaces = sync.Pool{New: func() any { return &workspace{stored: newStored()} }}

func newStored() column.Vector { return column.Vector{Offsets: []int32{0}} }

func newRowGroup(f *file, metadata *groupMetadata, fields []int) *rowGroup {
	g := &rowGroup{rows: metadata.NumRows, work: workspaces.Get().(*workspace)}
	g.work.held = 0
	for i, field := range fields {
		g.addColumns(i, f.root.children[field], nil)
	}
	readSize := min(max(readAhead/len(g.columns), leastRead), mostRead)
	for i := range g.columns {
		c := &g.columns[i]
		c.pages = pageReader{node: c.node, work: g.work, chunk: &metadata.Columns[c.leaf.column].Metadata}
		c.pages.window = window{source: f.source, readSize: readSize, limit: f.dataEnd}
		c.sidecar = metadata.sidecars[c.node]
		if c.sidecar != nil {
			g.memory += c.sidecar.Size
		}
		// A dictionary and a page, and one of them as it is stored.
		chunk := &c.pages.chunk.V
		g.memory += min(max(chunk.UncompressedSize, 0), 2*f.likelyPage) + min(max(chunk.CompressedSize, 0), f.likelyPage)
	}
	return g
}

// addColumns keeps the whole path in one array, so that the first leaf below a
// nesting marks it as built for all that follow.
func (g *rowGroup) addColumns(field int, n *node, path []nesting) {
	if n.leaf != nil {
		g.columns = append(g.columns, columnReader{node: n, field: field, path: slices.Clone(path), work: g.work})
		for i := range path {
			path[i].builds = false
		}
		return
	}
	path = append(slices.Grow(path, columnar.MaxDepth-len(path)), nesting{node: n, builds: true})
	for i, child := range n.children {
		path[len(path)-1].child = i
		g.addColumns(field, child, path)
	}
}

func (g *rowGroup) Memory() int { return int(min(g.memory, maxHeld)) }

func (g *rowGroup) Read(arrays []columnar.Array, limit int) (rows int, err error) {
	const mostInStep = columnar.MaxRecordSize + stepBytes
	if !g.started {
		g.started = true
		if err := g.loadSidecars(arrays); err != nil {
			return 0, err
		}
	}
	for size := 0; rows < limit && g.rows > 0 && size < columnar.BatchBytes; size += mostInStep - g.work.room {
		g.work.room = mostInStep
		n, err := g.step(arrays, int(min(int64(limit-rows), g.rows)))
		if err != nil {
			return 0, err
		}
		rows, g.rows = rows+n, g.rows-int64(n)
	}
	return rows, g.each(arrays, func(c *columnReader, a *columnar.Array) error { return c.endBatch(a, g.rows == 0) })
}

// step reads from one to that many rows.
func (g *rowGroup) step(arrays []columnar.Array, rows int) (int, error) {
	rowBytes := 0
	err := g.each(arrays, func(c *columnReader, _ *columnar.Array) error {
		err := c.expectRow()
		rowBytes += min(c.entryBytes(), stepBytes)
		return err
	})
	if err != nil {
		return 0, err
	}
	entries := entriesInStep(rowBytes)
	for i := range g.columns {
		rows = g.columns[i].rowsAtHand(entries, rows)
	}
	return rows, g.each(arrays, func(c *columnReader, a *columnar.Array) error { return c.read(a, rows) })
}

func entriesInStep(entryBytes int) int { return min(max(stepBytes/entryBytes, 1), stepEntries) }

// each visits the columns with the arrays of their fields.
func (g *rowGroup) each(arrays []columnar.Array, visit func(*columnReader, *columnar.Array) error) error {
	for i := range g.columns {
		a := &arrays[g.columns[i].field]
		if err := visit(&g.columns[i], a); err != nil {
			return fmt.Errorf("the field %s: %w", types.Quote(a.Of.Name), err)
		}
	}
	return nil
}

func (g *rowGroup) Close() {
	for i := range g.columns {
		g.columns[i].pages.release()
	}
	workspaces.Put(g.work)
}
