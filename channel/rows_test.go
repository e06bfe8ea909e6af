package channel_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
)

// landed renders a new table that was given the rows, then the columns of any rejects.
func landed(t *testing.T, columns string, rows ...channel.Rows) string {
	t.Helper()
	r := rigOf(t, laketest.New(t, columns))
	c := r.open("a")
	for _, some := range rows {
		r.ok(c.Append(r.ctx, "", some))
	}
	commit := r.flush(c)
	all := r.Rows()
	for _, reject := range commit.Rejects {
		t.Log(reject.Error())
		all += " rejected:" + reject.Column
	}
	return all
}

func TestStructFields(t *testing.T) {
	type tagged struct {
		ID      int    `json:"wrong"          penstock:"a"`
		Name    string `json:"b,omitempty"`
		C       int    `penstock:",omitzero"`
		D       *int
		E       int `penstock:"-"`
		F       int `json:"-"`
		private int
	}
	laketest.Equal(t, landed(t, "a INT, b TEXT DEFAULT 'b', c INT DEFAULT 7, d INT DEFAULT 8, e INT, f INT, private INT",
		channel.Structs(tagged{1, "x", 2, new(3), 4, 5, 6}), channel.Structs(&tagged{}),
	), "1|x|2|3|NULL|NULL|NULL 0||7|NULL|NULL|NULL|NULL")
}

func TestEmbeddedStructs(t *testing.T) {
	type user struct {
		ID   int `json:"user_id"`
		Note string
	}
	type Shop struct {
		ID int `json:"shop_id"`
		*Shop
	}
	type order struct {
		user
		*Shop
		ID   int
		Note string
	}
	laketest.Equal(t, landed(t, "id INT, user_id INT, shop_id INT DEFAULT 9, note TEXT",
		channel.Structs(order{user{2, "inner"}, &Shop{ID: 3}, 1, "outer"}, order{}),
	), "1|2|3|outer 0|0|9|")
}

func TestValuesOfStructsAndMaps(t *testing.T) {
	when := time.Date(2025, time.March, 1, 1, 2, 3, 456789999, time.FixedZone("", 9*3600))
	for _, c := range []struct {
		column string
		value  any
		want   string
	}{
		{"INT", int64(math.MinInt64), "-9223372036854775808"},
		{"NUMBER", uint64(math.MaxUint64), "18446744073709551615"},
		{"INT", uint64(math.MaxUint64), " rejected:v"},
		{"NUMBER(30,2)", json.Number("12345678901234567890.12"), "12345678901234567890.12"},
		{"NUMBER(5,2)", float32(0.1), "0.10"},
		{"FLOAT", 1e300, "1e+300"},
		{"FLOAT", math.NaN(), "NaN"},
		{"FLOAT", math.Inf(1), "+Inf"},
		{"FLOAT", math.Inf(-1), "-Inf"},
		{"BOOLEAN", true, "true"},
		{"TEXT", "\"é\\\n\x00<", "\"é\\\n\x00<"},
		{"TEXT", "a\xff", " rejected:v"},
		{"TEXT", netip.MustParseAddr("192.0.2.1"), "192.0.2.1"},
		{"TEXT", sql.NullString{String: "a", Valid: true}, "a"},
		{"TEXT DEFAULT 'x'", sql.NullString{String: "a"}, "NULL"},
		{"INT", sql.Null[int32]{V: 3, Valid: true}, "3"},
		{"INT DEFAULT 1", nil, "NULL"},
		{"BINARY", []byte{0, 255}, "00ff"},
		{"BINARY", []byte(nil), "NULL"},
		{"TIMESTAMP_TZ", when, "2025-02-28T16:02:03.456789"},
		{"TIMESTAMP", sql.NullTime{Time: when, Valid: true}, "2025-03-01T01:02:03.456789"},
		{"TIMESTAMP", time.Time{}, "0001-01-01T00:00:00"},
		{"DATE", &when, "2025-03-01"},
		{"ARRAY", []string{"<", "b"}, `["<","b"]`},
		{"OBJECT", struct{ A []int }{[]int{1}}, `{"A":[1]}`},
		{"OBJECT", map[string]int(nil), "NULL"},
		{"VARIANT", json.RawMessage("{\n\"a\": 1.10\n}"), `{"a":1.10}`},
		{"VARIANT", nil, "null"},
	} {
		t.Run(fmt.Sprintf("%T to %s", c.value, c.column), func(t *testing.T) {
			laketest.Equal(t, landed(t, "v "+c.column, channel.Structs(struct{ V any }{c.value})), c.want)
			laketest.Equal(t, landed(t, "v "+c.column, channel.Maps(map[string]any{"V": c.value})), c.want)
		})
	}
}

