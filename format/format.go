// Package format turns CSV, JSON, Parquet, ORC, Avro and XML into Arrow records
// and row errors.
//
// A [Format] describes a file: hand one to a COPY, or to [NewReader] to parse
// any io.Reader with no DB. Large files are parsed on all cores, and the rows
// and errors are the same however many there are. [Auto] tells how to read a
// file from its content, and [Infer] which columns it needs.
package format

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/penstock/penstock/format/internal/columnar"
	"github.com/penstock/penstock/internal/parse"
)

// Format is the syntax of a file with its options: [CSV], [JSON], [Parquet],
// [ORC], [Avro], [XML], or [Auto] for any of them.
type Format interface {
	parser(plan *parse.Plan) (parse.Parser, error)
	traits() parse.Traits
}

// typed is a format whose files have a schema.
type typed interface {
	syntax() columnar.Format
}

// Input beyond these limits is refused with an error that names the limit.
const (
	MaxRecordSize  = 64 << 20  // bytes in one record
	MaxColumns     = 16384     // columns of a table, and fields of a CSV record
	MaxJSONDepth   = 1000      // nesting of arrays and objects
	MaxSchemaDepth = 100       // nesting of the types of a Parquet, ORC or Avro file
	MaxBuffered    = 256 << 20 // bytes of a Parquet or ORC file that cannot be read by ranges
)

// Match says how the fields of a file find their columns. It is Snowflake's
// MATCH_BY_COLUMN_NAME.
//
// If no name matches a column, that is an error under every Match.
type Match int

const (
	// MatchAuto goes by name where the file has names: for CSV with a Header,
	// unless a COPY lists its columns; and for JSON, Parquet, ORC and Avro, unless
	// there is just one column and it is a VARIANT, OBJECT or ARRAY. That column
	// takes whole records, except from a Parquet, ORC or Avro file whose only
	// field has its name.
	//
	// A field that matches no column is rejected, unless a COPY lists its columns.
	// A column that matches no field gets its default, or else NULL.
	MatchAuto Match = iota
	// ByPosition puts field n in column n. A record of any format but CSV is a
	// single field.
	ByPosition
	// ByName matches header names or top-level keys without regard to case. A field
	// that matches no column is left out with a warning. In a file, a column that
	// matches no field is NULL, whatever its default.
	ByName
	// ByExactName is ByName with regard to case.
	ByExactName
)

// Compression is how a whole file is compressed.
type Compression string

// The compressions. The zero value detects one from the file's first bytes or,
// for the two that have no signature, from a name that ends in .br or .raw_deflate.
// It also opens a zip archive of one file. A file may be gzipped twice.
const (
	Uncompressed Compression = "NONE"
	Gzip         Compression = "GZIP"
	Bzip2        Compression = "BZ2"
	Brotli       Compression = "BROTLI"
	Zstd         Compression = "ZSTD"
	Deflate      Compression = "DEFLATE" // with a zlib header
	RawDeflate   Compression = "RAW_DEFLATE"
)

// compile binds a format to a plan.
func compile(f Format, plan *parse.Plan) (parse.Surveyor, error) {
	if plan.Match < parse.MatchAuto || plan.Match > parse.ByExactName {
		return nil, fmt.Errorf("unknown Match %d", plan.Match)
	}
	if len(plan.Fields) == 0 {
		return nil, errors.New("no column is left for the file's fields")
	}
	f, err := byValue(f)
	if err != nil {
		return nil, err
	}
	if _, isAuto := f.(Auto); isAuto {
		plan.Detected = true
	}
	parser, err := f.parser(plan)
	return compiled{parser, f, plan}, err
}

// byValue returns a format as a struct, be it nil or a pointer.
func byValue(f Format) (Format, error) {
	if f == nil {
		return CSV{}, nil
	}
	value := reflect.Indirect(reflect.ValueOf(f))
	if !value.IsValid() {
		return nil, errors.New("the format is a nil pointer")
	}
	return value.Interface().(Format), nil
}
