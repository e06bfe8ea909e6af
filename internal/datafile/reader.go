package datafile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/stage"
)

// A batch that is read ends once it has batchBytes or batchRows. It takes at
// most three times batchBytes, and one row more.
const (
	batchBytes = 1 << 20
	batchRows  = 64 << 10
)

// ErrDamaged means that a data file is not what was written.
var ErrDamaged = errors.New("stored data is damaged")

func damaged(cause error) error { return fmt.Errorf("%w: %w", ErrDamaged, cause) }

// Reader reads some columns of one data file. It holds their compressed chunks
// of one row group at a time, and parses no byte before its checksum matches.
type Reader struct {
	ctx     context.Context
	path    string
	src     stage.Reader
	file    *parquet.File
	columns []types.Column
	cursors []cursor

	stepRows  int // the rows whose values of fixed size take batchBytes
	stepBytes int // each text column's part of batchBytes
	nextGroup int
	skipped   []bool // by row group; may be nil
	rowsLeft  int    // in the current row group
	err       error
}

// Open starts to read those columns of f. They are matched by field id, and one
// that the file lacks is NULL in every row.
func Open(ctx context.Context, b stage.Backend, f File, columns []types.Column) (*Reader, error) {
	r := &Reader{ctx: ctx, path: f.Path, columns: columns}
	if err := r.open(b, f); err != nil {
		return nil, errors.Join(fmt.Errorf("opening data file %s: %w", f.Path, err), r.Close())
	}
	return r, nil
}

func (r *Reader) open(b stage.Backend, f File) error {
	stored, err := b.Stat(r.ctx, f.Path)
	if err != nil {
		return err
	}
	if stored.Size != f.Size {
		return damaged(fmt.Errorf("it has %d bytes, not %d", stored.Size, f.Size))
	}
	src, err := b.Open(r.ctx, stored)
	if err != nil {
		return err
	}
	r.src = src
	if r.file, err = openParquet(src, f); err != nil {
		return err
	}
	if r.file.NumRows() != f.Rows {
		return damaged(fmt.Errorf("it has %d rows, not %d", r.file.NumRows(), f.Rows))
	}
	return r.matchColumns()
}

func openParquet(src io.ReaderAt, f File) (*parquet.File, error) {
	footer, err := readFooter(src, f.Size, f.Path)
	if err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(footer, f.Size, parquet.SkipMagicBytes(true), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged(err)
	}
	return file, nil
}

func (r *Reader) matchColumns() error {
	stored := r.file.Metadata().Schema[1:]
	positions := make(map[int]int, len(stored))
	for i := range stored {
		positions[int(stored[i].FieldID)] = i
	}
	const mostFixedBytes = 17 // a wide decimal and its NULL flag
	texts := 0
	r.cursors = make([]cursor, len(r.columns))
	for i, f := range fieldsOf(r.columns) {
		position, found := positions[f.ID]
		r.cursors[i] = cursor{field: f, position: position, absent: !found}
		if found && !sameType(stored[position], f.element()) {
			return fmt.Errorf("column %q is not stored as %s", f.Name, f.Type)
		}
		if f.layout == column.Bytes {
			texts++
		}
	}
	r.stepRows = max(batchBytes/max(mostFixedBytes*len(r.columns), 1), 1)
	r.stepBytes = batchBytes / max(texts, 1)
	return nil
}

func sameType(a, b format.SchemaElement) bool {
	return a.Type == b.Type && a.TypeLength == b.TypeLength && a.ConvertedType == b.ConvertedType && a.Scale == b.Scale
}

// Lacks reports whether the file does not have the ith of the columns.
func (r *Reader) Lacks(i int) bool { return r.cursors[i].absent }

