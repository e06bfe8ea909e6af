package format

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// ReaderOptions are the options of [NewReader]. The zero value is the default.
type ReaderOptions struct {
	// Name is the file's name, for errors and for detecting its compression.
	Name  string
	Match Match
	// OnError is called for each bad row, in order, from Next. If it returns an
	// error, reading ends with it. By default the first bad row ends reading.
	OnError func(*RowError) error
	// TruncateColumns cuts text to its column's length, rather than reject its row.
	TruncateColumns bool
	// Location is the zone of zoned timestamps that name no offset. The default is UTC.
	Location *time.Location
	// Workers is how many chunks are parsed at once. The default is GOMAXPROCS.
	Workers int
}

var errNilSource = errors.New("the source is nil")

// readerBudget bounds how far a Reader parses ahead.
const readerBudget = 128 << 20

// Reader yields the rows of one file as Arrow records. It is not safe for
// concurrent use.
type Reader struct {
	accessor
	schema  *arrow.Schema
	stream  parse.Stream
	onError func(*RowError) error
	record  arrow.Record
	err     error
	extra   atomic.Int64 // references beyond the first
}

var _ array.RecordReader = (*Reader)(nil)

// NewReader starts to parse source. The options may be nil. Call Release when done.
//
// The reader reads several MiB ahead, so rows of a slow stream come late. A
// source that has ReadAt and Seek, as a file does, is read by ranges. Parquet
// and ORC from any other are held in memory, up to [MaxBuffered].
func NewReader(ctx context.Context, source io.Reader, f Format, columns []Column, options *ReaderOptions) (*Reader, error) {
	if options == nil {
		options = &ReaderOptions{}
	}
	return newReader(ctx, sourceOf(source, options.Name), f, columns, options, parse.Tuning{Workers: options.Workers})
}

// sourceOf reads by ranges what can be read so, from where it stands.
func sourceOf(r io.Reader, name string) parse.Source {
	source := parse.Source{Name: name, Reader: r}
	file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return source
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil { // a pipe
		return source
	}
	// Some files, such as those under /proc, have bytes and no size.
	if end, err := file.Seek(0, io.SeekEnd); err == nil && end > start {
		return parse.Source{Name: name, ReaderAt: io.NewSectionReader(file, start, end-start), Size: end - start}
	}
	return source
}

func newReader(ctx context.Context, source parse.Source, f Format, columns []Column, o *ReaderOptions, tuning parse.Tuning) (*Reader, error) {
	resolved, err := resolve(columns)
	if err != nil {
		return nil, err
	}
	if tuning.Workers < 0 {
		return nil, fmt.Errorf("the option Workers is %d, below zero", tuning.Workers)
	}
	parser, err := compile(f, &parse.Plan{
		Columns: resolved, Fields: parse.AllFields(len(resolved)), Match: parse.Match(o.Match),
		Truncate: o.TruncateColumns, Location: o.Location, Tuning: tuning,
	})
	if err != nil {
		return nil, err
	}
	if source.Reader == nil && source.ReaderAt == nil {
		return nil, errNilSource
	}
	stream := parser.Open(ctx, source, budget.New(readerBudget).Account())
	return &Reader{schema: types.Schema(resolved), stream: stream, onError: o.OnError}, nil
}

// Schema returns the schema of the records.
func (r *Reader) Schema() *arrow.Schema { return r.schema }

// Next moves to the next record, which has at least one row. It returns false
// at the end of the file or on an error.
func (r *Reader) Next() bool {
	r.record = nil
	for r.err == nil && r.record == nil {
		block, err := r.stream.Next()
		if err != nil {
			r.err = err
			break
		}
		r.reject(block)
		if block.Batch.Rows > 0 {
			r.record = block.Batch.Record(r.schema)
		}
	}
	return r.record != nil
}

// reject reports a block's bad rows. If one ends the reading, the rows before
// it are still delivered.
func (r *Reader) reject(block *parse.Block) {
	for i := range block.Rejects {
		bad := RowError(block.Rejects[i])
		if r.onError != nil {
			r.err = r.onError(&bad)
		} else {
			r.err = &bad
		}
		if r.err != nil {
			block.Batch.Truncate(int(bad.Row-block.FirstRow) - i)
			return
		}
	}
}

// Record returns the current record. Its memory belongs to the garbage
// collector, so it stays valid after Next and Release.
func (r *Reader) Record() arrow.Record { return r.record }

// Err returns the error that ended reading, or nil at the end of the file. A
// fault of the data is a [*RowError].
func (r *Reader) Err() error {
	if r.err == io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
		return nil
	}
	return asRowError(r.err)
}

// Detected returns the options that [Auto] chose, or nil under any other format.
func (r *Reader) Detected() Format {
	if s, ok := r.stream.(*autoStream); ok {
		return s.Detected()
	}
	return nil
}

// Warnings describes what has been read but not kept: names that match no
// column under [ByName], surplus fields, and digits beyond a column's precision.
func (r *Reader) Warnings() []string { return r.stream.Warnings() }

// Retain adds a reference to the reader.
func (r *Reader) Retain() { r.extra.Add(1) }

// Release drops a reference. The last one stops the reader's goroutines. It
// does not close the source.
func (r *Reader) Release() {
	if r.extra.Add(-1) == -1 {
		r.stream.Close()
	}
}
