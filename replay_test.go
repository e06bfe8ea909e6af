package penstock_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

func mustExec(t *testing.T, l *laketest.Lake, script string) {
	t.Helper()
	rows, err := l.Exec(t.Context(), script)
	laketest.Check(t, err)
	rows.Release()
}

// replay checks the counts, as "loaded kept".
func replay(t *testing.T, l *laketest.Lake, want string) *pipe.ReplayResult {
	t.Helper()
	result, err := l.Replay(t.Context(), l.T)
	laketest.Check(t, err)
	if got := fmt.Sprint(result.RowsLoaded, result.RowsKept); got != want {
		t.Errorf("the replay gave %+v, want the counts %s", result, want)
	}
	return result
}

func keptRecords(t *testing.T, l *laketest.Lake) string {
	t.Helper()
	var records []string
	for _, r := range laketest.Collect(t, l.LoadMetadata(l.T).Errors(t.Context(), time.Time{}, time.Time{})) {
		records = append(records, strings.TrimSpace(r.Record))
	}
	for _, r := range laketest.Collect(t, l.LoadMetadata(l.T).StreamRejects(t.Context(), time.Time{}, time.Time{})) {
		records = append(records, strings.TrimSpace(r.Record))
	}
	return strings.Join(records, " ")
}

func appendLines(t *testing.T, l *laketest.Lake, options channel.Options, lines string) *channel.Channel {
	t.Helper()
	ch, err := l.OpenChannel(t.Context(), l.T, "c", options)
	laketest.Check(t, err)
	laketest.Check(t, ch.Append(t.Context(), "", channel.NDJSON([]byte(lines))))
	laketest.Check(t, l.Flush(t.Context()))
	return ch
}

const allowNullNames = "ALTER TABLE t ALTER COLUMN name DROP NOT NULL"

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text)) // a buffer cannot fail
	_ = w.Close()
	return packed.String()
}

func TestReplayReadsRejectsAsTheirLoadDid(t *testing.T) {
	const columns = "id INT, name VARCHAR NOT NULL"
	cases := []struct {
		name, content string
		copy          pipe.Copy
		want          string
	}{
		{"by position", "1,a\n2,\n3,c\n4,", pipe.Copy{}, "1|a 3|c 2|NULL 4|NULL"},
		{"by a header", "title\r\nname;id\r\na;1\r\n;2\r\nend\r\n",
			pipe.Copy{Format: format.CSV{FieldDelimiter: ";", SkipLines: 1, SkipTrailer: 1, Header: true}}, "1|a 2|NULL"},
		{"detected and compressed", gzipped("\ufeffname\tid\na\t1\n\t2\n"), pipe.Copy{Format: format.Auto{}}, "1|a 2|NULL"},
		{"UTF-16", "\xff\xfe1\x00,\x00a\x00\n\x002\x00,\x00\n\x00", pipe.Copy{}, "1|a 2|NULL"},
		{"its own delimiter", "1,a~2,~3,~", pipe.Copy{Format: format.CSV{RecordDelimiter: "~"}}, "1|a 2|NULL 3|NULL"},
		{"a column list", "x,y\na,1\n,2\n", pipe.Copy{Columns: []string{"name", "id"}, Format: &format.CSV{Header: true}}, "1|a 2|NULL"},
		{"an array", `[{"id":1,"name":"a"}, {"id":
2}, {"id":3}]`, pipe.Copy{Format: format.JSON{StripOuterArray: true}}, "1|a 2|NULL 3|NULL"},
		{"a transformation", "a\n\"\"\nb\n\"\"\n", pipe.Copy{Select: []string{"METADATA$FILE_ROW_NUMBER", "NULLIF(UPPER($1), '')"}}, "1|A 3|B 2|NULL 4|NULL"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			l := laketest.New(t, columns)
			l.Put("f", c.content)
			c.copy.OnError, c.copy.Purge = pipe.Continue, true
			bad := l.Load(c.copy).ErrorsSeen
			before := keptRecords(t, l)

			laketest.Equal(t, int64(len(replay(t, l, fmt.Sprint(0, bad)).Errors)), bad)
			laketest.Equal(t, keptRecords(t, l), before)

			mustExec(t, l, allowNullNames)
			replay(t, l, fmt.Sprint(bad, 0))
			replay(t, l, "0 0")
			laketest.Equal(t, l.Rows(), c.want)
			laketest.Equal(t, keptRecords(t, l), "")
		})
	}
}

