package column

import (
	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/penstock/penstock/internal/types"
)

// SharesValues reports whether the values of a type are, as they lie, those of a type that holds it.
func SharesValues(narrow, wide types.Type) bool {
	return narrow.PromotesTo(wide) && LayoutOf(narrow) == LayoutOf(wide)
}

// Widen returns a value of one type as a value of a type that holds it.
func (v Value) Widen(from, to types.Type) Value {
	if v.Null || to.Kind != types.Number {
		return v
	}
	if from.Kind == types.Int {
		v = Value{Decimal: decimal128.FromI64(v.Int)}
	}
	v.Decimal = v.Decimal.IncreaseScaleBy(int32(to.Scale - from.Scale))
	return v
}

// AppendWidened adds every row of src, whose type the vector's type holds.
func (v *Vector) AppendWidened(src *Vector) {
	for row := range src.Len() {
		AppendValue(v, ValueAt(src, row).Widen(src.Type, v.Type))
	}
}
