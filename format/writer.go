package format

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/penstock/penstock/format/internal/encode"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// Snappy compresses the pages of a Parquet file that is unloaded, and no whole file.
const Snappy Compression = "SNAPPY"

// CompileWriter binds a format to the columns that it is to write, and refuses
// options under which they would not load back. For [Parquet], which is no text,
// the writer is nil. mustGuard refuses a format that does not guard formulas.
func (inside) CompileWriter(f Format, columns []types.Column, mustGuard bool) (*encode.Writer, error) {
	f, err := byValue(f)
	if err != nil {
		return nil, err
	}
	if csv, isCSV := f.(CSV); mustGuard && (!isCSV || csv.KeepFormulas) {
		return nil, errors.New("the option EscapeFormulas is for CSV without KeepFormulas")
	}
	var writer func() (*encode.Writer, error)
	switch f := f.(type) {
	case CSV:
		writer = func() (*encode.Writer, error) { return f.writer(columns) }
	case JSON:
		writer = func() (*encode.Writer, error) { return f.writer(columns) }
	case Parquet:
		writer = func() (*encode.Writer, error) { return nil, f.checkWriting() }
	default:
		return nil, fmt.Errorf("the format %s cannot be written; CSV, JSON and Parquet can", reflect.TypeOf(f).Name())
	}
	plan := &parse.Plan{Columns: columns}
	for i := range columns {
		plan.Fields = append(plan.Fields, parse.Field{Column: i, Position: i})
	}
	if _, err := f.parser(plan); err != nil {
		return nil, err
	}
	return writer()
}

func (f CSV) writer(columns []types.Column) (*encode.Writer, error) {
	switch {
	case f.SkipTrailer != 0:
		return nil, errors.New("the option SkipTrailer would pass over rows as they load back")
	case f.Backslashes, f.RowNames, f.SkipRepeatedHeaders, f.SkipTrailingEmptyRows, len(f.ColumnDateOrder)+len(f.ColumnNumbers) > 0:
		return nil, errors.New("the options Backslashes, RowNames, SkipRepeatedHeaders, SkipTrailingEmptyRows, ColumnDateOrder and " +
			"ColumnNumbers are for reading what other writers left")
	case f.Numbers == EitherMark:
		return nil, errors.New("the option Numbers is EitherMark, under which 1.234 does not load back; choose DecimalPoint or DecimalComma")
	}
	return encode.NewCSV(f.options(), columns)
}

func (f JSON) writer(columns []types.Column) (*encode.Writer, error) {
	if f.RecordsKey != "" || len(f.ColumnDateOrder) > 0 {
		return nil, errors.New("the options RecordsKey and ColumnDateOrder are for reading what other writers left")
	}
	return encode.NewJSON(f.options(), columns)
}

func (f Parquet) checkWriting() error {
	switch {
	case f.TrimSpace:
		return errors.New("the option TrimSpace would change strings as they load back")
	case len(f.NullIf) > 0:
		return errors.New("the option NullIf would change strings as they load back, and Parquet has a NULL of its own")
	case f.BinaryAsText:
		return errors.New("the option BinaryAsText is for reading what other writers left")
	}
	return nil
}
