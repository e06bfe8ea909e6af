package penstock_test

import (
	"database/sql"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

const timeColumns = "id INT, z TIMESTAMP_TZ(9), n TIMESTAMP_NTZ(9), c TIME(9)"

// timeRows is CSV as an unload writes it. Its last rows have nothing beyond microseconds.
const timeRows = `1,2026-01-31T23:30:00.000000001-08:00,9999-12-31T23:59:59.999999999,23:59:59.999999999
2,,,
3,0001-01-01T00:00:00+05:30,1969-12-31T23:59:59.000000001,00:00:00.0000001
4,9999-12-31T23:59:59.999999999-12:00,0001-01-01T00:00:00.123456789,10:00:00
5,2026-02-01T07:30:00Z,2026-01-01T00:00:00,10:00:00.5
`

// unloaded returns a table as CSV.
func unloaded(t *testing.T, l *laketest.Lake, name string) string {
	t.Helper()
	u := pipe.Unload{From: name, Into: "~", Single: true, Overwrite: true, Format: format.CSV{Compression: format.Uncompressed}}
	result, err := l.Unload(t.Context(), u)
	laketest.Check(t, err)
	into, err := l.Stage(t.Context(), "~")
	laketest.Check(t, err)
	file, err := into.Get(t.Context(), result.Files[0].Path)
	laketest.Check(t, err)
	text, err := io.ReadAll(file)
	laketest.Check(t, err)
	laketest.Check(t, file.Close())
	return string(text)
}

func lakeWithTimes(t *testing.T) *laketest.Lake {
	l := laketest.New(t, timeColumns)
	l.Put("times.csv", timeRows)
	laketest.Equal(t, len(l.Load(pipe.Copy{}).Files[0].Warnings), 0)
	return l
}

func TestTimesOutlastRewrites(t *testing.T) {
	l := lakeWithTimes(t)
	laketest.Equal(t, unloaded(t, l, "t"), timeRows)

	// Enough rows for several pages and batches, between files that have no Extras and some.
	var many strings.Builder
	for i := range 70_000 {
		zone := time.FixedZone("", (i/1000%5-2)*1800)
		fmt.Fprintf(&many, "%d,%s,,\n", 10+i, time.Unix(int64(i), int64(i%7)).In(zone).Format(time.RFC3339Nano))
	}
	const plain = "6,2026-01-01T00:00:00Z,,\n"
	for i, text := range []string{plain, many.String(), plain} {
		l.Put(fmt.Sprint(i, ".csv"), text)
		l.Load(pipe.Copy{})
	}
	laketest.Check(t, l.T.Compact(t.Context()))
	laketest.Equal(t, len(l.Live()), 1)
	deleted, err := l.T.Delete(t.Context(), "n = '1969-12-31 23:59:59.000000001' OR n = '9999-12-31 23:59:59.999999998'")
	laketest.Check(t, err)
	laketest.Equal(t, deleted, 1)

	lines := strings.SplitAfter(timeRows, "\n")
	if want := strings.Replace(timeRows, lines[2], "", 1) + plain + many.String() + plain; unloaded(t, l, "t") != want {
		t.Error("the rows have changed")
	}
}

func TestTimesLoadBackFromEachFormat(t *testing.T) {
	for _, f := range []format.Format{format.CSV{Header: true}, format.JSON{}, format.Parquet{}} {
		t.Run(fmt.Sprintf("%T", f), func(t *testing.T) {
			ctx, l := t.Context(), lakeWithTimes(t)
			rows, err := l.Exec(ctx, "SELECT id, z, n, c FROM t")
			laketest.Check(t, err)
			defer rows.Release()
			laketest.Check(t, laketest.Err(l.Unload(ctx, pipe.Unload{Rows: rows, Into: "in", Prefix: "out/", Format: f})))

			load := pipe.Copy{Into: "inferred", From: "in", Prefix: "out/", Format: f}
			schema, err := l.Infer(ctx, load, 0)
			laketest.Check(t, err)
			laketest.Check(t, laketest.Err(l.CreateTable(ctx, "inferred", table.ColumnsOf(schema))))
			laketest.Check(t, laketest.Err(l.Copy(ctx, load)))
			var declared []format.Type
			for _, c := range schema.Columns() {
				declared = append(declared, c.Type)
			}
			laketest.Equal(t, fmt.Sprint(declared), "[INT TIMESTAMP_TZ(9) TIMESTAMP_NTZ(9) TIME(9)]")
			laketest.Equal(t, unloaded(t, l, "inferred"), timeRows)
		})
	}
}

func TestParquetTimesGoToNarrowerColumns(t *testing.T) {
	ctx, l := t.Context(), lakeWithTimes(t)
	laketest.Check(t, laketest.Err(l.T.Delete(ctx, "id > 1")))
	laketest.Check(t, laketest.Err(l.Unload(ctx, pipe.Unload{From: "t", Into: "in", Prefix: "out/", Format: format.Parquet{}})))
	for i, c := range []struct{ column, want, refusal string }{
		{"z TIMESTAMP_TZ", "2026-01-31T23:30:00-08:00", "cut to 6 digits"},
		{"z TIMESTAMP_NTZ(9)", "2026-01-31T23:30:00.000000001", "offset from UTC would be dropped"},
		{"z DATE", "2026-01-31", "time of day would be dropped"},
		{"n TIMESTAMP_NTZ", "9999-12-31T23:59:59.999999", "cut to 6 digits"},
		{"n TIMESTAMP_LTZ(9)", "9999-12-31T23:59:59.999999999Z", "no offset"},
		{"c TIME(7)", "23:59:59.9999999", "cut to 7 digits"},
	} {
		columns := laketest.Columns(c.column)
		load := pipe.Copy{Into: fmt.Sprint("declared", i), From: "in", Prefix: "out/", Format: format.Parquet{}, Match: format.ByName}
		laketest.Check(t, laketest.Err(l.CreateTable(ctx, load.Into, columns)))
		laketest.Check(t, laketest.Err(l.Copy(ctx, load)))
		laketest.Equal(t, unloaded(t, l, load.Into), c.want+"\n")

		load.Into, columns[0].Exact = fmt.Sprint("exact", i), true
		laketest.Check(t, laketest.Err(l.CreateTable(ctx, load.Into, columns)))
		laketest.Says(t, laketest.Err(l.Copy(ctx, load)), c.refusal)
	}
}

func TestAScanHasMicrosecondsInUTCAndLosesNothingToAChannel(t *testing.T) {
	ctx, l := t.Context(), lakeWithTimes(t)
	laketest.Equal(t, strings.Fields(l.Rows("z", "n"))[0], "2026-02-01T07:30:00|9999-12-31T23:59:59.999999")
	scan, err := l.T.Scan(ctx)
	laketest.Check(t, err)
	defer scan.Release()
	laketest.Equal(t, scan.Schema().Field(1).Type.String(), "timestamp[us, tz=UTC]")
	laketest.Equal(t, scan.Next(), true)
	record := scan.Record()
	laketest.Equal(t, format.Text(record.Column(1), 0), "2026-02-01T07:30:00.000000001Z")

	other, err := l.CreateTable(ctx, "other", laketest.Columns(timeColumns))
	laketest.Check(t, err)
	ch, err := l.OpenChannel(ctx, other, "c")
	laketest.Check(t, err)
	for _, rows := range [][2]int64{{0, 2}, {2, 5}} {
		laketest.Check(t, ch.Append(ctx, "", channel.Record(record.NewSlice(rows[0], rows[1]))))
	}
	at := time.Date(2026, 1, 31, 23, 30, 0, 5, time.FixedZone("", -3*3600))
	laketest.Check(t, ch.Append(ctx, "", channel.Maps(map[string]any{"z": at})))
	laketest.Check(t, l.Flush(ctx))
	laketest.Equal(t, unloaded(t, l, "other"), timeRows+",2026-01-31T23:30:00.000000005-03:00,,\n")
}

func TestTheDriverKeepsOffsetsAndNanoseconds(t *testing.T) {
	l := laketest.New(t, "z TIMESTAMP_TZ(9), n TIMESTAMP_NTZ, l TIMESTAMP_LTZ(9)")
	db := sql.OpenDB(l.Connector())
	defer func() { laketest.Check(t, db.Close()) }()
	at := time.Date(2026, 1, 31, 23, 30, 0, 123456789, time.FixedZone("", -8*3600))
	laketest.Check(t, laketest.Err(db.Exec("INSERT INTO t VALUES (:1, :1, :1)", at)))

	var z, n, ltz time.Time
	laketest.Check(t, db.QueryRow("SELECT * FROM t WHERE z = :1 AND n = :1 AND l = :1 AND n = :1::TIMESTAMP_NTZ", at).Scan(&z, &n, &ltz))
	laketest.Equal(t, z.Format(time.RFC3339Nano), "2026-01-31T23:30:00.123456789-08:00")
	laketest.Equal(t, n.Format(time.RFC3339Nano), "2026-02-01T07:30:00.123456Z")
	laketest.Equal(t, ltz.Format(time.RFC3339Nano), "2026-02-01T07:30:00.123456789Z")
}

func TestATransformationKeepsOffsetsAndObeysExact(t *testing.T) {
	ctx, l := t.Context(), laketest.New(t, "unused INT")
	l.Put("a.json", `{"at":"2026-01-31 23:30:00.000000001 -08:00"}`)
	columns := []table.Column{{Name: "z", Type: "TIMESTAMP_TZ(9)", Exact: true}, {Name: "day", Type: format.Date, Exact: true}}
	laketest.Check(t, laketest.Err(l.CreateTable(ctx, "e", columns)))
	load := pipe.Copy{Into: "e", From: "in", Format: format.JSON{}, Select: []string{"$1:at", "TO_TIMESTAMP_TZ($1:at)"}}
	laketest.Says(t, laketest.Err(l.Copy(ctx, load)), "time of day would be dropped")
	load.Select[1] = "$1:at::DATE"
	laketest.Check(t, laketest.Err(l.Copy(ctx, load)))
	laketest.Equal(t, unloaded(t, l, "e"), "2026-01-31T23:30:00.000000001-08:00,2026-01-31\n")
}

func TestIntegersAreDatesOnlyWhereThatIsClear(t *testing.T) {
	const cause = "an integer is a date only as YYYYMMDD"
	for name, c := range map[string]struct {
		load pipe.Copy
		row  string
	}{
		"CSV":            {pipe.Copy{}, "%s\n"},
		"JSON":           {pipe.Copy{Format: format.JSON{}}, `{"day":%s}`},
		"transformation": {pipe.Copy{Format: format.JSON{}, Select: []string{"TO_DATE($1:day)"}}, `{"day":%s}`},
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.New(t, "day DATE")
			l.Put("a", fmt.Sprintf(c.row+c.row, "20240115", "1700000000000"))
			l.Load(c.load)
			laketest.Equal(t, l.Rows(), "2024-01-15 2023-11-14")
			l.Put("b", fmt.Sprintf(c.row, "46053"))
			laketest.Says(t, laketest.Err(l.Copy(t.Context(), laketest.FromIn(c.load))), cause)
			c.load.AnyEpoch = true
			l.Load(c.load)
			laketest.Equal(t, l.Rows(), "2024-01-15 2023-11-14 1970-01-01")
		})
	}

	l := laketest.New(t, "day DATE")
	ch, err := l.OpenChannel(t.Context(), l.T, "c", channel.Options{Strict: true})
	laketest.Check(t, err)
	laketest.Says(t, ch.Append(t.Context(), "", channel.Maps(map[string]any{"day": 46053})), cause)
}

func TestAnUnloadDropsNoOffsetAndWritesAnyInstant(t *testing.T) {
	l := laketest.New(t, "z TIMESTAMP_TZ, l TIMESTAMP_LTZ")
	l.Put("a.csv", "2026-01-31 23:30 -08:00,0001-01-01 00:00 +05:00\n")
	l.Load(pipe.Copy{})
	// In UTC, the second is before the year 1.
	laketest.Equal(t, unloaded(t, l, "t"), "2026-01-31T23:30:00-08:00,0001-01-01T13:00:00+18:00\n")
	u := pipe.Unload{From: "t", Columns: []string{"z"}, Into: "in", Prefix: "out/", Format: format.CSV{TimestampFormat: "YYYY-MM-DD HH24:MI"}}
	laketest.Says(t, laketest.Err(l.Unload(t.Context(), u)), "TZH:TZM")
}
