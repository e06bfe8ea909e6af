package penstock_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

const email = "zelda.secret@example.com"

var eraseZelda = penstock.Erasure{Table: "t", Where: "email = ?", Args: []any{email}, Text: email}

// lakeWithZelda has the email in every place that an erasure must reach.
func lakeWithZelda(t *testing.T) (l *laketest.Lake, dir string) {
	t.Helper()
	dir = t.TempDir()
	l = laketest.Open(t, dir, penstock.Options{}).Define("id INT, email VARCHAR")
	l.Put("bulk/1", "1,ann@example.com\n2,"+email+"\n"+email+",swapped\nbad,bob@example.com\n")
	l.Load(pipe.Copy{Prefix: "bulk/", OnError: pipe.Continue})

	l.Put("pipe/1", email+",failed\n")
	p, err := l.CreatePipe(t.Context(), "p", laketest.FromIn(pipe.Copy{Prefix: "pipe/"}))
	laketest.Check(t, err)
	laketest.Check(t, laketest.Err(p.Refresh(t.Context(), pipe.Refresh{})))
	laketest.Check(t, p.Drain(t.Context()))

	appendLines(t, l, channel.Options{}, `{"id":3,"email":"`+email+`"}`+"\n"+`{"id":"`+email+`"}`+"\n")
	laketest.Check(t, l.T.Compact(t.Context()))
	mustExec(t, l, `CREATE TABLE dropped AS SELECT * FROM t; DROP TABLE dropped;
		CREATE TABLE other AS SELECT * FROM t; DELETE FROM other WHERE id > 1;
		CREATE STAGE scratch; COPY INTO @scratch FROM t FILE_FORMAT = (TYPE = CSV COMPRESSION = NONE); DROP STAGE scratch`)
	return l, dir
}

func TestErasureLeavesNoByte(t *testing.T) {
	l, dir := lakeWithZelda(t)
	laketest.Equal(t, len(filesWith(t, dir, email)) >= 8, true)

	report, err := l.Erase(t.Context(), eraseZelda)
	laketest.Check(t, err)
	laketest.Equal(t, fmt.Sprint(filesWith(t, dir, email)), "[]")
	laketest.Equal(t, fmt.Sprint(report.Rows, report.Rejects, report.Messages), "2 3 4")
	laketest.Equal(t, l.Rows(), "1|ann@example.com")
	laketest.Equal(t, keptRecords(t, l), "bad,bob@example.com")
	unreached := strings.Join(report.Unreached, "; ")
	for _, want := range []string{`staged files under "test://"`, "backups", "other tables"} {
		laketest.Equal(t, strings.Contains(unreached, want), true)
	}
	laketest.Equal(t, strings.Contains(unreached, "hold"), false)

	laketest.Equal(t, l.Load(pipe.Copy{Prefix: "bulk/"}).RowsLoaded, 0)
	verified, err := l.Verify(t.Context())
	laketest.Check(t, err)
	laketest.Equal(t, len(verified.Problems), 0)
}

func TestErasureFindsTheTextUnderEscapes(t *testing.T) {
	const name = `Zoë "Z" O'Neil & Søn/😀`
	records := map[string]struct {
		format  format.Format
		content string
	}{
		"CSV":  {format.CSV{}, `"Zoë ""Z"" O'Neil & Søn/😀",x`},
		"JSON": {format.JSON{}, `{"id":"Zo\u00eb \"Z\" O\u0027Neil \u0026 S\u00F8n\/\ud83d\ude00"}`},
		"cut":  {format.CSV{}, `"` + strings.Repeat("x", 70) + `Zoë ""Z"" O'Neil & Søn/😀",x`},
	}
	for label, r := range records {
		t.Run(label, func(t *testing.T) {
			dir := t.TempDir()
			l := laketest.Open(t, dir, penstock.Options{}).Define("id INT, email VARCHAR")
			l.Put("f", r.content+"\n")
			l.Load(pipe.Copy{Format: r.format, OnError: pipe.Continue})
			report, err := l.Erase(t.Context(), penstock.Erasure{Text: name})
			laketest.Check(t, err)
			laketest.Equal(t, fmt.Sprint(report.Rejects, report.Messages, filesWith(t, dir, "Zoë \\")), "1 1 []")
		})
	}
}

func TestErasureFindsTheTextInOtherEncodings(t *testing.T) {
	type row struct {
		ID   string
		Body []byte
	}
	l := laketest.New(t, "id INT, body BINARY")
	ch, err := l.OpenChannel(t.Context(), l.T, "c", channel.Options{})
	laketest.Check(t, err)
	rows := []row{{"bad", []byte(email)}, {"bad", []byte("<" + email)}, {"bad", []byte("<<" + email + ">")}, {"bad", []byte("x" + email[1:])}}
	laketest.Check(t, ch.Append(t.Context(), "", channel.Structs(rows...)))
	laketest.Check(t, l.Flush(t.Context()))
	l.Put("utf16", "1,ff\n"+strings.Join(strings.Split(email+"\n", ""), "\x00"))
	l.Load(pipe.Copy{OnError: pipe.Continue})

	report, err := l.Erase(t.Context(), penstock.Erasure{Text: email})
	laketest.Check(t, err)
	laketest.Equal(t, report.Rejects, 4)
	laketest.Equal(t, len(strings.Fields(keptRecords(t, l))), 1)
}