func TestRowsThatCannotBeSpelledRefuseTheirAppend(t *testing.T) {
	type twice struct {
		A int `penstock:"id"`
		B int `penstock:"ID"`
	}
	type misspelt struct {
		ID int `penstock:"id,omitempty"`
	}
	r := inMemory(t)
	c := r.open("a")
	for says, rows := range map[string]channel.Rows{
		"int is not a struct":        channel.Structs(1),
		"row 2: it is a nil pointer": channel.Structs(&struct{ ID int }{1}, nil),
		"no exported field":          channel.Structs(struct{ id int }{1}),
		`two fields for the column`:  channel.Structs(twice{}),
		`tag option "omitempty"`:     channel.Structs(misspelt{}),
		`row 2: key "id"`:            channel.Maps(map[string]any{"id": 1}, map[string]any{"id": func() {}}),
		"the record is nil":          channel.Record(nil),
	} {
		laketest.Says(t, c.Append(r.ctx, "1", rows), says)
	}
	laketest.Equal(t, summary(r.flush(c)), "token= rows=0 rejected=0 replayed=0")
}

func TestNDJSON(t *testing.T) {
	laketest.Equal(t, landed(t, "id INT",
		lines("\ufeff{\"id\":1}\r\n\r\n  \n{\"ID\":2}"), lines(""), lines("\n"), lines("\ufeff{\"id\":3}\r"), lines("{\"id\":\n4}\n{\"id\":5}\n"),
	), "1 2 3 5 rejected: rejected:")
	laketest.Equal(t, landed(t, "id INT", lines(`{"id":1}{"id":2}, {"id":3} bad`)), "1 2 rejected:")
}

func TestDefaultsAreForAbsentFieldsAndNotForNulls(t *testing.T) {
	laketest.Equal(t, landed(t,
		`id INT, n NUMBER(4,1) DEFAULT 1.5, s TEXT DEFAULT 'a"\\b', e TEXT DEFAULT '', b BINARY DEFAULT '00ff', at TIMESTAMP DEFAULT CURRENT_TIMESTAMP()`,
		lines(`{"id":1}`), lines(`{"id":2,"n":null,"s":null,"e":null,"b":null,"at":null}`),
	), `1|1.5|a"\b||00ff|2025-03-01T12:00:00 2|NULL|NULL|NULL|NULL|NULL`)
}

// Long runs of lines with the same keys are read by their shape.
func TestDefaultsFollowEachChangeOfKeys(t *testing.T) {
	var text, want []string
	for _, run := range [][2]string{
		{`{"id":1,"a":2,"b":3}`, "1|2|3"},
		{`{"id":1,"a":2}`, "1|2|8"},
		{`{"id":1,"b":null}`, "1|7|NULL"},
		{`{"id":1, "a" :2}`, "1|2|8"},
		{`{"id":1,"other":null}`, "1|7|8"},
		{`{"id":1,"a":null,"b":3}`, "1|NULL|3"},
	} {
		for range 100 {
			text, want = append(text, run[0]), append(want, run[1])
		}
	}
	laketest.Equal(t, landed(t, "id INT, a INT DEFAULT 7, b INT DEFAULT 8", jsonLines(text...)), strings.Join(want, " "))
}

func TestAFieldWithNoColumnMakesABadRow(t *testing.T) {
	r := inMemory(t)
	c := r.open("a")
	r.ok(c.Append(r.ctx, "1", lines(`{"id":1,"extra":2} {"id":2}`)))
	laketest.Says(t, r.flush(c).Err(), `the field "extra"`)
	laketest.Says(t, r.open("b", channel.Options{Strict: true}).Append(r.ctx, "1", lines(`{"id":3,"extra":2}`)), `the field "extra"`)
	r.has("2")
	laketest.Says(t, laketest.Err(r.OpenChannel(r.ctx, r.T, "c", channel.Options{Pipe: "p", Match: format.ByName})), "cannot go with Pipe")
}

