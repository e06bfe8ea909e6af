package table

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/sql/expr"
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
	Compression Compression
	// TargetFileSize is the size in bytes past which a load starts a new data
	// file. The default is 128 MiB.
	TargetFileSize int64

	// Evolve lets a load that matches by name change the table in its own
	// transaction: it adds a column for each new name, and drops NOT NULL from
	// a column that its rows lack. [Table.Evolutions] records why.
	Evolve bool
	// MaxAddedColumns is how many columns one load may add. A file or an append
	// that needs more is rejected. The default is 100.
	MaxAddedColumns int

	// RedactRejects keeps only the place and the code of each row that is rejected
	// from now on, and neither its text nor the cause, which would quote a value.
	// It is ERROR_LOGGING = FALSE in statements.
	RedactRejects bool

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

// Compression is that of the pages of a table's files.
type Compression string

// The compressions.
const (
	Snappy Compression = "SNAPPY" // the default, and the quicker to write
	Zstd   Compression = "ZSTD"   // the smaller
)

// Define serves statements, which check a table before they replace another with it.
func (inside) Define(columns []Column, o Options, now time.Time) (catalog.TableDefinition, error) {
	d := catalog.TableDefinition{Columns: make([]types.Column, len(columns)), LastColumnID: len(columns)}
	if err := o.define(&d); err != nil {
		return d, err
	}
	for i, c := range columns {
		d.Columns[i].Name = c.Name
	}
	if err := types.CheckColumns(d.Columns); err != nil {
		return d, err
	}
	for i, c := range columns {
		var err error
		if d.Columns[i], err = c.define(i+1, now); err != nil {
			return d, fmt.Errorf("column %q: %w", c.Name, err)
		}
	}
	return d, nil
}

func (o Options) define(d *catalog.TableDefinition) error {
	d.Compression, d.TargetFileSize = strings.ToUpper(string(cmp.Or(o.Compression, Snappy))), cmp.Or(o.TargetFileSize, 128<<20)
	d.SetEvolve(o.Evolve, o.MaxAddedColumns)
	d.RedactRejects = o.RedactRejects
	switch {
	case d.Compression != catalog.Snappy && d.Compression != catalog.Zstd:
		return fmt.Errorf("the compression %q is neither Snappy nor Zstd", d.Compression)
	case d.TargetFileSize < 0:
		return fmt.Errorf("the target file size %d is below zero", d.TargetFileSize)
	case d.MaxAddedColumns < 0:
		return fmt.Errorf("the option MaxAddedColumns is %d, below zero", d.MaxAddedColumns)
	case o.Iceberg:
		return d.SetIceberg(catalog.Iceberg{Catalog: o.IcebergCatalog, Namespace: o.IcebergNamespace})
	case o.IcebergCatalog != "" || o.IcebergNamespace != "":
		return errors.New("the options IcebergCatalog and IcebergNamespace need the option Iceberg")
	}
	d.Iceberg = nil
	return nil
}

func optionsOf(d catalog.TableDefinition) Options {
	o := Options{Compression: Compression(d.Compression), TargetFileSize: d.TargetFileSize, Evolve: d.Evolve, MaxAddedColumns: d.MaxAddedColumns}
	o.RedactRejects = d.RedactRejects
	if d.Iceberg != nil {
		o.Iceberg, o.IcebergCatalog, o.IcebergNamespace = true, d.Iceberg.Catalog, d.Iceberg.Namespace
	}
	return o
}

func (c Column) define(id int, now time.Time) (types.Column, error) {
	t, err := types.Parse(string(c.Type))
	defined := types.Column{ID: id, Name: c.Name, Type: t, NotNull: c.NotNull, Default: strings.TrimSpace(c.Default)}
	defined.Identity, defined.Exact = types.Identity(c.AutoIncrement), c.Exact
	switch {
	case err != nil:
	case c.AutoIncrement != (AutoIncrement{}) && (c.AutoIncrement.Step == 0 || defined.Default != "" || t.Kind != types.Int && t.Kind != types.Number):
		err = errors.New("AUTOINCREMENT needs an exact number with no default, and a step other than zero")
	}
	if err != nil || defined.Default == "" {
		return defined, err
	}
	value, err := expr.Constant(defined.Default, t, now)
	if err != nil {
		return defined, fmt.Errorf("default: %w", err)
	}
	if c.NotNull && value.IsNull(0) {
		return defined, errors.New("it is NOT NULL, and its default is NULL")
	}
	return defined, nil
}

