package expr

import (
	"slices"
	"strconv"
	"strings"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

func isInterval(n *syntax.Node) bool {
	return n.Op == syntax.Apply && n.Name == "INTERVAL" && len(n.Args) == 1
}

// calendarSum is + or -, if either side is an interval or a date.
func (c *call) calendarSum(sign int64) (_ term, ok bool) {
	left, right := c.args[0], c.args[1]
	days := func(i int) term {
		c.number(i) // refuses other types
		return c.strict(integer, func(r *row) (column.Value, *types.Error) { return column.Value{Int: sign * r.args[0].Int}, nil }, c.as(i, types.Int))
	}
	switch first, second := isInterval(c.node.Args[0]), isInterval(c.node.Args[1]); {
	case first && (second || sign < 0):
		return c.refuse(syntax.CodeTypes, "an INTERVAL can only be added to a date or a time, or taken from one"), true
	case first:
		return c.interval(c.temporal(1), 0, sign), true
	case second:
		return c.interval(c.temporal(0), 1, sign), true
	case left.Kind == types.Date && right.Kind == types.Date && sign < 0:
		return c.difference("DAY", right, left), true
	case left.Kind == types.Date:
		return c.shift(left, "DAY", days(1)), true
	case right.Kind == types.Date && sign > 0:
		return c.shift(right, "DAY", days(0)), true
	case left.Kind.IsTimestamp() || right.Kind.IsTimestamp():
		return c.refuse(syntax.CodeTypes, "a timestamp needs an INTERVAL, DATEADD or DATEDIFF"), true
	}
	return term{}, false
}

// interval adds the steps of an argument such as '1 year, 2 days', in turn.
func (c *call) interval(x term, i int, sign int64) term {
	const mostSteps = 32
	text := c.constant(i, types.Varchar).Text
	steps := strings.SplitN(string(text), ",", mostSteps)
	for _, step := range steps {
		words := slices.Concat(strings.Fields(step), []string{"SECOND"})
		n, err := strconv.ParseInt(words[0], 10, 63)
		if err != nil || len(words) > 3 {
			return c.refuse(syntax.CodeArgument, "the interval %s is not like '1 year, 2 days'", types.Quote(text))
		}
		x = c.shift(x, words[1], constantTerm(integer, column.Value{Int: sign * n}))
	}
	return x
}
