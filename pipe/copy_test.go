package pipe_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/digest"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

func TestColumns(t *testing.T) {
	header := format.CSV{Header: true}
	for name, c := range map[string]struct {
		columns, file string
		copy          pipe.Copy
		rows          string
	}{
		"a list":        {"a INT, b INT DEFAULT 7, c INT, d INT", "1,2", pipe.Copy{Columns: []string{"C", "a"}}, "2|7|1|NULL"},
		"by header":     {"a INT, b INT, c INT", "B,a\n1,3", pipe.Copy{Format: header}, "3|1|NULL"},
		"by position":   {"a INT, b INT", "b,a\n1,2", pipe.Copy{Format: header, Match: format.ByPosition}, "1|2"},
		"by exact name": {"a INT, b INT", "B,a\n1,2", pipe.Copy{Format: header, Match: format.ByExactName}, "2|NULL"},
		"JSON by name":  {"a INT, b VARIANT", `{"B":[1],"a":2}{"a":3}`, pipe.Copy{Format: format.JSON{}, Match: format.ByName}, "2|[1] 3|NULL"},
		"JSON whole":    {"v VARIANT", `{"v":1}`, pipe.Copy{Format: format.JSON{}}, `{"v":1}`},
		"truncated":     {"s VARCHAR(2)", "héllo", pipe.Copy{TruncateColumns: true}, "hé"},
		"a time zone": {
			"z TIMESTAMP_TZ, n TIMESTAMP, now TIMESTAMP DEFAULT CURRENT_TIMESTAMP", "2025-01-01 09:00:00,2025-01-01 09:00:00",
			pipe.Copy{TimeZone: "Asia/Tokyo", Columns: []string{"z", "n"}}, "2025-01-01T00:00:00|2025-01-01T09:00:00|2025-03-01T21:00:00",
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.New(t, c.columns)
			l.Put("a", c.file)
			l.Load(c.copy)
			laketest.Equal(t, l.Rows(), c.rows)
		})
	}
}

func TestIncludeMetadata(t *testing.T) {
	l := laketest.New(t, "file VARCHAR, id INT, n INT, key VARCHAR, modified TIMESTAMP, scanned TIMESTAMP_LTZ")
	l.Put("day/a.csv", "id,file\n7,own\nx,own\n9,own\n")
	l.Advance(time.Hour)
	l.Load(pipe.Copy{Format: format.CSV{Header: true}, OnError: pipe.Continue, TimeZone: "Asia/Tokyo", IncludeMetadata: map[string]pipe.Metadata{
		"FILE": pipe.FileName, "n": pipe.FileRowNumber, "key": pipe.FileContentKey, "modified": pipe.FileLastModified, "scanned": pipe.StartScanTime,
	}})
	laketest.Equal(t, l.Rows("file", "id", "n"), "day/a.csv|7|1 day/a.csv|9|3")

	file, err := l.In.Stat(t.Context(), "day/a.csv")
	laketest.Check(t, err)
	key, err := digest.Of(t.Context(), l.Storage, file)
	laketest.Check(t, err)
	row := key + "|2025-03-01T12:00:00|2025-03-01T13:00:00"
	laketest.Equal(t, l.Rows("key", "modified", "scanned"), row+" "+row)
}

func TestLongDefaultsKeepRowsAndRejectsInStep(t *testing.T) {
	l := laketest.New(t, "id INT, n INT, pad VARCHAR DEFAULT '"+strings.Repeat("x", 100<<10)+"'")
	var file string
	var good []string
	for row := 1; row <= 100; row++ {
		if row >= 60 && row%10 == 0 {
			file += "bad\n"
			continue
		}
		file, good = file+fmt.Sprintln(row), append(good, fmt.Sprint(row, "|", row))
	}
	l.Put("a", file)
	c := laketest.FromIn(pipe.Copy{Columns: []string{"id"}, IncludeMetadata: map[string]pipe.Metadata{"n": pipe.FileRowNumber}, OnError: pipe.Continue})
	laketest.Check(t, laketest.Err(l.Preview(t.Context(), c, 59)))
	laketest.Equal(t, rowError(t, laketest.Err(l.Preview(t.Context(), c, 60))).Row, 60)
	o := l.Load(c).Files[0]
	laketest.Equal(t, [...]int64{o.RowsParsed, o.ErrorsSeen}, [...]int64{100, 5})
	laketest.Equal(t, l.Rows("id", "n"), strings.Join(good, " "))
}

