package change

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/catalog"
)

const (
	defaultTargetFileSize  = 128 << 20
	defaultMaxAddedColumns = 100
)

// Options are a table's options. table.Options documents the fields.
type Options struct {
	Compression      string
	TargetFileSize   int64
	Evolve           bool
	MaxAddedColumns  int
	RedactRejects    bool
	ExpireBy         string
	ExpireAfter      time.Duration
	Upsert           *Upsert
	Iceberg          bool
	IcebergCatalog   string
	IcebergNamespace string
}

// OptionsOf returns the options of a stored table.
func OptionsOf(def catalog.TableDefinition) Options {
	o := Options{
		Compression:     def.Compression,
		TargetFileSize:  def.TargetFileSize,
		Evolve:          def.Evolve,
		MaxAddedColumns: def.MaxAddedColumns,
		RedactRejects:   def.RedactRejects,
		Upsert:          upsertOf(def),
	}
	if by, expires := expiryColumn(def); expires {
		o.ExpireBy = by.Name
		o.ExpireAfter = def.Expiry.After
	}
	if def.Iceberg != nil {
		o.Iceberg = true
		o.IcebergCatalog = def.Iceberg.Catalog
		o.IcebergNamespace = def.Iceberg.Namespace
	}
	return o
}

// WithDefaults fills in the options that are zero.
func (o Options) WithDefaults() Options {
	o.Compression = strings.ToUpper(cmp.Or(o.Compression, catalog.Snappy))
	o.TargetFileSize = cmp.Or(o.TargetFileSize, defaultTargetFileSize)
	if o.Evolve {
		o.MaxAddedColumns = cmp.Or(o.MaxAddedColumns, defaultMaxAddedColumns)
	}
	return o
}

func (o Options) check() error {
	switch {
	case o.Compression != catalog.Snappy && o.Compression != catalog.Zstd:
		return fmt.Errorf("the compression %q is neither Snappy nor Zstd", o.Compression)
	case o.TargetFileSize < 0:
		return fmt.Errorf("the target file size %d is below zero", o.TargetFileSize)
	case o.MaxAddedColumns < 0:
		return fmt.Errorf("the option MaxAddedColumns is %d, below zero", o.MaxAddedColumns)
	case !o.Iceberg && (o.IcebergCatalog != "" || o.IcebergNamespace != ""):
		return errors.New("the options IcebergCatalog and IcebergNamespace need the option Iceberg")
	default:
		return nil
	}
}

// Options returns the options as they are so far.
func (d *Draft) Options() Options { return OptionsOf(d.def) }

// SetOptions replaces all of the options.
func (d *Draft) SetOptions(o Options) error {
	o = o.WithDefaults()
	if err := o.check(); err != nil {
		return err
	}
	d.def.Compression = o.Compression
	d.def.TargetFileSize = o.TargetFileSize
	d.def.Evolve = o.Evolve
	d.def.MaxAddedColumns = o.MaxAddedColumns
	d.SetRedactRejects(o.RedactRejects)
	if err := d.SetExpiry(o.ExpireBy, o.ExpireAfter); err != nil {
		return err
	}
	if err := d.SetUpsert(o.Upsert); err != nil {
		return err
	}

	d.UnsetIceberg()
	if !o.Iceberg {
		return nil
	}
	d.SetIcebergCatalog(o.IcebergCatalog)
	return d.SetIcebergNamespace(o.IcebergNamespace)
}

// SetEvolve says whether loads may change the table. Turning that on or off puts
// MaxAddedColumns back to its default.
func (d *Draft) SetEvolve(evolve bool) {
	if evolve == d.def.Evolve {
		return
	}
	d.def.Evolve = evolve
	d.def.MaxAddedColumns = Options{Evolve: evolve}.WithDefaults().MaxAddedColumns
}

// SetRedactRejects says whether the text of rejected rows is withheld from now on.
func (d *Draft) SetRedactRejects(redact bool) { d.def.RedactRejects = redact }

// SetIcebergCatalog has the table published in a catalog, or beside its data if the name is
// empty or that of Snowflake's own catalog. A move leaves the old catalog's namespace behind.
func (d *Draft) SetIcebergCatalog(name string) {
	if sameName(name, "SNOWFLAKE") {
		name = ""
	}
	if d.def.Iceberg != nil && sameName(name, d.def.Iceberg.Catalog) {
		return
	}
	d.def.Iceberg = &catalog.Iceberg{Catalog: name}
}

// SetIcebergNamespace takes dots between the levels, or "" for the default namespace.
func (d *Draft) SetIcebergNamespace(namespace string) error {
	current := d.Options()
	if namespace != "" && current.IcebergCatalog == "" {
		return fmt.Errorf("the Iceberg namespace %q needs an Iceberg catalog", namespace)
	}
	if namespace != "" && slices.Contains(strings.Split(namespace, "."), "") {
		return fmt.Errorf("the Iceberg namespace %q has an empty part", namespace)
	}
	if current.Iceberg {
		d.def.Iceberg = &catalog.Iceberg{Catalog: current.IcebergCatalog, Namespace: namespace}
	}
	return nil
}

// UnsetIceberg ends the publishing of the table.
func (d *Draft) UnsetIceberg() { d.def.Iceberg = nil }
