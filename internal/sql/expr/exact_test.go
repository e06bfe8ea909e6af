package expr_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// operands returns a random exact type with values of every size, its extremes among them.
func operands(t *testing.T, random *rand.Rand, rows int) *column.Vector {
	typ := types.Of(types.Int)
	if random.IntN(4) > 0 {
		typ = types.Type{Kind: types.Number, Precision: 1 + random.IntN(types.MaxPrecision)}
		typ.Scale = random.IntN(min(typ.Precision, types.MaxScale) + 1)
	}
	texts := make([][]byte, rows)
	for i := range texts {
		if typ.Kind == types.Int {
			texts[i] = fmt.Append(nil, []int64{math.MinInt64, math.MaxInt64, int64(random.Uint64()), 5}[random.IntN(4)]>>(random.IntN(2)*random.IntN(64)))
			continue
		}
		text, digits := []string{"0", "-0"}[random.IntN(2)], []string{"9", "05", "0123456789"}[random.IntN(3)]
		for range random.IntN(typ.Precision + 1) {
			text += string(digits[random.IntN(len(digits))])
		}
		texts[i] = fmt.Appendf(nil, "%se-%d", text, typ.Scale)
	}
	v, err := expr.Cast(texts, typ, nil)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func rational(v *column.Vector, row int) *big.Rat {
	r, _ := new(big.Rat).SetString(string(column.AppendAsText(nil, v.Type, column.ValueAt(v, row), nil)))
	return r
}

func TestExactArithmeticAgreesWithRationals(t *testing.T) {
	const rows = 40
	hundred := big.NewRat(100, 1)
	floor := func(x *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom())) }
	operations := map[string]func(z, x, y *big.Rat) *big.Rat{
		"a + b": (*big.Rat).Add, "a - b": (*big.Rat).Sub, "a * b": (*big.Rat).Mul, "a / b": (*big.Rat).Quo,
		"a % b": func(z, x, y *big.Rat) *big.Rat {
			z.Quo(x, y)
			return z.Sub(x, z.Mul(y, z.SetInt(new(big.Int).Quo(z.Num(), z.Denom()))))
		},
		"ROUND(a, 2)":  func(_, x, _ *big.Rat) *big.Rat { return x },
		"FLOOR(a, -2)": func(z, x, _ *big.Rat) *big.Rat { return z.Mul(floor(z.Quo(x, hundred)), hundred) },
		"CEIL(a)":      func(z, x, _ *big.Rat) *big.Rat { return z.Neg(floor(z.Neg(x))) },
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		a, b := operands(t, random, rows), operands(t, random, rows)
		for text, operation := range operations {
			n, _ := syntax.Parse(text)
			p, err := expr.Compile(expr.Env{}, expr.Columns([]types.Column{{Name: "a", Type: a.Type}, {Name: "b", Type: b.Type}}), []*syntax.Node{n}, nil)
			if err != nil {
				t.Fatal(err)
			}
			results, faults := new(expr.Frame).Run(p, []*column.Vector{a, b}, rows)
			codes, result := map[int]string{}, p.Types[0]
			for _, fault := range faults {
				codes[fault.Row] = fault.Err.Code
			}
			for row := range rows {
				x, y, got, want := rational(a, row), rational(b, row), codes[row], syntax.CodeDivideByZero
				if got == "" {
					got = rational(results[0], row).FloatString(result.Scale)
				}
				if y.Sign() != 0 || !strings.ContainsAny(text, "/%") {
					want = expected(operation(new(big.Rat), x, y), result)
				}
				if got != want {
					t.Fatalf("%s of %v as %s and %v as %s: got %s as %s, want %s", text, x, a.Type, y, b.Type, got, result, want)
				}
			}
		}
	}
}

// expected rounds to the type's scale. Only the widest types may overflow.
func expected(exact *big.Rat, t types.Type) string {
	n, _ := new(big.Int).SetString(strings.Replace(exact.FloatString(t.Scale), ".", "", 1), 10)
	switch {
	case t.Kind == types.Int && !n.IsInt64(), len(strings.TrimPrefix(n.String(), "-")) > types.MaxPrecision:
		return syntax.CodeOverflow
	case n.Sign() == 0:
		return new(big.Rat).FloatString(t.Scale)
	}
	return exact.FloatString(t.Scale)
}
