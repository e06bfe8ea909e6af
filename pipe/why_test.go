package pipe_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

func requireWhy(t *testing.T, p *pipe.Pipe, path string, verdict pipe.Verdict, words string) pipe.Explanation {
	t.Helper()
	e, err := p.Why(t.Context(), path)
	laketest.Check(t, err)
	t.Log(path, "=>", e)
	if e.Verdict != verdict || !strings.Contains(e.String(), words) {
		t.Errorf("%s: %v; want %s, with %q", path, e, verdict, words)
	}
	return e
}

func TestWhyExplainsEveryPath(t *testing.T) {
	ctx := t.Context()
	dir := t.TempDir()
	l := laketest.Open(t, dir, penstock.Options{}).Define("id INT")
	l.Put("in/early.csv", "0\n")
	l.Advance(time.Minute)
	p, err := l.CreatePipe(ctx, "p", laketest.FromIn(pipe.Copy{Prefix: "in/", Pattern: `.*[.]csv`, OnError: pipe.Continue}))
	laketest.Check(t, err)
	for path, content := range map[string]string{
		"in/good.csv": "1\n", "in/mixed.csv": "2\nx\n", "in/bad.csv": "x\n", "in/changed.csv": "3\n", "in/bulk.csv": "4\n",
		"in/both.csv": "5\n", "in/quiet.csv": "6\n", "in/waiting.csv": "7\n", "in/.next.csv": "8\n", "in/notes.txt": "9\n",
	} {
		l.Put(path, content)
	}
	l.Load(pipe.Copy{Files: []string{"in/bulk.csv", "in/both.csv"}})
	insert := func(paths ...string) {
		_, err := p.InsertFiles(ctx, paths...)
		laketest.Check(t, err)
	}
	insert("in/good.csv", "in/mixed.csv", "in/bad.csv", "in/changed.csv", "in/both.csv", "in/late.csv")
	laketest.Check(t, p.Drain(ctx))
	l.Put("in/changed.csv", "33\n")
	requireWhy(t, p, "in/changed.csv", pipe.VerdictLoaded, "has grown")
	insert("in/changed.csv")
	laketest.Check(t, p.Drain(ctx))
	insert("in/waiting.csv")
	laketest.Check(t, l.In.Remove(ctx, "in/bulk.csv"))

	noBackend, err := laketest.OpenDB(t, dir, penstock.Options{ReadOnly: true, Now: l.Now})
	laketest.Check(t, err)
	t.Cleanup(func() { laketest.Check(t, noBackend.Close()) })
	for _, db := range []*penstock.DB{l.DB, l.Peer(penstock.Options{ReadOnly: true}).DB, noBackend} {
		p, err := db.Pipe(ctx, "p")
		laketest.Check(t, err)
		if e := requireWhy(t, p, "in/good.csv", pipe.VerdictLoaded, "the pipe loaded 1 row"); e.Entry == nil || e.Entry.Path != "in/good.csv" {
			t.Errorf("the entry is %+v", e.Entry)
		}
		requireWhy(t, p, "in/mixed.csv", pipe.VerdictPartiallyLoaded, "rejected 1 row")
		requireWhy(t, p, "in/bad.csv", pipe.VerdictFailed, "retry")
		requireWhy(t, p, "in/changed.csv", pipe.VerdictSkipped, "since it was loaded")
		requireWhy(t, p, "in/bulk.csv", pipe.VerdictLoaded, "bulk COPY")
		requireWhy(t, p, "in/both.csv", pipe.VerdictLoaded, "bulk COPY")
		requireWhy(t, p, "in/waiting.csv", pipe.VerdictQueued, "No process is running")
		requireWhy(t, p, "in/late.csv", pipe.VerdictNotInStage, "goes on looking")
		requireWhy(t, p, "in/.next.csv", pipe.VerdictHidden, "unfinished")
		requireWhy(t, p, "in/notes.txt", pipe.VerdictNotMatching, ".*[.]csv")
		requireWhy(t, p, "out/a.csv", pipe.VerdictOutsidePrefix, `"in/"`)
		requireWhy(t, p, "", pipe.VerdictInvalidPath, "empty")
		requireWhy(t, p, "in/", pipe.VerdictInvalidPath, "folder")
		if db == noBackend {
			requireWhy(t, p, "in/quiet.csv", pipe.VerdictNeverAnnounced, "could not be checked")
			continue
		}
		requireWhy(t, p, "in/quiet.csv", pipe.VerdictNeverAnnounced, "no AutoIngest")
		requireWhy(t, p, "in/early.csv", pipe.VerdictNeverAnnounced, "before the pipe")
		requireWhy(t, p, "in/none.csv", pipe.VerdictNotInStage, "no such file")
	}
	laketest.Check(t, p.Pause(ctx))
	requireWhy(t, p, "in/waiting.csv", pipe.VerdictQueued, "paused")
}

