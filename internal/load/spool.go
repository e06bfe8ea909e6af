package load

import (
	"context"
	"errors"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/types"
)

// output gathers the data files of one load that hold one kind of row, in the
// order of the staged files. Small files share its writer.
type output struct {
	ctx     context.Context
	columns []types.Column
	options datafile.Options
	writer  *datafile.Writer
	files   []datafile.File
}

// add takes what a spool holds.
func (o *output) add(s *spool) (err error) {
	if len(s.files) > 0 {
		err = o.finish()
		o.files = append(o.files, s.files...)
		s.files = nil
		return err
	}
	if len(s.batches) == 0 {
		return nil
	}
	return s.drainInto(o.shared())
}

func (o *output) shared() *datafile.Writer {
	if o.writer == nil {
		o.writer = datafile.NewWriter(o.ctx, o.columns, o.options)
	}
	return o.writer
}

// write takes rows that are sure to be kept.
func (o *output) write(b *column.Batch) error {
	if b.Rows == 0 {
		b.Release()
		return nil
	}
	return o.shared().Write(b)
}

func (o *output) finish() error {
	if o.writer == nil {
		return nil
	}
	files, err := o.writer.Finish()
	o.writer = nil
	o.files = append(o.files, files...)
	return err
}

// discard deletes all that was written.
func (o *output) discard() (err error) {
	if o.writer != nil {
		err = o.writer.Abort()
	}
	err = errors.Join(err, o.delete(o.files))
	o.writer, o.files = nil, nil
	return err
}

func (o *output) delete(files []datafile.File) (err error) {
	for _, f := range files {
		err = errors.Join(err, o.options.Backend.Delete(context.WithoutCancel(o.ctx), f.Path, ""))
	}
	return err
}

// spool holds rows of one staged file until it is known whether they are kept.
// A few stay in memory. Many get data files of their own, which can be deleted
// without touching another file's rows.
type spool struct {
	output  *output
	share   *budget.Share
	batches []*column.Batch
	held    int
	writer  *datafile.Writer
	files   []datafile.File
}

func (s *spool) add(b *column.Batch) error {
	if b.Rows == 0 {
		b.Release()
		return nil
	}
	if s.writer != nil {
		return s.writer.Write(b)
	}
	s.batches = append(s.batches, b)
	s.held += b.Footprint()
	s.share.Take(b.Footprint())
	if s.held <= datafile.RowGroupBytes {
		return nil
	}
	options := s.output.options
	options.Share = s.share
	s.writer = datafile.NewWriter(s.output.ctx, s.output.columns, options)
	return s.drainInto(s.writer)
}

// chargeTo moves what is held, and what will be, to another share.
func (s *spool) chargeTo(share *budget.Share) {
	if share != s.share {
		share.Take(s.held)
		s.share.Give(s.held)
		s.share = share
	}
}

// drainInto empties the memory into a writer. After a failure, the rest is discarded.
func (s *spool) drainInto(w *datafile.Writer) error {
	for len(s.batches) > 0 {
		if err := w.Write(s.takeFirst()); err != nil {
			s.dropBatches()
			return err
		}
	}
	s.batches = nil
	return nil
}

func (s *spool) dropBatches() {
	for len(s.batches) > 0 {
		s.takeFirst().Release()
	}
	s.batches = nil
}

// takeFirst hands on the oldest batch, and gives back its memory.
func (s *spool) takeFirst() *column.Batch {
	b := s.batches[0]
	s.batches = s.batches[1:]
	s.held -= b.Footprint()
	s.share.Give(b.Footprint())
	return b
}

// seal makes the spool's own files durable, if it has any.
func (s *spool) seal() (err error) {
	if s.writer != nil {
		s.files, err = s.writer.Finish()
		s.writer = nil
	}
	return err
}

// discard may be called at any time, and more than once.
func (s *spool) discard() (err error) {
	if s.writer != nil {
		err = s.writer.Abort()
	}
	s.dropBatches()
	err = errors.Join(err, s.output.delete(s.files))
	s.writer, s.files = nil, nil
	return err
}
