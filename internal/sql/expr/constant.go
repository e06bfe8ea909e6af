package expr

import (
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// TimestampLayout spells an instant so that it can be cast to any timestamp.
const TimestampLayout = "2006-01-02T15:04:05.999999Z07:00"

// Default compiles a column's default, which refers to no column and calls none
// of the user's functions, since the table outlives those.
func Default(expression string, t types.Type, zone *time.Location) (*Program, error) {
	n, err := syntax.Parse(expression)
	if err != nil {
		return nil, err
	}
	return Compile(Env{Spelling: convert.Options{Location: zone}}, nil, []*syntax.Node{n}, []types.Type{t})
}

// Constant evaluates a Default for one row, at a time and in its location.
func Constant(expression string, t types.Type, now time.Time) (*column.Vector, error) {
	n, err := syntax.Parse(expression)
	if err != nil {
		return nil, err
	}
	return Evaluate(Env{Spelling: convert.Options{Location: now.Location()}}, n, t, now)
}

// IsLiteral reports whether a Default is the same whenever it is evaluated.
func IsLiteral(expression string) bool {
	p, err := Default(expression, types.Type{}, nil)
	return err == nil && !p.Timed && !p.Volatile
}
