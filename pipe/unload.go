package pipe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/stage"
)

const (
	defaultFileSize = 16 << 20
	largestFileSize = 5 << 30
	// mostRowMemory is what an unload is charged for reading: a data file's row group and a batch.
	mostRowMemory = 24 << 20
)

// Unload is Snowflake's COPY INTO a location. It needs Into, and From or Rows.
//
// What it writes loads back equal with the same Format. An option or a value
// that would prevent that is an error. With no rows, it writes no file.
type Unload struct {
	// From names the table, which is read as it is when the unload starts.
	From string
	// Columns lists the columns of From to write, in order. The default is all.
	Columns []string
	// Rows is read to its end in place of a table, and is not released. Lists,
	// structs and maps become JSON. Reading it must neither close the DB nor wait
	// for a load, since the unload holds some of the memory budget.
	Rows array.RecordReader

	// Into is a stage, named as in [Copy.From]. It has no default, since files in
	// the table's own stage would be loaded into the table again by a plain Copy.
	Into string
	// Access is how an Into that is a URL is reached.
	Access stage.Access
	// Prefix starts each file's path: "out/orders" gives out/orders_0_0_0.csv.gz,
	// and "out/" gives out/data_0_0_0.csv.gz.
	Prefix string
	// Single writes one file, named Prefix with no extension added, or "data" in
	// the folder that Prefix names.
	Single bool
	// MaxFileSize is the size, after compression, that files aim to stay within: by
	// default 16 MiB, and at most 5 GiB. With Single, a file over it is an error,
	// and the default is no limit.
	MaxFileSize int64
	// Overwrite replaces files of the same names, and leaves any others. Without
	// it, no path in the stage may start with Prefix; or with Single, be the file's.
	Overwrite bool
	// Unique puts an id of this unload in each name, so that other files may have
	// the same Prefix. It goes with neither Single nor Overwrite.
	Unique bool
	// Extension takes the place of ".csv" or ".json", before that of the compression.
	Extension string
	// PartitionBy is an SQL expression of the columns that are written, such as
	// "'day=' || TO_VARCHAR(placed::DATE)". Each row goes to the folder of that name,
	// or __NULL__, within the folder Prefix. It implies Unique. The rows are sorted by
	// folder first, in temporary files if they outgrow a quarter of the memory limit.
	PartitionBy string
	// TimeZone is the IANA zone in which PartitionBy is worked out. The default is UTC.
	TimeZone string

	// Format is format.CSV, which is the default, format.JSON or format.Parquet.
	// The Header and the Compression of the first two say what is written, and
	// the zero Compression is gzip.
	Format format.Format
	// ParquetCompression is format.Snappy, which is the default, format.Zstd or
	// format.Uncompressed.
	ParquetCompression format.Compression
	// GenericNames calls the columns col1, col2 and so on.
	GenericNames bool
	// EscapeFormulas insists on CSV whose formulas are guarded, as they are by
	// default. A Format that is not CSV, or that has KeepFormulas, is then an error.
	EscapeFormulas bool
}

// UnloadResult is what an unload wrote.
type UnloadResult struct {
	Files      []UnloadedFile // in the order of their rows or, if partitioned, of their paths
	Rows, Size int64          // of all the files
	InputSize  int64          // of CSV or JSON before compression; for Parquet it is Size
}

// UnloadedFile is one file of an unload.
type UnloadedFile struct {
	Path       string // within the stage
	Rows, Size int64
}

// Unload is penstock.DB.Unload.
func (e *engine) Unload(ctx context.Context, u Unload) (_ *UnloadResult, err error) {
	ctx, end, err := e.lake.Begin(ctx)
	if err != nil {
		return nil, u.wrap(err)
	}
	defer end(&err)
	result, err := e.unload(e.lake.Budget.WithJob(ctx), &u)
	if err != nil {
		return nil, u.wrap(err)
	}
	return result, nil
}

// wrap names the unload's table, if it has one, in an error.
func (u *Unload) wrap(err error) error {
	if u.From == "" {
		return fmt.Errorf("unload: %w", err)
	}
	return fmt.Errorf("unload %q: %w", u.From, err)
}

