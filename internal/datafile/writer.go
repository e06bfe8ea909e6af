package datafile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

const (
	// maxGroupRows bounds the dictionary indices of a very narrow table.
	maxGroupRows = 1 << 20
	// Batches under smallBatchBytes are copied together, up to joinedBatchBytes.
	smallBatchBytes  = 64 << 10
	joinedBatchBytes = 1 << 20
)

var errEnded = errors.New("the data file writer has ended")

// Writer writes batches to one or more files. Its methods are for one goroutine
// at a time, and either Finish or Abort must end it.
//
// Write fills a row group and hands it to a goroutine, which has it encoded,
// waits until the row group before it is written, and then writes it. The first
// failure cancels the context, so every later step fails with the same cause.
type Writer struct {
	ctx        context.Context
	cancel     context.CancelCauseFunc
	share      *budget.Share
	groupBytes int
	encoders   encoderPool
	output     output

	filling    *rowGroup
	joined     *column.Batch // the last batch of filling, if small ones may be added to it
	trickle    bool          // small batches have filled a joined one, so more are likely
	spare      *column.Pool
	inFlight   []chan struct{} // oldest first; each is closed when its row group is done
	hasFlushed bool
	finished   bool
}

// NewWriter returns a writer of rows with those columns. It creates no file
// until there are rows.
func NewWriter(ctx context.Context, columns []types.Column, opts Options) *Writer {
	opts.TargetSize = cmp.Or(opts.TargetSize, defaultTargetSize)
	if opts.Share == nil {
		opts.Share = budget.New(math.MaxInt).Account()
	}
	if opts.Scratch == nil {
		opts.Scratch = new(Scratch)
	}
	fields := fieldsOf(columns)
	for i := range fields {
		fields[i].asJSON = opts.Export && fields[i].Type.Kind.IsJSON()
		fields[i].needsSidecar = opts.Export && fields[i].Type.Kind == types.TimestampTZ
	}
	w := &Writer{
		share:      opts.Share,
		groupBytes: opts.GroupBytes(),
		encoders:   encoderPool{fields: fields, codec: opts.Codec, scratch: opts.Scratch, slots: make(chan struct{}, max(opts.Workers, 1))},
		output:     output{fields: fields, opts: opts},
		filling:    newRowGroup(len(fields)),
		spare:      column.NewPool(columns),
	}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	if opts.Codec > Uncompressed {
		w.cancel(fmt.Errorf("unknown data file codec %d", opts.Codec))
	}
	return w
}

// Write adds the rows of b, which may be sparse, after those before. It takes b, also when
// it fails, and releases it when it is done with it. A failure may be that of earlier rows.
func (w *Writer) Write(b *column.Batch) error {
	if err := w.check(b); err != nil {
		w.cancel(err)
	}
	if w.ctx.Err() != nil || b.Rows == 0 {
		b.Release()
		return context.Cause(w.ctx)
	}
	g, size := w.filling, sizeOfValues(b)
	if footprint := b.Footprint(); size < smallBatchBytes || footprint > 2*size {
		w.join(b)
	} else {
		w.joined, w.trickle = nil, false
		w.hold(b, footprint)
		g.refer(b)
		g.size += size
	}
	if g.size >= w.groupBytes || g.rows >= maxGroupRows {
		w.flush()
	}
	return context.Cause(w.ctx)
}

// check refuses a batch that would make a file that cannot be read.
func (w *Writer) check(b *column.Batch) error {
	fields := w.encoders.fields
	if len(b.Vectors) != len(fields) {
		return fmt.Errorf("a batch has %d columns, and its data file %d", len(b.Vectors), len(fields))
	}
	for i := range fields {
		switch f, v := &fields[i], &b.Vectors[i]; {
		case column.LayoutOf(v.Type) != f.layout:
			return fmt.Errorf("column %q is %s, but a batch has %s for it", f.Name, f.Type, v.Type)
		case b.Sparse && v.Len() == 0 && !f.NotNull:
		case v.Len() != b.Rows:
			return fmt.Errorf("column %q has %d values in a batch of %d rows", f.Name, v.Len(), b.Rows)
		case f.NotNull && slices.Contains(v.Null, true):
			return fmt.Errorf("column %q is NOT NULL, but a batch has a NULL for it", f.Name)
		}
	}
	return nil
}

