package table_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

const (
	version1 = "id INT NOT NULL, code VARCHAR(2), n INT, old TEXT NOT NULL"
	version2 = "id INT NOT NULL, code VARCHAR(9), n NUMBER(21,2), region TEXT NOT NULL, tier TEXT NOT NULL DEFAULT 'basic'"
)

var additive = table.Options{Additive: true}

// described lists the columns by name, in the words of laketest.Columns.
func described(t *testing.T, of *table.Table) string {
	t.Helper()
	columns, err := of.Columns(t.Context())
	laketest.Check(t, err)
	var all []string
	for _, c := range columns {
		text := c.Name + " " + string(c.Type)
		if c.NotNull {
			text += " NOT NULL"
		}
		all = append(all, text)
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

func definitionVersion(t *testing.T, l *laketest.Lake) int64 {
	t.Helper()
	state, err := wiring.Of[penstock.DB]().Lake(l.DB).Catalog.State(t.Context(), wiring.Of[table.Table]().Stored(l.T))
	laketest.Check(t, err)
	return state.Version
}

func insert(t *testing.T, l *laketest.Lake, values string) error {
	t.Helper()
	rows, err := l.Exec(t.Context(), "INSERT INTO t "+values)
	if err == nil {
		rows.Release()
	}
	return err
}

const bothVersions = "code VARCHAR(9), id INT NOT NULL, n NUMBER(21,2), old VARCHAR, region VARCHAR, tier VARCHAR NOT NULL"

func TestTwoVersionsStartInAnyOrderAndBothLoad(t *testing.T) {
	for _, order := range [][]string{{version1, version2}, {version2, version1}} {
		ctx, l := t.Context(), laketest.Open(t, "", penstock.Options{}).Define(order[0], additive)
		l.Define(order[1], additive)
		l.Define(order[0], additive) // a rollback
		l.Define(order[1], additive)
		laketest.Equal(t, described(t, l.T), bothVersions)
		laketest.Equal(t, definitionVersion(t, l), 2)

		l.Put("1.csv", "1,ab,5,x\n")
		l.Put("2.csv", "2,abc,2.5,eu,gold\n")
		l.Load(pipe.Copy{})
		l.Put("3.csv", "3,ab,5,x\n")
		l.Load(pipe.Copy{Match: format.ByPosition})
		l.Put("4.json", `{"id":4,"old":"x"}`)
		l.Load(pipe.Copy{Format: format.JSON{}, Match: format.ByName})
		l.Put("5.csv", "5,x\n")
		l.Load(pipe.Copy{Select: []string{"$1", "NULL", "7", "$2"}})
		laketest.Check(t, insert(t, l, "VALUES (6, 'ab', 5, 'x')"))
		laketest.Check(t, insert(t, l, "SELECT 7, 'ab', 5, 'us', 'gold'"))
		ch, err := l.OpenChannel(ctx, l.T, "c")
		laketest.Check(t, err)
		type row struct{ ID, N int }
		laketest.Check(t, ch.Append(ctx, "1", channel.Structs(row{8, 5})))
		laketest.Check(t, ch.Close(ctx))

		laketest.Equal(t, l.Rows("id", "n", "old", "region", "tier"), "1|5.00|x|NULL|basic 2|2.50|NULL|eu|gold 3|5.00|x|NULL|basic "+
			"4|NULL|x|NULL|basic 5|7.00|x|NULL|basic 6|5.00|x|NULL|basic 7|5.00|NULL|us|gold 8|5.00|NULL|NULL|basic")
	}
}

func TestVersionsThatStartTogetherChangeTheTableOnce(t *testing.T) {
	l := laketest.OnDisk(t, version1)
	laketest.Check(t, insert(t, l, "VALUES (1, 'ab', 5, 'x')"))
	var starts sync.WaitGroup
	for _, columns := range []string{version2, version1, version2, version2} {
		peer := l.Peer(penstock.Options{})
		starts.Go(func() {
			if _, err := peer.CreateTable(t.Context(), "t", laketest.Columns(columns), additive); err != nil {
				t.Error(err)
			}
		})
	}
	starts.Wait()
	laketest.Equal(t, described(t, l.T), bothVersions)
	laketest.Equal(t, definitionVersion(t, l), 2)
	laketest.Equal(t, l.Rows(), "1|ab|5.00|x|NULL|basic")
}

func TestADefaultThatVariesLeavesOlderRowsNull(t *testing.T) {
	l := laketest.New(t, "id INT")
	laketest.Check(t, insert(t, l, "VALUES (1)"))
	l.Define("id INT, day DATE NOT NULL DEFAULT CURRENT_DATE", additive)
	laketest.Check(t, insert(t, l, "VALUES (2)"))
	laketest.Equal(t, l.Rows(), "1|NULL 2|"+l.Now().Format("2006-01-02"))
}

func TestPositionsThatTwoVersionsReadDifferentlyAreRefused(t *testing.T) {
	l := laketest.New(t, "a INT, b INT").Define("a INT, c INT", additive)
	l.Put("1.csv", "1,2\n")
	for _, f := range []format.CSV{{}, {Ragged: true}} {
		laketest.Says(t, laketest.Err(l.Copy(t.Context(), laketest.FromIn(pipe.Copy{Format: f}))), "in different orders")
	}
	laketest.Says(t, insert(t, l, "VALUES (1, 2)"), "in different orders")
	l.Load(pipe.Copy{Columns: []string{"a", "c"}})
	laketest.Equal(t, l.Rows(), "1|NULL|2")
}

func TestARealConflictChangesNothing(t *testing.T) {
	const columns = "id INT, n NUMBER(10,2), s TEXT DEFAULT 'a', day DATE"
	options := table.Options{ExpireBy: "day", ExpireAfter: laketest.Day, Iceberg: true}
	elsewhere := table.Options{Additive: true, ExpireBy: "day", ExpireAfter: laketest.Day, Iceberg: true, IcebergCatalog: "main"}
	l := laketest.Open(t, "", penstock.Options{}).Define(columns, options)
	for _, c := range []struct {
		columns string
		options table.Options
		says    string
	}{
		{"id TEXT", additive, `"id" INT, not "id" VARCHAR`},
		{"n NUMBER(10,4)", additive, `"n" NUMBER(10,2), not "n" NUMBER(10,4)`},
		{"s TEXT DEFAULT 'b'", additive, "DEFAULT 'b'"},
		{"due DATE", table.Options{Additive: true, ExpireBy: "due", ExpireAfter: laketest.Day}, "ExpireBy"},
		{"day DATE", additive, "ExpireBy"},
		{"day DATE", elsewhere, "Iceberg catalog"},
	} {
		_, err := l.CreateTable(t.Context(), "t", laketest.Columns("added INT, "+c.columns), c.options)
		laketest.Is(t, err, penstock.ErrDiffers)
		laketest.Says(t, err, c.says)
	}
	laketest.Equal(t, definitionVersion(t, l), 1)
	laketest.Says(t, l.T.SetOptions(t.Context(), additive), "give it to CreateTable")
}

func TestTheOptionsOfTwoVersionsAreCombined(t *testing.T) {
	one := table.Options{Additive: true, TargetFileSize: 1 << 20, RedactRejects: true, ExpireBy: "day", ExpireAfter: 2 * laketest.Day}
	two := table.Options{Additive: true, Compression: table.Zstd, Evolve: true, Iceberg: true, ExpireBy: "day", ExpireAfter: laketest.Day}
	want := table.Options{
		Compression: table.Zstd, TargetFileSize: 1 << 20, Evolve: true, MaxAddedColumns: 100, RedactRejects: true,
		ExpireBy: "day", ExpireAfter: 2 * laketest.Day, Iceberg: true,
	}
	least := table.Options{Additive: true, ExpireBy: "day", ExpireAfter: laketest.Day}
	for i, order := range [][]table.Options{{one, two, one, least}, {two, one, two}, {least, two, one}} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			l := laketest.Open(t, "", penstock.Options{})
			for _, options := range order {
				l.Define("day DATE", options)
			}
			got, err := l.T.Options(t.Context())
			laketest.Check(t, err)
			laketest.Equal(t, got, want)
		})
	}
}

