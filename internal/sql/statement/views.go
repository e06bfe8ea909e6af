package statement

import (
	"context"
	"fmt"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/sql/query"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

type storedView = catalog.Object[catalog.ViewDefinition]

func (s *Session) viewKind() kind {
	return kind{
		singular: "VIEW", plural: "VIEWS", modifiers: []string{"SECURE"},
		find:   findDefinition[catalog.ViewDefinition](s),
		drop:   dropDefinition[catalog.ViewDefinition](s),
		alter:  s.parseAlterView,
		create: s.parseCreateView, show: s.showViews, describe: s.describeRelation("view"),
	}
}

// viewCommentProperty holds the comment on a view's column, given its position.
func viewCommentProperty(i int) string { return fmt.Sprintf("COLUMN %d COMMENT", i+1) }

func (s *Session) parseCreateView(p *syntax.Parser, c creation) statement {
	properties := catalog.Properties{"DATABASE": c.name.Database, "SCHEMA": c.name.Schema}
	var names []string
	o := parseOptionsAmong(p, func() bool {
		if names != nil || !p.Accept("(") {
			return s.parseGovernance(p)
		}
		p.List(func() {
			name := p.Identifier()
			s.parseGovernance(p)
			if p.Accept("COMMENT") {
				properties[viewCommentProperty(len(names))] = syntax.QuoteString(p.StringValue())
			}
			names = append(names, name)
		})
		return p.Expect(")") != ""
	})
	p.Expect("AS")
	mark := p.Mark()
	q := p.Query()
	properties["QUERY"] = p.Since(mark)

	return func(ctx context.Context) (*Result, error) {
		keepText(properties, o, "COMMENT")
		s.meaningless(o, "CHANGE_TRACKING")
		if err := o.done(); err != nil {
			return nil, err
		}
		if len(c.modifiers) > 0 {
			properties["SECURE"] = "TRUE"
			s.notice("SECURE hides nothing here, since there are no roles")
		}
		if err := s.checkView(ctx, c.name, q, names); err != nil {
			return nil, err
		}
		for i, name := range names {
			names[i] = syntax.QuoteName(name)
		}
		if names != nil {
			properties["COLUMNS"] = strings.Join(names, ", ")
		}
		return s.finish(ctx, c, making(ctx, s, catalog.ViewDefinition{Properties: properties}), nil)
	}
}

// viewToBind reads what a view's properties say of its query.
func viewToBind(view storedView) *query.View {
	stored := view.Definition.Properties
	v := &query.View{Name: view.Name, Current: query.Schema{Database: stored["DATABASE"], Schema: stored["SCHEMA"]}, Query: stored["QUERY"]}
	if list := stored["COLUMNS"]; list != "" {
		v.Columns = parserAt("(" + list + ")").ColumnList()
	}
	return v
}

// checkView binds a view's query, whose columns must each have a name of their own.
func (s *Session) checkView(ctx context.Context, name catalog.Name, q *syntax.Query, names []string) error {
	if err := s.requireSchema(ctx, name); err != nil {
		return err
	}
	columns, err := s.queryColumns(ctx, query.SchemaOf(name), q)
	if err != nil {
		return err
	}
	if names != nil && len(names) != len(columns) {
		return syntax.Place{}.Errorf(syntax.CodeColumnCount, "the view must name all %d columns of its query, not %d", len(columns), len(names))
	}
	for i, name := range names {
		columns[i].Name = name
	}
	if err := types.CheckColumns(columns); err != nil {
		return syntax.Place{}.Errorf(syntax.CodeIdentifier, "in the view, %w", err)
	}
	return nil
}

// parseAlterView leaves a view that moves to resolve its names as it did.
func (s *Session) parseAlterView(p *syntax.Parser, name catalog.Name) statement {
	if p.Accept("RENAME TO") {
		return renameDefinition[catalog.ViewDefinition](s, name, s.name(p))
	}
	return alterComment(s, func(d *catalog.ViewDefinition) *catalog.Properties { return &d.Properties })(p, name)
}

// viewColumns returns those that a view has now.
func (s *Session) viewColumns(ctx context.Context, view storedView) ([]types.Column, error) {
	selected, err := s.queryColumns(ctx, s.current(), everyRowOf(view.Name))
	if err != nil {
		return nil, err
	}
	columns := make([]types.Column, len(selected))
	for i, c := range selected {
		columns[i] = types.Column{Name: c.Name, Type: c.Type, Comment: storedValue(view.Definition.Properties[viewCommentProperty(i)]).text}
	}
	return columns, nil
}

func (s *Session) showViews(ctx context.Context, f filter) (*Result, error) {
	const columns = "created_on TIMESTAMP_LTZ, name VARCHAR, reserved VARCHAR, database_name VARCHAR, schema_name VARCHAR, " +
		"owner VARCHAR, comment VARCHAR, text VARCHAR, is_secure VARCHAR, is_materialized VARCHAR"
	return showDefinitions(ctx, s, columns, func(o storedView) []any {
		if !f.takes(o.Name) {
			return nil
		}
		properties, header := o.Definition.Properties, syntax.QuoteName(o.Name.Object)
		if names := properties["COLUMNS"]; names != "" {
			header += " (" + names + ")"
		}
		return []any{
			o.Created, o.Name.Object, "", o.Name.Database, o.Name.Schema, "", storedValue(properties["COMMENT"]).text,
			"CREATE VIEW " + header + " AS " + properties["QUERY"], fmt.Sprint(properties["SECURE"] != ""), "false",
		}
	})
}