func (w *Writer) hold(b *column.Batch, footprint int) {
	w.admit(footprint)
	w.filling.batches = append(w.filling.batches, b)
}

// join copies the values of b, so that its mostly unused memory goes back at once.
func (w *Writer) join(b *column.Batch) {
	// A wide batch needs more rows to outweigh the headers of its vectors.
	full := max(joinedBatchBytes, len(w.encoders.fields)<<10)
	isFirst := w.joined == nil
	if isFirst {
		w.joined = w.spare.Get()
		w.hold(w.joined, w.joined.Footprint())
	}
	oldSize, oldFootprint := w.joined.Size(), w.joined.Footprint()
	spans := w.filling.copyTo(w.joined, b) * spanBytes
	b.Release()
	size := w.joined.Size()
	w.filling.size += size - oldSize + spans
	if w.trickle && isFirst && size > 0 {
		w.joined.Expect(float64(full) / float64(size))
	}
	if grown := w.joined.Footprint() - oldFootprint + spans; grown > 0 {
		w.admit(grown)
	}
	if size >= full {
		w.joined, w.trickle = nil, true
	}
}

// admit charges n bytes to the row group that is being filled. With no other in
// flight, that row group is the step that the writer cannot do without.
func (w *Writer) admit(n int) {
	for !w.share.TryTake(n) {
		if len(w.inFlight) == 0 {
			w.share.Take(n)
			break
		}
		w.await(len(w.inFlight) - 1)
	}
	w.filling.charged += n
}

// await waits for the oldest row groups until no more than most are in flight.
func (w *Writer) await(most int) {
	for len(w.inFlight) > most {
		<-w.inFlight[0]
		w.inFlight = w.inFlight[1:]
	}
}

func (w *Writer) flush() {
	w.await(cap(w.encoders.slots))
	g := w.filling
	w.admit(g.size) // for the pages, which may not compress at all
	w.filling, w.joined, w.hasFlushed = newRowGroup(len(w.encoders.fields)), nil, true

	var previous chan struct{}
	if n := len(w.inFlight); n > 0 {
		previous = w.inFlight[n-1]
	}
	done := make(chan struct{})
	w.inFlight = append(w.inFlight, done)
	go func() {
		defer close(done)
		w.encodeAndWrite(g, previous)
	}()
}

func (w *Writer) encodeAndWrite(g *rowGroup, previous chan struct{}) {
	defer w.discard(g)
	if err := w.encoders.encode(w.ctx, g); err != nil {
		w.cancel(err)
	}
	g.releaseBatches()
	w.share.Give(g.charged - g.spool.footprint())
	g.charged = g.spool.footprint()

	if previous != nil {
		<-previous
	}
	if w.ctx.Err() == nil {
		if err := w.output.write(w.ctx, g); err != nil {
			w.cancel(err)
		}
	}
}

func (w *Writer) discard(g *rowGroup) {
	g.releaseBatches()
	g.spool.release()
	w.share.Give(g.charged)
	g.charged = 0
}

// Finish commits the last file, and returns all of them in the order of their
// rows. If it fails, it has cleaned up as Abort does.
func (w *Writer) Finish() ([]File, error) {
	if w.filling.rows > 0 && w.ctx.Err() == nil {
		w.narrow()
		w.flush()
	}
	w.await(0)
	err := context.Cause(w.ctx)
	if err == nil {
		err = w.output.commit()
	}
	if err != nil {
		w.cancel(err)
		return nil, errors.Join(err, w.Abort())
	}
	w.finished = true
	w.cancel(errEnded)
	return w.output.committed, nil
}

// narrow leaves unused columns out of a table's file, if all of its rows are in the last row group.
func (w *Writer) narrow() {
	if w.hasFlushed || w.output.opts.Export {
		return
	}
	fields := w.filling.dropUnused(w.output.fields)
	w.encoders.fields, w.output.fields = fields, fields
}

// Abort deletes every file that was written, even if the context is done. It
// does nothing after a successful Finish; a second call retries what failed.
func (w *Writer) Abort() error {
	if w.finished {
		return nil
	}
	w.cancel(errEnded)
	w.await(0)
	w.discard(w.filling)
	w.joined = nil
	return w.output.remove(context.WithoutCancel(w.ctx))
}
