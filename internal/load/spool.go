package load

import (
	"context"
	"errors"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/types"
)

// output gathers the data files of one load that hold one kind of row, in the
// order of the staged files. Small files share its writer.
type output struct {
	ctx     context.Context
	lake    *lake.Lake
	columns []types.Column
	options datafile.Options
	writer  *datafile.Writer
	files   []datafile.File

	sharedGroupBytes int // the writer's MostGroupBytes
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
		options := o.options
		options.MostGroupBytes = o.sharedGroupBytes
		o.writer = datafile.NewWriter(o.ctx, o.columns, options)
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
	err = errors.Join(err, o.lake.DeleteUncommitted(o.ctx, o.files))
	o.writer, o.files = nil, nil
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
	s.hold(b)
	if s.held <= datafile.RowGroupBytes {
		return nil
	}
	options := s.output.options
	options.Share = s.share
	s.writer = datafile.NewWriter(s.output.ctx, s.output.columns, options)
	return s.drainInto(s.writer)
}

func (s *spool) hold(b *column.Batch) {
	footprint := b.Footprint()
	s.batches = append(s.batches, b)
	s.held += footprint
	s.share.Take(footprint)
}

// takeOver moves the batches of a spool that has no data files to the end of this one.
func (s *spool) takeOver(other *spool) {
	for len(other.batches) > 0 {
		s.hold(other.takeFirst())
	}
}

// join is takeOver, but copies the rows of a tiny file into the last batch.
// filesLeft is how many more such files are likely to come.
func (s *spool) join(other *spool, pool *column.Pool, filesLeft int) {
	const tinyBytes, mostExpectedBytes = 64 << 10, 1 << 20
	if len(other.batches) != 1 || other.batches[0].Sparse || other.held > tinyBytes {
		s.takeOver(other)
		return
	}
	footprint := other.held
	b := other.takeFirst()
	defer b.Release()
	if n := len(s.batches); n > 0 && !s.batches[n-1].Sparse {
		last := s.batches[n-1]
		before := last.Footprint()
		last.Append(b, 0, b.Rows)
		if grown := last.Footprint() - before; grown > 0 {
			s.held += grown
			s.share.Take(grown)
		}
		return
	}
	joined := pool.Get()
	joined.Append(b, 0, b.Rows)
	joined.Expect(float64(min(1+filesLeft, mostExpectedBytes/footprint)))
	s.hold(joined)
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
	footprint := s.held
	if len(s.batches) > 0 {
		footprint = b.Footprint()
	}
	s.held -= footprint
	s.share.Give(footprint)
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
	err = errors.Join(err, s.output.lake.DeleteUncommitted(s.output.ctx, s.files))
	s.writer, s.files = nil, nil
	return err
}

// spools hold all that comes of some staged files.
type spools struct{ rows, firstRejects, laterRejects spool }

func (s *spools) all() [3]*spool { return [...]*spool{&s.rows, &s.firstRejects, &s.laterRejects} }

func (s *spools) held() int { return s.rows.held + s.firstRejects.held + s.laterRejects.held }

// hasOwnFiles is for spools that are sealed.
func (s *spools) hasOwnFiles() bool {
	return len(s.rows.files)+len(s.firstRejects.files)+len(s.laterRejects.files) > 0
}

func (s *spools) addToOutputs() error {
	for _, one := range s.all() {
		if err := one.output.add(one); err != nil {
			return err
		}
	}
	return nil
}

func (s *spools) discard() error {
	return errors.Join(s.rows.discard(), s.firstRejects.discard(), s.laterRejects.discard())
}
