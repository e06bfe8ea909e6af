package statement

import (
	"cmp"
	"context"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// setTableOptions applies those of a CREATE TABLE or an ALTER TABLE SET.
func (s *Session) setTableOptions(ctx context.Context, d *catalog.TableDefinition, o *options) error {
	if d.Properties == nil {
		d.Properties = catalog.Properties{}
	}
	s.takeStorageOptions(d.Properties, o)
	s.meaningless(o, "CHANGE_TRACKING")
	keepChoice(d.Properties, o, "ERROR_LOGGING", "TRUE", "FALSE")
	d.RedactRejects = !o.boolean("ERROR_LOGGING", !d.RedactRejects)
	if evolve := o.boolean("ENABLE_SCHEMA_EVOLUTION", d.Evolve); evolve != d.Evolve {
		d.SetEvolve(evolve, 0)
	}
	return cmp.Or(s.setIcebergOptions(d, o), s.takeStageDefaults(ctx, d.Properties, o, "STAGE_"), o.done())
}

func (s *Session) unsetTableOptions(d *catalog.TableDefinition, o *options) error {
	for _, name := range []string{"COMMENT", "ERROR_LOGGING", "STAGE_FILE_FORMAT", "STAGE_COPY_OPTIONS"} {
		if o.take(name) != nil {
			delete(d.Properties, name)
		}
	}
	if o.take("ERROR_LOGGING") != nil {
		d.RedactRejects = false
	}
	if o.take("ENABLE_SCHEMA_EVOLUTION") != nil {
		d.SetEvolve(false, 0)
	}
	s.takeStorageOptions(catalog.Properties{}, o)
	s.meaningless(o, "CHANGE_TRACKING")
	return cmp.Or(s.unsetIcebergOptions(d, o), o.done())
}

// clusterProperty holds the expressions of CLUSTER BY, in their parentheses.
const clusterProperty = "CLUSTER_BY"

func parseClusterKey(p *syntax.Parser) string {
	p.Accept("LINEAR")
	mark := p.Mark()
	clusterColumns(p)
	return p.Since(mark)
}

// clusterColumns consumes expressions in parentheses, and returns the columns that they use.
func clusterColumns(p *syntax.Parser) (columns []*syntax.Node) {
	p.Expect("(")
	p.List(func() { columns = append(columns, columnsUsedBy(p.Expression())...) })
	p.Expect(")")
	return columns
}

func columnsUsedBy(expression *syntax.Node) (columns []*syntax.Node) {
	var datePart *syntax.Node
	for n := range expression.All() {
		if n.Op == syntax.Apply && len(n.Args) > 0 && expr.TakesDatePart(n.Name) {
			datePart = n.Args[0]
		} else if n.Op == syntax.Column && n != datePart {
			columns = append(columns, n)
		}
	}
	return columns
}

// setClusterKey records a key, which must use only the table's columns. An empty one changes nothing.
func setClusterKey(d *catalog.TableDefinition, key string) error {
	if key == "" {
		return nil
	}
	p := parserAt(key)
	for _, c := range clusterColumns(p) {
		if _, err := columnNamed(d, c.Name); err != nil {
			return syntax.Place{}.Errorf(syntax.CodeIdentifier, "CLUSTER BY %s needs column %s", key, types.Quote(c.Name))
		}
	}
	d.Properties[clusterProperty] = key
	return p.Err()
}

// renamedInClusterKey returns a key, which may be empty, with a column's new name.
func renamedInClusterKey(key, from, to string) string {
	places := map[syntax.Place]bool{}
	for _, c := range clusterColumns(parserAt(key)) {
		places[c.Place] = sameName(c.Name, from)
	}
	return replaceTokens(key, func(t syntax.Token) string {
		if places[t.Place] {
			return syntax.QuoteName(to)
		}
		return t.Raw
	})
}
