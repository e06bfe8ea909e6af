package datafile_test

import (
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/types"
)

// scatteredRows gives each column a few short runs of values, far apart.
func scatteredRows(seed int, columns []types.Column, n int) *column.Batch {
	r := seeded(seed)
	b := column.NewBatch(columns)
	b.Rows = n
	for i, c := range columns {
		start, length, period := r.IntN(n), pick(r, 0, 1, 3, 200), pick(r, 700, n)
		v := &b.Vectors[i]
		fill(r, v, n, pick(r, 1, 40), func(row int) bool { return row < start || (row-start)%period >= length })
		for row := 0; row < n && c.Type.Kind.HasClock(); row++ {
			if !v.IsNull(row) {
				v.SetExtra(row, types.NewExtra(0, row%1000))
			}
		}
	}
	return b
}

func TestSparseRowsSurviveARewrite(t *testing.T) {
	// With this many columns, a block of a column has about 2,000 rows.
	columns := columnsOf(t, slices.Concat(everyType, everyType, slices.Repeat([]string{"BOOLEAN"}, 2000))...)
	filled := columns[:2*len(everyType)]
	for seed, batchRows := range []int{50, 3000} {
		rows := scatteredRows(seed, filled, 9000)
		opts, _ := optionsFor(t, math.MaxInt)
		narrow := write(t, opts.WithRowGroupBytes(1), filled, rows, every(batchRows))

		// The second round reads the pages that the first has written.
		files := narrow
		for range 2 {
			w := datafile.NewWriter(t.Context(), columns, opts)
			for _, f := range files {
				copySparse(t, w, opts, f, columns)
			}
			var err error
			files, err = w.Finish()
			check(t, err)
			wantRows(t, opts.Backend, filled, files, rows)
			wantExtras(t, opts, filled, files, rows)
		}
		if groups := len(metadataOf(t, opts.Backend, files[0]).RowGroups); len(files) != 1 || groups != 1 {
			t.Errorf("%d files, the first of %d row groups", len(files), groups)
		}
	}
}

func copySparse(t *testing.T, w *datafile.Writer, opts datafile.Options, f datafile.File, columns []types.Column) {
	t.Helper()
	r, err := datafile.Open(t.Context(), opts.Backend, f, columns)
	check(t, err)
	r.KeepSparse()
	for {
		b, err := r.Next()
		if errors.Is(err, io.EOF) {
			check(t, r.Close())
			return
		}
		check(t, err)
		check(t, w.Write(b))
	}
}

func wantExtras(t *testing.T, opts datafile.Options, columns []types.Column, files []datafile.File, want *column.Batch) {
	t.Helper()
	got, err := read(t, opts.Backend, columns, files...)
	check(t, err)
	for c := range columns {
		for row := range want.Rows {
			if g, w := got.Vectors[c].Extra(row), want.Vectors[c].Extra(row); g != w {
				t.Fatalf("column %d, row %d: the extra is %d, not %d", c, row, g, w)
			}
		}
	}
}

func TestOnlyManyUnusedEvolvedColumnsAreLeftOut(t *testing.T) {
	evolved := func(c *types.Column) { c.Evolution = &types.Evolution{Added: true} }
	for name, c := range map[string]struct {
		unused, stored int
		define         func(*types.Column)
		export         bool
	}{
		"many":      {1001, 2, evolved, false},
		"few":       {1000, 1002, evolved, false},
		"declared":  {1001, 1003, func(*types.Column) {}, false},
		"an export": {1001, 1003, evolved, true},
	} {
		t.Run(name, func(t *testing.T) {
			columns := columnsOf(t, slices.Repeat([]string{"INT"}, c.unused+2)...)
			for i := range columns {
				c.define(&columns[i])
			}
			rows := column.NewBatch(columns)
			rows.Rows, rows.Vectors[500].Int64s = 1, []int64{7}
			rows.FillAll()
			opts, _ := optionsFor(t, math.MaxInt)
			opts.Export = c.export
			files := write(t, opts, columns, rows, every(1))
			if stored := len(metadataOf(t, opts.Backend, files[0]).Schema) - 1; stored != c.stored {
				t.Errorf("the file has %d columns, want %d", stored, c.stored)
			}
			if !c.export {
				wantRows(t, opts.Backend, columns, files, rows)
			}
		})
	}
}

func TestAColumnCostsAReaderLittleMemory(t *testing.T) {
	columns := columnsOf(t, slices.Repeat([]string{"INT", "VARCHAR"}, 1000)...)
	opts, _ := optionsFor(t, math.MaxInt)
	files := write(t, opts, columns, randomRows(seeded(1), columns, 4), every(4))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := read(t, opts.Backend, columns, files...)
	check(t, err)
	runtime.ReadMemStats(&after)
	if each := int(after.TotalAlloc-before.TotalAlloc) / len(columns); each > 4<<10 {
		t.Errorf("reading took %d bytes for each column", each)
	}
}