func TestRefusals(t *testing.T) {
	l := laketest.New(t, "id INT NOT NULL, s VARCHAR(2)")
	l.Put("long-name", "1,abc")
	metadata := func(column string, m pipe.Metadata) map[string]pipe.Metadata {
		return map[string]pipe.Metadata{column: m}
	}
	for says, c := range map[string]pipe.Copy{
		"over the limit of 1000":     {Files: make([]string, pipe.MaxFiles+1)},
		"SizeLimit is -1":            {SizeLimit: -1},
		"not a regular expression":   {Pattern: "a)|(b"},
		`"SKIP_FILE_150%" is not`:    {OnError: pipe.SkipFileAbove(150)},
		`"SKIP_FILE_-1" is not`:      {OnError: pipe.SkipFileAt(-1)},
		"TimeZone":                   {TimeZone: "Mars/Olympus"},
		"unknown Match":              {Match: 9},
		"invalid path":               {Files: []string{"../a"}},
		`no column "z"`:              {Columns: []string{"z"}},
		"given twice":                {Columns: []string{"id", "ID"}},
		"NOT NULL and has no":        {Columns: []string{"s"}},
		"not a metadata column":      {IncludeMetadata: metadata("s", "SIZE")},
		"is INT, which cannot hold":  {IncludeMetadata: metadata("id", pipe.FileName)},
		`"s" cannot hold METADATA$F`: {IncludeMetadata: metadata("s", pipe.FileName)},
		"in both":                    {IncludeMetadata: metadata("id", pipe.FileRowNumber), Columns: []string{"id"}},
		"100074":                     {},
	} {
		laketest.Says(t, laketest.Err(l.Copy(t.Context(), laketest.FromIn(c))), says)
	}
	laketest.Says(t, laketest.Err(l.Copy(t.Context(), pipe.Copy{})), "names no table")
	laketest.Is(t, laketest.Err(l.Copy(t.Context(), pipe.Copy{Into: "u"})), penstock.ErrNotFound)
	laketest.Is(t, laketest.Err(l.Copy(t.Context(), pipe.Copy{Into: "t", From: "out"})), penstock.ErrNotFound)
	laketest.Equal(t, l.Rows(), "")
}

func TestOnError(t *testing.T) {
	const twoBadOfFour = "1\nx\n3\ny\n"
	for _, c := range []struct {
		mode        pipe.OnError
		file, rows  string
		status      loadmeta.Status
		seen, limit int64
	}{
		{pipe.Abort, "1\n2\n", "1 2", loadmeta.Loaded, 0, 1},
		{pipe.Continue, twoBadOfFour, "1 3", loadmeta.PartiallyLoaded, 2, 4},
		{"continue", "x\ny\n", "", loadmeta.Failed, 2, 2},
		{pipe.Continue, "", "", loadmeta.Loaded, 0, 1},
		{pipe.SkipFile, twoBadOfFour, "", loadmeta.Failed, 2, 1},
		{pipe.SkipFile, "1\n", "1", loadmeta.Loaded, 0, 1},
		{pipe.SkipFileAt(2), twoBadOfFour, "", loadmeta.Failed, 2, 2},
		{pipe.SkipFileAt(3), twoBadOfFour, "1 3", loadmeta.PartiallyLoaded, 2, 3},
		{pipe.SkipFileAt(0), "1\n", "", loadmeta.Failed, 0, 0},
		{pipe.SkipFileAbove(50), twoBadOfFour, "1 3", loadmeta.PartiallyLoaded, 2, 2},
		{pipe.SkipFileAbove(49.9), twoBadOfFour, "", loadmeta.Failed, 2, 1},
		{pipe.SkipFileAbove(0), "1\n", "1", loadmeta.Loaded, 0, 1},
		{pipe.SkipFileAbove(100.0 / 3000), twoBadOfFour, "", loadmeta.Failed, 2, 1},
		{pipe.SkipFileAbove(1.0 / 3000), "1\n", "1", loadmeta.Loaded, 0, 1},
		{pipe.SkipFileAbove(100), "x\n", "", loadmeta.Failed, 1, 1},
	} {
		t.Run(string(c.mode), func(t *testing.T) {
			l := laketest.New(t, "id INT")
			l.Put("a", c.file)
			result := l.Load(pipe.Copy{OnError: c.mode})
			o := result.Files[0]
			laketest.Equal(t, l.Rows(), c.rows)
			laketest.Equal(t, o.Status, c.status)
			laketest.Equal(t, [...]int64{o.RowsParsed, o.RowsLoaded, o.ErrorsSeen, o.ErrorLimit},
				[...]int64{int64(strings.Count(c.file, "\n")), int64(len(strings.Fields(c.rows))), c.seen, c.limit})
			laketest.Equal(t, result.Err() == nil, c.status == loadmeta.Loaded)

			again := l.Load(pipe.Copy{OnError: c.mode}).Files[0]
			laketest.Equal(t, again.Reason == loadmeta.AlreadyLoaded, c.status != loadmeta.Failed)
		})
	}
}

