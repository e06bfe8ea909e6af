package expr

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

// exactOperation works on the unscaled values of two given types.
type exactOperation struct {
	result types.Type
	// short gives up where 64 bits do not suffice, and on a division by zero.
	short func(x, y int64) (z int64, ok bool)
	// long may change its operands. It returns nil for a division by zero.
	long func(x, y *big.Int) *big.Int
}

func (e *exactOperation) apply(x, y decimal128.Num) (column.Value, *types.Error) {
	if isShort(x) && isShort(y) {
		if z, ok := e.short(int64(x.LowBits()), int64(y.LowBits())); ok {
			return exactValue(e.result, decimal128.FromI64(z))
		}
	}
	z := e.long(x.BigInt(), y.BigInt())
	if z == nil {
		return null, errDivideByZero()
	}
	return bigValue(e.result, z)
}

func isShort(n decimal128.Num) bool { return n.HighBits() == int64(n.LowBits())>>63 }

func unscaled(t types.Type, v column.Value) decimal128.Num {
	if t.Kind == types.Int {
		return decimal128.FromI64(v.Int)
	}
	return v.Decimal
}

// exactValue is the inverse of unscaled, if the type can hold the value.
func exactValue(t types.Type, n decimal128.Num) (column.Value, *types.Error) {
	switch {
	case t.Kind == types.Int && isShort(n):
		return column.Value{Int: int64(n.LowBits())}, nil
	case t.Kind == types.Number && n.FitsInPrecision(int32(t.Precision)):
		return column.Value{Decimal: n}, nil
	}
	return null, errOverflow(t)
}

func bigValue(t types.Type, n *big.Int) (column.Value, *types.Error) {
	if n.BitLen() > 127 {
		return null, errOverflow(t)
	}
	return exactValue(t, decimal128.FromBigInt(n))
}

// digitsOf returns the narrowest NUMBER that is known to hold a term.
func digitsOf(t term) types.Type {
	if t.Kind == types.Int && t.constant != nil {
		return numberType(len(strings.TrimPrefix(strconv.FormatInt(t.constant.Int, 10), "-")), 0)
	}
	return asNumber(t.Type)
}

func wholeDigits(t types.Type) int { return t.Precision - t.Scale }

func numberType(whole, scale int) types.Type {
	return types.Type{Kind: types.Number, Precision: min(max(whole+scale, 1), types.MaxPrecision), Scale: scale}
}

// power is one of ten. Its short is 0 if 64 bits cannot hold it.
type power struct {
	short int64
	long  *big.Int
}

// powersOfTen reach to the digits of two NUMBERs.
var powersOfTen = sync.OnceValue(func() (powers []power) {
	for exponent := range int64(2*types.MaxPrecision + 1) {
		p := power{long: new(big.Int).Exp(big.NewInt(10), big.NewInt(exponent), nil)}
		if exponent <= column.MaxInt64Precision {
			p.short = p.long.Int64()
		}
		powers = append(powers, p)
	}
	return powers
})

func powerOfTen(exponent int) power { return powersOfTen()[exponent] }

func (p power) times(x int64) (int64, bool) {
	if p.short == 1 {
		return x, true
	}
	z, ok := multiply(x, p.short)
	return z, ok && p.short != 0
}

func magnitude(x int64) uint64 {
	if x < 0 {
		return -uint64(x)
	}
	return uint64(x)
}

func multiply(x, y int64) (int64, bool) {
	high, low := bits.Mul64(magnitude(x), magnitude(y))
	return x * y, high == 0 && low <= math.MaxInt64
}

// divide rounds half away from zero.
func divide(x, y int64) (int64, bool) {
	if y == 0 || x == math.MinInt64 {
		return 0, false
	}
	if 2*magnitude(x%y) >= magnitude(y) {
		return x/y + ((x^y)>>63 | 1), true
	}
	return x / y, true
}

func divideLong(x, y *big.Int) *big.Int {
	if y.Sign() == 0 {
		return nil
	}
	quotient, rest := new(big.Int).QuoRem(x, y, new(big.Int))
	if rest.Lsh(rest, 1).CmpAbs(y) >= 0 {
		quotient.Add(quotient, big.NewInt(int64(x.Sign()*y.Sign())))
	}
	return quotient
}

// scaled has an operation take its operands with that many more digits.
func (e exactOperation) scaled(left, right int) exactOperation {
	if left == 0 && right == 0 {
		return e
	}
	p, q := powerOfTen(left), powerOfTen(right)
	return exactOperation{e.result, func(x, y int64) (int64, bool) {
		x, fitsX := p.times(x)
		y, fitsY := q.times(y)
		z, ok := e.short(x, y)
		return z, ok && fitsX && fitsY
	}, func(x, y *big.Int) *big.Int { return e.long(x.Mul(x, p.long), y.Mul(y, q.long)) }}
}

func exactSum(a, b types.Type, sign int64) exactOperation {
	scale := max(a.Scale, b.Scale)
	return exactOperation{numberType(max(wholeDigits(a), wholeDigits(b))+1, scale), func(x, y int64) (int64, bool) {
		z := x + sign*y
		return z, y != math.MinInt64 && (z > x) == (sign*y > 0)
	}, func(x, y *big.Int) *big.Int { return x.Add(x, y.Mul(y, big.NewInt(sign))) }}.scaled(scale-a.Scale, scale-b.Scale)
}

// Snowflake lets a product or a quotient gain decimals up to this many.
const grownScale = 12

func exactProduct(a, b types.Type) exactOperation {
	scale := min(a.Scale+b.Scale, max(a.Scale, b.Scale, grownScale))
	excess := powerOfTen(a.Scale + b.Scale - scale)
	e := exactOperation{numberType(wholeDigits(a)+wholeDigits(b), scale), multiply, func(x, y *big.Int) *big.Int {
		return divideLong(x.Mul(x, y), excess.long)
	}}
	if excess.short != 1 {
		e.short = func(x, y int64) (int64, bool) {
			product, fits := multiply(x, y)
			z, ok := divide(product, excess.short)
			return z, ok && fits
		}
	}
	return e
}

func exactQuotient(a, b types.Type) exactOperation {
	scale := max(a.Scale, min(a.Scale+6, grownScale))
	return exactOperation{numberType(wholeDigits(a)+b.Scale, scale), divide, divideLong}.scaled(scale-a.Scale+b.Scale, 0)
}

func exactRemainder(a, b types.Type) exactOperation {
	t := commonNumber(a, b)
	return exactOperation{t, func(x, y int64) (int64, bool) {
		if y == 0 {
			return 0, false
		}
		return x % y, true
	}, func(x, y *big.Int) *big.Int {
		if y.Sign() == 0 {
			return nil
		}
		return x.Rem(x, y)
	}}.scaled(t.Scale-a.Scale, t.Scale-b.Scale)
}
