package statement

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// tableTemplate is the query of USING TEMPLATE, each of whose rows is a column.
type tableTemplate struct {
	from                       *syntax.Node
	name, sort, nullable, keep *syntax.Node
	order                      []syntax.SortKey
}

// parseTemplate consumes what follows USING TEMPLATE.
func (ts tableStatements) parseTemplate(p *syntax.Parser) tableSource {
	var t tableTemplate
	isEnclosed := p.Accept("(")
	if !p.Accept("SELECT ARRAY_AGG (") || !p.Is("OBJECT_CONSTRUCT (") {
		p.Unsupported("a template other than SELECT ARRAY_AGG(OBJECT_CONSTRUCT(...)) FROM TABLE(INFER_SCHEMA(...))")
	}
	p.Fail(t.takeFields(p.Call()))
	if p.Expect(")"); p.Accept("WITHIN GROUP ( ORDER BY") {
		t.order = p.SortKeys()
		p.Expect(")")
	}
	skipTemplateAlias(p)
	p.Expect("FROM TABLE (")
	for p.PeekAt(1).Is(".") {
		p.Identifier()
		p.Next()
	}
	t.from = p.Call()
	p.Expect(")")
	skipTemplateAlias(p)
	if t.keep = syntax.Text("TRUE"); p.Accept("WHERE") {
		t.keep = p.Expression()
	}
	if isEnclosed {
		p.Expect(")")
	}
	return func(ctx context.Context) (*change.Draft, error) {
		declared, err := ts.runTemplate(ctx, t)
		if err != nil {
			return nil, err
		}
		return change.NewDraft(declared, ts.session.now)
	}
}

func skipTemplateAlias(p *syntax.Parser) {
	if t := p.Peek(); p.Accept("AS") || t.Kind == syntax.Word && !syntax.IsReserved(t) && !p.PeekAt(1).Is("=") {
		p.Identifier()
	}
}

// takeFields finds what a column needs among the arguments of OBJECT_CONSTRUCT.
func (t *tableTemplate) takeFields(object *syntax.Node) error {
	args := object.Args
	field := func(key string) *syntax.Node {
		if len(args) == 1 && args[0].Op == syntax.Star {
			return &syntax.Node{Op: syntax.Column, Place: object.Place, Name: key}
		}
		for i := 0; i+1 < len(args); i += 2 {
			if args[i].Op == syntax.Literal && strings.EqualFold(string(args[i].Value.Text), key) {
				return args[i+1]
			}
		}
		return nil
	}
	if t.name, t.sort, t.nullable = field("COLUMN_NAME"), field("TYPE"), field("NULLABLE"); t.name == nil || t.sort == nil || t.nullable == nil {
		return object.Errorf(syntax.CodeArguments, "the objects of a template need the keys COLUMN_NAME, TYPE and NULLABLE")
	}
	return nil
}

func (ts tableStatements) runTemplate(ctx context.Context, t tableTemplate) (declared change.Declaration, err error) {
	const name, sort, nullable, keep, order = 0, 1, 2, 3, 4
	varchar, boolean := types.Of(types.Varchar), types.Of(types.Boolean)
	nodes, targets := []*syntax.Node{t.name, t.sort, t.nullable, t.keep}, []types.Type{varchar, varchar, boolean, boolean}
	for _, key := range t.order {
		nodes, targets = append(nodes, key.Node), append(targets, types.Type{})
	}
	results, err := ts.evaluateOver(ctx, t.from, nodes, targets)
	if err != nil {
		return declared, err
	}
	var rows []int
	for row := range results[keep].Len() {
		if column.ValueAt(results[keep], row).Bool {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b int) (result int) {
		for i, key := range t.order {
			result = cmp.Or(result, compareTemplateRows(key, results[order+i], a, b))
		}
		return result
	})
	for _, row := range rows {
		at := func(result int) column.Value { return column.ValueAt(results[result], row) }
		declared.Columns = append(declared.Columns, change.Column{
			Name: string(at(name).Text), Type: string(at(sort).Text), NotNull: !at(nullable).Null && !at(nullable).Bool,
			Exact: true, // the type comes from some values, so it must not change others
		})
	}
	if len(rows) == 0 {
		err = t.from.Errorf(syntax.CodeArgument, "the template has no columns; are there files at its location?")
	}
	return declared, err
}

func compareTemplateRows(key syntax.SortKey, v *column.Vector, i, j int) int {
	switch a, b := column.ValueAt(v, i), column.ValueAt(v, j); {
	case a.Null && b.Null:
		return 0
	case a.Null || b.Null:
		if a.Null == key.NullsFirst {
			return -1
		}
		return 1
	case key.Descending:
		return expr.Compare(v.Type, b, a)
	default:
		return expr.Compare(v.Type, a, b)
	}
}

// evaluateOver returns the value of each node for all rows of a table function.
func (ts tableStatements) evaluateOver(ctx context.Context, call *syntax.Node, nodes []*syntax.Node, targets []types.Type) ([]*column.Vector, error) {
	result, err := ts.session.tableFunction(ctx, call)
	if err != nil {
		return nil, err
	}
	program, err := expr.Compile(ts.session.env(), expr.Columns(result.Columns), nodes, targets)
	if err != nil {
		return nil, err
	}
	all := column.NewBatch(result.Columns)
	var inputs []*column.Vector
	for i := range all.Vectors {
		inputs = append(inputs, &all.Vectors[i])
	}
	for batch, err := range result.batches {
		if err != nil {
			return nil, err
		}
		if all.Rows += batch.Rows; all.Rows > types.MaxColumns {
			return nil, fmt.Errorf("the template is over the column count limit of %d", types.MaxColumns)
		}
		for i, input := range inputs {
			input.Append(&batch.Vectors[i], 0, batch.Rows)
		}
	}
	results, faults := (&expr.Frame{Now: ts.session.now}).Run(program, inputs, all.Rows)
	if len(faults) > 0 {
		return nil, faults[0].Err
	}
	return results, nil
}