func (u *Unload) check() error {
	switch {
	case (u.From == "") == (u.Rows == nil):
		return errors.New("exactly one of the options From and Rows must be set")
	case u.Rows != nil && len(u.Columns) > 0:
		return errors.New("the option Columns is for a table, and not for Rows")
	case u.Into == "":
		return errors.New("the option Into names no stage")
	case u.MaxFileSize < 0 || u.MaxFileSize > largestFileSize:
		return fmt.Errorf("the option MaxFileSize is %d, and must be from 0 to 5 GiB", u.MaxFileSize)
	case u.PartitionBy != "" && (u.Single || u.Overwrite):
		return errors.New("the option PartitionBy goes with neither Single nor Overwrite")
	case u.Unique && (u.Single || u.Overwrite):
		return errors.New("the option Unique goes with neither Single nor Overwrite")
	case u.Extension != "" && u.Single:
		return errors.New("the option Extension does not go with Single, whose file is named by Prefix alone")
	case strings.ContainsAny(u.Extension, `/\`):
		return fmt.Errorf("the option Extension is %s, and must have no slash", types.Quote(u.Extension))
	}
	return nil
}

func (e *engine) unload(ctx context.Context, u *Unload) (*UnloadResult, error) {
	if err := u.check(); err != nil {
		return nil, err
	}
	rows, columns, err := u.openRows(ctx, e.lake)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	parts, err := u.newPartitions(ctx, e.lake, columns)
	if err != nil {
		return nil, err
	}
	columns, err = u.fileColumns(columns)
	if err != nil {
		return nil, err
	}
	output, err := u.newOutputFormat(columns)
	if err != nil {
		return nil, err
	}
	into, err := e.lake.Access.Stage(ctx, u.Into, u.Access)
	if err != nil {
		return nil, err
	}
	to := newDestination(into, u)
	if err := to.checkVacant(ctx); err != nil {
		return nil, err
	}

	// An open query result may hold a quarter of the budget, and the unload must fit beside that.
	limit := e.lake.Budget.Limit()
	rowMemory := min(mostRowMemory, limit/8)
	share, err := e.lake.Budget.Join(ctx, min(rowMemory+output.minMemory(), limit/2))
	if err != nil {
		return nil, err
	}
	defer share.Close()
	share.Take(rowMemory)
	defer share.Give(rowMemory)

	stemIn := u.stems()
	startSeries := func(folder string) series { return output.startSeries(ctx, e.lake, share, to, stemIn(folder)) }
	var sink series
	if parts != nil {
		parts.startSeries = startSeries
		sink = parts
	} else {
		sink = startSeries("")
	}
	files, err := writeAll(ctx, rows, sink)
	if err != nil {
		undoErr := to.undo(context.WithoutCancel(ctx))
		return nil, errors.Join(err, undoErr)
	}
	return newUnloadResult(files, output), nil
}

func newUnloadResult(files []UnloadedFile, output *outputFormat) *UnloadResult {
	result := &UnloadResult{Files: files}
	for _, file := range files {
		result.Rows += file.Rows
		result.Size += file.Size
	}
	result.InputSize = result.Size
	if output.text != nil {
		result.InputSize = output.text.Written()
	}
	return result
}

// fileColumns returns the columns as the files have them: with no field ids, and with the names asked for.
func (u *Unload) fileColumns(columns []types.Column) ([]types.Column, error) {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].ID = 0
		if u.GenericNames {
			columns[i].Name = fmt.Sprintf("col%d", i+1)
		}
	}
	err := types.CheckColumns(columns)
	if err != nil && !u.GenericNames && len(columns) > 0 {
		return nil, fmt.Errorf("%w; GenericNames does without the names", err)
	}
	return columns, err
}

// writeAll writes every row to a series, and ends the series either way.
func writeAll(ctx context.Context, rows batches, sink series) ([]UnloadedFile, error) {
	for {
		batch, err := rows.Next(ctx)
		if err == io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
			return sink.finish()
		}
		if err != nil {
			return nil, errors.Join(err, sink.abort())
		}
		if err := sink.write(batch); err != nil {
			return nil, errors.Join(err, sink.abort())
		}
	}
}