func TestReplayKeepsWhatStillDoesNotFit(t *testing.T) {
	l := laketest.New(t, "id INT, name VARCHAR NOT NULL, origin VARCHAR")
	l.Put("a.csv", "1,a\n2,\nx,\n\"4\"4,d\n")
	l.Put("b.csv", "5,\n6,f\n")
	l.Load(pipe.Copy{OnError: pipe.Continue, IncludeMetadata: map[string]pipe.Metadata{"origin": pipe.FileName}})
	mustExec(t, l, allowNullNames)

	result := replay(t, l, "2 2")
	laketest.Equal(t, l.Rows(), "1|a|a.csv 6|f|b.csv 2|NULL|a.csv 5|NULL|b.csv")
	laketest.Equal(t, keptRecords(t, l), `x, "4"4,d`)
	laketest.Says(t, &result.Errors[0], `file "a.csv", line 3, character 1, column "id"`)
	laketest.Equal(t, strings.Contains(result.Warnings[0], "malformed"), true)

	l.Advance(65 * laketest.Day)
	l.Load(pipe.Copy{Prefix: "none"})
	l.Advance(2 * time.Hour)
	laketest.Check(t, l.Sweep(t.Context()))
	verified, err := l.Verify(t.Context())
	laketest.Check(t, err)
	laketest.Equal(t, fmt.Sprint(verified.Rows, verified.Problems), "4 []") // what was left has expired with its load
}

func TestReplayAfterColumnsComeAndGo(t *testing.T) {
	cases := []struct {
		name, columns, content string
		format                 format.Format
		fix, want              string
	}{
		{"one JSON column is left", "a VARIANT, b INT NOT NULL", `{"a":1,"b":1} {"a":2}`, format.JSON{},
			"ALTER TABLE t DROP COLUMN b", "1 2"},
		{"no key had a column", "a INT", `{"a":1} {"b":2}`, format.JSON{},
			"ALTER TABLE t ADD COLUMN b INT", "1|NULL NULL|2"},
		{"a field was no JSON", "a INT, b VARIANT", "1,1\n2,{x\n", format.CSV{},
			"ALTER TABLE t DROP COLUMN b; ALTER TABLE t ADD COLUMN b VARCHAR", "1|NULL 2|{x"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			l := laketest.New(t, c.columns)
			l.Put("f", c.content)
			l.Load(pipe.Copy{Format: c.format, OnError: pipe.Continue})
			mustExec(t, l, c.fix)
			replay(t, l, "1 0")
			laketest.Equal(t, l.Rows(), c.want)
		})
	}
}

func TestAReadOnlyDBNeitherReplaysNorErases(t *testing.T) {
	reader := laketest.OnDisk(t, "id INT, email VARCHAR").Peer(penstock.Options{ReadOnly: true})
	laketest.Is(t, laketest.Err(reader.Replay(t.Context(), reader.T)), penstock.ErrReadOnly)
	laketest.Is(t, laketest.Err(reader.Erase(t.Context(), eraseZelda)), penstock.ErrReadOnly)
}

func TestReplayOfFieldsThatGoByPosition(t *testing.T) {
	load := func(t *testing.T) *laketest.Lake {
		l := laketest.New(t, "id INT, name VARCHAR NOT NULL")
		l.Put("f", "1,a\n2,\n3,c,new\n")
		l.Load(pipe.Copy{OnError: pipe.Continue})
		return l
	}
	t.Run("the table gains a column", func(t *testing.T) {
		l := load(t)
		mustExec(t, l, allowNullNames+"; ALTER TABLE t ADD COLUMN note VARCHAR")
		replay(t, l, "2 0")
		laketest.Equal(t, l.Rows(), "1|a|NULL 2|NULL|NULL 3|c|new")
	})
	t.Run("its columns shift", func(t *testing.T) {
		l := load(t)
		mustExec(t, l, "ALTER TABLE t DROP COLUMN name; ALTER TABLE t ADD COLUMN x VARCHAR; ALTER TABLE t ADD COLUMN y VARCHAR")
		laketest.Equal(t, len(replay(t, l, "0 2").Warnings), 2)
	})
}

