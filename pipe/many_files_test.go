package pipe_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

// One goroutine reads many tiny files in a row, of which any may be bad, or prove to be large.
func TestTinyFilesKeepTheirOrderAndTheirOwnOutcomes(t *testing.T) {
	const files, longText = 600, 1 << 20
	l := laketest.Open(t, t.TempDir(), penstock.Options{Workers: 2}).Define("id INT, text STRING")
	// Those rows are more than a series of files may hold, and more than one file may.
	longRows := map[int]int{20: 6, 100: 18}
	var wantRows, wantRejected []string
	wantStatus := make([]loadmeta.Status, files)
	for i := range files {
		name, row := fmt.Sprintf("%03d", i), fmt.Sprintf("%d,a\n", i)
		content, rows, status := row, 1, loadmeta.Loaded
		switch {
		case longRows[i] > 0:
			rows = longRows[i]
			content = gzipMember(t, strings.Repeat(fmt.Sprintf("%d,%s\n", i, strings.Repeat("a", longText)), rows))
		case i%50 == 7:
			content, status = row+"x,a\n", loadmeta.PartiallyLoaded
		case i%50 == 8:
			content, rows, status = row+"x,a\nx,a\n", 0, loadmeta.Failed
		case i%50 == 9:
			content, rows = "", 0
		}
		l.Put(name, content)
		wantStatus[i] = status
		for range rows {
			wantRows = append(wantRows, fmt.Sprint(i))
		}
		if status != loadmeta.Loaded {
			for range strings.Count(content, "x") {
				wantRejected = append(wantRejected, name)
			}
		}
	}

	_, err := l.Copy(t.Context(), laketest.FromIn(pipe.Copy{}))
	laketest.Says(t, err, `"007"`)
	laketest.Equal(t, l.Stored(), 0)

	result := l.Load(pipe.Copy{OnError: pipe.SkipFileAt(2)})
	laketest.Equal(t, l.Rows("id"), strings.Join(wantRows, " "))
	laketest.Equal(t, len(result.Files), files)
	for i, outcome := range result.Files {
		laketest.Equal(t, outcome.Path, fmt.Sprintf("%03d", i))
		laketest.Equal(t, outcome.Status, wantStatus[i])
	}
	var rejected []string
	for _, r := range laketest.Collect(t, l.LoadMetadata(l.T).Rejects(t.Context(), result.LoadID)) {
		rejected = append(rejected, r.File)
	}
	laketest.Equal(t, fmt.Sprint(rejected), fmt.Sprint(wantRejected))
	charged, _ := l.Charged()
	laketest.Equal(t, charged, 0)
	laketest.Equal(t, l.Load(pipe.Copy{OnError: pipe.SkipFileAt(2)}).RowsLoaded, 0)
}

func TestPurgeOfManyLocalFolders(t *testing.T) {
	const folders = 70 // more than are synced together
	l, dir := laketest.OnDisk(t, "id INT"), t.TempDir()
	for i := range 2 * folders {
		path := filepath.Join(dir, fmt.Sprint(i/2), fmt.Sprint(i))
		laketest.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		laketest.Check(t, os.WriteFile(path+".new", []byte(fmt.Sprint(i)), 0o600))
		laketest.Check(t, os.Rename(path+".new", path))
	}
	local, err := l.CreateStage(t.Context(), "local", dir)
	laketest.Check(t, err)
	l.Advance(10_000 * day) // past the hour for which a file that may have a writer is left alone
	result, err := l.Copy(t.Context(), pipe.Copy{Into: "t", From: "local", Purge: true})
	laketest.Check(t, err)
	laketest.Equal(t, result.RowsLoaded, 2*folders)
	laketest.Equal(t, len(laketest.Collect(t, local.List(t.Context(), ""))), 0)
}
