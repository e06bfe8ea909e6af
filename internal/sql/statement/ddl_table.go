package statement

import (
	"context"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

func (d *ddl) table(_ context.Context, o catalog.Table) error {
	if err := checkTableOptions(o); err != nil {
		return err
	}
	t := o.Definition
	var lines []string
	for _, c := range t.Columns {
		lines = append(lines, columnDeclaration(c))
	}
	for _, key := range t.Keys {
		lines = append(lines, keyDeclaration(t, key))
	}
	var kind clauses
	if !o.IsTemporary() {
		kind.add(t.Properties["KIND"])
	}
	if t.Iceberg != nil {
		kind.add("ICEBERG")
	}
	kind.add("TABLE")
	create := d.create(kind.String(), o.Name, o.IsTemporary())
	create.add("(\n\t" + strings.Join(lines, ",\n\t") + "\n)")
	create.add(tableClauses(t)...)
	d.add(create...)

	// Declaring a primary key makes its columns NOT NULL, which may have been dropped since.
	for _, c := range t.Columns {
		isInKey := slices.ContainsFunc(t.Keys, func(k catalog.Key) bool {
			return k.Kind == catalog.PrimaryKey && slices.Contains(k.Columns, c.ID)
		})
		if isInKey && !c.NotNull {
			d.add("ALTER TABLE", d.name(o.Name), "ALTER COLUMN", sqlName(c.Name), "DROP NOT NULL")
		}
	}
	return nil
}

// checkTableOptions compares a table with one that a statement makes.
func checkTableOptions(o catalog.Table) error {
	t := change.OptionsOf(o.Definition)
	plain := change.Options{Evolve: t.Evolve}.WithDefaults()
	switch {
	case t.Compression != plain.Compression:
		return errOnlyInGo("table", o.Name, "its Compression")
	case t.TargetFileSize != plain.TargetFileSize:
		return errOnlyInGo("table", o.Name, "its TargetFileSize")
	case t.Evolve && t.MaxAddedColumns != plain.MaxAddedColumns:
		return errOnlyInGo("table", o.Name, "its MaxAddedColumns")
	}
	return nil
}

func tableClauses(t catalog.TableDefinition) (all clauses) {
	if key := change.ClusterKey(t); key != "" {
		all.add("CLUSTER BY", key)
	}
	if t.Iceberg != nil {
		all.text("CATALOG", t.Iceberg.Catalog)
		all.text("CATALOG_NAMESPACE", t.Iceberg.Namespace)
		all.stored(t.Properties, placeOptions...)
	}
	all.add(upsertClauses(t.Upsert)...)
	all.flag("ENABLE_SCHEMA_EVOLUTION", t.Evolve, false)
	if t.RedactRejects {
		all.option("ERROR_LOGGING", "FALSE")
	} else if t.Properties["ERROR_LOGGING"] == "TRUE" {
		all.option("ERROR_LOGGING", "TRUE")
	}
	if o := change.OptionsOf(t); o.ExpireBy != "" {
		all.text(expireBy, o.ExpireBy)
		all.text(expireAfter, formatSpan(o.ExpireAfter))
	}
	all.stored(t.Properties, "STAGE_FILE_FORMAT", "STAGE_COPY_OPTIONS", "COMMENT")
	return all
}

func columnDeclaration(c types.Column) string {
	words := clauses{sqlName(c.Name), c.Type.String()}
	if c.Exact {
		words.add("EXACT")
	}
	if c.NotNull {
		words.add("NOT NULL")
	}
	if c.Default != "" {
		words.add("DEFAULT", withoutLastComment(c.Default))
	}
	words.add(identityClause(c.Identity))
	if c.Comment != "" {
		words.add("COMMENT", syntax.QuoteString(c.Comment))
	}
	return words.String()
}

func keyDeclaration(t catalog.TableDefinition, key catalog.Key) string {
	var words clauses
	if key.Name != "" {
		words.add("CONSTRAINT", sqlName(key.Name))
	}
	words.add(key.Kind, nameList(keyColumnNames(t, key)))
	if key.Kind != catalog.ForeignKey {
		return words.String()
	}
	// References is a name as the Go API has it, and then any columns with no quotes.
	parent, columns := key.References, ""
	if open := strings.LastIndexByte(parent, '('); open >= 0 && strings.HasSuffix(parent, ")") {
		columns = nameList(strings.Split(parent[open+1:len(parent)-1], ", "))
		parent = parent[:open]
	}
	words.add("REFERENCES", fullSQLName(parent), columns)
	return words.String()
}
