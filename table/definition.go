package table

import (
	"fmt"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/types"
)

// Column defines one column of a table.
type Column struct {
	// Name keeps its case, and is looked up without regard to it.
	Name string
	// Type is SQL text such as "NUMBER(15,2)", or a constant such as [format.Int].
	Type    format.Type
	NotNull bool
	// Default is the value of a column that a COPY's column list, a file or a
	// row leaves out. It is an SQL expression that refers to no column, such as
	// "'new'", "CURRENT_TIMESTAMP" or "UUID_STRING()".
	Default string
	// AutoIncrement takes the place of a Default, unless it is zero.
	AutoIncrement AutoIncrement
	// Exact makes the column reject a value that its type would change, such as 2.5
	// or 007 in an INT, a time of day in a DATE, or an offset in a TIMESTAMP_NTZ.
	// Every inferred column has it, since nobody chose its type: see [ColumnsOf].
	// Under [Options.Evolve], a load widens such a column where that keeps the value.
	Exact bool
}

// AutoIncrement numbers rows from Start, by Step. The values are unique, but may
// have gaps, and need not rise in the order of the rows.
type AutoIncrement struct{ Start, Step int64 }

// ColumnsOf returns the columns of a table that holds the files of an inferred schema.
// Each is Exact.
func ColumnsOf(schema *format.Schema) (columns []Column) {
	if schema == nil {
		return nil
	}
	for _, c := range schema.Columns() {
		columns = append(columns, Column{Name: c.Name, Type: c.Type, NotNull: c.NotNull, Exact: true})
	}
	return columns
}

// Options say how a table is stored and how it changes. The zero value is the default.
type Options struct {
	// Additive lets several versions of a service declare one table, in any order.
	// penstock.DB.CreateTable then adds the columns that the table lacks, widens types, and
	// accepts wider types and columns that it does not name. So that every version can load,
	// a column stays NOT NULL or Exact only while every declaration agrees. An option that is
	// left at its default keeps the table's value, except that ExpireBy must be the table's.
	// Additive belongs to the declaration, and is not stored.
	Additive bool

	// Upsert makes the table keyed: it then has one row for each key. By default every row that is loaded stays.
	Upsert *Upsert

	Compression Compression
	// TargetFileSize is the size in bytes past which a load starts a new data
	// file. The default is 128 MiB.
	TargetFileSize int64

	// Evolve lets a load that matches by name change the table in its own
	// transaction: it adds a column for each new name, drops NOT NULL from a column that
	// its rows lack, and widens an Exact column that is too narrow. [Table.Evolutions] records why.
	Evolve bool
	// MaxAddedColumns is how many columns one load may add. A file or an append
	// that needs more is rejected. The default is 100.
	MaxAddedColumns int

	// RedactRejects keeps only the place and the code of each row that is rejected
	// from now on, and neither its text nor the cause, which would quote a value.
	// It is ERROR_LOGGING = FALSE in statements.
	RedactRejects bool

	// ExpireBy names a DATE or timestamp column. A row is deleted once its time, or the
	// whole of its day, is more than ExpireAfter in the past. NULL never expires, and a
	// value with no zone is taken to be in UTC. The option follows a renamed column.
	//
	// [Table.Compact] deletes every expired row. penstock.DB.Run looks once a minute, and
	// to spare rewriting may leave a row for a tenth of ExpireAfter more, at most a day.
	ExpireBy    string
	ExpireAfter time.Duration

	// Iceberg has the table published for other engines, by the processes that
	// have a [Publisher]. By default the metadata goes beside the data files.
	Iceberg bool
	// IcebergCatalog names one of the publisher's catalogs, to publish there
	// instead. The table goes by its name in lower case.
	IcebergCatalog string
	// IcebergNamespace is its namespace in that catalog, with dots between the
	// levels. The default is the name of its schema in lower case.
	IcebergNamespace string
}

// Upsert says how the rows of a keyed table replace one another, however they are loaded.
// The Key and SequenceBy can change only while the table has no rows. Their columns become NOT NULL.
type Upsert struct {
	// Key names the columns that tell rows apart. None may be a FLOAT or hold JSON.
	Key []string
	// SequenceBy names an exact number, a DATE or a timestamp. Of a key's rows, that with the
	// highest sequence wins. With no sequence, or on a tie, the last row loaded wins.
	SequenceBy string
	// DeleteWhen is an SQL condition on a row, such as "op = 'delete'". A row for which it holds
	// deletes its key, unless the row is late. It cannot call the program's functions.
	DeleteWhen string
	// RememberDeletes is how long a deleted key stops late rows. It needs SequenceBy, and may be
	// loadmeta.Forever. The default is 7 days. Only a salted hash of the key is kept.
	RememberDeletes time.Duration
}

// Compression is that of the pages of a table's files.
type Compression string

// The compressions.
const (
	Snappy Compression = "SNAPPY" // the default, and the quicker to write
	Zstd   Compression = "ZSTD"   // the smaller
)

func (c Column) declared() change.Column {
	return change.Column{
		Name:     c.Name,
		Type:     string(c.Type),
		NotNull:  c.NotNull,
		Default:  c.Default,
		Identity: types.Identity(c.AutoIncrement),
		Exact:    c.Exact,
	}
}

func (o Options) declared() change.Options {
	return change.Options{
		Upsert:           (*change.Upsert)(o.Upsert),
		Compression:      string(o.Compression),
		TargetFileSize:   o.TargetFileSize,
		Evolve:           o.Evolve,
		MaxAddedColumns:  o.MaxAddedColumns,
		RedactRejects:    o.RedactRejects,
		ExpireBy:         o.ExpireBy,
		ExpireAfter:      o.ExpireAfter,
		Iceberg:          o.Iceberg,
		IcebergCatalog:   o.IcebergCatalog,
		IcebergNamespace: o.IcebergNamespace,
	}
}

func optionsOf(d catalog.TableDefinition) Options {
	o := change.OptionsOf(d)
	return Options{
		Upsert:           (*Upsert)(o.Upsert),
		Compression:      Compression(o.Compression),
		TargetFileSize:   o.TargetFileSize,
		Evolve:           o.Evolve,
		MaxAddedColumns:  o.MaxAddedColumns,
		RedactRejects:    o.RedactRejects,
		ExpireBy:         o.ExpireBy,
		ExpireAfter:      o.ExpireAfter,
		Iceberg:          o.Iceberg,
		IcebergCatalog:   o.IcebergCatalog,
		IcebergNamespace: o.IcebergNamespace,
	}
}

// typeName returns a column's type. A time of version 1 has the name that it had then,
// when a precision of 9 went without saying.
func typeName(c types.Column) format.Type {
	switch t := c.Type; {
	case !c.FromVersion1 || !t.Kind.HasClock():
		return format.Type(t.String())
	case t.Precision == types.MaxTimePrecision:
		return format.Type(t.Kind.String())
	default:
		return format.Type(fmt.Sprintf("%s(%d)", t.Kind, t.Precision))
	}
}
