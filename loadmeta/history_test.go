package loadmeta_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

func TestHistory(t *testing.T) {
	const files = 620 // more than a page
	l := laketest.New(t, "id INT")
	since := func(from time.Time) []*loadmeta.Entry {
		return laketest.Collect(t, l.LoadMetadata(l.T).History(t.Context(), from, time.Time{}))
	}
	for i := range files {
		l.Put(fmt.Sprintf("%04d", i), "1")
	}
	l.Load(pipe.Copy{})
	l.Advance(day)
	l.Put("bad\xff", "1\nx")
	result := l.Load(pipe.Copy{OnError: pipe.Continue})
	laketest.Equal(t, result.RowsLoaded, 1)

	all := since(time.Time{})
	laketest.Equal(t, len(all), files+1)
	for i, e := range all[:files] {
		laketest.Equal(t, e.Path, fmt.Sprintf("%04d", i))
	}
	want := loadmeta.Entry{Outcome: result.Files[files], LoadID: result.LoadID, Location: "test://", Time: l.Now()}
	want.FirstError.Record = ""
	laketest.Equal(t, fmt.Sprint(*all[files]), fmt.Sprint(want))
	laketest.Equal(t, *all[files].FirstError, *want.FirstError)

	laketest.Equal(t, len(since(l.Now())), 1)
	l.Advance(64 * day)
	laketest.Equal(t, len(since(time.Time{})), 1)
	laketest.Check(t, l.T.Truncate(t.Context()))
	laketest.Equal(t, len(since(time.Time{})), 0)
}

func TestRejectsKeepTheRawRecord(t *testing.T) {
	l := laketest.New(t, "s VARCHAR, n INT")
	l.Put("a", "s,n\nok,1\n\"two\nlines\",x\r\n\xff,2")
	id := l.Load(pipe.Copy{Format: format.CSV{Header: true}, OnError: pipe.Continue}).LoadID
	rejects := laketest.Collect(t, l.LoadMetadata(l.T).Rejects(t.Context(), id))
	laketest.Equal(t, len(rejects), 2)
	laketest.Says(t, rejects[0], `"x"`)
	laketest.Equal(t, *rejects[0], format.RowError{
		Code: "100038", Message: rejects[0].Message, File: "a", Line: 4, Character: 8, Offset: 21, Column: "n",
		Row: 2, StartLine: 3, Record: "\"two\nlines\",x\r\n",
	})
	laketest.Equal(t, rejects[1].Record, "\xff,2")
}

func TestHowManyRejectsAreKept(t *testing.T) {
	for name, c := range map[string]struct {
		mode      pipe.OnError
		bad, kept int
	}{
		"loaded in part":       {pipe.Continue, 1500, 1500},
		"over a row group":     {pipe.Continue, 19000, 19000},
		"skipped at once":      {pipe.SkipFile, 1500, 1000},
		"skipped later":        {pipe.SkipFileAt(1200), 1500, 1000},
		"skipped at the end":   {pipe.SkipFileAbove(50), 19000, 1000},
		"with no bad row left": {pipe.Continue, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.OnDisk(t, "id INT")
			l.Put("a", strings.Repeat(strings.Repeat("x", 1000)+"\n", c.bad)+"1\n")
			l.Put("b", "y\n")
			result := l.Load(pipe.Copy{OnError: c.mode})
			rejects := laketest.Collect(t, l.LoadMetadata(l.T).Rejects(t.Context(), result.LoadID))
			if len(rejects) != c.kept+1 {
				t.Fatalf("%d rejects, want %d", len(rejects), c.kept+1)
			}
			for i, r := range rejects[:c.kept] {
				if r.File != "a" || r.Row != int64(i+1) {
					t.Fatalf("reject %d is %v", i+1, r)
				}
			}
			laketest.Equal(t, rejects[c.kept].File, "b")
			laketest.Equal(t, result.ErrorsSeen, int64(c.bad+1))
		})
	}
}

func TestRejectsExpireWithTheirLoad(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	l.Put("a", "1\nx")
	id := l.Load(pipe.Copy{OnError: pipe.Continue}).LoadID
	l.Advance(65 * day)
	l.Put("b", "2")
	l.Load(pipe.Copy{})
	var err error
	for _, err = range l.LoadMetadata(l.T).Rejects(t.Context(), id) {
	}
	laketest.Is(t, err, penstock.ErrNotFound)
	l.Advance(time.Hour)
	l.Reopen(penstock.Options{})
	laketest.Equal(t, l.Stored(), 2)
	laketest.Equal(t, l.Rows(), "1 2")
}
