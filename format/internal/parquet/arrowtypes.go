package parquet

import (
	"encoding/json"
	"fmt"
	"math"

	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/format/internal/columnar"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

var fromArrowUnit = [...]converter{
	arrowSeconds: fromSeconds, arrowMillis: fromMillis, arrowMicros: widen, arrowNanos: fromNanos,
}

// refine gives a leaf the type that only the Arrow schema names. It never
// overrules a meaning that Parquet's own annotation gives.
func (b *schemaBuilder) refine(n *node, annotation format.LogicalTypeValue, t *arrowType) {
	l := n.leaf
	switch {
	case n.Kind == columnar.Int:
		refineInteger(n, t)
	case n.Kind == columnar.String && t.extension == "arrow.json":
		n.Kind = columnar.JSON
	case annotation != nil:
	case l.physical == format.Int96 && t.id == arrowTimestamp && !t.zoned:
		n.Kind = columnar.Timestamp
	case l.isFixed(16) && t.extension == "arrow.uuid":
		b.interpret(n, &format.UUIDType{})
	case l.isFixed(2) && t.id == arrowFloat:
		b.interpret(n, &format.Float16Type{})
	}
}

func refineInteger(n *node, t *arrowType) {
	l := n.leaf
	isLong := l.physical == format.Int64
	switch {
	case t.id == arrowDuration && isLong:
		// Every unit gets the same type, so that the files of different writers fit one column.
		const int64Digits, nanoDigits = 19, 9
		n.Kind, l.convert = columnar.Decimal, toNanos(t.unit)
		n.Precision, n.Scale = int64Digits+nanoDigits, nanoDigits
	case t.id == arrowTimestamp && isLong:
		n.Kind, l.convert = columnar.Timestamp, fromArrowUnit[t.unit]
		l.settle = proleptic.settleTimestamps
		n.Nanos = t.unit == arrowNanos
		if t.zoned {
			n.Kind = columnar.Instant
		}
	case t.id == arrowTime:
		n.Kind, l.convert = columnar.Time, fromArrowUnit[t.unit]
		l.settle = settleTimes
		n.Nanos = t.unit == arrowNanos
	case t.id == arrowDate && isLong:
		n.Kind, l.convert = columnar.Date, toDays(1000*columnar.SecondsPerDay)
	case t.extension == "arrow.bool8" && !isLong:
		n.Kind, l.convert = columnar.Bool, toBools
	case t.extension == "pandas.period" && isLong:
		refinePeriod(n, t.metadata)
	default:
		return
	}
	l.early = false
}

func toNanos(unit int) converter {
	factor := decimal128.GetScaleMultiplier(3 * (arrowNanos - unit))
	return func(a *columnar.Array, stored *column.Vector) {
		for _, n := range stored.Int64s {
			a.Decimals = append(a.Decimals, decimal128.FromI64(n).Mul(factor))
		}
	}
}

var errNoDate = types.Errorf(types.CodeDate, "a date has a time of day, or is out of range")

func toDays(perDay int64) converter {
	return func(a *columnar.Array, stored *column.Vector) {
		for _, n := range stored.Int64s {
			days := n / perDay
			if n%perDay != 0 || days < math.MinInt32 || days > math.MaxInt32 {
				a.Fail(len(a.Int32s), errNoDate)
			}
			a.Int32s = append(a.Int32s, int32(days))
		}
	}
}

func toBools(a *columnar.Array, stored *column.Vector) {
	for _, n := range stored.Int32s {
		a.Bools = append(a.Bools, n != 0)
	}
}

// refinePeriod reads a period of pandas, which is stored as the number of such periods since 1970.
func refinePeriod(n *node, metadata string) {
	const longestMetadata = 100
	var period struct {
		Freq string `json:"freq"`
	}
	if len(metadata) > longestMetadata || json.Unmarshal([]byte(metadata), &period) != nil {
		n.refuse("a pandas period of no known frequency")
		return
	}
	l := n.leaf
	n.Kind, l.growth = columnar.String, 8
	switch period.Freq {
	case "D":
		n.Kind, l.convert = columnar.Date, toDays(1)
	case "M":
		l.convert = toPeriods(12, "%04[1]d-%02[2]d")
	case "Q-DEC":
		l.convert = toPeriods(4, "%04[1]dQ%[2]d")
	case "Y-DEC", "A-DEC":
		l.convert = toPeriods(1, "%04[1]d")
	default:
		n.refuse("a pandas period of the frequency " + types.Quote(period.Freq))
	}
}

// toPeriods writes periods as pandas prints them. The layout is given the year, and the period's number within it.
func toPeriods(perYear int64, layout string) converter {
	return func(a *columnar.Array, stored *column.Vector) {
		for _, n := range stored.Int64s {
			years, within := columnar.FloorDiv(n, perYear)
			if !a.IsNull(a.Len()) {
				a.Bytes = fmt.Appendf(a.Bytes, layout, 1970+years, within+1)
			}
			a.Offsets = append(a.Offsets, int32(len(a.Bytes)))
		}
	}
}
