package typed_test

import (
	"math/rand/v2"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/typed"
	"github.com/penstock/penstock/internal/types"
)

// BenchmarkField copies and binds a thousand structs of one field, so its nanoseconds are picoseconds a value.
func BenchmarkField(b *testing.B) {
	price := func() float64 { return float64(rand.IntN(1e5)) / 100 }
	text := func() string { return "some/path/" + strconv.Itoa(rand.IntN(1e5)) }
	moment := func() time.Time { return time.Unix(rand.Int64N(2e9), 0).UTC() }
	benchmarkField(b, "int", "INT", rand.Int64)
	benchmarkField(b, "int", "NUMBER", rand.Int64)
	benchmarkField(b, "pointer", "INT", func() *int { return [...]*int{nil, new(1), new(2), new(3)}[rand.IntN(4)] })
	benchmarkField(b, "float", "FLOAT", price)
	benchmarkField(b, "float", "NUMBER(9,2)", price)
	benchmarkField(b, "long float", "NUMBER(9,2)", rand.Float64)
	benchmarkField(b, "float32", "FLOAT", func() float32 { return float32(price()) })
	benchmarkField(b, "string", "VARCHAR", text)
	benchmarkField(b, "time", "TIMESTAMP", moment)
	benchmarkField(b, "time", "DATE", moment)
	benchmarkField(b, "local time", "TIMESTAMP", func() time.Time { return moment().Add(rand.N(time.Second)).In(time.FixedZone("", 3600)) })
	benchmarkField(b, "uuid", "VARCHAR", uuid.New)
	benchmarkField(b, "strings", "ARRAY", func() []string { return []string{text(), text()} })
}

func benchmarkField[T any](b *testing.B, name, declared string, value func() T) {
	b.Helper()
	b.Run(name+" to "+declared, func(b *testing.B) {
		t, err := types.Parse(declared)
		if err != nil {
			b.Fatal(err)
		}
		target := typed.NewTarget([]typed.Slot{{Column: types.Column{Name: "v", Type: t}}}, convert.Options{}, false)
		rows := make([]struct{ V T }, 1000)
		for i := range rows {
			rows[i].V = value()
		}
		var encoder typed.Encoder
		encoder.JSON.Limit = 1 << 20
		layout := encoder.JSON.Layout(reflect.TypeOf(rows[0]), nil)
		for b.Loop() {
			copied := typed.Structs(&encoder, layout, rows)
			if !copied.Bind(target) {
				b.Fatal("the rows need the parser")
			}
			copied.Release()
		}
	})
}
