package statement

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/sql/query"
)

func (p queryParser) isFlatten() bool {
	return slices.ContainsFunc([]string{"LATERAL FLATTEN (", "TABLE ( FLATTEN (", "FLATTEN ("}, p.Is)
}

// flatten consumes one, with its alias. Its input may use the columns before it.
func (p queryParser) flatten(before parsedSource) parsedSource {
	enclosed := p.AcceptOne("LATERAL", "TABLE (") == "TABLE ("
	call := p.Call()
	if enclosed {
		p.Expect(")")
	}
	alias := p.alias()
	return func(ctx context.Context, x *expansion) (query.Source, error) {
		a, err := p.s.argumentsOf(ctx, call, 1, "INPUT", "PATH", "OUTER", "RECURSIVE", "MODE")
		if err != nil {
			return query.Source{}, err
		}
		mode := strings.ToUpper(cmp.Or(a.text("MODE"), "BOTH"))
		if !slices.Contains([]string{"OBJECT", "ARRAY", "BOTH"}, mode) {
			a.refuse("MODE", "'OBJECT', 'ARRAY' or 'BOTH'")
		}
		f := query.Flatten{
			Input: a.given["INPUT"], Path: a.text("PATH"), Outer: a.boolean("OUTER"), Recursive: a.boolean("RECURSIVE"),
			Objects: mode != "ARRAY", Arrays: mode != "OBJECT", Alias: alias,
		}
		from, err := before(ctx, x)
		if err = cmp.Or(err, a.err); err != nil {
			return from, err
		}
		return p.s.queryEnv().Flatten(from, f)
	}
}
