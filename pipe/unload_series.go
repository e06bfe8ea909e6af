package pipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"strings"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/stage"
)

// series writes rows to numbered files whose paths share a stem. Either finish
// or abort ends it, and after a failure no file of it is open.
type series interface {
	write(b *column.Batch) error // takes b
	finish() ([]UnloadedFile, error)
	abort() error
}

// textWriter is what format's NewWriter returns.
type textWriter interface {
	Extension() string
	Written() int64
	Begin(file io.Writer, limit int64) error
	Write(b *column.Batch, row int) (next int, err error)
	End() error
}

// outputFormat is an unload's format, compiled for its columns.
type outputFormat struct {
	columns   []types.Column
	single    bool
	size      int64
	extension string
	text      textWriter // nil for Parquet
	codec     datafile.Codec
	named     int // files so far, in all series
}

func (u *Unload) newOutputFormat(columns []types.Column) (*outputFormat, error) {
	text, err := wiring.Of[format.Reader]().NewWriter(u.Format, columns, u.EscapeFormulas)
	if err != nil {
		return nil, err
	}
	f := &outputFormat{columns: columns, single: u.Single, size: u.targetSize()}
	if text != nil {
		if u.ParquetCompression != "" {
			return nil, errors.New("the option ParquetCompression is for Parquet; CSV and JSON have a Compression of their own")
		}
		f.text = text
		f.extension = u.extensionFor(text.Extension())
		return f, nil
	}
	if u.Extension != "" {
		return nil, errors.New("the option Extension is for CSV and JSON")
	}
	f.codec, f.extension, err = parquetCodec(u.ParquetCompression)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// targetSize is the size at which a new file starts.
func (u *Unload) targetSize() int64 {
	if u.Single {
		return math.MaxInt64
	}
	return cmp.Or(u.MaxFileSize, defaultFileSize)
}

func parquetCodec(compression format.Compression) (codec datafile.Codec, extension string, err error) {
	name := strings.ToUpper(string(compression))
	switch format.Compression(name) {
	case "", "AUTO", format.Snappy:
		return datafile.Snappy, ".snappy.parquet", nil
	case format.Zstd:
		return datafile.Zstd, ".zstd.parquet", nil
	case format.Uncompressed:
		return datafile.Uncompressed, ".parquet", nil
	default:
		return codec, "", fmt.Errorf("the option ParquetCompression is %s: it must be SNAPPY, ZSTD or NONE", types.Quote(name))
	}
}

// extensionFor puts the user's extension in the usual one, such as ".csv.gz".
func (u *Unload) extensionFor(usual string) string {
	if u.Extension == "" {
		return usual
	}
	compression := strings.TrimPrefix(strings.TrimPrefix(usual, ".csv"), ".json")
	return strings.TrimSuffix("."+strings.TrimPrefix(u.Extension, "."), compression) + compression
}

func (u *Unload) isUnique() bool { return u.Unique || u.PartitionBy != "" }

// stems returns the stem of the files in each partition's folder, which is empty if there are none.
func (u *Unload) stems() func(folder string) string {
	id := ""
	if u.isUnique() {
		id = "_" + catalog.NewID()
	}
	return func(folder string) string {
		within, name := path.Split(u.stem())
		return within + folder + name + id
	}
}

// stem returns what the files' paths start with.
func (u *Unload) stem() string {
	if _, name := path.Split(u.Prefix); name == "" {
		return u.Prefix + "data"
	}
	if u.PartitionBy != "" {
		return u.Prefix + "/data"
	}
	return u.Prefix
}

// paths numbers files by hundreds, tens and units, so that a listing has the first thousand in order.
func (f *outputFormat) paths(stem string) func() string {
	return func() string {
		n := f.named
		f.named++
		if f.single {
			return stem
		}
		return fmt.Sprintf("%s_%d_%d_%d%s", stem, n/100, n/10%10, n%10, f.extension)
	}
}

// minMemory returns the memory that a series cannot do without.
func (f *outputFormat) minMemory() int {
	if f.text != nil {
		return 8 << 20 // a compressor
	}
	return 2 * datafile.Options{TargetSize: f.size, Export: true}.GroupBytes() // rows, and their pages
}

func (f *outputFormat) startSeries(ctx context.Context, l *lake.Lake, share *budget.Share, to *destination, stem string) series {
	if f.text != nil {
		return &textSeries{ctx: ctx, to: to, nextPath: f.paths(stem), writer: f.text, limit: f.size}
	}
	options := datafile.Options{
		Backend:    to,
		NextPath:   f.paths(stem),
		Codec:      f.codec,
		TargetSize: f.size,
		Export:     true,
		Single:     f.single,
		Workers:    l.Workers,
		Share:      share,
		Scratch:    &l.Scratch,
	}
	return &parquetSeries{
		writer:     datafile.NewWriter(ctx, f.columns, options),
		pieces:     column.NewPool(f.columns),
		pieceBytes: max(options.GroupBytes()/2, 1),
	}
}

type textSeries struct {
	ctx      context.Context
	to       *destination
	nextPath func() string
	writer   textWriter
	limit    int64

	open  stage.Writer // the last of files, until it is committed
	files []UnloadedFile
	rows  int64 // in earlier batches
}

func (s *textSeries) write(b *column.Batch) error {
	defer b.Release()
	for row := 0; row < b.Rows; {
		if err := s.begin(); err != nil {
			return err
		}
		next, err := s.writer.Write(b, row)
		if err != nil {
			return fmt.Errorf("row %d: %w", s.rows+int64(next)+1, err)
		}
		s.files[len(s.files)-1].Rows += int64(next - row)
		row = next
		if row < b.Rows { // the file is full
			if err := s.end(); err != nil {
				return err
			}
		}
	}
	s.rows += int64(b.Rows)
	return nil
}

func (s *textSeries) begin() error {
	if s.open != nil {
		return nil
	}
	path := s.nextPath()
	file, err := s.to.Create(s.ctx, path, stage.IfAbsent)
	if err != nil {
		return err
	}
	s.open = file
	s.files = append(s.files, UnloadedFile{Path: path})
	return s.writer.Begin(file, s.limit)
}

func (s *textSeries) end() error {
	if s.open == nil {
		return nil
	}
	if err := s.writer.End(); err != nil {
		return err
	}
	file, err := s.open.Commit()
	if err != nil {
		return err
	}
	s.open = nil
	s.files[len(s.files)-1].Size = file.Size
	return nil
}

func (s *textSeries) finish() ([]UnloadedFile, error) {
	if err := s.end(); err != nil {
		return nil, errors.Join(err, s.abort())
	}
	return s.files, nil
}

func (s *textSeries) abort() error {
	if s.open == nil {
		return nil
	}
	return s.open.Abort()
}

type parquetSeries struct {
	writer     *datafile.Writer
	pieces     *column.Pool
	pieceBytes int // a row group ends only between batches, so small ones need small batches
}

func (s *parquetSeries) write(b *column.Batch) error {
	if b.Size() <= s.pieceBytes {
		return s.writer.Write(b)
	}
	defer b.Release()
	step := max(b.Rows/(b.Size()/s.pieceBytes+1), 1)
	for row := 0; row < b.Rows; row += step {
		piece := s.pieces.Get()
		piece.Append(b, row, min(row+step, b.Rows))
		if err := s.writer.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

func (s *parquetSeries) finish() (files []UnloadedFile, err error) {
	written, err := s.writer.Finish()
	for _, file := range written {
		files = append(files, UnloadedFile{Path: file.Path, Rows: file.Rows, Size: file.Size})
	}
	return files, err
}

func (s *parquetSeries) abort() error { return s.writer.Abort() }
