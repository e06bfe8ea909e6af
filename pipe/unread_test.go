package pipe_test

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock/penstock"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

var troubledFiles = map[string]string{
	"bad.json":    `[{"id":"x"}, {"id":"y"}]`,
	"broken.json": `[{"id":1}, {"id":"x"}, {"id":3 "id":4}, {"id":5}]`,
	"good.json":   `[{"id":6}]`,
	"part.json":   `[{"id":7}, {"id":"x"}]`,
}

var troubledPaths = []string{"bad.json", "broken.json", "good.json", "part.json", "absent.json"}

const (
	troubledCounts = `bad.json LOAD_FAILED rejected=2 unread=false errors=2
broken.json LOAD_FAILED rejected=1 unread=true errors=2
good.json LOADED rejected=0 unread=false errors=0
part.json PARTIALLY_LOADED rejected=1 unread=false errors=1
`
	absentCounts = "absent.json LOAD_FAILED rejected=0 unread=true errors=1\n"
)

func loadOfTroubled(l *laketest.Lake) pipe.Copy {
	for path, content := range troubledFiles {
		l.Put(path, content)
	}
	return pipe.Copy{Format: format.JSON{StripOuterArray: true}, OnError: pipe.Continue}
}

func errorCounts(outcomes []loadmeta.Outcome) string {
	var text strings.Builder
	for _, o := range outcomes {
		fmt.Fprintf(&text, "%s %s rejected=%d unread=%t errors=%d\n", o.Path, o.Status, o.RowsRejected, o.Unread, o.ErrorsSeen)
	}
	return text.String()
}

func errorCountsOfEntries(entries []*loadmeta.Entry) string {
	var outcomes []loadmeta.Outcome
	for _, entry := range entries {
		outcomes = append(outcomes, entry.Outcome)
	}
	return errorCounts(outcomes)
}

func TestCopyCountsRejectedRowsApartFromUnreadFiles(t *testing.T) {
	l := laketest.New(t, "id INT")
	c := loadOfTroubled(l)
	c.Files = troubledPaths
	result := l.Load(c)

	laketest.Equal(t, errorCounts(result.Files), troubledCounts+absentCounts)
	laketest.Equal(t, result.RowsRejected, 4)
	laketest.Equal(t, result.FilesUnread, 2)
	laketest.Equal(t, result.ErrorsSeen, 6)
	laketest.Equal(t, l.Rows(), "6 7")
	laketest.Equal(t, errorCountsOfEntries(history(t, l)), troubledCounts)
}

func TestPipeCountsRejectedRowsApartFromUnreadFiles(t *testing.T) {
	r := newRig(t, "")
	r.create(loadOfTroubled(r.Lake))
	r.insert(troubledPaths...)
	r.drainTo("6 7")
	laketest.Equal(t, errorCountsOfEntries(r.entries()), absentCounts+troubledCounts)
}

func TestUnreadFilesAreRecognizedInRecordsOfVersion1(t *testing.T) {
	laketest.SQLiteOnly(t)
	dir := t.TempDir()
	l := laketest.Open(t, dir, penstock.Options{}).Define("id INT")
	p, err := l.CreatePipe(t.Context(), "p", laketest.FromIn(loadOfTroubled(l)))
	laketest.Check(t, err)
	laketest.Check(t, laketest.Err(p.InsertFiles(t.Context(), troubledPaths...)))
	laketest.Check(t, p.Drain(t.Context()))

	// A record of version 1 differs only in lacking the flag.
	catalog, err := sql.Open("sqlite", filepath.Join(dir, "catalog.db"))
	laketest.Check(t, err)
	changed, err := catalog.ExecContext(t.Context(), `UPDATE file_loads SET details = json_remove(details, '$.unread') WHERE details LIKE '%"unread"%'`)
	laketest.Check(t, err)
	records, err := changed.RowsAffected()
	laketest.Check(t, err)
	laketest.Equal(t, records, 4)
	laketest.Check(t, catalog.Close())

	laketest.Equal(t, errorCountsOfEntries(history(t, l)), absentCounts+troubledCounts)
}