func TestByNameLeavesAFieldOutWithAWarning(t *testing.T) {
	r := inMemory(t)
	c := r.open("a", channel.Options{Match: format.ByName})
	for range 2 {
		r.ok(c.Append(r.ctx, "1", lines(`{"id":1,"extra":2}`)))
		laketest.Equal(t, strings.Contains(fmt.Sprint(r.flush(c).Warnings), "extra"), true)
	}
	r.send(c, 2)
	laketest.Equal(t, len(r.flush(c).Warnings), 0)
	r.has("1 1 2")
}

func TestARowThatMatchesNoColumnIsRejected(t *testing.T) {
	laketest.Equal(t, landed(t, "id INT", lines(`{"other":1}`)), " rejected:")
	laketest.Equal(t, landed(t, "id INT", row(1), lines(`{"other":1}`), row(2)), "1 2 rejected:")
}

func TestAScanOfEveryTypeComesBackEqual(t *testing.T) {
	const columns = "a INT, b NUMBER(9,2), c NUMBER(38,10), d FLOAT, e BOOLEAN, f TEXT, g BINARY, h DATE, i TIME, " +
		"j TIMESTAMP, k TIMESTAMP_TZ, l TIMESTAMP_LTZ, m VARIANT, n OBJECT, o ARRAY"
	r := rigOf(t, laketest.New(t, columns))
	c := r.open("a")
	r.ok(c.Append(r.ctx, "", lines(`{"a":-9223372036854775808,"b":-0.05,"c":1234567890123456789012345678.0123456789,"d":"NaN","e":true,`+
		`"f":"é\n","g":"AP8=","h":"0001-01-01","i":"23:59:59.123456","j":"9999-12-31 23:59:59.999999","k":"1969-01-01T09:00:00.5+09:00",`+
		`"l":"2025-01-01 09:00:00","m":"text","n":{"a":1.10},"o":[null]}`+"\n"+`{"f":"","g":"","h":"9999-12-31","d":5e-324,"m":null}`+"\n{}")))
	laketest.Equal(t, r.flush(c).RowsLoaded, 3)

	scan, err := r.T.Scan(r.ctx)
	r.ok(err)
	defer scan.Release()
	laketest.Equal(t, scan.Next(), true)
	laketest.Equal(t, landed(t, columns, channel.Record(scan.Record())), r.Rows())
}

func TestOtherArrowTypes(t *testing.T) {
	for _, c := range []struct {
		from                 arrow.DataType
		values, column, want string
	}{
		{arrow.PrimitiveTypes.Int8, `[-8, null]`, "INT", "-8 NULL"},
		{arrow.PrimitiveTypes.Uint64, `[9007199254740993]`, "INT", "9007199254740993"},
		{arrow.PrimitiveTypes.Float32, `[0.1]`, "FLOAT", "0.1"},
		{arrow.FixedWidthTypes.Float16, `[1.5]`, "FLOAT", "1.5"},
		{&arrow.Decimal256Type{Precision: 50, Scale: 2}, `["-1.25"]`, "NUMBER(5,2)", "-1.25"},
		{arrow.BinaryTypes.LargeString, `["a"]`, "TEXT", "a"},
		{arrow.BinaryTypes.StringView, `["a"]`, "TEXT", "a"},
		{&arrow.FixedSizeBinaryType{ByteWidth: 2}, `["AP8="]`, "BINARY", "00ff"},
		{arrow.FixedWidthTypes.Date64, `["2025-03-01"]`, "DATE", "2025-03-01"},
		{arrow.FixedWidthTypes.Time32ms, `["01:02:03.5"]`, "TIME", "01:02:03.500000"},
		{&arrow.TimestampType{Unit: arrow.Second, TimeZone: "+09:00"}, `[60]`, "TIMESTAMP_TZ", "1970-01-01T00:01:00"},
		{arrow.Null, `[null]`, "INT", "NULL"},
		{&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}, `["a", null, "a"]`, "TEXT", "a NULL a"},
		{arrow.ListOf(arrow.PrimitiveTypes.Int32), `[[1, null], [], null]`, "ARRAY", "[1,null] [] NULL"},
		{arrow.FixedSizeListOf(2, arrow.PrimitiveTypes.Int32), `[[1, 2], [3, 4]]`, "ARRAY", "[1,2] [3,4]"},
		{arrow.StructOf(arrow.Field{Name: "b", Type: arrow.BinaryTypes.String}), `[{"b": "<"}, null]`, "OBJECT", `{"b":"<"} NULL`},
	} {
		t.Run(c.from.String(), func(t *testing.T) {
			// The null in front is sliced off, so that every array has an offset.
			values, _, err := array.FromJSON(memory.DefaultAllocator, c.from, strings.NewReader("[null,"+c.values[1:]), array.WithUseNumber())
			laketest.Check(t, err)
			laketest.Equal(t, landed(t, "v "+c.column, channel.Record(recordOf(values).NewSlice(1, int64(values.Len())))), c.want)
		})
	}
}