func TestErasureSparesTheRejectsOfOthers(t *testing.T) {
	l := laketest.New(t, "id INT")
	other := strings.Repeat("x", 70) + "zelda.secret@elsewhere.org" // which its message cuts short
	l.Put("f", "1\n"+other+"\n")
	code := l.Load(pipe.Copy{OnError: pipe.Continue}).Files[0].FirstError.Code
	for _, text := range []string{email, code} {
		laketest.Check(t, laketest.Err(l.Erase(t.Context(), penstock.Erasure{Text: text})))
		laketest.Equal(t, keptRecords(t, l), other)
	}
}

func TestErasureReportsWhatItDidNotSearch(t *testing.T) {
	l := laketest.New(t, "id INT")
	for want, e := range map[string]penstock.Erasure{
		"the rejects and the stored messages": {Table: "t", Where: "id = 1"},
		"the columns of numbers":              {Table: "t", Text: "5551234567"},
	} {
		report, err := l.Erase(t.Context(), e)
		laketest.Check(t, err)
		laketest.Equal(t, report.Unreached[0][:len(want)], want)
	}
}

func TestErasureBesideLoadsLosesNoOtherRow(t *testing.T) {
	const appends = 30
	l := laketest.OnDisk(t, "id INT, email VARCHAR")
	appendLines(t, l, channel.Options{}, `{"id":0,"email":"`+email+`"}`)
	peer := l.Peer(penstock.Options{})
	ch, err := peer.OpenChannel(t.Context(), peer.T, "busy", channel.Options{})
	laketest.Check(t, err)
	loaded := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < appends && err == nil; i++ {
			err = errors.Join(ch.Append(t.Context(), "", channel.NDJSON([]byte(`{"id":1}`))), peer.Flush(t.Context()), peer.T.Compact(t.Context()))
		}
		loaded <- err
	}()
	for len(loaded) == 0 {
		laketest.Check(t, laketest.Err(l.Erase(t.Context(), penstock.Erasure{Table: "t", Where: "id = 0"})))
	}
	laketest.Check(t, <-loaded)
	laketest.Equal(t, l.Rows("id")+" ", strings.Repeat("1 ", appends))
}

func TestErasureDeletesWhatACrashLeft(t *testing.T) {
	l, dir := lakeWithZelda(t)
	live := l.Live()[0].Path
	content, err := os.ReadFile(live)
	laketest.Check(t, err)
	laketest.Check(t, os.WriteFile(filepath.Join(filepath.Dir(live), ".penstock-tmp-1-x"), []byte(email), 0o600))
	laketest.Check(t, os.WriteFile(strings.Replace(live, ".parquet", "-uncommitted.parquet", 1), content, 0o600))

	laketest.Check(t, laketest.Err(l.Erase(t.Context(), eraseZelda)))
	laketest.Equal(t, fmt.Sprint(filesWith(t, dir, email)), "[]")
	appendLines(t, l, channel.Options{}, `{"id":4}`) // under a new writer
	laketest.Equal(t, l.Rows("id"), "1 4")
}

func TestErasureReportsWhatHoldsTheTextStill(t *testing.T) {
	l := laketest.New(t, "id INT, email VARCHAR")
	l.Put(email+".csv", "1,write to "+email+"\n")
	l.Load(pipe.Copy{})
	report, err := l.Erase(t.Context(), eraseZelda)
	laketest.Check(t, err)
	laketest.Equal(t, report.Unreached[0], `rows of table "t" that hold the text and that were not deleted`)
	laketest.Equal(t, strings.HasPrefix(report.Unreached[1], "the path of a file in the load history"), true)
}

func TestAMistakenErasureErasesNothing(t *testing.T) {
	l := laketest.New(t, "id INT")
	appendLines(t, l, channel.Options{}, `{"id":"`+email+`"}`)
	for _, e := range []penstock.Erasure{
		{}, {Table: "t"}, {Text: " "}, {Where: "TRUE", Text: email}, {Table: "t", Args: []any{1}, Text: email},
		{Table: "none", Text: email}, {Table: "t", Where: "mail = 1", Text: email}, {Table: "t", Where: "id = ?", Text: email},
	} {
		laketest.Says(t, laketest.Err(l.Erase(t.Context(), e)), "erase: ")
	}
	laketest.Equal(t, strings.Contains(keptRecords(t, l), email), true)
}

func TestAChannelsLastRejectExpiresWithTheReject(t *testing.T) {
	for name, expire := range map[string]func(*laketest.Lake){
		"by age":        func(l *laketest.Lake) { l.Advance(65 * laketest.Day) },
		"by truncation": func(l *laketest.Lake) { laketest.Check(t, l.T.Truncate(t.Context())) },
	} {
		l := laketest.New(t, "id INT")
		ch := appendLines(t, l, channel.Options{}, `{"id":"`+email+`"}`)
		lastReject := func() string {
			status, err := ch.Status(t.Context())
			laketest.Check(t, err)
			return status.LastReject
		}
		laketest.Equal(t, strings.Contains(lastReject(), email), true)
		expire(l)
		laketest.Equal(t, name+lastReject(), name)
	}
}

func filesWith(t *testing.T, dir, text string) []string {
	t.Helper()
	paths, err := laketest.FilesWith(dir, text)
	laketest.Check(t, err)
	return paths
}
