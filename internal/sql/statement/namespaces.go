package statement

import (
	"context"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// namespaceStatements are the statements on databases and schemas.
type namespaceStatements struct{ session *Session }

func (ns namespaceStatements) kinds() []kind { return []kind{ns.databaseKind(), ns.schemaKind()} }

func (ns namespaceStatements) databaseKind() kind {
	return kind{
		singular: "DATABASE", plural: "DATABASES", modifiers: []string{"TRANSIENT"}, parts: 1,
		find: findDefinition[catalog.DatabaseDefinition](ns.session), drop: dropDefinition[catalog.DatabaseDefinition](ns.session),
		create: ns.parseCreate, show: ns.showDatabases, describe: ns.describeDatabase,
		alter: alterComment(ns.session, func(d *catalog.DatabaseDefinition) *catalog.Properties { return &d.Properties }),
	}
}

func (ns namespaceStatements) schemaKind() kind {
	return kind{
		singular: "SCHEMA", plural: "SCHEMAS", modifiers: []string{"TRANSIENT"}, parts: 2,
		find: findDefinition[catalog.SchemaDefinition](ns.session), drop: dropDefinition[catalog.SchemaDefinition](ns.session),
		create: ns.parseCreate, show: ns.showSchemas, describe: ns.describeSchema,
		alter: alterComment(ns.session, func(d *catalog.SchemaDefinition) *catalog.Properties { return &d.Properties }),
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
	namespaces := namespaceStatements{s}
	k, word := namespaces.schemaKind(), p.AcceptOne("DATABASE", "SCHEMA")
	if word == "DATABASE" || word == "" && !p.PeekAt(1).Is(".") {
		k = namespaces.databaseKind()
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

func (ns namespaceStatements) parseCreate(p *syntax.Parser, c creation) statement {
	if p.Is("CLONE") || p.Is("FROM") || p.Is("AS") {
		p.Unsupported("CREATE " + c.kind.singular + " ... " + p.Peek().Text)
	}
	o := parseOptionsAmong(p, func() bool { return ns.session.parseGovernance(p) })
	return func(ctx context.Context) (*Result, error) {
		properties := catalog.Properties{}
		if ns.session.takeStorageOptions(properties, o); len(c.modifiers) > 0 {
			properties["KIND"] = "TRANSIENT"
		}
		if err := o.done(); err != nil {
			return nil, err
		}
		create := making(ctx, ns.session, catalog.SchemaDefinition{Properties: properties})
		if c.name.Database == "" {
			create = making(ctx, ns.session, catalog.DatabaseDefinition{Properties: properties})
		}
		result, err := ns.session.finish(ctx, c, create, nil)
		if err == nil {
			ns.session.enter(c.name)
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

func (ns namespaceStatements) showDatabases(ctx context.Context, f filter) (*Result, error) {
	const columns = "created_on TIMESTAMP_LTZ, name VARCHAR, is_default VARCHAR, is_current VARCHAR, origin VARCHAR, " +
		"owner VARCHAR, comment VARCHAR, options VARCHAR, retention_time VARCHAR, kind VARCHAR"
	return showDefinitions(ctx, ns.session, columns, func(o catalog.Object[catalog.DatabaseDefinition]) []any {
		name, properties := o.Name.Object, o.Definition.Properties
		if !f.named(name) {
			return nil
		}
		return []any{
			createdOn(o.Created), name, yOrN(sameName(name, catalog.DefaultDatabase)), yOrN(sameName(name, ns.session.database)), "",
			"", storedValue(properties["COMMENT"]).text, properties["KIND"], "0", "STANDARD",
		}
	})
}

func (ns namespaceStatements) showSchemas(ctx context.Context, f filter) (*Result, error) {
	const columns = "created_on TIMESTAMP_LTZ, name VARCHAR, is_default VARCHAR, is_current VARCHAR, database_name VARCHAR, " +
		"owner VARCHAR, comment VARCHAR, options VARCHAR, retention_time VARCHAR"
	f.in.Schema = ""
	return showDefinitions(ctx, ns.session, columns, func(o catalog.Object[catalog.SchemaDefinition]) []any {
		name, properties := o.Name, o.Definition.Properties
		if !f.takes(name) {
			return nil
		}
		isCurrent := sameName(name.Database, ns.session.database) && sameName(name.Object, ns.session.schema)
		return []any{
			createdOn(o.Created), name.Object, "N", yOrN(isCurrent), name.Database,
			"", storedValue(properties["COMMENT"]).text, properties["KIND"], "0",
		}
	})
}

const contentsColumns = "created_on TIMESTAMP_LTZ, name VARCHAR, kind VARCHAR"

func (ns namespaceStatements) describeDatabase(ctx context.Context, name catalog.Name) (*Result, error) {
	if err := ns.session.requireSchema(ctx, catalog.Name{Database: name.Object}); err != nil {
		return nil, err
	}
	return showDefinitions(ctx, ns.session, contentsColumns, func(o catalog.Object[catalog.SchemaDefinition]) []any {
		if !sameName(o.Name.Database, name.Object) {
			return nil
		}
		return []any{createdOn(o.Created), o.Name.Object, "SCHEMA"}
	})
}

func (ns namespaceStatements) describeSchema(ctx context.Context, name catalog.Name) (*Result, error) {
	if _, err := catalog.Find[catalog.SchemaDefinition](ctx, ns.session.lake.Catalog, name); err != nil {
		return nil, err
	}
	views, err := contentsOf[catalog.ViewDefinition](ctx, ns.session, name, "VIEW")
	if err != nil {
		return nil, err
	}
	tables, err := contentsOf[catalog.TableDefinition](ctx, ns.session, name, "TABLE")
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
