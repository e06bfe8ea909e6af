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
	firsts  []int // the first row of each batch
	rows    int
	size    int // bytes of the rows
	charged int // bytes taken from the share

	chunks []chunk
	spool  spool
}

func (g *rowGroup) releaseBatches() {
	for _, b := range g.batches {
		b.Release()
	}
	g.batches = nil
}

// crew encodes the row groups of one writer, on a bounded number of goroutines.
type crew struct {
	fields  []field
	codec   Codec
	scratch *Scratch
	// seats has an element for each goroutine at work. They are taken in order
	// of arrival, which favours the older row group.
	seats chan struct{}
}

// encode fills g.chunks. A dictionary is one goroutine's work, but plain pages
// stand alone, so even a single column is shared out.
func (c *crew) encode(ctx context.Context, g *rowGroup) error {
	g.chunks, g.spool.free = make([]chunk, len(c.fields)), &c.scratch.blocks
	sourceOf := func(i int) source {
		return source{field: &c.fields[i], position: i, batches: g.batches, firsts: g.firsts, to: g.rows}
	}
	err := c.each(ctx, g, len(c.fields), func(e *encoder, i int) error {
		g.chunks[i].sidecar = e.encodeSidecar(sourceOf(i))
		return e.encodeIndexed(&g.chunks[i], sourceOf(i))
	})
	if err != nil {
		return err
	}

	var sources []source
	for i := range g.chunks {
		if g.chunks[i].data.count == 0 {
			for part := range sourceOf(i).split(partBytes) {
				sources = append(sources, part)
			}
		}
	}
	parts := make([]chunk, len(sources))
	err = c.each(ctx, g, len(parts), func(e *encoder, i int) error { return e.encodePlain(&parts[i], sources[i]) })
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
func (c *crew) each(ctx context.Context, g *rowGroup, n int, task func(e *encoder, i int) error) error {
	var taken atomic.Int64
	work := func() error {
		c.seats <- struct{}{}
		e := c.scratch.encoders.get()
		e.codec, e.spool = c.codec, &g.spool
		defer func() {
			e.spool = nil
			c.scratch.encoders.put(e)
			<-c.seats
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
	var team errgroup.Group
	for range min(n, cap(c.seats), 1+g.size/partBytes) {
		team.Go(work)
	}
	return team.Wait()
}
