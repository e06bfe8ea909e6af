package scan

import (
	"strings"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// analysis finds the parts of a condition that bounds can judge.
type analysis struct {
	env     expr.Env
	now     time.Time
	columns []types.Column
}

var relations = map[string]relation{
	"=":  {at: true},
	"<>": {below: true, above: true},
	"<":  {below: true},
	"<=": {below: true, at: true},
	">":  {above: true},
	">=": {at: true, above: true},
}

// predicateOf returns nil for a condition that bounds cannot judge. It takes one that compiles.
func (a analysis) predicateOf(n *syntax.Node) predicate {
	switch {
	case n.Op == syntax.Literal && n.Type.Kind == types.Boolean && !n.Value.Null:
		return always(outcomeOf(n.Value.Bool))
	case n.Op == syntax.Field && a.columns[n.Position-1].Type.Kind == types.Boolean:
		return a.compare(n, "=", &syntax.Node{Type: types.Of(types.Boolean), Value: column.Value{Bool: true}})
	case !a.isBuiltIn(n):
		return nil
	}
	switch args := n.Args; n.Name {
	case "AND":
		return and(a.predicateOf(args[0]), a.predicateOf(args[1]))
	case "OR":
		return or(a.predicateOf(args[0]), a.predicateOf(args[1]))
	case "NOT":
		return not(a.predicateOf(args[0]))
	case "IS NULL":
		return a.isNull(args[0])
	case "BETWEEN":
		return and(a.compare(args[0], ">=", args[1]), a.compare(args[0], "<=", args[2]))
	case "IN":
		return a.in(n)
	case "LIKE", "STARTSWITH":
		return a.startsWith(n)
	case "=", "<>", "<", "<=", ">", ">=":
		return a.compare(args[0], n.Name, args[1])
	default:
		return nil
	}
}

// isBuiltIn is false of a function that the user has given the name of one of ours.
func (a analysis) isBuiltIn(n *syntax.Node) bool {
	_, isUsers := a.env.Functions[n.Name]
	return n.Op == syntax.Apply && !isUsers
}

func (a analysis) isNull(n *syntax.Node) predicate {
	c, ok := a.storedColumn(n)
	if !ok {
		return nil
	}
	return isNull(c)
}

// storedColumn returns the column that a node stands for, if it is just that.
func (a analysis) storedColumn(n *syntax.Node) (c stored, ok bool) {
	if n.Op != syntax.Field {
		return c, false
	}
	c = stored{Column: a.columns[n.Position-1], initial: column.Value{Null: true}}
	if c.Initial == "" {
		return c, true
	}
	initial, err := initialOf(c.Column)
	if err != nil {
		return c, false // reading the file reports it
	}
	c.initial = column.ValueAt(initial, 0)
	return c, true
}

func (a analysis) in(n *syntax.Node) predicate {
	if len(n.Args) == 1 {
		return always(mayBeFalse)
	}
	c, termKind, rises := a.risingTerm(n.Args[0])
	if !rises {
		return nil
	}
	ranking, isConstant := expr.Rank(a.env, onlyColumn(c), n, a.now)
	if !isConstant || !a.keepsOrder(termKind, ranking.Kind) {
		return nil
	}
	return comparison{column: c, program: ranking.Program, now: a.now, between: amongItems(ranking.HasNull)}.judge
}

// onlyColumn is the scope of a term that reads one column.
func onlyColumn(c stored) expr.Scope {
	return func(n *syntax.Node, _ bool) (*expr.Input, error) {
		if n.Op != syntax.Field {
			return nil, nil
		}
		return &expr.Input{Type: c.Type}, nil
	}
}

// startsWith judges a prefix as the range of the texts that have it.
func (a analysis) startsWith(n *syntax.Node) predicate {
	term, pattern := n.Args[0], n.Args[1]
	c, isColumn := a.storedColumn(term)
	if len(n.Args) != 2 || !isColumn || c.Type.Kind != types.Varchar || pattern.Op != syntax.Literal || pattern.Type.Kind != types.Varchar {
		return nil
	}
	prefix, isPrefix := string(pattern.Value.Text), true
	if n.Name == "LIKE" {
		prefix, isPrefix = strings.CutSuffix(prefix, "%")
		isPrefix = isPrefix && !strings.ContainsAny(prefix, `%_\`)
	}
	if !isPrefix || prefix == "" {
		return nil
	}
	const aboveUTF8 = "\xff"
	return and(a.compare(term, ">=", syntax.Text(prefix)), a.compare(term, "<", syntax.Text(prefix+aboveUTF8)))
}

func (a analysis) compare(term *syntax.Node, operator string, constant *syntax.Node) predicate {
	holds := relations[operator]
	if _, isConstant := a.constantKind(term); isConstant {
		term, constant = constant, term
		holds.below, holds.above = holds.above, holds.below
	}
	constantKind, isConstant := a.constantKind(constant)
	c, termKind, rises := a.risingTerm(term)
	if !isConstant || !rises || !a.keepsOrder(termKind, constantKind) {
		return nil
	}
	program, err := expr.Compile(a.env, onlyColumn(c), []*syntax.Node{
		{Op: syntax.Apply, Name: "<", Args: []*syntax.Node{term, constant}},
		{Op: syntax.Apply, Name: ">", Args: []*syntax.Node{term, constant}},
	}, nil)
	if err != nil {
		return nil
	}
	return comparison{column: c, program: program, now: a.now, between: holds.between}.judge
}

// constantKind reports whether a node has one value for all rows.
func (a analysis) constantKind(n *syntax.Node) (kind types.Kind, ok bool) {
	program, err := expr.Compile(a.env, nil, []*syntax.Node{n}, nil) // which fails at a column
	if err != nil || program.Volatile {
		return 0, false
	}
	return program.Types[0].Kind, true
}

// risingTerm knows a column, and the date of a timestamp or its start of a day, a month and so on.
func (a analysis) risingTerm(n *syntax.Node) (c stored, kind types.Kind, ok bool) {
	if n.Op == syntax.Field {
		c, ok = a.storedColumn(n)
		return c, c.Type.Kind, ok
	}
	isDate := n.Op == syntax.CastTo && n.Type.Kind == types.Date || a.isBuiltIn(n) && (n.Name == "TO_DATE" || n.Name == "DATE") && len(n.Args) == 1
	isStart := a.isBuiltIn(n) && n.Name == "DATE_TRUNC" && n.Args[0].Op == syntax.Literal
	if !isDate && !isStart {
		return c, 0, false
	}
	c, kind, ok = a.risingTerm(n.Args[len(n.Args)-1])
	// A clock that is put back breaks the order, and so do the offsets of a TIMESTAMP_TZ.
	ok = ok && (kind == types.Date || kind == types.TimestampNTZ || kind == types.TimestampLTZ && a.isInUTC())
	if isDate {
		kind = types.Date
	}
	return c, kind, ok
}

// keepsOrder reports whether the conversions that a comparison makes leave a term's values in order.
func (a analysis) keepsOrder(term, constant types.Kind) bool {
	isNumeric := func(k types.Kind) bool { return k == types.Int || k == types.Number || k == types.Float }
	isDated := func(k types.Kind) bool { return k == types.Date || k.IsTimestamp() }
	switch {
	case term.IsJSON():
		return false
	case term == constant, isNumeric(term) && isNumeric(constant):
		return true
	case constant == types.Varchar: // the constant is what is converted
		return true
	case !term.IsZoned() && constant.IsZoned():
		return isDated(term) && a.isInUTC()
	default:
		return isDated(term) && isDated(constant)
	}
}

func (a analysis) isInUTC() bool {
	zone := a.env.Spelling.Location
	return zone == nil || zone == time.UTC
}
