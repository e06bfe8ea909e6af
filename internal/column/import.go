package column

import (
	"errors"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/decimal256"

	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/types"
)

// Importer copies the rows of an Arrow record to batches. It refuses a value
// that its column cannot hold exactly.
type Importer struct {
	columns []types.Column
	copiers []copier
	scanner jsonscan.Scanner
	spelled []byte
	scratch []byte
}

// copier appends one value of some array to a vector.
type copier func(v *Vector, row int) error

// NewImporter takes the columns that ColumnsOf gives for the record's schema.
func NewImporter(columns []types.Column, record arrow.Record) *Importer {
	im := &Importer{columns: columns}
	for c, values := range record.Columns() {
		im.copiers = append(im.copiers, im.copier(values, columns[c].Type))
	}
	return im
}

// Append adds one row to b, and returns about how many bytes that took. After
// an error, b is of no use.
func (im *Importer) Append(b *Batch, row int) (size int, err error) {
	for c, copyValue := range im.copiers {
		v := &b.Vectors[c]
		before := len(v.Bytes)
		if err := copyValue(v, row); err != nil {
			return 0, fmt.Errorf("column %q: %w", im.columns[c].Name, err)
		}
		size += 8 + len(v.Bytes) - before
	}
	b.Rows++
	return size, nil
}

func (im *Importer) copier(values arrow.Array, t types.Type) copier {
	isNull, copyValue := spell.IsNull(values), im.valueCopier(values, t)
	return func(v *Vector, row int) error {
		if isNull(row) {
			v.AppendNulls(1)
			return nil
		}
		return copyValue(v, row)
	}
}

func (im *Importer) valueCopier(values arrow.Array, t types.Type) copier {
	if inner, at := spell.Indirect(values); inner != nil {
		copyValue := im.copier(inner, t)
		return func(v *Vector, row int) error { return copyValue(v, at(row)) }
	}
	switch t.Kind {
	case types.Boolean:
		a := values.(*array.Boolean)
		return func(v *Vector, row int) error { return add(&v.Bools, a.Value(row)) }
	case types.Int:
		value := spell.Integers(values)
		return func(v *Vector, row int) error { return add(&v.Int64s, value(row)) }
	case types.Float:
		value, _ := spell.Floats(values)
		return func(v *Vector, row int) error { return add(&v.Floats, value(row)) }
	case types.Number:
		return numberCopier(values, t)
	case types.Binary:
		a := values.(spell.Binaries)
		return func(v *Vector, row int) error { return addBytes(v, a.Value(row), types.MaxBinary) }
	case types.Varchar:
		a, _ := values.(spell.Strings) // the null type has no value to ask for
		return func(v *Vector, row int) error {
			if text := a.Value(row); !utf8.ValidString(text) {
				return notText(text)
			}
			return addBytes(v, a.Value(row), types.MaxVarchar)
		}
	case types.Variant, types.Object, types.Array:
		return im.documentCopier(spell.Style{}.JSON(values, true))
	default:
		return timeCopier(spell.Times(values), t.Kind)
	}
}

func add[T any](values *[]T, value T) error {
	*values = append(*values, value)
	return nil
}

func addBytes[T string | []byte](v *Vector, value T, limit int) error {
	if len(value) > limit {
		return fmt.Errorf("the value has %d bytes, over the limit of %d MiB", len(value), limit>>20)
	}
	AppendText(v, value)
	return nil
}

func notText[T string | []byte](text T) error {
	return fmt.Errorf("%s is not valid UTF-8; give such values a binary type", types.Quote(text))
}

func numberCopier(values arrow.Array, t types.Type) copier {
	var value func(row int) (n decimal128.Num, fits bool)
	precision, zeros := int32(t.Precision), int32(0)
	if declared, ok := values.DataType().(arrow.DecimalType); ok {
		precision, zeros = declared.GetPrecision(), max(-declared.GetScale(), 0)
	}
	switch a := values.(type) {
	case *array.Uint64:
		value = func(row int) (decimal128.Num, bool) { return decimal128.FromU64(a.Value(row)), true }
	case *array.Decimal128:
		value = func(row int) (decimal128.Num, bool) { return a.Value(row), true }
	case *array.Decimal256:
		value = func(row int) (decimal128.Num, bool) {
			words := a.Value(row).Array()
			n := decimal128.New(int64(words[1]), words[0])
			return n, decimal256.FromDecimal128(n) == a.Value(row)
		}
	}
	limit := decimal128.GetScaleMultiplier(int(precision))
	return func(v *Vector, row int) error {
		n, fits := value(row)
		if !fits || !n.Less(limit) || !n.Greater(limit.Negate()) {
			return fmt.Errorf("%s has more digits than its Arrow type %s", spell.Style{}.Scalar(values)(nil, row), values.DataType())
		}
		if zeros > 0 {
			n = n.IncreaseScaleBy(zeros)
		}
		if LayoutOf(t) == Decimals {
			return add(&v.Decimals, n)
		}
		return add(&v.Int64s, int64(n.LowBits()))
	}
}

func timeCopier(when func(row int) time.Time, kind types.Kind) copier {
	const day, mostSeconds = 24 * 60 * 60, math.MaxInt64/1_000_000 - 1
	return func(v *Vector, row int) error {
		t := when(row)
		switch seconds := t.Unix(); {
		case kind == types.Time && (seconds < 0 || seconds >= day):
			return errors.New("the time is not within a day")
		case kind == types.Date && (seconds%day != 0 || t.Nanosecond() != 0):
			return fmt.Errorf("the date %s has a time of day; give such values a timestamp type", t.Format(time.RFC3339Nano))
		case seconds < -mostSeconds || seconds > mostSeconds:
			return errors.New("the value is too far from 1970 to be counted in microseconds; check its unit")
		case kind == types.Date:
			return add(&v.Int32s, int32(seconds/day))
		}
		v.SetExtra(len(v.Int64s), types.ExtraOf(kind, t))
		return add(&v.Int64s, t.UnixMicro())
	}
}

// documentCopier holds JSON to the rules of a load, such as that no key repeats.
func (im *Importer) documentCopier(value spell.JSON) copier {
	return func(v *Vector, row int) (err error) {
		if im.spelled, err = value(im.spelled[:0], row); err != nil {
			return fmt.Errorf("the value is not JSON: %w", err)
		}
		if !utf8.Valid(im.spelled) {
			return notText(im.spelled)
		}
		im.scratch = im.scratch[:0]
		document, fault := im.scanner.Document(&im.scratch, im.spelled)
		if fault != nil {
			return fmt.Errorf("as JSON, the value would not load back: %w", fault)
		}
		return addBytes(v, document, types.MaxVarchar)
	}
}
