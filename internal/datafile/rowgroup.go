package datafile

import (
	"context"
	"hash/crc32"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/internal/column"
)

// partBytes is the plain input that is worth a goroutine of its own.
const partBytes = 1 << 20

// rowGroup is the batches of one row group, and later its encoded chunks.
type rowGroup struct {
	batches []*column.Batch
	columns [][]span // the rows of those that may have values
	rows    int
	size    int // bytes of the rows
	charged int // bytes taken from the share

	chunks []chunk
	spool  spool
}

func newRowGroup(columns int) *rowGroup { return &rowGroup{columns: make([][]span, columns)} }

func (g *rowGroup) releaseBatches() {
	for _, b := range g.batches {
		b.Release()
	}
	g.batches, g.columns = nil, nil
}

// encoderPool encodes the row groups of one writer, on a bounded number of goroutines.
type encoderPool struct {
	fields  []field
	codec   Codec
	scratch *Scratch
	// slots has an element for each goroutine at work. They are taken in order
	// of arrival, which favours the older row group.
	slots chan struct{}
}

// encode fills g.chunks. A dictionary is one goroutine's work, but plain pages
// stand alone, so even a single column is shared out.
func (p *encoderPool) encode(ctx context.Context, g *rowGroup) error {
	g.chunks = make([]chunk, len(p.fields))
	g.spool.free = &p.scratch.blocks
	sourceOf := func(i int) source {
		return source{field: &p.fields[i], position: i, stored: g.columns[i], blockRows: blockRowsFor(len(p.fields)), to: g.rows}
	}
	err := p.each(ctx, g, len(p.fields), func(e *encoder, i int) error {
		g.chunks[i].sidecar = e.encodeSidecar(sourceOf(i))
		return e.encodeIndexed(&g.chunks[i], sourceOf(i))
	})
	if err != nil {
		return err
	}

	var sources []source
	for i := range g.chunks {
		if g.chunks[i].data.count == 0 {
			for part := range sourceOf(i).split(func(rest source) int { return rest.rowsWithin(partBytes) }) {
				sources = append(sources, part)
			}
		}
	}
	parts := make([]chunk, len(sources))
	err = p.each(ctx, g, len(parts), func(e *encoder, i int) error { return e.encodePlain(&parts[i], sources[i]) })
	if err != nil {
		return err
	}
	for i, src := range sources {
		whole := &g.chunks[src.position]
		whole.data.extend(&parts[i].data)
		whole.summary.merge(src.field, &parts[i].summary)
	}
	for i := range g.chunks {
		for piece := range g.chunks[i].pieces {
			g.chunks[i].checksum = crc32.Update(g.chunks[i].checksum, crc32.IEEETable, piece)
		}
	}
	return nil
}

// each runs n tasks of a row group, on as many goroutines as its size is worth.
func (p *encoderPool) each(ctx context.Context, g *rowGroup, n int, task func(e *encoder, i int) error) error {
	var taken atomic.Int64
	work := func() error {
		p.slots <- struct{}{}
		e := p.scratch.encoders.get()
		e.codec, e.spool = p.codec, &g.spool
		defer func() {
			e.spool = nil
			p.scratch.encoders.put(e)
			<-p.slots
		}()
		for ctx.Err() == nil {
			i := int(taken.Add(1)) - 1
			if i >= n {
				return nil
			}
			if err := task(e, i); err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	}
	var workers errgroup.Group
	for range min(n, cap(p.slots), 1+g.size/partBytes) {
		workers.Go(work)
	}
	return workers.Wait()
}
