package table_test

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/leaktest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

func TestMain(m *testing.M) { leaktest.Main(m) }

func TestBadDefinitions(t *testing.T) {
	l := laketest.New(t, "id INT")
	for columns, says := range map[string]string{
		"a INT, A INT":                `"A" is given twice`,
		" INT":                        "a name is empty",
		"a MONEY":                     `column "a": unknown type "MONEY"`,
		"a INT DEFAULT 'x'":           `column "a": default`,
		"a INT DEFAULT b + 1":         `there is no column "B"`,
		"a INT NOT NULL DEFAULT null": "its default is NULL",
	} {
		laketest.Says(t, laketest.Err(l.CreateTable(t.Context(), "u", laketest.Columns(columns))), says)
	}
	one := laketest.Columns("a INT")
	laketest.Says(t, laketest.Err(l.CreateTable(t.Context(), "u", nil)), "no columns")
	laketest.Says(t, laketest.Err(l.CreateTable(t.Context(), "u", make([]table.Column, format.MaxColumns+1))), "column count limit")
	laketest.Says(t, laketest.Err(l.CreateTable(t.Context(), "u", one, table.Options{Compression: "lzo"})), "neither Snappy nor Zstd")
	laketest.Says(t, laketest.Err(l.CreateTable(t.Context(), "u", one, table.Options{TargetFileSize: -1})), "below zero")
	laketest.Is(t, laketest.Err(l.Table(t.Context(), "u")), penstock.ErrNotFound)
}

func TestNotNullAndDefaults(t *testing.T) {
	l := laketest.New(t, "id bigint NOT NULL, s text NOT NULL DEFAULT 'it''s', d date DEFAULT current_date, n decimal(4,1) DEFAULT 2")
	columns, err := l.T.Columns(t.Context())
	laketest.Check(t, err)
	laketest.Equal(t, fmt.Sprint(columns), fmt.Sprint([]table.Column{
		{Name: "id", Type: "INT", NotNull: true},
		{Name: "s", Type: "VARCHAR", NotNull: true, Default: "'it''s'"},
		{Name: "d", Type: "DATE", Default: "current_date"},
		{Name: "n", Type: "NUMBER(4,1)", Default: "2"},
	}))

	l.Put("a", "1,\n,5\n")
	l.Advance(laketest.Day)
	result := l.Load(pipe.Copy{Columns: []string{"id", "n"}, OnError: pipe.Continue})
	laketest.Equal(t, result.Files[0].FirstError.Code, "100072")
	laketest.Equal(t, l.Rows(), "1|it's|2025-03-02|NULL")
}

func TestColumnSelection(t *testing.T) {
	l := laketest.New(t, "a INT NOT NULL, b VARCHAR, c VARIANT")
	l.Put("a", "1,x,true")
	l.Load(pipe.Copy{})
	scan, err := l.T.Scan(t.Context(), "C", "a")
	laketest.Check(t, err)
	var fields []string
	for _, f := range scan.Schema().Fields() {
		fields = append(fields, fmt.Sprint(f.Name, " ", f.Nullable, f.Metadata.Values()))
	}
	laketest.Equal(t, fmt.Sprint(fields), "[c true [VARIANT 3] a false [INT 1]]")
	laketest.Equal(t, laketest.Drain(t, scan), "true|1")
	laketest.Says(t, laketest.Err(l.T.Scan(t.Context(), "z")), `no column "z"`)
	laketest.Says(t, laketest.Err(l.T.Scan(t.Context(), "a", "A")), "given twice")
}

func TestCompression(t *testing.T) {
	for option, codec := range map[table.Options]string{{}: "SNAPPY", {Compression: table.Zstd}: "ZSTD"} {
		l := laketest.OnDisk(t, "id INT", option)
		l.Put("a", "1\n2")
		l.Load(pipe.Copy{})
		laketest.Equal(t, l.Rows(), "1 2")
		stored, err := os.ReadFile(l.Live()[0].Path)
		laketest.Check(t, err)
		file, err := parquet.OpenFile(bytes.NewReader(stored), l.Live()[0].Size)
		laketest.Check(t, err)
		laketest.Equal(t, file.Metadata().RowGroups[0].Columns[0].MetaData.Codec.String(), codec)
	}
}

func TestFilesRollAtTheTargetSize(t *testing.T) {
	const target = 16 << 10
	l := laketest.OnDisk(t, "id INT", table.Options{TargetFileSize: target})
	ids := make([]string, 20000)
	for i := range ids {
		ids[i] = strconv.Itoa(i * 2654435761)
	}
	for i := 0; i < len(ids); i += 500 {
		l.Put(fmt.Sprintf("%05d", i), strings.Join(ids[i:i+500], "\n"))
	}
	l.Load(pipe.Copy{})
	laketest.Equal(t, l.Rows(), strings.Join(ids, " "))
	var rows int64
	live := l.Live()
	for i, f := range live {
		info, err := os.Stat(f.Path)
		laketest.Check(t, err)
		laketest.Equal(t, info.Size(), f.Size)
		if rows += f.Rows; f.Size > 3*target || f.Size < target && i < len(live)-1 {
			t.Errorf("file %d has %d bytes", i, f.Size)
		}
	}
	laketest.Equal(t, rows, int64(len(ids)))
}

func TestScansAreSnapshots(t *testing.T) {
	l, ctx := laketest.OnDisk(t, "id INT"), t.Context()
	l.Put("a", "1")
	l.Load(pipe.Copy{})
	timely, err := l.T.Scan(ctx)
	laketest.Check(t, err)
	late, err := l.T.Scan(ctx)
	laketest.Check(t, err)
	defer late.Release()

	l.Put("b", "2")
	l.Load(pipe.Copy{})
	laketest.Check(t, l.T.Truncate(ctx))
	laketest.Equal(t, l.Rows(), "")
	laketest.Equal(t, len(l.Live()), 0)

	l.Advance(time.Hour - time.Second)
	l.Load(pipe.Copy{})
	laketest.Equal(t, l.Rows(), "1 2")
	laketest.Equal(t, laketest.Drain(t, timely), "1")
	laketest.Equal(t, l.Stored(), 3)

	l.Advance(time.Second)
	l.Load(pipe.Copy{}) // loads nothing, as a service's COPY mostly does
	laketest.Equal(t, l.Stored(), 1)
	laketest.Equal(t, late.Next(), false)
	laketest.Says(t, late.Err(), "grace period")
}

func TestDrop(t *testing.T) {
	l, ctx := laketest.OnDisk(t, "id INT"), t.Context()
	l.Put("a", "1\nx")
	l.Load(pipe.Copy{OnError: pipe.Continue})
	dropped := l.T
	laketest.Check(t, dropped.Drop(ctx))
	laketest.Is(t, laketest.Err(l.Table(ctx, "t")), penstock.ErrNotFound)

	l.Define("s VARCHAR").Load(pipe.Copy{})
	for _, err := range []error{dropped.Drop(ctx), dropped.Truncate(ctx), laketest.Err(dropped.Scan(ctx)), laketest.Err(dropped.Columns(ctx))} {
		laketest.Is(t, err, penstock.ErrNotFound)
	}
	laketest.Equal(t, l.Stored(), 3)
	l.Advance(time.Minute)
	l.Reopen(penstock.Options{GracePeriod: time.Minute})
	laketest.Equal(t, l.Stored(), 1)
	laketest.Equal(t, l.Rows(), "1 x")
}
