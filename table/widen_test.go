package table_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/table"
)

func rowsWhere(t *testing.T, l *laketest.Lake, condition string) string {
	t.Helper()
	scan, err := l.T.ScanWith(t.Context(), table.ScanOptions{Where: condition})
	laketest.Check(t, err)
	return laketest.Drain(t, scan)
}

func TestWideningKeepsEveryValue(t *testing.T) {
	for _, c := range []struct {
		from, to, old, added string
		want, where, matches string
		rewrites             bool
	}{
		{"VARCHAR(2)", "VARCHAR", "ab", "abc", "ab NULL abc", "v = 'ab'", "ab", false},
		{"BINARY(1)", "BINARY(2)", "ff", "00ff", "ff NULL 00ff", "v > '01'::BINARY", "ff", false},
		{"NUMBER(9,2)", "NUMBER(18,2)", "-9999999.99", "10000000", "-9999999.99 NULL 10000000.00", "v < 0", "-9999999.99", false},
		{"NUMBER(9,2)", "NUMBER(38,2)", "-0.01", "10000000", "-0.01 NULL 10000000.00", "v = -0.01", "-0.01", false},
		{"NUMBER(18,0)", "NUMBER(19,0)", "-300", "7", "-300 NULL 7", "v = -300", "-300", false},
		{"NUMBER(20,0)", "NUMBER(38,0)", "-99999999999999999999", "7", "-99999999999999999999 NULL 7", "v < -5", "-99999999999999999999", false},
		{"TIMESTAMP(0)", "TIMESTAMP(9)", "2026-01-02 03:04:05", "2026-01-02 03:04:05.5", "2026-01-02T03:04:05 NULL 2026-01-02T03:04:05.5",
			"v <= '2026-01-02 03:04:05'", "2026-01-02T03:04:05", false},
		{"NUMBER(4,1)", "NUMBER(6,3)", "-999.9", "0.125", "-999.900 NULL 0.125", "v = -999.9", "-999.900", true},
		{"INT", "NUMBER(38,19)", "-9223372036854775808", "0.5", "-9223372036854775808.0000000000000000000 NULL 0.5000000000000000000",
			"v > 0", "0.5000000000000000000", true},
	} {
		t.Run(c.from+" to "+c.to, func(t *testing.T) {
			ctx, l := t.Context(), laketest.OnDisk(t, "v "+c.from)
			load := pipe.Copy{Format: format.CSV{NullIf: []string{"-"}}}
			l.Put("1", c.old+"\n-\n")
			l.Load(load)
			before := l.Stored()

			laketest.Check(t, l.T.WidenColumn(ctx, "V", format.Type(c.to)))
			laketest.Equal(t, l.Stored() > before, c.rewrites)
			l.Put("2", c.added+"\n")
			laketest.Equal(t, l.Load(load).RowsLoaded, 1) // the first file is still on record
			laketest.Equal(t, l.Rows(), c.want)
			laketest.Equal(t, rowsWhere(t, l, c.where), c.matches)

			laketest.Check(t, l.T.Compact(ctx))
			laketest.Equal(t, len(l.Live()), 1)
			laketest.Equal(t, l.Rows(), c.want)
		})
	}
}

func TestOnlyWideningIsAllowed(t *testing.T) {
	l := laketest.New(t, "i INT, n NUMBER(10,2), s VARCHAR(5), at TIMESTAMP(6)")
	for _, c := range [][3]string{
		{"i", "NUMBER(12,2)", "19 digits before the point, which NUMBER(21,2) holds"},
		{"i", "FLOAT", "another kind"},
		{"n", "NUMBER(10,3)", "8 digits before the point, which NUMBER(11,3) holds"},
		{"n", "NUMBER(38,1)", "digits after the point would be lost"},
		{"s", "VARCHAR(4)", "longer values would not fit"},
		{"s", "BINARY", "another kind"},
		{"at", "TIMESTAMP(3)", "digits of a second"},
		{"at", "TIMESTAMP_TZ(9)", "another kind"},
		{"s", "WORDS", "unknown type"},
		{"z", "TEXT", "there is no column"},
	} {
		laketest.Says(t, l.T.WidenColumn(t.Context(), c[0], format.Type(c[1])), c[2])
	}
	l.Define("i INT, n NUMBER(10,2), s VARCHAR(5), at TIMESTAMP(6)") // nothing has changed
}

