package expr

import "github.com/penstock/penstock/internal/sql/syntax"

// ColumnsUsedBy returns an expression's references to columns. The part of a date,
// such as the day in DATEADD(day, 1, d), only looks like one.
func ColumnsUsedBy(expression *syntax.Node) (columns []*syntax.Node) {
	var datePart *syntax.Node
	for n := range expression.All() {
		if n.Op == syntax.Apply && len(n.Args) > 0 && TakesDatePart(n.Name) {
			datePart = n.Args[0]
		} else if n.Op == syntax.Column && n != datePart {
			columns = append(columns, n)
		}
	}
	return columns
}
