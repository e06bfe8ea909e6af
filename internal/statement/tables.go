package statement

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/expr"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/table"
)

var temporaryWords = []string{"LOCAL", "GLOBAL", "TEMP", "TEMPORARY", "VOLATILE"}

func (s *Session) tableKind() kind {
	return kind{
		singular: "TABLE", plural: "TABLES", modifiers: append([]string{"TRANSIENT"}, temporaryWords...),
		find: findDefinition[catalog.TableDefinition](s), drop: s.dropTable,
		create: s.parseCreateTable, alter: s.parseAlterTable, show: s.showTables, describe: s.describeRelation("table"),
	}
}

// tableSource gives a new table its columns, and whatever else comes with them.
type tableSource func(ctx context.Context) (catalog.TableDefinition, error)

func (s *Session) parseCreateTable(p *expr.Parser, c creation) statement {
	var source tableSource
	var clusterBy string
	var names []string
	var filling *insertion
	o := parseOptionsAmong(p, func() bool {
		switch {
		case p.Is("CLONE"):
			p.Unsupported("CLONE")
		case filling != nil:
			return false
		case p.Is("AS"):
			filling = &insertion{at: p.Next().Place, query: queryParser{s: s, Parser: p}.query()}
		case source == nil && p.Is("(") && (p.PeekAt(2).Is(",") || p.PeekAt(2).Is(")")) && endsInQuery(p):
			names = parseColumnNames(p)
		case clusterBy == "" && p.Accept("CLUSTER BY"):
			clusterBy = parseClusterKey(p)
		case c.kind.singular == icebergTable && p.Accept("PARTITION BY"):
			clusterColumns(p)
			s.notice("PARTITION BY does nothing here: readers skip files by the bounds of their columns")
		case source == nil && p.Accept("("):
			source = s.parseDeclarations(p)
		case source == nil && p.Accept("LIKE"):
			source = s.tableLike(s.name(p))
		case source == nil && p.Accept("USING TEMPLATE"):
			source = s.parseTemplate(p)
		default:
			return s.parseGovernance(p)
		}
		return true
	})
	if source == nil && filling != nil {
		source = s.tableFor(*filling, names)
	} else if source == nil {
		p.Expected("columns in parentheses, LIKE, USING TEMPLATE or AS SELECT")
	}
	return func(ctx context.Context) (*Result, error) {
		d, err := source(ctx)
		if err != nil {
			return nil, err
		}
		if d.Iceberg = nil; c.kind.singular == icebergTable {
			d.Iceberg = &catalog.Iceberg{}
		}
		if err := cmp.Or(s.setTableOptions(ctx, &d, o), setClusterKey(&d, cmp.Or(clusterBy, d.Properties[clusterProperty]))); err != nil {
			return nil, err
		}
		return s.createTable(ctx, c, d, filling)
	}
}

// endsInQuery reports whether AS follows the names in parentheses that are next.
func endsInQuery(p *expr.Parser) bool {
	n := 2
	for p.PeekAt(n).Is(",") {
		n += 2
	}
	return p.PeekAt(n + 1).Is("AS")
}

func (s *Session) createTable(ctx context.Context, c creation, d catalog.TableDefinition, filling *insertion) (result *Result, err error) {
	if delete(d.Properties, "KIND"); slices.Contains(c.modifiers, "TRANSIENT") {
		d.Properties["KIND"] = "TRANSIENT"
	} else if len(c.modifiers) > 0 {
		old, err := catalog.Find[catalog.TableDefinition](ctx, s.lake.Catalog, c.name)
		if err == nil && old.Definition.Properties["KIND"] != "TEMPORARY" {
			// In Snowflake the old table is only hidden, so it must not be replaced.
			return nil, c.at.Errorf(expr.CodeExists, "table %s already exists, and a temporary table cannot hide it here", types.Quote(c.name.Object))
		} else if err != nil && !errors.Is(err, catalog.ErrNotFound) {
			return nil, err
		}
		d.Properties["KIND"] = "TEMPORARY"
		s.notice("a temporary table is an ordinary one here: every connection sees it, and it stays until it is dropped")
	}
	if filling != nil {
		result, err = s.createFilled(ctx, c, d, *filling)
	} else {
		result, err = s.finish(ctx, c, func() error { return catalog.CreateNew(ctx, s.lake.Catalog, c.name, d, s.now) }, nil)
	}
	if err != nil {
		return nil, err
	}
	return result, s.refreshPipes(ctx)
}

// parseDeclarations consumes a table's columns and keys, and the closing parenthesis.
func (s *Session) parseDeclarations(p *expr.Parser) tableSource {
	var declared declarations
	p.List(func() { s.parseDeclaration(p, &declared) })
	p.Expect(")")
	return func(context.Context) (catalog.TableDefinition, error) { return s.defineTable(declared) }
}

func (s *Session) defineTable(declared declarations) (catalog.TableDefinition, error) {
	declared.requirePrimaryKey()
	d, err := wiring.Of[table.Table]().Define(declared.columns, table.Options{}, s.now)
	if err != nil {
		return d, err
	}
	err = declared.record(&d)
	return d, err
}

func (s *Session) tableLike(name catalog.Name) tableSource {
	return func(ctx context.Context) (catalog.TableDefinition, error) {
		model, err := catalog.Find[catalog.TableDefinition](ctx, s.lake.Catalog, name)
		d := model.Definition
		for i := range d.Columns {
			d.Columns[i].Initial, d.Columns[i].Evolution = "", nil
		}
		return d, err
	}
}

func (s *Session) dropTable(ctx context.Context, name catalog.Name) error {
	t, err := s.db.Table(ctx, name.Full())
	if err == nil {
		err = t.Drop(ctx)
	}
	if err != nil {
		return err
	}
	return s.refreshPipes(ctx)
}

func (s *Session) parseTruncate(p *expr.Parser) statement {
	if p.Next(); p.Is("MATERIALIZED VIEW") {
		p.Unsupported("TRUNCATE MATERIALIZED VIEW")
	}
	p.Accept("TABLE")
	ifExists, name := p.Accept("IF EXISTS"), s.name(p)
	return func(ctx context.Context) (*Result, error) {
		t, err := s.db.Table(ctx, name.Full())
		if err == nil {
			err = t.Truncate(ctx)
		}
		if ifExists && errors.Is(err, catalog.ErrNotFound) {
			err = nil
		}
		return succeeded(), err
	}
}
