package spill

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"math"
)

// Records end at the first error. The bytes of each last only until the next.
type Records = iter.Seq2[Record, error]

// Sorter is a stable external merge sort.
//
// It gathers records until its memory is refused, and then writes them, in order, as a
// run at the end of its file. If there are runs, the last records become one too, and the
// result is a merge of them all. While the runs are too many for one merge, neighbours are
// merged into the runs of a new file. Runs thus stay in order of arrival, which settles ties.
//
// A merge needs no more than the floor, so a result that is read from disk is charged nothing.
type Sorter struct {
	pool   *Pool
	buffer buffer
	file   *file // nil until the first run

	wanted int64
	cutOff []byte // no further record with this key or a higher is wanted; nil until that is known
}

// NewSorter returns an empty sorter, which must be closed.
func (p *Pool) NewSorter() *Sorter {
	return &Sorter{pool: p, buffer: buffer{memory: p.NewMemory()}, wanted: math.MaxInt64}
}

// KeepFirst says that only the first n records will be read, so that others may be dropped.
func (s *Sorter) KeepFirst(n int64) { s.wanted = n }

// Wants reports whether a record with that key could still be among those that are read.
func (s *Sorter) Wants(key []byte) bool {
	return s.cutOff == nil || bytes.Compare(key, s.cutOff) < 0
}

// Add copies a record.
func (s *Sorter) Add(ctx context.Context, r Record) error {
	s.buffer.add(r)
	if int64(len(s.buffer.entries))/2 > s.wanted {
		if err := s.sortBuffer(ctx); err != nil {
			return err
		}
	}
	if s.buffer.memory.Fits() {
		return nil
	}
	return s.flush(ctx)
}

// sortBuffer also drops the records that are too far back to be wanted.
func (s *Sorter) sortBuffer(ctx context.Context) error {
	if err := s.buffer.sort(ctx); err != nil {
		return err
	}
	if int64(len(s.buffer.entries)) > s.wanted {
		s.cutOff = bytes.Clone(s.buffer.record(s.buffer.entries[s.wanted]).Key)
		s.buffer.truncate(int(s.wanted))
	}
	return nil
}

// flush moves the records in memory to a new run.
func (s *Sorter) flush(ctx context.Context) error {
	if err := s.sortBuffer(ctx); err != nil {
		return err
	}
	if s.file == nil {
		created, err := s.pool.createFile()
		if err != nil {
			return err
		}
		s.file = created
	}
	defer s.buffer.reset()
	return s.file.writeRun(ctx, s.buffer.all)
}

// Sorted yields the records by key, and those of one key as they were added. No more may be added.
func (s *Sorter) Sorted(ctx context.Context) Records {
	return func(yield func(Record, error) bool) {
		records, err := s.finish(ctx)
		if err != nil {
			yield(Record{}, err)
			return
		}
		untilDone(ctx, records)(yield)
	}
}

func (s *Sorter) finish(ctx context.Context) (Records, error) {
	if s.file == nil {
		return s.buffer.all, s.buffer.sort(ctx)
	}
	if err := s.flush(ctx); err != nil {
		return nil, err
	}
	for s.pool.fanIn(s.file.runs) < len(s.file.runs) {
		if err := s.mergeNeighbours(ctx); err != nil {
			return nil, err
		}
	}
	return s.file.merge(s.file.runs, s.pool.blockBytes()), nil
}

// mergeNeighbours replaces the file with one that has fewer and longer runs.
func (s *Sorter) mergeNeighbours(ctx context.Context) error {
	merged, err := s.pool.createFile()
	if err != nil {
		return err
	}
	old := s.file
	s.file = merged
	for runs := old.runs; len(runs) > 0; {
		n := s.pool.fanIn(runs)
		if err := merged.writeRun(ctx, old.merge(runs[:n], s.pool.blockBytes())); err != nil {
			return errors.Join(err, old.close())
		}
		runs = runs[n:]
	}
	return old.close()
}

// Close frees the memory and the disk space. It may be called more than once.
func (s *Sorter) Close() {
	s.buffer.reset()
	if s.file != nil {
		_ = s.file.close() // nothing in the file is needed any more, so a failure loses nothing
		s.file = nil
	}
}

// untilDone ends records with the context's error once there is one.
func untilDone(ctx context.Context, records Records) Records {
	return func(yield func(Record, error) bool) {
		for r, err := range records {
			if err == nil && ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			if !yield(r, err) || err != nil {
				return
			}
		}
	}
}
