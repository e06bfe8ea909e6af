package statement

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/table"
)

func (s *Session) tableKind() kind {
	return kind{
		singular: "TABLE", plural: "TABLES", modifiers: append([]string{"TRANSIENT"}, temporaryWords...),
		find: findDefinition[catalog.TableDefinition](s), drop: dropDefinition[catalog.TableDefinition](s),
		create: s.parseCreateTable, alter: s.parseAlterTable, show: s.showTables, describe: s.describeRelation("table"),
	}
}

// tableSource gives a new table its columns, and whatever else comes with them.
type tableSource func(ctx context.Context) (catalog.TableDefinition, error)

func (s *Session) parseCreateTable(p *syntax.Parser, c creation) statement {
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
	define := func(ctx context.Context) (catalog.TableDefinition, error) {
		d, err := source(ctx)
		if err != nil {
			return d, err
		}
		d.Iceberg = nil
		if c.kind.singular == icebergTable {
			d.Iceberg = &catalog.Iceberg{}
		}
		if err := s.setTableOptions(ctx, &d, o); err != nil {
			return d, err
		}
		delete(d.Properties, "KIND")
		if slices.Contains(c.modifiers, "TRANSIENT") {
			d.Properties["KIND"] = "TRANSIENT"
		}
		return d, setClusterKey(&d, cmp.Or(clusterBy, d.Properties[clusterProperty]))
	}
	return func(ctx context.Context) (*Result, error) { return s.createTable(ctx, c, define, filling) }
}

// endsInQuery reports whether AS follows the names in parentheses that are next.
func endsInQuery(p *syntax.Parser) bool {
	n := 2
	for p.PeekAt(n).Is(",") {
		n += 2
	}
	return p.PeekAt(n + 1).Is("AS")
}

// createTable fills the table with the rows of a query, unless filling is nil.
func (s *Session) createTable(ctx context.Context, c creation, define tableSource, filling *insertion) (*Result, error) {
	t := change.NewTable{Define: define}
	if filling == nil {
		// Once is enough, and a template may read many files.
		d, err := define(ctx)
		if err != nil {
			return nil, err
		}
		t.Define = func(context.Context) (catalog.TableDefinition, error) { return d, nil }
	} else {
		t.Fill = func(ctx context.Context, draft catalog.TableState, commit *catalog.Commit) error {
			_, err := s.insert(ctx, draft, *filling, commit)
			return err
		}
	}
	create := func(how catalog.Creation) error {
		t.Creation = how
		return change.Create(ctx, s.lake, t)
	}
	return s.finish(ctx, c, create, nil)
}

// tableFor gives a table the columns of a query, under other names if there are any.
func (s *Session) tableFor(in insertion, names []string) tableSource {
	return func(ctx context.Context) (catalog.TableDefinition, error) {
		rows, err := s.bindQuery(ctx, in.query)
		if err == nil && names != nil {
			err = in.checkWidth(len(rows.Columns), len(names))
		}
		if err != nil {
			return catalog.TableDefinition{}, err
		}
		var declared declarations
		for i, c := range rows.Columns {
			if names != nil {
				c.Name = names[i]
			}
			declared.add(table.Column{Name: c.Name, Type: format.Type(c.Type.String())}, "")
		}
		return s.defineTable(declared)
	}
}

// parseDeclarations consumes a table's columns and keys, and the closing parenthesis.
func (s *Session) parseDeclarations(p *syntax.Parser) tableSource {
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

func (s *Session) parseTruncate(p *syntax.Parser) statement {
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
