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

// writable is a format that an unload can write.
type writable interface {
	// writer refuses the options under which the columns would not load back.
	writer(columns []types.Column) (*encode.Writer, error)
}

func compileWriter(f Format, columns []types.Column, mustGuard bool) (*encode.Writer, error) {
	f, err := byValue(f)
	if err != nil {
		return nil, err
	}
	if csv, isCSV := f.(CSV); mustGuard && (!isCSV || csv.KeepFormulas) {
		return nil, errors.New("the option EscapeFormulas is for CSV without KeepFormulas")
	}
	w, isWritable := f.(writable)
	if !isWritable {
		return nil, fmt.Errorf("the format %s cannot be written; CSV, JSON and Parquet can", reflect.TypeOf(f).Name())
	}
	// The options must also be valid for reading.
	if _, err := f.parser(&parse.Plan{Columns: columns, Fields: parse.AllFields(len(columns))}); err != nil {
		return nil, err
	}
	return w.writer(columns)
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

// writer returns none, since package datafile writes Parquet.
func (f Parquet) writer([]types.Column) (*encode.Writer, error) {
	switch {
	case f.TrimSpace:
		return nil, errors.New("the option TrimSpace would change strings as they load back")
	case len(f.NullIf) > 0:
		return nil, errors.New("the option NullIf would change strings as they load back, and Parquet has a NULL of its own")
	case f.BinaryAsText:
		return nil, errors.New("the option BinaryAsText is for reading what other writers left")
	}
	return nil, nil
}