func TestOlderRowsKeepTheDefaultAsItWasRounded(t *testing.T) {
	ctx, l := t.Context(), laketest.OnDisk(t, "id INT")
	l.Put("1", "1\n")
	l.Load(pipe.Copy{})
	laketest.Check(t, l.T.AddColumn(ctx, table.Column{Name: "n", Type: format.Int, Default: "2.4 -- rounded"}))
	laketest.Check(t, l.T.AddColumn(ctx, table.Column{Name: "at", Type: "TIMESTAMP(0)", Default: "'2026-01-02 03:04:05.25'"}))
	laketest.Check(t, l.T.WidenColumn(ctx, "n", "NUMBER(20,1)"))
	laketest.Check(t, l.T.WidenColumn(ctx, "at", "TIMESTAMP(3)"))
	l.Put("2", "2\n")
	l.Load(pipe.Copy{Columns: []string{"id"}})
	l.Reopen(penstock.Options{})
	laketest.Equal(t, l.Rows(), "1|2.0|2026-01-02T03:04:05 2|2.4|2026-01-02T03:04:05.25")
}

func TestBufferedRowsFollowAWidenedColumn(t *testing.T) {
	ctx, l := t.Context(), laketest.New(t, "id INT, n INT")
	ch, err := l.OpenChannel(ctx, l.T, "c", channel.Options{MaxLag: laketest.Day})
	laketest.Check(t, err)
	type row struct{ ID, N int }
	laketest.Check(t, ch.Append(ctx, "1", channel.Structs(row{1, 10})))
	laketest.Check(t, ch.Append(ctx, "2", channel.NDJSON([]byte(`{"id":2,"n":20}`))))
	laketest.Check(t, l.T.WidenColumn(ctx, "n", "NUMBER(20,1)"))
	laketest.Check(t, l.T.RenameColumn(ctx, "n", "amount"))
	laketest.Check(t, laketest.Err(ch.Flush(ctx)))
	laketest.Equal(t, l.Rows(), "1|10.0 2|20.0")
}

func TestWideningFinishesBesideABusyChannel(t *testing.T) {
	ctx, l := t.Context(), laketest.OnDisk(t, "n INT")
	peer := l.Peer(penstock.Options{})
	ch, err := peer.OpenChannel(ctx, peer.T, "c")
	laketest.Check(t, err)
	var want []string
	commitRow := func() {
		n := len(want)
		want = append(want, fmt.Sprint(n, ".0"))
		if err := ch.Append(ctx, fmt.Sprint(n), channel.Maps(map[string]any{"n": n})); err != nil {
			t.Error(err)
		}
		if _, err := ch.Flush(ctx); err != nil {
			t.Error(err)
		}
	}
	commitRow()

	// The channel commits whenever the widening starts a file, so no round finds the table quiet.
	inner := wiring.Of[penstock.DB]().Lake(l.DB)
	storage := inner.Data
	inner.Data = beforeCreate{storage, commitRow}
	laketest.Check(t, l.T.WidenColumn(ctx, "n", "NUMBER(20,1)"))
	inner.Data = storage

	laketest.Equal(t, l.Rows(), strings.Join(want, " "))
	laketest.Equal(t, len(want) > 4, true)
	stored := l.Stored()
	laketest.Equal(t, len(l.Live()), len(want))
	laketest.Equal(t, l.Stored(), stored) // no file was left to convert
}

type beforeCreate struct {
	stage.Backend
	hook func()
}

func (b beforeCreate) Create(ctx context.Context, path string, mode stage.CreateMode) (stage.Writer, error) {
	b.hook()
	return b.Backend.Create(ctx, path, mode)
}

func TestAWideningThatFailsChangesNothing(t *testing.T) {
	l := laketest.OnDisk(t, "n INT")
	for _, n := range []string{"1", "2"} {
		l.Put(n, n+"\n")
		l.Load(pipe.Copy{})
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	inner := wiring.Of[penstock.DB]().Lake(l.DB)
	created := 0
	inner.Data = beforeCreate{inner.Data, func() {
		created++
		if created == 2 {
			cancel()
		}
	}}
	laketest.Is(t, l.T.WidenColumn(ctx, "n", "NUMBER(20,1)"), context.Canceled)
	laketest.Equal(t, l.Rows(), "1 2")
	laketest.Equal(t, l.Stored(), 2)
}