// Next returns the next rows in a batch that is the caller's own, or io.EOF.
func (r *Reader) Next() (*column.Batch, error) {
	if r.err != nil {
		return nil, r.err
	}
	b := column.NewBatch(r.columns)
	for b.Rows < batchRows && b.Size() < batchBytes && (r.rowsLeft > 0 || r.nextGroup < len(r.file.RowGroups())) {
		if err := r.step(b); err != nil {
			r.err = fmt.Errorf("reading data file %s: %w", r.path, err)
			return nil, r.err
		}
	}
	if b.Rows == 0 {
		return nil, io.EOF
	}
	return b, nil
}

// step adds rows to b, up to the nearest end of a page.
func (r *Reader) step(b *column.Batch) error {
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	if r.rowsLeft == 0 {
		return r.loadGroup()
	}
	n := min(r.rowsLeft, r.stepRows, batchRows-b.Rows)
	if b.Rows > 0 { // aim at batchBytes, for which there is room
		n = min(n, 1+(batchBytes-b.Size())/max(b.Size()/b.Rows, 1))
	}
	for i := range r.cursors {
		var err error
		if n, err = r.cursors[i].ready(n, r.stepBytes); err != nil {
			return damaged(fmt.Errorf("column %q: %w", r.columns[i].Name, err))
		}
	}
	for i := range r.cursors {
		r.cursors[i].read(&b.Vectors[i], n)
	}
	b.Rows, r.rowsLeft = b.Rows+n, r.rowsLeft-n
	if b.Rows == n {
		b.Expect(min(float64(min(n+r.rowsLeft, batchRows))/float64(n), batchBytes/float64(b.Size())))
	}
	return nil
}

func (r *Reader) loadGroup() error {
	if r.skipped != nil && r.skipped[r.nextGroup] {
		r.nextGroup++
		return nil
	}
	group := r.file.RowGroups()[r.nextGroup]
	stored := r.file.Metadata().RowGroups[r.nextGroup].Columns
	for i := range r.cursors {
		c := &r.cursors[i]
		if c.absent {
			continue
		}
		c.close()
		meta := &stored[c.position].MetaData
		start := meta.DataPageOffset
		if meta.DictionaryPageOffset > 0 {
			start = meta.DictionaryPageOffset
		}
		if err := c.chunk.load(r.src, start, start+meta.TotalCompressedSize); err != nil {
			return err
		}
		if !slices.Contains(meta.KeyValueMetadata, chunkChecksum(crc32.ChecksumIEEE(c.chunk.data))) {
			return damaged(fmt.Errorf("column %q of row group %d does not match its checksum", c.Name, r.nextGroup+1))
		}
		var err error
		c.sidecar, err = loadSidecar(r.src, r.file.Size(), meta)
		if err != nil {
			return fmt.Errorf("column %q of row group %d: %w", c.Name, r.nextGroup+1, err)
		}
		c.pages = group.ColumnChunks()[c.position].(*parquet.FileColumnChunk).PagesFrom(&c.chunk)
	}
	r.nextGroup, r.rowsLeft = r.nextGroup+1, int(group.NumRows())
	return nil
}

// Close releases the file. It may be called more than once.
func (r *Reader) Close() error {
	for i := range r.cursors {
		r.cursors[i].close()
	}
	src := r.src
	r.src, r.cursors, r.err = nil, nil, fmt.Errorf("data file %s is closed", r.path)
	if src == nil {
		return nil
	}
	return src.Close()
}

// section is a range of a file, held in memory and read at the file's offsets.
type section struct {
	offset int64
	data   []byte
}

func (s *section) load(src io.ReaderAt, from, to int64) error {
	s.offset, s.data = from, sized(s.data, int(to-from))
	n, err := src.ReadAt(s.data, from)
	switch {
	case n == len(s.data) && errors.Is(err, io.EOF):
		return nil
	case errors.Is(err, io.EOF):
		return damaged(errors.New("it ends too early"))
	default:
		return err
	}
}

func (s *section) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(s.data).ReadAt(p, offset-s.offset)
}
