package keyed

import (
	"errors"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/scan"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// Condition is a table's DeleteWhen. It depends on its row alone, and so on no
// function of the program's, since every process must judge a row alike.
type Condition struct {
	Program   *expr.Program
	Positions []int // in the table, of the program's inputs
	// MayFail says that a row can make the condition fail, as by a cast.
	MayFail bool
	filter  *scan.Filter
}

// ConditionOf returns nil if the table has none.
func ConditionOf(d catalog.TableDefinition) (*Condition, error) {
	if d.Upsert == nil || d.Upsert.DeleteWhen == "" {
		return nil, nil
	}
	root, err := syntax.Parse(d.Upsert.DeleteWhen)
	if err != nil {
		return nil, err
	}
	c := &Condition{}
	var inputs []types.Column
	for _, used := range expr.ColumnsUsedBy(root) {
		position, err := types.Pick(d.Columns, []string{used.Name})
		if err != nil {
			return nil, err
		}
		c.Positions = append(c.Positions, position[0])
		inputs = append(inputs, d.Columns[position[0]])
		*used = syntax.Node{Op: syntax.Field, Position: len(inputs), Place: used.Place}
	}
	env := expr.Env{Spelling: convert.Options{StrictEpochs: true}}
	c.Program, err = expr.Compile(env, expr.Columns(inputs), []*syntax.Node{root}, nil)
	switch {
	case err != nil:
		return nil, err
	case c.Program.Types[0].Kind != types.Boolean:
		return nil, errors.New("it must be BOOLEAN; compare it with something")
	case c.Program.Volatile || c.Program.Timed:
		return nil, errors.New("it must depend on its row alone, and not on the time or on chance")
	}
	c.MayFail = !onlyCompares(root, inputs)
	c.filter, err = scan.NewFilter(env, time.Time{}, inputs, root)
	return c, err
}

// onlyCompares reports whether a condition is no more than flags, and columns that are compared with constants of their own kind.
func onlyCompares(n *syntax.Node, inputs []types.Column) bool {
	kindOf := func(n *syntax.Node) types.Kind {
		if n.Op == syntax.Field {
			return inputs[n.Position-1].Type.Kind
		}
		return n.Type.Kind
	}
	if n.Op != syntax.Apply {
		return n.Op == syntax.Field && kindOf(n) == types.Boolean
	}
	switch n.Name {
	case "AND", "OR", "NOT":
		return !slices.ContainsFunc(n.Args, func(arg *syntax.Node) bool { return !onlyCompares(arg, inputs) })
	case "=", "<>", "IN", "IS NULL":
		isOther := func(arg *syntax.Node) bool {
			return arg.Op != syntax.Field && arg.Op != syntax.Literal || kindOf(arg) != kindOf(n.Args[0])
		}
		return !slices.ContainsFunc(n.Args, isOther)
	default:
		return false
	}
}
