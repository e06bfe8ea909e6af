package pipe_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

func gzipMember(t *testing.T, text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	laketest.Check(t, laketest.Err(w.Write([]byte(text))))
	laketest.Check(t, w.Close())
	return out.String()
}

// avroBlocks returns a file in n parts, each of which ends with a block of one row.
func avroBlocks(n int) (parts []string) {
	const schema = `{"type":"record","name":"R","fields":[{"name":"id","type":"long"},{"name":"n","type":"long"}]}`
	const syncMarker = "0123456789abcdef"
	long := func(n int) string { return string(binary.AppendVarint(nil, int64(n))) }
	sized := func(text string) string { return long(len(text)) + text }
	for id := 1; id <= n; id++ {
		parts = append(parts, long(1)+sized(long(id)+long(id*100))+syncMarker)
	}
	header := "Obj\x01" + long(1) + sized("avro.schema") + sized(schema) + long(0) + syncMarker
	parts[0] = header + parts[0]
	return parts
}

func utf16Text(ascii string) string { return strings.Join(strings.Split(ascii, ""), "\x00") + "\x00" }

func TestAGrownFileLoadsOnlyItsNewRecords(t *testing.T) {
	header := format.CSV{Header: true}
	for name, c := range map[string]struct {
		format format.Format
		parts  []string // appended in turn, with a COPY after each
	}{
		"lines":                {nil, []string{"1,100\n", "2,200\n", "3,300\n"}},
		"no last line end":     {nil, []string{"1,100", "\n2,200", "\n", "3,300"}},
		"CRLF":                 {nil, []string{"1,100\r\n2,200", "\r\n3,300\r\n"}},
		"between CR and LF":    {nil, []string{"1,100\r\n2,200\r", "\n3,300\r\n"}},
		"a header":             {header, []string{"n,id\n", "100,1\n", "200,2\n300,3\n"}},
		"a torn header":        {header, []string{"id", ",n\n1,100\n2,200\n3,300\n"}},
		"empty at first":       {nil, []string{"", "1,100\n2,200\n3,300\n"}},
		"detected":             {format.Auto{}, []string{"\ufeffid;n\n1;100\n", "2;200\n3;300\n"}},
		"UTF-16":               {nil, []string{"\xff\xfe" + utf16Text("1,100\n2,200\n"), utf16Text("3,300\n")}},
		"JSON":                 {format.JSON{}, []string{`{"id":1,"n":100}`, "\n" + `{"id":2,"n":200} {"id":3,"n":300}`}},
		"gzip members":         {nil, []string{gzipMember(t, "1,100\n"), gzipMember(t, "2,200\n3,300\n")}},
		"another delimiter":    {format.CSV{RecordDelimiter: "|"}, []string{"1,100", "|2,200|", "3,300"}},
		"a trailer":            {format.CSV{SkipTrailer: 1}, []string{"1,100\n2,200\n", "3,300\nend\n"}},
		"Avro blocks":          {format.Avro{}, avroBlocks(3)},
		"a rejected torn row":  {nil, []string{"1,100\n2", ",200\n3,300\n"}},
		"a rejected torn JSON": {format.JSON{}, []string{`{"id":1,"n":100}` + "\n" + `{"id":2,"n":2`, "00}\n" + `{"id":3,"n":300}`}},
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.New(t, "id INT, n INT")
			load := pipe.Copy{Format: c.format, OnError: pipe.Continue}
			if name == "UTF-16" {
				load.Format = format.CSV{Encoding: "UTF-16"}
			}
			for i := range c.parts {
				l.Put("a", strings.Join(c.parts[:i+1], ""))
				l.Load(load)
			}
			laketest.Equal(t, brief(l.Load(load)), "a=before")
			laketest.Equal(t, l.Rows(), "1|100 2|200 3|300")
		})
	}
}

func TestAGrownFileKeepsItsLineAndRowNumbers(t *testing.T) {
	const oldRows = 3000 // of several chunks
	l := laketest.New(t, "id INT, text STRING, row INT")
	load := pipe.Copy{Format: format.CSV{Header: true}, OnError: pipe.Continue, IncludeMetadata: map[string]pipe.Metadata{"row": pipe.FileRowNumber}}
	old := "id,text\nbad,old\n" + wide(1, oldRows-1)
	l.Put("a", old)
	l.Load(load)
	laketest.Check(t, laketest.Err(l.T.Delete(t.Context(), "id = 1")))
	l.Put("a", old+"2,\"two\nlines\"\nbad,new\n3,x\n")

	bad := laketest.Collect(t, l.Validate(t.Context(), laketest.FromIn(load), pipe.ReturnErrors))
	laketest.Equal(t, len(bad), 1)
	o := l.Load(load).Files[0]
	laketest.Equal(t, fmt.Sprint(o.RowsParsed, o.RowsLoaded, o.FirstError.Line, o.FirstError.Row), "3 2 3004 3002")
	laketest.Equal(t, l.Rows("id", "row"), "2|3001 3|3003")
}