// difference names the first thing in which a wanted definition departs from the stored one.
func difference(stored, wanted catalog.TableDefinition) string {
	stored.Columns = asDeclared(stored.Columns, wanted.Columns)
	for i := range max(len(stored.Columns), len(wanted.Columns)) {
		if i == len(stored.Columns) {
			return fmt.Sprintf("it has no column %d, %s", i+1, describe(wanted.Columns[i]))
		}
		if i == len(wanted.Columns) {
			return fmt.Sprintf("it also has column %d, %s", i+1, describe(stored.Columns[i]))
		}
		is, want := stored.Columns[i], wanted.Columns[i]
		if is.FromVersion1 {
			is = asDeclaredInVersion1(is, want)
		}
		if types.Fold(is.Name) != types.Fold(want.Name) || is.Type != want.Type || is.NotNull != want.NotNull || is.Default != want.Default ||
			is.Identity != want.Identity || is.Exact != want.Exact && !is.WasAdded() {
			return fmt.Sprintf("its column %d is %s, not %s", i+1, describe(is), describe(want))
		}
	}
	switch is, want := optionsOf(stored), optionsOf(wanted); {
	case is.Iceberg != want.Iceberg:
		return fmt.Sprintf("its option Iceberg is %t, not %t", is.Iceberg, want.Iceberg)
	case types.Fold(is.IcebergCatalog) != types.Fold(want.IcebergCatalog):
		return fmt.Sprintf("its Iceberg catalog is %q, not %q", is.IcebergCatalog, want.IcebergCatalog)
	case is.IcebergNamespace != want.IcebergNamespace:
		return fmt.Sprintf("its Iceberg namespace is %q, not %q", is.IcebergNamespace, want.IcebergNamespace)
	case stored.Compression != wanted.Compression:
		return fmt.Sprintf("its compression is %s, not %s", stored.Compression, wanted.Compression)
	case stored.TargetFileSize != wanted.TargetFileSize:
		return fmt.Sprintf("its target file size is %d, not %d", stored.TargetFileSize, wanted.TargetFileSize)
	case stored.Evolve != wanted.Evolve:
		return fmt.Sprintf("its option Evolve is %t, not %t", stored.Evolve, wanted.Evolve)
	case stored.MaxAddedColumns != wanted.MaxAddedColumns:
		return fmt.Sprintf("its option MaxAddedColumns is %d, not %d", stored.MaxAddedColumns, wanted.MaxAddedColumns)
	case wanted.RedactRejects && !stored.RedactRejects: // an operator may turn it on under a service that does not declare it
		return "its option RedactRejects is false, not true"
	}
	return ""
}

// asDeclared undoes what loads have done to the columns, as far as the wanted
// ones do not have it, so that a service can go on declaring a table that evolves.
func asDeclared(stored, wanted []types.Column) (columns []types.Column) {
	notNull := make(map[string]bool, len(wanted))
	for _, c := range wanted {
		notNull[types.Fold(c.Name)] = c.NotNull
	}
	for _, c := range stored {
		wantsNotNull, isWanted := notNull[types.Fold(c.Name)]
		if c.Evolution != nil && !c.WasAdded() {
			c.NotNull = wantsNotNull
		}
		if isWanted || !c.WasAdded() {
			columns = append(columns, c)
		}
	}
	return columns
}

func describe(c types.Column) string {
	text := fmt.Sprintf("%q %s", c.Name, c.Type)
	if c.NotNull {
		text += " NOT NULL"
	}
	if c.Default != "" {
		text += " DEFAULT " + c.Default
	}
	if c.Identity.Step != 0 {
		text += fmt.Sprintf(" AUTOINCREMENT START %d INCREMENT %d", c.Identity.Start, c.Identity.Step)
	}
	if c.Exact {
		text += " (exact)"
	}
	return text
}
