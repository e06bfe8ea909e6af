package driver

import (
	"cmp"
	"database/sql/driver"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/types"
)

type rows struct {
	result Result
	fields []arrow.Field
	record arrow.Record
	next   int
}

func (r *rows) Columns() []string {
	names := make([]string, len(r.fields))
	for i, f := range r.fields {
		names[i] = f.Name
	}
	return names
}

func (r *rows) ColumnTypeDatabaseTypeName(i int) string { return types.KindOf(r.fields[i]).String() }

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	if t, ok := r.fields[i].Type.(*arrow.Decimal128Type); ok {
		return int64(t.Precision), int64(t.Scale), true
	}
	return 0, 0, false
}

func (r *rows) Close() error {
	r.result.Release()
	return nil
}

func (r *rows) Next(into []driver.Value) error {
	if r.record == nil || r.next == int(r.record.NumRows()) {
		if !r.result.Next() {
			return cmp.Or(r.result.Err(), io.EOF)
		}
		r.record, r.next = r.result.Record(), 0
	}
	for i := range into {
		into[i] = valueOf(r.record.Column(i), r.next)
	}
	r.next++
	return nil
}

// valueOf gives a NUMBER as text unless an int64 holds it, so that no digit is lost.
func valueOf(values arrow.Array, row int) driver.Value {
	if values.IsNull(row) {
		return nil
	}
	switch values := values.(type) {
	case *array.Boolean:
		return values.Value(row)
	case *array.Int64:
		return values.Value(row)
	case *array.Float64:
		return values.Value(row)
	case *array.String:
		return values.Value(row)
	case *array.Binary:
		return append([]byte{}, values.Value(row)...)
	case *array.Decimal128:
		n, scale := values.Value(row), values.DataType().(*arrow.Decimal128Type).Scale
		if small := int64(n.LowBits()); scale == 0 && n == decimal128.FromI64(small) {
			return small
		}
		return string(spell.Decimal(nil, n, int(scale)))
	default:
		return spell.Times(values)(row)
	}
}