func TestAnOlderVersionDoesNotTurnExpiryBackOn(t *testing.T) {
	expiring := table.Options{Additive: true, ExpireBy: "day", ExpireAfter: laketest.Day}
	l := laketest.Open(t, "", penstock.Options{}).Define("day DATE", expiring)
	laketest.Check(t, l.T.SetOptions(t.Context(), table.Options{}))
	l.Define("day DATE", additive)
	laketest.Check(t, insert(t, l, "VALUES ('2001-01-01')"))

	_, err := l.CreateTable(t.Context(), "t", laketest.Columns("day DATE"), expiring)
	laketest.Is(t, err, penstock.ErrDiffers)
	laketest.Check(t, l.T.Compact(t.Context()))
	laketest.Equal(t, l.Rows(), "2001-01-01")
}

func TestRecordsThatOneVersionTakesWholeAreNotSpreadOverColumns(t *testing.T) {
	l := laketest.New(t, "doc VARIANT").Define("doc VARIANT, id INT", additive)
	l.Put("1.json", `{"id":1}`)
	_, err := l.Copy(t.Context(), laketest.FromIn(pipe.Copy{Format: format.JSON{}}))
	laketest.Says(t, err, "takes each JSON record whole")
	l.Load(pipe.Copy{Format: format.JSON{}, Columns: []string{"doc"}})
	l.Put("2.json", `{"id":2}`)
	l.Load(pipe.Copy{Format: format.JSON{}, Match: format.ByName})
	laketest.Equal(t, l.Rows(), `{"id":1}|NULL NULL|2`)
}

func TestAColumnIsNotAddedBesideItsOtherSpelling(t *testing.T) {
	l := laketest.New(t, "OrderID INT")
	columns, err := table.ColumnsFor[struct{ OrderID int }]()
	laketest.Check(t, err)
	_, err = l.CreateTable(t.Context(), "t", columns, additive)
	laketest.Is(t, err, penstock.ErrDiffers)
	laketest.Says(t, err, `"OrderID", and not "order_id"`)

	l.Define("OrderID INT, order_id INT", additive) // both were asked for
	laketest.Equal(t, described(t, l.T), "OrderID INT, order_id INT")
}