func TestNestedArrowDecimalsStayExact(t *testing.T) {
	list := array.NewListBuilder(memory.DefaultAllocator, &arrow.Decimal128Type{Precision: 38, Scale: 2})
	list.Append(true)
	list.ValueBuilder().(*array.Decimal128Builder).Append(decimal128.New(1, 1))
	laketest.Equal(t, landed(t, "v ARRAY", channel.Record(recordOf(list.NewArray()))), "[184467440737095516.17]")
}

func recordOf(values arrow.Array) arrow.Record {
	schema := arrow.NewSchema([]arrow.Field{{Name: "v", Type: values.DataType(), Nullable: true}}, nil)
	return array.NewRecord(schema, []arrow.Array{values}, int64(values.Len()))
}

func TestBuffersMayBeReusedAtOnce(t *testing.T) {
	r := rigOf(t, laketest.New(t, "b BINARY"))
	c := r.open("a")
	text, value := []byte(`{"b":"AQ=="}`), []byte{2}
	r.ok(c.Append(r.ctx, "", channel.NDJSON(text)))
	r.ok(c.Append(r.ctx, "", channel.Structs(struct{ B []byte }{value})))
	r.ok(c.Append(r.ctx, "", channel.Maps(map[string]any{"b": value})))
	clear(text)
	clear(value)
	r.flush(c)
	r.has("01 02 02")
}

func TestStructRowsAreNotAllocatedFor(t *testing.T) {
	type event struct {
		ID    int64
		Name  string
		Score *float64
		At    time.Time
		Raw   []byte
		Good  bool
	}
	r := rigOf(t, laketest.New(t, "id INT, name TEXT, score FLOAT, at TIMESTAMP, raw BINARY, good BOOLEAN"))
	c, events := r.open("a"), make([]event, 1000)
	for i := range events {
		events[i] = event{int64(i), "name", new(1.5), r.Now(), []byte{1}, true}
	}
	if n := testing.AllocsPerRun(10, func() { r.ok(c.Append(r.ctx, "", channel.Structs(events...))) }); n > 50 {
		t.Errorf("%v allocations for %d rows", n, len(events))
	}
	laketest.Equal(t, r.flush(c).RowsLoaded, 11_000)
}

func TestValuesThatJSONWouldSpellWrongly(t *testing.T) {
	type day time.Time
	type opaque struct{ _ int }
	r := rigOf(t, laketest.New(t, "e TEXT, d DATE, at TIMESTAMP_TZ"))
	c, epoch := r.open("a"), time.Unix(0, 0)
	row := map[string]any{"e": errors.New("boom"), "d": day(epoch.UTC()), "at": epoch.In(time.FixedZone("", -2670))}
	r.ok(c.Append(r.ctx, "1", channel.Maps(row)))
	r.ok(r.flush(c).Err())
	r.has("boom|1970-01-01|1970-01-01T00:00:00")
	laketest.Says(t, c.Append(r.ctx, "2", channel.Maps(map[string]any{"e": opaque{}})), "no exported field")
}

func TestWideRowsStayWithinTheBudget(t *testing.T) {
	const width, limit = 500, 64 << 20
	list := make([]string, width)
	for i := range list {
		list[i] = fmt.Sprintf("c%d NUMBER(38,0)", i)
	}
	r := rigOf(t, laketest.Open(t, "", penstock.Options{MemoryLimit: limit}).Define(strings.Join(list, ", ")))
	c := r.open("a")
	r.ok(c.Append(r.ctx, "1", channel.NDJSON([]byte(strings.Repeat(`{"c0":1}`+"\n", 30_000))))) // 240 MB as columns
	laketest.Equal(t, r.flush(c).RowsLoaded, 30_000)
	if _, peak := r.budget.Usage(); peak > limit+limit/4 {
		t.Errorf("the peak was %d MiB", peak>>20)
	}
}