func TestWhyOfAPipeThatLists(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("early.csv", "0\n")
	p, err := l.CreatePipe(t.Context(), "p", laketest.FromIn(pipe.Copy{}), pipe.Options{AutoIngest: true, Poll: time.Minute, EveryVersion: true})
	laketest.Check(t, err)
	l.Put("a.csv", "1\n")
	requireWhy(t, p, "a.csv", pipe.VerdictNeverAnnounced, "next listing")
	laketest.Check(t, p.Drain(t.Context()))
	requireWhy(t, p, "early.csv", pipe.VerdictNeverAnnounced, "before the pipe")
	l.Advance(30 * laketest.Day)
	laketest.Check(t, p.Drain(t.Context()))
	requireWhy(t, p, "a.csv", pipe.VerdictLoaded, "the pipe loaded the file")
	l.Put("a.csv", "2\n")
	requireWhy(t, p, "a.csv", pipe.VerdictNeverAnnounced, "has changed")
}

func TestAPathHasOneSpelling(t *testing.T) {
	ctx := t.Context()
	l := laketest.New(t, "id INT")
	folder := t.TempDir()
	file := filepath.Join(folder, "orders", "bad.csv")
	laketest.Check(t, os.Mkdir(filepath.Dir(file), 0o700))
	laketest.Check(t, os.WriteFile(file, []byte("x\n"), 0o600))
	_, err := l.CreateStage(ctx, "disk", folder)
	laketest.Check(t, err)
	p, err := l.CreatePipe(ctx, "p", pipe.Copy{Into: "t", From: "disk", Prefix: "orders/"})
	laketest.Check(t, err)
	_, err = p.InsertFiles(ctx, "orders/bad.csv")
	laketest.Check(t, err)
	laketest.Check(t, p.Drain(ctx))

	rows, err := l.Exec(ctx, `SELECT file_name FROM snowflake.account_usage.copy_history`)
	laketest.Check(t, err)
	path := laketest.Drain(t, rows)
	if entry := laketest.Collect(t, p.LoadMetadata().History(ctx, time.Time{}, time.Time{}))[0]; entry.Path != path {
		t.Errorf("the history has %q in Go, and %q in statements", entry.Path, path)
	}
	requireWhy(t, p, path, pipe.VerdictFailed, "")
	for other, verdict := range map[string]pipe.Verdict{
		"bad.csv": pipe.VerdictOutsidePrefix, file: pipe.VerdictInvalidPath,
		"file://" + file: pipe.VerdictInvalidPath, "@disk/orders/bad.csv": pipe.VerdictInvalidPath,
	} {
		if e := requireWhy(t, p, other, verdict, `"orders/bad.csv"`); e.Spelling != path {
			t.Errorf("%s: the spelling is %q", other, e.Spelling)
		}
		if err := p.Retry(ctx, other); !errors.Is(err, stage.ErrInvalidPath) || !strings.Contains(err.Error(), `"orders/bad.csv"`) {
			t.Errorf("%s: Retry gives %v", other, err)
		}
	}
	if e := requireWhy(t, p, "s3://key:secret@bucket/a.csv?token=secret", pipe.VerdictInvalidPath, "not under"); strings.Contains(e.String(), "secret") {
		t.Errorf("%v shows a secret", e)
	}
	laketest.Check(t, p.Retry(ctx, path))
}
