package datafile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/penstock/penstock/stage"
)

// output is the files of one writer. One goroutine uses it at a time.
type output struct {
	fields    []field
	opts      Options
	open      *openFile
	committed []File
	toRemove  []string // the paths at which a file of ours may be visible
}

// write appends an encoded row group, and commits the file if that fills it.
func (o *output) write(ctx context.Context, g *rowGroup) error {
	if o.open != nil && o.opts.Export && !o.opts.Single && o.open.sizeWith(g) > o.opts.TargetSize {
		if err := o.commit(); err != nil {
			return err
		}
	}
	if o.open == nil {
		path := o.opts.NextPath()
		dst, err := o.opts.Backend.Create(ctx, path, stage.IfAbsent)
		if err != nil {
			return fmt.Errorf("creating data file %s: %w", path, err)
		}
		o.open = &openFile{path: path, dst: dst, footer: newFooter(o.fields, o.opts.Codec), outbox: o.opts.Scratch.outboxes.get()}
		o.open.hash.Reset()
		o.open.write([]byte(magic))
	}
	f := o.open
	start := f.size
	for i := range g.chunks {
		for piece := range g.chunks[i].pieces {
			f.write(piece)
		}
	}
	for i := range g.chunks {
		for _, piece := range g.chunks[i].sidecar.pieces {
			f.write(piece)
		}
	}
	o.opts.Share.Take(len(g.chunks) * chunkMetadataBytes)
	f.footer.add(g, start)
	if f.err != nil {
		return fmt.Errorf("writing data file %s: %w", f.path, f.err)
	}
	hasAllRows := o.opts.TargetRows > 0 && f.footer.rows >= o.opts.TargetRows
	if !o.opts.Single && (f.size >= o.opts.TargetSize || hasAllRows || f.footer.full()) {
		return o.commit()
	}
	return nil
}

// commit completes the open file, if there is one.
func (o *output) commit() error {
	f := o.open
	if f == nil {
		return nil
	}
	trailer, err := f.footer.encode(o.opts.identity(f.path))
	if err == nil {
		f.write(trailer)
		err = f.flush()
	}
	if err != nil {
		return fmt.Errorf("writing data file %s: %w", f.path, err)
	}
	// A commit that reports failure may have happened, unless the path was taken.
	if _, err = f.dst.Commit(); !errors.Is(err, stage.ErrExists) {
		o.toRemove = append(o.toRemove, f.path)
	}
	if err != nil {
		return fmt.Errorf("committing data file %s: %w", f.path, err)
	}
	o.committed = append(o.committed, File{
		Path: f.path, Rows: f.footer.rows, Size: f.size, Checksum: ChecksumOf(&f.hash), Columns: f.footer.stats(),
	})
	o.close()
	return nil
}

func (o *output) close() {
	o.opts.Share.Give(o.open.footer.chunks() * chunkMetadataBytes)
	o.open.pending = o.open.pending[:0]
	o.opts.Scratch.outboxes.put(o.open.outbox)
	o.open = nil
}

// remove discards the open file and deletes the committed ones.
func (o *output) remove(ctx context.Context) error {
	var failures []error
	if f := o.open; f != nil {
		if err := f.dst.Abort(); err != nil {
			failures = append(failures, fmt.Errorf("discarding data file %s: %w", f.path, err))
		}
		o.close()
	}
	o.toRemove = slices.DeleteFunc(o.toRemove, func(path string) bool {
		err := o.opts.Backend.Delete(ctx, path, "")
		if err == nil || errors.Is(err, stage.ErrNotFound) {
			return true
		}
		failures = append(failures, fmt.Errorf("deleting data file %s: %w", path, err))
		return false
	})
	return errors.Join(failures...)
}

// outbox gathers small pieces into writes of about outboxBytes.
type outbox struct {
	pending []byte
	hash    xxh3.Hasher
}

const outboxBytes = 256 << 10

// openFile is a file that is being written. After a failed write it takes no
// more, and err says why.
type openFile struct {
	*outbox
	path   string
	dst    stage.Writer
	size   int64
	err    error
	footer *footer
}

// sizeWith estimates the size of the file if it ended after one more row group.
func (f *openFile) sizeWith(g *rowGroup) int64 {
	const chunkInFooter = 160
	size := f.size + int64(f.footer.chunks()+len(g.chunks))*chunkInFooter
	for i := range g.chunks {
		size += g.chunks[i].dictionary.size + g.chunks[i].data.size + g.chunks[i].sidecar.Size
	}
	return size
}

func (f *openFile) write(data []byte) {
	f.size += int64(len(data))
	for len(data) > 0 && f.err == nil {
		n := min(len(data), outboxBytes-len(f.pending))
		f.pending, data = append(f.pending, data[:n]...), data[n:]
		if len(f.pending) == outboxBytes {
			f.err = f.flush()
		}
	}
}

func (f *openFile) flush() error {
	if f.err != nil {
		return f.err
	}
	_, _ = f.hash.Write(f.pending) // a hash cannot fail
	_, err := f.dst.Write(f.pending)
	f.pending = f.pending[:0]
	return err
}
