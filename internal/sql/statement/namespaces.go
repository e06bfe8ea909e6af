package statement

import (
	"context"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

func (s *Session) databaseKind() kind {
	return kind{
		singular: "DATABASE", plural: "DATABASES", modifiers: []string{"TRANSIENT"}, parts: 1,
		find: findDefinition[catalog.DatabaseDefinition](s), drop: dropDefinition[catalog.DatabaseDefinition](s),
		create: s.parseCreateNamespace, show: s.showDatabases, describe: s.describeDatabase,
		alter: alterComment(s, func(d *catalog.DatabaseDefinition) *catalog.Properties { return &d.Properties }),
	}
}

func (s *Session) schemaKind() kind {
	return kind{
		singular: "SCHEMA", plural: "SCHEMAS", modifiers: []string{"TRANSIENT"}, parts: 2,
		find: findDefinition[catalog.SchemaDefinition](s), drop: dropDefinition[catalog.SchemaDefinition](s),
		create: s.parseCreateNamespace, show: s.showSchemas, describe: s.describeSchema,
		alter: alterComment(s, func(d *catalog.SchemaDefinition) *catalog.Properties { return &d.Properties }),
	}
}

// requireSchema refuses a name whose database or schema is missing. An empty
// schema is not looked for.
func (s *Session) requireSchema(ctx context.Context, name catalog.Name) error {
	_, err := catalog.Find[catalog.DatabaseDefinition](ctx, s.lake.Catalog, catalog.Name{Object: name.Database})
	if err == nil && name.Schema != "" {
		_, err = catalog.Find[catalog.SchemaDefinition](ctx, s.lake.Catalog, catalog.Name{Database: name.Database, Object: name.Schema})
	}
	return err
}

// enter makes a database or a schema current.
func (s *Session) enter(name catalog.Name) {
	if s.database, s.schema = name.Database, name.Object; name.Database == "" {
		s.database, s.schema = name.Object, catalog.DefaultSchema
	}
}

func (s *Session) parseUse(p *syntax.Parser) statement {
	p.Next()
	if what := p.AcceptOne("ROLE", "WAREHOUSE", "SECONDARY ROLES", "SECONDARY ROLE"); what != "" {
		return s.skipMeaningless(p, "USE "+what)
	}
	k, word := s.schemaKind(), p.AcceptOne("DATABASE", "SCHEMA")
	if word == "DATABASE" || word == "" && !p.PeekAt(1).Is(".") {
		k = s.databaseKind()
	}
	name := s.nameFor(&k, p)
	return func(ctx context.Context) (*Result, error) {
		if _, err := k.find(ctx, name); err != nil {
			return nil, err
		}
		s.enter(name)
		return succeeded(), nil
	}
}

func (s *Session) parseCreateNamespace(p *syntax.Parser, c creation) statement {
	if p.Is("CLONE") || p.Is("FROM") || p.Is("AS") {
		p.Unsupported("CREATE " + c.kind.singular + " ... " + p.Peek().Text)
	}
	o := parseOptionsAmong(p, func() bool { return s.parseGovernance(p) })
	return func(ctx context.Context) (*Result, error) {
		properties := catalog.Properties{}
		if s.takeStorageOptions(properties, o); len(c.modifiers) > 0 {
			properties["KIND"] = "TRANSIENT"
		}
		if err := o.done(); err != nil {
			return nil, err
		}
		create := making(ctx, s, catalog.SchemaDefinition{Properties: properties})
		if c.name.Database == "" {
			create = making(ctx, s, catalog.DatabaseDefinition{Properties: properties})
		}
		result, err := s.finish(ctx, c, create, nil)
		if err == nil {
			s.enter(c.name)
		}
		return result, err
	}
}

func sameName(a, b string) bool { return types.Fold(a) == types.Fold(b) }

func yOrN(is bool) string {
	if is {
		return "Y"
	}
	return "N"
}

func (s *Session) showDatabases(ctx context.Context, f filter) (*Result, error) {
	const columns = "created_on TIMESTAMP_LTZ, name VARCHAR, is_default VARCHAR, is_current VARCHAR, origin VARCHAR, " +
		"owner VARCHAR, comment VARCHAR, options VARCHAR, retention_time VARCHAR, kind VARCHAR"
	return showDefinitions(ctx, s, columns, func(o catalog.Object[catalog.DatabaseDefinition]) []any {
		name, properties := o.Name.Object, o.Definition.Properties
		if !f.named(name) {
			return nil
		}
		return []any{
			createdOn(o.Created), name, yOrN(sameName(name, catalog.DefaultDatabase)), yOrN(sameName(name, s.database)), "",
			"", storedValue(properties["COMMENT"]).text, properties["KIND"], "0", "STANDARD",
		}
	})
}

func (s *Session) showSchemas(ctx context.Context, f filter) (*Result, error) {
	const columns = "created_on TIMESTAMP_LTZ, name VARCHAR, is_default VARCHAR, is_current VARCHAR, database_name VARCHAR, " +
		"owner VARCHAR, comment VARCHAR, options VARCHAR, retention_time VARCHAR"
	f.in.Schema = ""
	return showDefinitions(ctx, s, columns, func(o catalog.Object[catalog.SchemaDefinition]) []any {
		name, properties := o.Name, o.Definition.Properties
		if !f.takes(name) {
			return nil
		}
		isCurrent := sameName(name.Database, s.database) && sameName(name.Object, s.schema)
		return []any{
			createdOn(o.Created), name.Object, "N", yOrN(isCurrent), name.Database,
			"", storedValue(properties["COMMENT"]).text, properties["KIND"], "0",
		}
	})
}

const contentsColumns = "created_on TIMESTAMP_LTZ, name VARCHAR, kind VARCHAR"

func (s *Session) describeDatabase(ctx context.Context, name catalog.Name) (*Result, error) {
	if err := s.requireSchema(ctx, catalog.Name{Database: name.Object}); err != nil {
		return nil, err
	}
	return showDefinitions(ctx, s, contentsColumns, func(o catalog.Object[catalog.SchemaDefinition]) []any {
		if !sameName(o.Name.Database, name.Object) {
			return nil
		}
		return []any{createdOn(o.Created), o.Name.Object, "SCHEMA"}
	})
}

func (s *Session) describeSchema(ctx context.Context, name catalog.Name) (*Result, error) {
	if _, err := catalog.Find[catalog.SchemaDefinition](ctx, s.lake.Catalog, name); err != nil {
		return nil, err
	}
	views, err := contentsOf[catalog.ViewDefinition](ctx, s, name, "VIEW")
	if err != nil {
		return nil, err
	}
	tables, err := contentsOf[catalog.TableDefinition](ctx, s, name, "TABLE")
	return listed(contentsColumns, slices.Concat(views, tables)...), err
}

// contentsOf returns a row of contentsColumns for each object of one kind in a schema.
func contentsOf[D catalog.Definition](ctx context.Context, s *Session, schema catalog.Name, kind string) (rows [][]any, err error) {
	all, err := catalog.List[D](ctx, s.lake.Catalog)
	within := filter{in: catalog.Name{Database: schema.Database, Schema: schema.Object}}
	for _, o := range all {
		if within.takes(o.Name) {
			rows = append(rows, []any{o.Created, o.Name.Object, kind})
		}
	}
	return rows, err
}