func TestAFileWhoseTornEndWasLoadedIsRefused(t *testing.T) {
	l := laketest.New(t, "id INT, n INT")
	l.Put("a", "1,100\n2,2")
	l.Load(pipe.Copy{})
	l.Put("a", "1,100\n2,200\n3,300\n")
	_, err := l.Copy(t.Context(), laketest.FromIn(pipe.Copy{Purge: true}))
	laketest.Says(t, err, `"2,2", was incomplete`)
	laketest.Equal(t, rowError(t, err).Line, 2)
	laketest.Equal(t, brief(l.Load(pipe.Copy{OnError: pipe.Continue, Purge: true})), "a=LOAD_FAILED")
	laketest.Equal(t, l.Rows(), "1|100 2|2")

	l.Load(pipe.Copy{Force: true, DeleteWhere: "id < 3"})
	l.Put("a", "1,100\n2,200\n3,300\n4,400\n")
	l.Load(pipe.Copy{})
	laketest.Equal(t, l.Rows(), "1|100 2|200 3|300 4|400")
}

func TestWhenAFileLoadsWhole(t *testing.T) {
	for name, c := range map[string]struct {
		versions []string
		last     pipe.Copy
		want     string
	}{
		"forced":              {[]string{"1\n", "1\n2\n"}, pipe.Copy{Force: true}, "1 1 2"},
		"its rows deleted":    {[]string{"1\n", "1\n2\n"}, pipe.Copy{DeleteWhere: "id = 1"}, "1 2"},
		"rewritten":           {[]string{"1\n", "3\n2\n"}, pipe.Copy{}, "1 3 2"},
		"like an older start": {[]string{"1\n", "5\n", "1\n2\n"}, pipe.Copy{}, "1 5 1 2"},
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.New(t, "id INT")
			for _, version := range c.versions {
				l.Load(pipe.Copy{})
				l.Put("a", version)
			}
			l.Load(c.last)
			laketest.Equal(t, l.Rows(), c.want)
		})
	}
}

func TestTwoCopiesOfAGrowingFileRace(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("a", "1\n")
	l.Load(pipe.Copy{})
	l.Put("a", "1\n2\n")
	l.Load(pipe.Copy{Progress: onceRead(func() {
		l.Put("a", "1\n2\n3\n")
		l.Load(pipe.Copy{})
	})})
	laketest.Equal(t, l.Rows(), "1 2 3")
}

func TestAPipeLoadsTheNewRecordsOfAGrownFile(t *testing.T) {
	r := piped(t, pipe.Copy{}, pipe.Options{Poll: time.Minute, EveryVersion: true})
	r.Put("a", "1\n")
	r.drainTo("1")
	r.Put("a", "1\n2\n")
	r.drainTo("1 2")
	r.Put("a", "1\n2\n3\n")
	r.Load(pipe.Copy{})
	r.Put("a", "1\n2\n3\n4\n")
	r.drainTo("1 2 3 4")

	r.Advance(100 * day)
	r.drainTo("1 2 3 4")
	r.Put("a", "1\n2\n3\n4\n5")
	r.drainTo("1 2 3 4 5")
	r.Put("a", "1\n2\n3\n4\n55\n")
	r.drainTo("1 2 3 4 5")
	contains(t, r.told("a"), "was incomplete")
}

func TestOnceItsNameIsFreeAGrownFileLoadsWhatWasSkipped(t *testing.T) {
	r := piped(t, pipe.Copy{}, pipe.Options{Poll: time.Minute})
	r.Put("a", "1\n")
	r.drainTo("1")
	r.Put("a", "1\n2\n")
	r.drainTo("1")
	r.Advance(15 * day)
	r.drainTo("1")
	r.Put("a", "1\n2\n3\n")
	r.drainTo("1 2 3")
}

func TestANewFileInThePlaceOfAPurgedOneLoadsWhole(t *testing.T) {
	l := laketest.OnDisk(t, "n INT")
	for _, content := range []string{"1\n", "1\n2\n"} {
		l.Put("batch.csv", content)
		l.Load(pipe.Copy{Purge: true})
	}
	laketest.Equal(t, l.Rows(), "1 1 2")
}
