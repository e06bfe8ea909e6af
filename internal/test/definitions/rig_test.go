package definitions

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
)

// executor is a DB or a session.
type executor interface {
	Exec(ctx context.Context, script string, args ...any) (*penstock.Rows, error)
}

func exec(ctx context.Context, in executor, script string, args ...any) error {
	rows, err := in.Exec(ctx, script, args...)
	if err != nil {
		return err
	}
	rows.Release()
	return nil
}

// query renders the rows of a script's last statement.
func query(t *testing.T, in executor, script string, args ...any) string {
	t.Helper()
	rows, err := in.Exec(t.Context(), script, args...)
	laketest.Check(t, err)
	return laketest.Drain(t, rows)
}

func put(t *testing.T, db *penstock.DB, stageName, path, content string) {
	t.Helper()
	s, err := db.Stage(t.Context(), stageName)
	laketest.Check(t, err)
	laketest.Check(t, laketest.Err(s.Put(t.Context(), path, strings.NewReader(content))))
}

// faultyLake is a lake on SQLite whose transactions can be made to fail.
type faultyLake struct {
	*penstock.DB
	dir string
	in  *injector
}

func fixedOptions() *penstock.Options {
	now := func() time.Time { return laketest.Start }
	return &penstock.Options{Now: now, Backends: []stage.Opener{stage.Mount("s3", stage.Memory(now))}}
}

// openFaulty opens a copy of a closed lake, or a new lake if there is no template.
func openFaulty(t *testing.T, template string, options *penstock.Options) *faultyLake {
	t.Helper()
	laketest.SQLiteOnly(t)
	l := &faultyLake{dir: t.TempDir(), in: &injector{}}
	if template != "" {
		laketest.Check(t, os.CopyFS(l.dir, os.DirFS(template)))
	}
	var err error
	l.DB, err = penstock.Open(catalog.WithDriver(t.Context(), l.in.connect), l.dir, options)
	laketest.Check(t, err)
	t.Cleanup(func() { laketest.Check(t, l.Close()) })
	return l
}

// with runs work under a fault in its n-th transaction, and reports whether it had that many.
func (l *faultyLake) with(t *testing.T, f fault, n int, work func(context.Context) error) (struck bool, err error) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	l.in.arm(f, n, cancel)
	err = work(ctx)
	return l.in.disarm(), err
}