func TestReplayDoublesNoRowOfAFileThatIsLoadedAgain(t *testing.T) {
	const columns = "id INT, name VARCHAR NOT NULL"
	t.Run("it failed", func(t *testing.T) {
		l := laketest.New(t, columns)
		l.Put("f", "1,a\n2,\n")
		l.Load(pipe.Copy{OnError: pipe.SkipFile})
		mustExec(t, l, allowNullNames)
		replay(t, l, "0 1")
		laketest.Equal(t, l.Rows(), "")
	})
	t.Run("it is forced", func(t *testing.T) {
		l := laketest.New(t, columns)
		l.Put("f", "1,a\n2,\n")
		l.Load(pipe.Copy{OnError: pipe.Continue})
		mustExec(t, l, allowNullNames)
		l.Load(pipe.Copy{Force: true, DeleteWhere: "TRUE"})
		laketest.Equal(t, strings.Contains(replay(t, l, "0 1").Warnings[0], "a later load"), true)
		laketest.Equal(t, l.Rows(), "1|a 2|NULL")
	})
	t.Run("its torn end is completed", func(t *testing.T) {
		l := laketest.New(t, columns)
		l.Put("f", "1,a\n2,\n3,")
		l.Load(pipe.Copy{OnError: pipe.Continue})
		l.Put("f", "1,a\n2,\n3,c\n")
		l.Load(pipe.Copy{OnError: pipe.Continue})
		mustExec(t, l, allowNullNames)
		replay(t, l, "1 1")
		laketest.Equal(t, l.Rows(), "1|a 3|c 2|NULL")
	})
}

func TestReplayOfAPipesRejects(t *testing.T) {
	l := laketest.New(t, "id INT, name VARCHAR NOT NULL")
	p, err := l.CreatePipe(t.Context(), "p", laketest.FromIn(pipe.Copy{OnError: pipe.Continue}))
	laketest.Check(t, err)
	for i, fix := range []string{"TRUNCATE TABLE t", allowNullNames} {
		path := fmt.Sprint(i)
		l.Put(path, path+",a\n"+path+",\n")
		laketest.Check(t, laketest.Err(p.Refresh(t.Context(), pipe.Refresh{})))
		laketest.Check(t, p.Drain(t.Context()))
		mustExec(t, l, fix)
	}
	replay(t, l, "1 0")
	laketest.Equal(t, l.Rows(), "1|a 1|NULL")
}

func TestReplayFromTheStagedFile(t *testing.T) {
	load := func(t *testing.T) *laketest.Lake {
		l := laketest.New(t, "id INT, name BINARY NOT NULL")
		mustExec(t, l, `CREATE TABLE source ("id" INT, "name" BINARY); INSERT INTO source VALUES (1, NULL), (2, TO_BINARY('FF')), (3, NULL);
			COPY INTO @in/f FROM source FILE_FORMAT = (TYPE = PARQUET) HEADER = TRUE SINGLE = TRUE`)
		l.Load(pipe.Copy{Format: format.Auto{}, OnError: pipe.Continue})
		mustExec(t, l, allowNullNames)
		return l
	}
	t.Run("Parquet", func(t *testing.T) {
		l := load(t)
		replay(t, l, "2 0")
		laketest.Equal(t, l.Rows(), "2|ff 1|NULL 3|NULL")
	})
	t.Run("it has changed", func(t *testing.T) {
		l := load(t)
		l.Put("f", "other bytes")
		laketest.Equal(t, strings.Contains(replay(t, l, "0 2").Warnings[0], "has changed"), true)
	})
	t.Run("redacted", func(t *testing.T) {
		l := laketest.OnDisk(t, "id INT, name VARCHAR NOT NULL", table.Options{RedactRejects: true})
		l.Put("f", gzipped("1,a\n2,\n"))
		l.Load(pipe.Copy{OnError: pipe.Continue})
		mustExec(t, l, allowNullNames)
		replay(t, l, "1 0")
		laketest.Equal(t, l.Rows(), "1|a 2|NULL")
	})
}

