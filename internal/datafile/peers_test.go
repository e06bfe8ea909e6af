package datafile_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/stage"
)

// peerColumn is what testdata/peers.py prints about a column.
type peerColumn struct {
	Arrow, DuckDB struct {
		Type   string
		ID     int
		Values []*string
	}
	Nullable bool
	Chunks   []struct {
		Nulls  int64
		Bounds [2]*string
	}
	Missed int
}

func peerTypes(t types.Type) (arrow, duckDB string) {
	if t.Kind == types.Number {
		return fmt.Sprintf("decimal128(%d, %d)", t.Precision, t.Scale), fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	}
	names, ok := map[types.Kind][2]string{
		types.Int:          {"int64", "BIGINT"},
		types.Float:        {"double", "DOUBLE"},
		types.Boolean:      {"bool", "BOOLEAN"},
		types.Binary:       {"binary", "BLOB"},
		types.Date:         {"date32[day]", "DATE"},
		types.Time:         {"time64[us]", "TIME"},
		types.TimestampNTZ: {"timestamp[us]", "TIMESTAMP"},
		types.TimestampLTZ: {"timestamp[us, tz=UTC]", "TIMESTAMP WITH TIME ZONE"},
		types.TimestampTZ:  {"timestamp[us, tz=UTC]", "TIMESTAMP WITH TIME ZONE"},
	}[t.Kind]
	if !ok {
		return "string", "VARCHAR"
	}
	return names[0], names[1]
}

// asPrinted gives a value as the script prints it.
func asPrinted(t types.Type, c cell) string {
	switch {
	case c.null:
		return "null"
	case column.LayoutOf(t) == column.Bytes:
		return hex.EncodeToString([]byte(c.text))
	case t.Kind == types.Float && math.IsNaN(c.float()):
		return "nan"
	default:
		return c.number.BigInt().String()
	}
}

func orNull(s *string) string {
	if s == nil {
		return "null"
	}
	return *s
}

func TestDuckDBAndPyArrowReadTheFiles(t *testing.T) {
	python := testenv.Python(t)
	// Each type is there as unique values, as repeats among NULLs, and at random.
	required := strings.Fields(strings.Join(everyType, "! ") + "!")
	columns := columnsOf(t, slices.Concat(required, everyType, everyType)...)
	r := seeded(1)
	rows := randomRows(r, columns, 1200)
	for i := range 2 * len(everyType) {
		distinct, nulls := rows.Rows, !columns[i].NotNull
		if nulls {
			distinct = 12
		}
		rows.Vectors[i] = column.NewVector(columns[i].Type)
		fill(r, &rows.Vectors[i], rows.Rows, distinct, func(int) bool { return nulls && r.IntN(4) == 0 })
	}
	// Times have sidecars, which other readers must pass over.
	for i, c := range columns {
		for row := 0; row < rows.Rows && c.Type.Kind.HasClock(); row++ {
			rows.Vectors[i].SetExtra(row, types.NewExtra(0, row%1000))
		}
	}
	// One value is long enough to be compressed in steps.
	last := &rows.Vectors[len(columns)-1]
	last.Truncate(rows.Rows - 1)
	column.AppendText(last, strings.Repeat("a long value ", 100_000))

	for name, codec := range map[string]datafile.Codec{"snappy": datafile.Snappy, "zstd": datafile.Zstd} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			opts, _ := optionsFor(t, math.MaxInt)
			opts.Backend, opts.Codec = stage.Local(dir, nil), codec
			file := write(t, opts.WithRowGroupBytes(1), columns, rows, every(600))[0]
			meta := metadataOf(t, opts.Backend, file)
			wantStats(t, columns, rows, 0, file, meta)

			script := exec.CommandContext(t.Context(), python, filepath.Join("testdata", "peers.py"), filepath.Join(dir, file.Path))
			script.Stderr = os.Stderr
			printed, err := script.Output()
			check(t, err)
			var seen []peerColumn
			check(t, json.Unmarshal(printed, &seen))

			for i, c := range columns {
				wantPeerColumn(t, c, &rows.Vectors[i], seen[i])
				for g, group := range meta.RowGroups {
					got, want := seen[i].Chunks[g], group.Columns[i].MetaData.Statistics
					for side, bound := range [][]byte{want.MinValue, want.MaxValue} {
						value := cell{null: true}
						if bound != nil {
							value = decodeBound(c.Type, bound, column.LayoutOf(c.Type) == column.Decimals)
						}
						if orNull(got.Bounds[side]) != asPrinted(c.Type, value) || got.Nulls != want.NullCount {
							t.Errorf("%s: PyArrow has the bound %s and %d NULLs, not %x and %d", c.Type, orNull(got.Bounds[side]), got.Nulls, bound, want.NullCount)
						}
					}
				}
			}
		})
	}
}

func wantPeerColumn(t *testing.T, c types.Column, v *column.Vector, got peerColumn) {
	t.Helper()
	if arrow, duckDB := peerTypes(c.Type); got.Arrow.Type != arrow || got.DuckDB.Type != duckDB || got.Nullable == c.NotNull {
		t.Errorf("%+v is read as %s and %s, nullable %t", c, got.Arrow.Type, got.DuckDB.Type, got.Nullable)
	}
	if got.Arrow.ID != c.ID || got.DuckDB.ID != c.ID {
		t.Errorf("field id %d is read as %d and %d", c.ID, got.Arrow.ID, got.DuckDB.ID)
	}
	if got.Missed != 0 {
		t.Errorf("%s: DuckDB's filters miss %d rows", c.Type, got.Missed)
	}
	for peer, values := range map[string][]*string{"PyArrow": got.Arrow.Values, "DuckDB": got.DuckDB.Values} {
		if len(values) != v.Len() {
			t.Fatalf("%s has %d rows, not %d", peer, len(values), v.Len())
		}
		for row, value := range values {
			if want := asPrinted(c.Type, cellOf(v, row)); orNull(value) != want {
				t.Fatalf("%s, row %d: %s has %.100s, not %.100s", c.Type, row, peer, orNull(value), want)
			}
		}
	}
}
