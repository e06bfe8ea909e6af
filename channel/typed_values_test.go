package channel_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/rowjson"
	"github.com/penstock/penstock/internal/types"
)

// twins is one append in both forms: as typed rows, and as the lines that define what those load as.
type twins struct{ typed, lines channel.Rows }

func structTwins[T any](rows ...T) twins {
	var e rowjson.Encoder
	text, err := rowjson.Structs(&e, e.Layout(reflect.TypeFor[T](), nil), nil, rows)
	if err != nil {
		panic(err)
	}
	return twins{channel.Structs(rows...), channel.NDJSON(text)}
}

func recordTwins(record arrow.Record) twins {
	text, err := new(rowjson.Encoder).Record(nil, record)
	if err != nil {
		panic(err)
	}
	return twins{channel.Record(record), channel.NDJSON(text)}
}

func textTwins(text string) twins { return twins{lines(text), lines(text)} }

// dice draws the values of one append. One odd value sends its whole append to the
// parser, so an append draws from the first few choices only, which are the plainest.
type dice struct {
	*rand.Rand
	reach    float64 // the share of the choices
	hasNulls bool
}

func (d *dice) rollAppend() (rows int) {
	d.reach, d.hasNulls = d.Float64()*1.2, d.IntN(2) == 0
	return 8 + d.IntN(4)
}

func (d *dice) isNull() bool { return d.hasNulls && d.IntN(4) == 0 }

func choose[T any](d *dice, choices ...T) T {
	return choices[d.IntN(min(1+int(d.reach*float64(len(choices))), len(choices)))]
}

func (d *dice) int() int64 {
	return choose(d, d.Int64N(100), 0, -d.Int64N(1000), 1000, 1_700_000_000, 1e15+1, 1<<53+1, d.Int64(), math.MinInt64)
}

func (d *dice) float() float64 {
	return choose(d, float64(d.IntN(100)), float64(d.IntN(99999)-50000)/100, math.Copysign(0, -1), d.Float64(), float64(d.IntN(1e5))/1000, 1.005, 999.995, 1e-7,
		float64(d.Int64N(1e15))/1000, float64(d.Int64N(1e16))/100, 1e21, 5e-324, math.Inf(-1), math.Float64frombits(0x7ff8<<48))
}

func (d *dice) text() string {
	return choose(d, "a", "", "ééé", "\"\\\n\x00<", "null", "longer", "\xc3", "\xa9")
}

func (d *dice) spelledValue() string {
	choices := [][]string{{"1", "-2.5", " 3 ", "007"}, {"2025-03-01", "2025-03-01 01:02:03.456789123+09:00", "1700000000.5"}, {"01:02:03"}, {"true", "no"}, {"AP8="}}
	return choose(d, choices[int(d.reach*1000)%len(choices)]...)
}

func (d *dice) time() time.Time {
	second := time.Unix(d.Int64N(4e9)-2e9, 0).UTC()
	in := func(offset int) time.Time { return second.In(time.FixedZone("", offset)) }
	return choose(d, second, second.Add(123456*time.Microsecond), time.Time{}, second.Add(time.Duration(d.IntN(1e9))), in(9*3600), in(-1800).Add(1),
		in(-2670), time.Date(9999, 12, 31, 23, 59, 59, 999999999, time.FixedZone("", -3600)), in(19*3600), second.AddDate(9000, 0, 0))
}

func (d *dice) document() string {
	deep := strings.Repeat("[", 1000) + strings.Repeat("]", 1000)
	return choose(d, `{"a": [1.10, "\n"]}`, "null", "[]", `"é\u00e9"`, "1e2", "true", `"\ud83d\ude00"`, `{"a":1,"a":2}`, `"\ud800"`, "\"\xff\"", deep)
}

type (
	level   int8
	tag     string
	instant time.Time
)

// structsOf draws structs with a field V, in each way that a field can be reached.
func structsOf[T any](value func(*dice) T) func(*dice) twins {
	type Inner struct{ V T }
	type plain struct {
		ID int
		V  T
	}
	type pointing struct {
		ID int
		V  *T
	}
	type omitting struct {
		ID    int
		Value T `penstock:"v,omitzero"`
	}
	type embedding struct {
		*Inner
		ID int `json:"id"`
	}
	return func(d *dice) twins {
		switch d.IntN(4) {
		case 0:
			return structTwins(draw(d.rollAppend(), func(id int) plain { return plain{id, value(d)} })...)
		case 1:
			return structTwins(draw(d.rollAppend(), func(id int) *pointing { return &pointing{id, orZero(d, new(value(d)))} })...)
		case 2:
			return structTwins(draw(d.rollAppend(), func(id int) omitting { return omitting{id, orZero(d, value(d))} })...)
		default:
			return structTwins(draw(d.rollAppend(), func(id int) embedding { return embedding{orZero(d, &Inner{value(d)}), id} })...)
		}
	}
}

func draw[T any](count int, row func(id int) T) []T {
	rows := make([]T, count)
	for i := range rows {
		rows[i] = row(i)
	}
	return rows
}

func orZero[T any](d *dice, value T) (zero T) {
	if d.isNull() {
		return zero
	}
	return value
}