func TestAbortNamesTheFirstBadRowOfTheFirstBadFile(t *testing.T) {
	l := laketest.New(t, "id INT, n INT")
	l.Put("a", "1,1")
	l.Put("b", strings.Repeat("1,1\n", 9999)+"2,x\n3,y\n")
	l.Put("c", "z,1")
	e := rowError(t, laketest.Err(l.Copy(t.Context(), laketest.FromIn(pipe.Copy{Purge: true}))))
	laketest.Equal(t, fmt.Sprintln(e.File, e.Line, e.Character, e.Column, e.Code), "b 10000 3 n 100038\n")
	laketest.Equal(t, l.Rows(), "")
	laketest.Equal(t, staged(t, l), "a b c")
}

func TestReturnFailedOnly(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("a", "1")
	l.Put("b", "2\nx")
	l.Put("c", "y")
	result := l.Load(pipe.Copy{OnError: pipe.Continue, ReturnFailedOnly: true})
	laketest.Equal(t, brief(result), "b=PARTIALLY_LOADED c=LOAD_FAILED")
	laketest.Equal(t, [...]int64{result.RowsLoaded, result.ErrorsSeen}, [...]int64{2, 2})
	laketest.Says(t, result.Err(), "2 files did not load in full, with 2 errors")
	laketest.Equal(t, rowError(t, result.Err()).Record, "x")
}

func TestProgress(t *testing.T) {
	l := laketest.New(t, "id INT, s VARCHAR")
	large := wide(1, 3000)
	l.Put("a", large)
	l.Put("b", "x,y\n")
	var last pipe.Progress
	var midway bool
	l.Load(pipe.Copy{OnError: pipe.Continue, Progress: func(p pipe.Progress) {
		if p.BytesRead < last.BytesRead || p.RowsParsed < last.RowsParsed || p.FilesDone < last.FilesDone {
			t.Errorf("progress went back from %+v to %+v", last, p)
		}
		last, midway = p, midway || p.RowsParsed > 1 && p.RowsParsed < 3000 && p.BytesRead > 4
	}})
	size := int64(len(large) + 4)
	laketest.Equal(t, last, pipe.Progress{Files: 2, FilesDone: 2, Bytes: size, BytesRead: size, RowsParsed: 3001, ErrorsSeen: 1})
	laketest.Equal(t, midway, true)
}

func TestSmallFilesShareADataFile(t *testing.T) {
	l := laketest.New(t, "id INT")
	ids := make([]string, 300)
	for i := range ids {
		ids[i] = strconv.Itoa(i)
		l.Put(fmt.Sprintf("%04d", i), ids[i])
	}
	l.Load(pipe.Copy{})
	laketest.Equal(t, l.Rows(), strings.Join(ids, " "))
	laketest.Equal(t, len(l.Live()), 1)
}

func TestLargeFilesAmongSmallOnes(t *testing.T) {
	const rows = 17 << 10 // over a row group
	l := laketest.OnDisk(t, "id INT, s VARCHAR")
	for i, content := range []string{"1,a", wide(2, rows) + "x,bad", "3,c", wide(4, rows), "5,e"} {
		l.Put(strconv.Itoa(i+1), content)
	}
	laketest.Equal(t, brief(l.Load(pipe.Copy{OnError: pipe.SkipFile})), "1=LOADED 2=LOAD_FAILED 3=LOADED 4=LOADED 5=LOADED")
	laketest.Equal(t, l.Rows("id"), "1 3 "+strings.Repeat("4 ", rows)+"5")
	laketest.Equal(t, len(l.Live()), 3)
	laketest.Equal(t, l.Stored(), 4) // and one of rejects
}
