package definitions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
)

func TestEveryChangeIsWholeOrAbsent(t *testing.T) {
	template := newTemplate(t)
	changes := maps.Clone(changesInGo)
	for _, statement := range changesByStatement {
		changes[statement] = func(ctx context.Context, db *penstock.DB) error { return exec(ctx, db, statement) }
	}
	for name, do := range changes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			before, after := observe(t, template, do)
			for _, f := range []fault{failBegin, cancelBegin, failCommit, cancelCommit, loseReply} {
				injectInEach(t, template, do, f, before, after)
			}
		})
	}
}

func newTemplate(t *testing.T) string {
	l := openFaulty(t, "", fixedOptions())
	query(t, l, setUp)
	put(t, l.DB, "s", "queued.csv", "id,city\n3,Lima\n")
	put(t, l.DB, "%t", "own.csv", "4,Kyiv\n")
	put(t, l.DB, "shop.raw.landing", "a.csv", "8\n")
	query(t, l, `ALTER PIPE p REFRESH`)
	laketest.Check(t, l.Close())
	return l.dir
}

// observe makes the change with no fault, while another process looks after each commit.
func observe(t *testing.T, template string, do change) (before, after string) {
	l := openFaulty(t, template, fixedOptions())
	reader, err := penstock.Open(t.Context(), l.dir, fixedOptions())
	laketest.Check(t, err)
	defer func() { laketest.Check(t, reader.Close()) }()

	before = describe(t, reader)
	var seen []string
	l.in.committed = func() { seen = append(seen, describe(t, reader)) }
	laketest.Check(t, do(t.Context(), l.DB))
	l.in.committed = nil
	after = describe(t, reader)
	if after == before {
		t.Fatal("the change does not show")
	}
	for _, state := range seen {
		if state != before && state != after {
			t.Fatalf("a reader saw part of the change:\n%s", state)
		}
	}
	return before, after
}

// injectInEach gives the fault to each transaction of the change in turn. A change
// that returns an error must be absent, and any other must be whole.
func injectInEach(t *testing.T, template string, do change, f fault, before, after string) {
	var l *faultyLake
	for n, struck := 0, true; struck; n++ {
		if l == nil {
			l = openFaulty(t, template, fixedOptions())
		}
		var err error
		struck, err = l.with(t, f, n, func(ctx context.Context) error { return do(ctx, l.DB) })
		if !struck && n == 0 {
			t.Fatalf("no transaction can %s", f)
		}
		want := after
		if err != nil {
			want = before
			if !errors.Is(err, errInjected) && !errors.Is(err, context.Canceled) {
				t.Errorf("after transaction %d was made to %s, the error hides its cause: %v", n, f, err)
			}
		}
		if got := describe(t, l.DB); got != want {
			t.Fatalf("transaction %d was made to %s, and the change gave the error %v:\n got %s\nwant %s", n, f, err, got, want)
		}
		if err == nil {
			requireNoStrandedFiles(t, l)
			laketest.Check(t, l.Close())
			l = nil
		}
	}
}

// describe renders all that the lake's definitions show, with its rows and staged files.
func describe(t *testing.T, db *penstock.DB) string {
	ctx := t.Context()
	var text strings.Builder
	for _, kind := range []string{"DATABASES", "SCHEMAS", "TABLES", "VIEWS", "STAGES", "FILE FORMATS", "PIPES", "INTEGRATIONS"} {
		fmt.Fprintln(&text, query(t, db, "SHOW "+kind+" IN ACCOUNT"))
	}
	tables, err := db.Tables(ctx)
	laketest.Check(t, err)
	for _, name := range tables {
		fmt.Fprintln(&text, query(t, db, "DESCRIBE TABLE "+name), query(t, db, "SELECT * FROM "+name))
	}
	fmt.Fprintln(&text, stagedFiles(t, db))
	pipes, err := db.Pipes(ctx)
	laketest.Check(t, err)
	for _, name := range pipes {
		p, err := db.Pipe(ctx, name)
		laketest.Check(t, err)
		load, _, err := p.Definition(ctx)
		laketest.Check(t, err)
		status, err := p.Status(ctx)
		laketest.Check(t, err)
		fmt.Fprintln(&text, laketest.Describe(load), status.State, status.Pending)
	}
	return text.String()
}

// stagedFiles lists the files of every internal stage.
func stagedFiles(t *testing.T, db *penstock.DB) (files []string) {
	names, err := db.Stages(t.Context())
	laketest.Check(t, err)
	tables, err := db.Tables(t.Context())
	laketest.Check(t, err)
	for _, name := range tables {
		names = append(names, "%"+name)
	}
	for _, name := range names {
		s, err := db.Stage(t.Context(), name)
		if errors.Is(err, stage.ErrDenied) {
			continue // it is external, and its credentials are another process's
		}
		laketest.Check(t, err)
		for _, file := range laketest.Collect(t, s.List(t.Context(), "")) {
			files = append(files, name+"/"+file.Path)
		}
	}
	return files
}

// requireNoStrandedFiles shows that a sweep finishes whatever clean-up the fault cut short.
func requireNoStrandedFiles(t *testing.T, l *faultyLake) {
	laketest.Check(t, l.Sweep(t.Context()))
	onDisk, err := fs.Glob(os.DirFS(filepath.Join(l.dir, "stages")), "*/*.csv")
	laketest.Check(t, err)
	laketest.Equal(t, len(onDisk), len(stagedFiles(t, l.DB)))
}