// recordsOf draws sliced records with a field v, which has values under its NULLs.
func recordsOf[B array.Builder](t arrow.DataType, declared string, add func(B, *dice)) func(*dice) twins {
	return func(d *dice) twins {
		const before = 3
		rows := before + d.rollAppend()
		builder, validity := array.NewBuilder(memory.DefaultAllocator, t), make([]byte, rows)
		for row := range rows {
			add(builder.(B), d)
			bitutil.SetBitTo(validity, row, !d.isNull())
		}
		data := builder.NewArray().Data()
		buffers := append([]*memory.Buffer{memory.NewBufferBytes(validity)}, data.Buffers()[1:]...)
		withNulls := array.NewData(t, rows, buffers, data.Children(), array.UnknownNullCount, 0)
		if t.ID() == arrow.DICTIONARY {
			withNulls.SetDictionary(data.Dictionary())
		}
		field := arrow.Field{Name: "v", Type: t}
		if declared == "VARIANT" {
			field = types.Schema([]types.Column{{Name: "v", Type: types.Type{Kind: types.Variant}}}).Field(0)
		}
		record := array.NewRecord(arrow.NewSchema([]arrow.Field{field}, nil), []arrow.Array{array.MakeFromData(withNulls)}, int64(rows))
		return recordTwins(record.NewSlice(before, int64(rows)))
	}
}

func timestampsOf(unit arrow.TimeUnit, zone string) func(*dice) twins {
	return recordsOf(&arrow.TimestampType{Unit: unit, TimeZone: zone}, "", func(b *array.TimestampBuilder, d *dice) {
		b.Append(arrow.Timestamp(choose(d, d.Int64N(100)*1e9, d.Int64N(4e9)-2e9, d.int())))
	})
}

var everySource = []func(*dice) twins{
	structsOf((*dice).int),
	structsOf((*dice).float),
	structsOf((*dice).text),
	structsOf((*dice).spelledValue),
	structsOf((*dice).time),
	structsOf(func(d *dice) bool { return d.IntN(2) == 0 }),
	structsOf(func(d *dice) level { return level(d.int()) }),
	structsOf(func(d *dice) uint64 { return uint64(d.int()) }),
	structsOf(func(d *dice) uint32 { return uint32(d.int()) }),
	structsOf(func(d *dice) float32 { return float32(d.float()) }),
	structsOf(func(d *dice) tag { return tag(d.text()) }),
	structsOf(func(d *dice) instant { return instant(d.time()) }),
	structsOf(func(d *dice) []byte { return orZero(d, []byte(d.text())) }),
	structsOf(func(d *dice) sql.NullString { return sql.NullString{String: d.text(), Valid: !d.isNull()} }),
	structsOf(func(d *dice) sql.NullTime { return sql.NullTime{Time: d.time(), Valid: !d.isNull()} }),
	structsOf(func(d *dice) sql.Null[int32] { return sql.Null[int32]{V: int32(d.int()), Valid: !d.isNull()} }),
	structsOf(func(d *dice) sql.Null[float32] { return sql.Null[float32]{V: float32(d.float()), Valid: !d.isNull()} }),
	structsOf(func(d *dice) json.RawMessage { return json.RawMessage(d.document()) }),
	structsOf(func(d *dice) json.Number { return json.Number(fmt.Sprint(d.int(), ".50")) }),
	structsOf(func(d *dice) netip.Addr { return netip.AddrFrom4([4]byte{192, 0, 2, byte(d.int())}) }),
	structsOf(func(d *dice) []string { return orZero(d, []string{d.text()}) }),
	structsOf(func(d *dice) any { return choose[any](d, d.int(), nil, d.float(), d.text(), d.time()) }),

	recordsOf(arrow.FixedWidthTypes.Boolean, "", func(b *array.BooleanBuilder, d *dice) { b.Append(d.IntN(2) == 0) }),
	recordsOf(arrow.PrimitiveTypes.Int16, "", func(b *array.Int16Builder, d *dice) { b.Append(int16(d.int())) }),
	recordsOf(arrow.PrimitiveTypes.Int64, "", func(b *array.Int64Builder, d *dice) { b.Append(d.int()) }),
	recordsOf(arrow.PrimitiveTypes.Uint64, "", func(b *array.Uint64Builder, d *dice) { b.Append(uint64(d.int())) }),
	recordsOf(arrow.PrimitiveTypes.Float32, "", func(b *array.Float32Builder, d *dice) { b.Append(float32(d.float())) }),
	recordsOf(arrow.PrimitiveTypes.Float64, "", func(b *array.Float64Builder, d *dice) { b.Append(d.float()) }),
	recordsOf(arrow.BinaryTypes.String, "", func(b *array.StringBuilder, d *dice) { b.Append(d.text()) }),
	recordsOf(arrow.BinaryTypes.String, "VARIANT", func(b *array.StringBuilder, d *dice) { b.Append(d.document()) }),
	recordsOf(arrow.BinaryTypes.LargeString, "", func(b *array.LargeStringBuilder, d *dice) { b.Append(d.spelledValue()) }),
	recordsOf(arrow.BinaryTypes.Binary, "", func(b *array.BinaryBuilder, d *dice) { b.AppendString(d.text()) }),
	recordsOf(arrow.FixedWidthTypes.Date32, "", func(b *array.Date32Builder, d *dice) { b.Append(arrow.Date32(d.int())) }),
	recordsOf(arrow.FixedWidthTypes.Time64us, "", func(b *array.Time64Builder, d *dice) { b.Append(arrow.Time64(d.Int64N(86400e6))) }),
	recordsOf(&arrow.Decimal128Type{Precision: 38, Scale: 2}, "", func(b *array.Decimal128Builder, d *dice) {
		b.Append(choose(d, decimal128.FromI64(d.int()), decimal128.FromI64(-100_000), decimal128.New(d.int()/2, 1)))
	}),
	recordsOf(&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}, "",
		func(b *array.BinaryDictionaryBuilder, d *dice) {
			if err := b.AppendString(d.text()); err != nil {
				panic(err)
			}
		}),
	timestampsOf(arrow.Second, "+09:00"),
	timestampsOf(arrow.Millisecond, ""),
	timestampsOf(arrow.Microsecond, "UTC"),
	timestampsOf(arrow.Nanosecond, ""),
}
