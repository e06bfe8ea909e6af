package datafile_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/test/leaktest"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/stage"
)

func TestMain(m *testing.M) { leaktest.Main(m) }

var everyType = strings.Fields(`INT NUMBER(1,0) NUMBER(9,2) NUMBER(10,0) NUMBER(18,18) NUMBER(19,0) NUMBER(28,5)
	NUMBER(38,10) FLOAT BOOLEAN VARCHAR BINARY DATE TIME TIMESTAMP_NTZ TIMESTAMP_LTZ TIMESTAMP_TZ VARIANT OBJECT ARRAY`)

// columnsOf gives ids that differ from the positions. A "!" after a type is NOT NULL.
func columnsOf(t testing.TB, declared ...string) []types.Column {
	t.Helper()
	columns := make([]types.Column, len(declared))
	for i, d := range declared {
		d, notNull := strings.CutSuffix(d, "!")
		parsed, err := types.Parse(d)
		check(t, err)
		columns[i] = types.Column{ID: 3*i + 7, Name: fmt.Sprint("c", i), Type: parsed, NotNull: notNull}
	}
	return columns
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// optionsFor writes to memory, and checks at the end that nothing stays charged.
func optionsFor(t testing.TB, limit int) (datafile.Options, *budget.Budget) {
	t.Helper()
	memory, files := budget.New(limit), new(atomic.Int64)
	t.Cleanup(func() {
		if now, _ := memory.Usage(); now != 0 {
			t.Errorf("%d bytes are still charged", now)
		}
	})
	return datafile.Options{
		Backend:  stage.Memory(nil),
		NextPath: func() string { return fmt.Sprintf("%04d.parquet", files.Add(1)) },
		Share:    memory.Account(),
	}, memory
}

// feed writes copies of rows, in batches of the sizes that batchRows returns.
func feed(w *datafile.Writer, columns []types.Column, rows *column.Batch, batchRows func() int) error {
	pool := column.NewPool(columns)
	for from := 0; from < rows.Rows; {
		b, to := pool.Get(), min(from+batchRows(), rows.Rows)
		b.Append(rows, from, to)
		if err := w.Write(b); err != nil {
			return err
		}
		from = to
	}
	return nil
}

func every(n int) func() int { return func() int { return n } }

func write(t testing.TB, opts datafile.Options, columns []types.Column, rows *column.Batch, batchRows func() int) []datafile.File {
	t.Helper()
	w := datafile.NewWriter(t.Context(), columns, opts)
	check(t, feed(w, columns, rows, batchRows))
	files, err := w.Finish()
	check(t, err)
	return files
}

// read returns the rows before the first error, too.
func read(t testing.TB, b stage.Backend, columns []types.Column, files ...datafile.File) (*column.Batch, error) {
	all := column.NewBatch(columns)
	for _, f := range files {
		r, err := datafile.Open(t.Context(), b, f, columns)
		if err != nil {
			return all, err
		}
		for err == nil {
			var batch *column.Batch
			if batch, err = r.Next(); err == nil {
				all.Append(batch, 0, batch.Rows)
			}
		}
		check(t, r.Close())
		if !errors.Is(err, io.EOF) {
			return all, err
		}
	}
	return all, nil
}

func wantRows(t testing.TB, b stage.Backend, columns []types.Column, files []datafile.File, want *column.Batch) {
	t.Helper()
	got, err := read(t, b, columns, files...)
	check(t, err)
	if got.Rows != want.Rows {
		t.Fatalf("read %d rows, want %d", got.Rows, want.Rows)
	}
	wantPrefix(t, got, want)
}

func wantPrefix(t testing.TB, got, want *column.Batch) {
	t.Helper()
	for c := range got.Vectors {
		g, w := &got.Vectors[c], &want.Vectors[c]
		if g.Len() != got.Rows {
			t.Fatalf("column %d has %d values in %d rows", c, g.Len(), got.Rows)
		}
		for i := range got.Rows {
			if cellOf(g, i) != cellOf(w, i) {
				t.Fatalf("column %d (%s), row %d: got %.100v, want %.100v", c, g.Type, i, cellOf(g, i), cellOf(w, i))
			}
		}
	}
}

// cell is a value of any layout. A float is its bits, so that NaNs compare.
type cell struct {
	null   bool
	number decimal128.Num
	text   string
}

func cellOf(v *column.Vector, i int) cell {
	c := cell{null: v.IsNull(i)}
	switch column.LayoutOf(v.Type) {
	case column.Bools:
		if v.Bools[i] {
			c.number = decimal128.FromI64(1)
		}
	case column.Int32s:
		c.number = decimal128.FromI64(int64(v.Int32s[i]))
	case column.Int64s:
		c.number = decimal128.FromI64(v.Int64s[i])
	case column.Floats:
		c.number = decimal128.FromU64(math.Float64bits(v.Floats[i]))
	case column.Decimals:
		c.number = v.Decimals[i]
	case column.Bytes:
		c.text = string(v.Text(i))
	}
	return c
}

func contentOf(t testing.TB, b stage.Backend, path string) []byte {
	t.Helper()
	f, err := b.Stat(t.Context(), path)
	check(t, err)
	r, err := b.Open(t.Context(), f)
	check(t, err)
	content, err := io.ReadAll(io.NewSectionReader(r, 0, f.Size))
	check(t, errors.Join(err, r.Close()))
	return content
}

func metadataOf(t testing.TB, b stage.Backend, f datafile.File) *format.FileMetaData {
	t.Helper()
	file, err := parquet.OpenFile(strings.NewReader(string(contentOf(t, b, f.Path))), f.Size)
	check(t, err)
	return file.Metadata()
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomRows gives each column its own pattern of NULLs and number of distinct values.
func randomRows(r *rand.Rand, columns []types.Column, n int) *column.Batch {
	b := column.NewBatch(columns)
	b.Rows = n
	for i, c := range columns {
		isNull := pick(r,
			func(int) bool { return false },
			func(int) bool { return true },
			func(int) bool { return r.IntN(2) == 0 },
			func(int) bool { return r.IntN(500) == 0 },
			func(row int) bool { return row < 3 },
			func(row int) bool { return row/700%2 == 1 },
		)
		fill(r, &b.Vectors[i], n, pick(r, 1, 2, 40, n/8+1, n+1), func(row int) bool { return !c.NotNull && isNull(row) })
	}
	return b
}

func fill(r *rand.Rand, v *column.Vector, n, distinct int, isNull func(row int) bool) {
	choices := column.NewVector(v.Type)
	for range distinct {
		appendRandom(r, &choices)
	}
	for row := range n {
		if isNull(row) {
			v.AppendNulls(1)
		} else {
			i := r.IntN(distinct)
			v.Append(&choices, i, i+1)
		}
	}
}

// appendRandom favours the edges of the type's range.
func appendRandom(r *rand.Rand, v *column.Vector) {
	edge := r.IntN(8) == 0
	between := func(low, high int64) int64 {
		if edge {
			return pick(r, low, high, 0)
		}
		return low + int64(r.Uint64N(uint64(high-low)))
	}
	const day, firstDay, lastDay = 86_400_000_000, -719_162, 2_932_896
	switch kind := v.Type.Kind; {
	case kind == types.Boolean:
		v.Bools = append(v.Bools, r.IntN(2) == 0)
	case kind == types.Int:
		v.Int64s = append(v.Int64s, between(math.MinInt64, math.MaxInt64)>>pick(r, 0, 0, 40))
	case kind == types.Date:
		v.Int32s = append(v.Int32s, int32(between(firstDay, lastDay)))
	case kind == types.Time:
		v.Int64s = append(v.Int64s, between(0, day-1))
	case kind.IsTimestamp():
		v.Int64s = append(v.Int64s, between(firstDay*day, (lastDay+1)*day-1))
	case kind == types.Float && edge:
		v.Floats = append(v.Floats, pick(r, math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1), math.MaxFloat64, 5e-324))
	case kind == types.Float:
		v.Floats = append(v.Floats, r.NormFloat64())
	case kind == types.Number:
		digits := []byte(strings.Repeat("9", v.Type.Precision))
		if !edge {
			digits = digits[r.IntN(len(digits)):]
			for i := range digits {
				digits[i] = byte('0' + r.IntN(10))
			}
		}
		n, _ := new(big.Int).SetString(pick(r, "-", "")+string(digits), 10)
		if column.LayoutOf(v.Type) == column.Decimals {
			v.Decimals = append(v.Decimals, decimal128.FromBigInt(n))
		} else {
			v.Int64s = append(v.Int64s, n.Int64())
		}
	default:
		letters := []string{"a", "b", "\x00", "\x7f", "é", "\uD7FF", "\U0010FFFF"}
		if kind == types.Binary {
			letters = []string{"a", "\x00", "\x80", "\xff"}
		}
		text := strings.Repeat(pick(r, letters...), pick(r, 0, 0, 7, 22, 63))
		for range r.IntN(10) {
			text += pick(r, letters...)
		}
		column.AppendText(v, text)
	}
}
