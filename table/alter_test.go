package table_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

func TestOlderFilesReadRightAfterEachChange(t *testing.T) {
	ctx, l := t.Context(), laketest.OnDisk(t, "a INT, b TEXT")
	byName := pipe.Copy{Format: format.CSV{Header: true}}
	l.Put("1", "a,b\n1,x\n")
	l.Load(byName)
	before, err := l.T.Scan(ctx)
	laketest.Check(t, err)

	laketest.Check(t, l.T.DropColumn(ctx, "A"))
	laketest.Check(t, l.T.RenameColumn(ctx, "b", "a"))
	laketest.Check(t, l.T.AddColumn(ctx, table.Column{Name: "b", Type: format.Int}))
	laketest.Check(t, l.T.AddColumn(ctx, table.Column{Name: "c", Type: format.Varchar, NotNull: true, Default: "'old'"}))
	l.Put("2", "c,b,a\nnew,2,y\n")
	l.Load(byName)
	l.Reopen(penstock.Options{})
	laketest.Equal(t, l.Rows(), "x|NULL|old y|2|new")
	laketest.Equal(t, before.Schema().NumFields(), 2)
	before.Release()

	laketest.Check(t, l.T.Compact(ctx))
	laketest.Equal(t, len(l.Live()), 1)
	laketest.Equal(t, l.Rows(), "x|NULL|old y|2|new")
}

func TestChangesThatAreRefused(t *testing.T) {
	ctx, l := t.Context(), laketest.New(t, "a INT")
	laketest.Says(t, l.T.DropColumn(ctx, "a"), "the only one")
	laketest.Check(t, l.T.AddColumn(ctx, table.Column{Name: "b", Type: format.Int, NotNull: true}))
	l.Put("1", "1,2\n")
	l.Load(pipe.Copy{})
	for want, err := range map[string]error{
		"has no default":     l.T.AddColumn(ctx, table.Column{Name: "c", Type: format.Int, NotNull: true}),
		"must be a constant": l.T.AddColumn(ctx, table.Column{Name: "c", Type: format.Date, Default: "CURRENT_DATE"}),
		"unknown type":       l.T.AddColumn(ctx, table.Column{Name: "c", Type: "LONG"}),
		`"B" is given`:       l.T.AddColumn(ctx, table.Column{Name: "B", Type: format.Int}),
		`"b" is given`:       l.T.RenameColumn(ctx, "a", "b"),
		"is empty":           l.T.RenameColumn(ctx, "a", ""),
		`no column "z"`:      l.T.DropColumn(ctx, "z"),
		"below zero":         l.T.SetOptions(ctx, table.Options{MaxAddedColumns: -1}),
	} {
		laketest.Says(t, err, want)
	}
	laketest.Equal(t, l.Rows(), "1|2")
}

func TestALoadUnderWayFollowsAChange(t *testing.T) {
	l := laketest.New(t, "a INT, b INT")
	l.Put("1", "a,b\n1,2\n")
	swapped := false
	l.Load(pipe.Copy{Format: format.CSV{Header: true}, Progress: func(pipe.Progress) {
		if !swapped {
			swapped = true
			laketest.Check(t, l.T.DropColumn(t.Context(), "a"))
			laketest.Check(t, l.T.AddColumn(t.Context(), table.Column{Name: "a", Type: format.Varchar}))
		}
	}})
	laketest.Equal(t, l.Rows(), "2|1")
}

func TestALongDefaultComesInSmallRecords(t *testing.T) {
	const rows = 2000
	l, long := laketest.New(t, "a INT"), strings.Repeat("x", 10<<10)
	var text strings.Builder
	for i := range rows {
		text.WriteString(strconv.Itoa(i) + "\n")
	}
	l.Put("1", text.String())
	l.Load(pipe.Copy{})
	laketest.Check(t, l.T.AddColumn(t.Context(), table.Column{Name: "b", Type: format.Varchar, Default: "'" + long + "'"}))
	scan, err := l.T.Scan(t.Context())
	laketest.Check(t, err)
	defer scan.Release()
	seen := 0
	for scan.Next() {
		if size := int(scan.Record().NumRows()) * len(long); size > 4<<20 {
			t.Fatalf("a record has %d bytes", size)
		}
		for _, row := range laketest.Render(scan.Record()) {
			laketest.Equal(t, row, strconv.Itoa(seen)+"|"+long)
			seen++
		}
	}
	laketest.Check(t, scan.Err())
	laketest.Equal(t, seen, rows)
}