func TestReplayOfAChannelsRejects(t *testing.T) {
	const lines = `{"id":1,"name":"a"}` + "\n" + `{"id":2,"note":"n"}` + "\n" + `{"id":` + "\n"
	t.Run("a column is added", func(t *testing.T) {
		l := laketest.New(t, "id INT, name VARCHAR")
		appendLines(t, l, channel.Options{}, lines)
		laketest.Check(t, l.T.AddColumn(t.Context(), table.Column{Name: "note", Type: "VARCHAR"}))
		replay(t, l, "1 1")
		laketest.Equal(t, l.Rows(), "1|a|NULL 2|NULL|n")
		laketest.Equal(t, keptRecords(t, l), `{"id":`)
	})
	t.Run("no key had a column", func(t *testing.T) {
		l := laketest.New(t, "id INT")
		appendLines(t, l, channel.Options{}, `{"note":"n"}`)
		laketest.Check(t, l.T.AddColumn(t.Context(), table.Column{Name: "note", Type: "VARCHAR"}))
		replay(t, l, "1 0")
		laketest.Equal(t, l.Rows(), "NULL|n")
	})
	t.Run("its pipe is fixed", func(t *testing.T) {
		l := laketest.New(t, "v VARIANT")
		const create = "CREATE OR REPLACE PIPE p AS COPY INTO t FROM (SELECT %s($1:v::VARCHAR) FROM TABLE(DATA_SOURCE(TYPE => 'STREAMING')))"
		mustExec(t, l, fmt.Sprintf(create, "PARSE_JSON"))
		appendLines(t, l, channel.Options{Pipe: "p"}, `{"v":"{x"}`)
		mustExec(t, l, fmt.Sprintf(create, "TO_VARIANT"))
		replay(t, l, "1 0")
		laketest.Equal(t, l.Rows(), `"{x"`)
	})
	t.Run("the table evolves", func(t *testing.T) {
		l := laketest.New(t, "id INT, name VARCHAR")
		appendLines(t, l, channel.Options{}, lines)
		laketest.Check(t, l.T.SetOptions(t.Context(), table.Options{Evolve: true}))
		replay(t, l, "1 1")
		laketest.Equal(t, l.Rows(), "1|a|NULL 2|NULL|n")
	})
	t.Run("its Match holds", func(t *testing.T) {
		l := laketest.New(t, "id INT, name VARCHAR NOT NULL")
		appendLines(t, l, channel.Options{Match: format.ByName}, lines)
		mustExec(t, l, allowNullNames)
		replay(t, l, "1 1")
		laketest.Equal(t, l.Rows(), "1|a 2|NULL")
	})
	t.Run("its pipe holds", func(t *testing.T) {
		l := laketest.New(t, "id INT, name VARCHAR NOT NULL")
		laketest.Check(t, laketest.Err(l.CreatePipe(t.Context(), "p", pipe.Copy{Into: "t", From: pipe.Streaming, Select: []string{"$1:id * 10", "$1:name"}})))
		appendLines(t, l, channel.Options{Pipe: "p"}, lines)
		mustExec(t, l, allowNullNames)
		replay(t, l, "1 1")
		laketest.Equal(t, l.Rows(), "10|a 20|NULL")
	})
}

func TestReplaysThatRaceLoadEachRejectOnce(t *testing.T) {
	const rejects = 10_000 // several parts
	l := laketest.OnDisk(t, "id INT, name VARCHAR NOT NULL")
	var text strings.Builder
	text.WriteString("0,a\n")
	for id := range rejects {
		fmt.Fprintf(&text, "%d,\n", id+1)
	}
	l.Put("f", text.String())
	l.Load(pipe.Copy{OnError: pipe.Continue})
	mustExec(t, l, allowNullNames)

	var replays sync.WaitGroup
	for _, peer := range []*laketest.Lake{l, l, l.Peer(penstock.Options{})} {
		replays.Go(func() {
			if _, err := peer.Replay(t.Context(), peer.T); err != nil {
				t.Error(err)
			}
		})
	}
	replays.Wait()
	rows, err := l.Exec(t.Context(), "SELECT COUNT(*), COUNT(DISTINCT id) FROM t")
	laketest.Check(t, err)
	laketest.Equal(t, laketest.Drain(t, rows), "10001|10001")
	verified, err := l.Verify(t.Context())
	laketest.Check(t, err)
	laketest.Equal(t, len(verified.Problems), 0)
}

func TestReplayLosesNoFieldOfARenamedColumn(t *testing.T) {
	l := laketest.New(t, "id INT, name VARCHAR NOT NULL")
	appendLines(t, l, channel.Options{Match: format.ByName}, `{"id":2}`)
	mustExec(t, l, allowNullNames+"; ALTER TABLE t RENAME COLUMN id TO number")
	laketest.Equal(t, strings.Contains(replay(t, l, "0 1").Warnings[0], `the name "id"`), true)

	mustExec(t, l, "ALTER TABLE t RENAME COLUMN number TO id")
	replay(t, l, "1 0")
	laketest.Equal(t, l.Rows(), "2|NULL")
}
