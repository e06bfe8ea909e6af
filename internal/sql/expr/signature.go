package expr

import (
	"cmp"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

var (
	integer = types.Of(types.Int)
	double  = types.Of(types.Float)
	varchar = types.Of(types.Varchar)
	variant = types.Of(types.Variant)
	null    = column.Value{Null: true}
)

// maxResult bounds the bytes of a text or a document that a function makes.
const maxResult = types.DefaultVarchar

func errResultSize(limit int) *types.Error {
	return types.Errorf(types.CodeTooLarge, "the result of a function is over the limit of %d MiB", limit>>20)
}

// bounded refuses a result that its type cannot hold. A function whose result
// can be far larger than its arguments must also check before it allocates.
func bounded(t types.Type, fn rowFunc) rowFunc {
	limit := cmp.Or(t.Length, maxResult)
	return func(r *row) (column.Value, *types.Error) {
		v, err := fn(r)
		if len(v.Text) > limit {
			return null, errResultSize(limit)
		}
		return v, err
	}
}

// text returns the result that has been made in the buffer.
func (r *row) text(grown []byte) (column.Value, *types.Error) {
	r.buffer = grown
	return column.Value{Text: grown}, nil
}

// optional returns an argument that may have been left out.
func (r *row) optional(i int, otherwise column.Value) column.Value {
	if i < len(r.args) {
		return r.args[i]
	}
	return otherwise
}

// plain is a strict function whose parameters each have one kind. Those after
// the least may be left out.
func plain(result types.Type, least int, fn rowFunc, parameters ...types.Kind) Function {
	return Function{least: least, most: len(parameters), bind: func(c *call) term {
		return c.strict(result, bounded(result, fn), c.converted(parameters...)...)
	}}
}

// converted returns the arguments as those kinds, the last of which repeats. It
// refuses BINARY for text, on which the function would see the hex and not the bytes.
func (c *call) converted(kinds ...types.Kind) []term {
	args := make([]term, len(c.args))
	for i := range args {
		k := kinds[min(i, len(kinds)-1)]
		if k == types.Varchar && c.args[i].Kind == types.Binary {
			c.failf(syntax.CodeTypes, "argument %d must be text, and is BINARY; TO_CHAR gives its hex, or with 'UTF8' its text", i+1)
		}
		args[i] = c.as(i, k)
	}
	return args
}

// bound returns a constant integer argument that lies within limits.
func (c *call) bound(i int, what string, least, most int) int {
	n := c.constant(i, types.Int).Int
	if n < int64(least) || n > int64(most) {
		c.failf(syntax.CodeArgument, "the %s must be from %d to %d, and is %d", what, least, most, n)
		return least
	}
	return int(n)
}

// refuse fails the call, and returns a term that stands in for it.
func (c *call) refuse(code, format string, args ...any) term {
	c.failf(code, format, args...)
	return constantTerm(varchar, null)
}

// prepare makes something of a text, such as a pattern. It does so once if the
// text is a constant, and a fault is then the statement's and not each row's.
func prepare[T any](c *call, text term, build func(string) (T, error)) func(column.Value) (T, *types.Error) {
	if text.constant == nil || text.constant.Null {
		return func(v column.Value) (T, *types.Error) {
			built, err := build(string(v.Text))
			if err != nil {
				return built, types.Errorf(syntax.CodeArgument, "%v", err)
			}
			return built, nil
		}
	}
	built, err := build(string(text.constant.Text))
	if err != nil {
		c.failf(syntax.CodeArgument, "%w", err)
	}
	return func(column.Value) (T, *types.Error) { return built, nil }
}
