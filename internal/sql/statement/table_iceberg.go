package statement

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

const icebergTable = "ICEBERG TABLE"

// placeOptions say where Snowflake keeps an Iceberg table. They are only recorded.
var placeOptions = []string{"EXTERNAL_VOLUME", "BASE_LOCATION"}

// icebergTableKind is a table that is published. Every statement on tables takes one too.
func (s *Session) icebergTableKind() kind {
	k := s.tableKind()
	k.singular, k.plural, k.modifiers = icebergTable, "ICEBERG TABLES", []string{"TRANSIENT"}
	k.alter, k.show = s.parseAlterIcebergTable, s.showIcebergTables
	return k
}

// setIcebergOptions has a table published if it is given a CATALOG.
func (s *Session) setIcebergOptions(d *catalog.TableDefinition, o *options) error {
	if d.Iceberg == nil {
		given := o.take("CATALOG")
		if given == nil {
			return nil
		} else if err := s.noteExtension(given.Place, "CATALOG on a plain table"); err != nil {
			return err
		}
	}
	for _, name := range []string{"CATALOG_TABLE_NAME", "METADATA_FILE_PATH"} {
		if given := o.take(name); given != nil {
			return given.Unsupported(name + ", which reads another program's Iceberg table,")
		}
	}
	for _, name := range placeOptions {
		if keepText(d.Properties, o, name); o.take(name) != nil {
			s.notice("%s is only recorded: an Iceberg table's files are in the lake's own storage", name)
		}
	}
	s.meaningless(o, "CATALOG_SYNC", "STORAGE_SERIALIZATION_POLICY", "TARGET_FILE_SIZE", "ENABLE_DATA_COMPACTION", "PATH_LAYOUT")
	o.choice("ICEBERG_VERSION", "2")
	to := *cmp.Or(d.Iceberg, &catalog.Iceberg{})
	if given := o.take("CATALOG"); given != nil && !sameName(given.text, to.Catalog) {
		to = catalog.Iceberg{Catalog: o.text("CATALOG", "")}
	}
	to.Namespace = o.text("CATALOG_NAMESPACE", to.Namespace)
	return d.SetIceberg(to)
}

func (s *Session) unsetIcebergOptions(d *catalog.TableDefinition, o *options) error {
	if o.take("CATALOG_NAMESPACE") != nil && d.Iceberg != nil {
		d.Iceberg = &catalog.Iceberg{Catalog: d.Iceberg.Catalog}
	}
	if given := o.take("CATALOG"); given != nil {
		d.Iceberg = nil
		return s.noteExtension(given.Place, "UNSET CATALOG")
	}
	return nil
}

// parseColumnType takes Iceberg's names for types too.
func (s *Session) parseColumnType(p *syntax.Parser) string {
	switch {
	case p.Accept("LONG"):
		return types.Int.String()
	case p.Accept("FIXED ("):
		length := p.Next().Raw
		s.notice("FIXED(%s) is BINARY(%[1]s) here, which takes shorter values too", length)
		return "BINARY(" + length + p.Expect(")")
	default:
		return p.Type().String()
	}
}

func (s *Session) parseAlterIcebergTable(p *syntax.Parser, name catalog.Name) statement {
	if !p.Accept("REFRESH") {
		return s.parseAlterTable(p, name)
	}
	return func(ctx context.Context) (*Result, error) {
		t, err := s.db.Table(ctx, name.Full())
		if err == nil {
			_, err = t.Republish(ctx)
		}
		return succeeded(), err
	}
}

func (s *Session) showIcebergTables(ctx context.Context, f filter) (*Result, error) {
	const columns = "created_on TIMESTAMP_LTZ, name VARCHAR, database_name VARCHAR, schema_name VARCHAR, owner VARCHAR, " +
		"external_volume_name VARCHAR, catalog_name VARCHAR, iceberg_table_type VARCHAR, catalog_namespace VARCHAR, base_location VARCHAR, comment VARCHAR, " +
		"publish_error VARCHAR"
	tables, err := catalog.List[catalog.TableDefinition](ctx, s.lake.Catalog)
	if err != nil {
		return nil, err
	}
	var rows [][]any
	for _, o := range tables {
		to := o.Definition.Iceberg
		if to == nil || !f.takes(o.Name) {
			continue
		}
		publication, err := s.lake.Catalog.Publication(ctx, o.ID)
		if err != nil {
			return nil, err
		}
		property := func(name string) string { return storedValue(o.Definition.Properties[name]).text }
		rows = append(rows, []any{
			o.Created, o.Name.Object, o.Name.Database, o.Name.Schema, "", orNull(property("EXTERNAL_VOLUME")),
			cmp.Or(to.Catalog, "SNOWFLAKE"), "MANAGED", orNull(to.Namespace), orNull(property("BASE_LOCATION")), property("COMMENT"),
			orNull(s.lake.PublishError(publication)),
		})
	}
	return listed(columns, rows...), nil
}

// callIcebergInformation first publishes what is pending.
func (s *Session) callIcebergInformation(ctx context.Context, n *syntax.Node) (string, error) {
	a, err := s.argumentsOf(ctx, n, 1, "TABLE_NAME")
	if err != nil {
		return "", err
	}
	name := a.quotedName("TABLE_NAME")
	if a.err != nil {
		return "", a.err
	}
	t, err := s.db.Table(ctx, name.Full())
	if err != nil {
		return "", err
	}
	published, err := t.Publish(ctx)
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(map[string]string{"metadataLocation": published.MetadataLocation, "status": "success"})
	return string(text), err
}
