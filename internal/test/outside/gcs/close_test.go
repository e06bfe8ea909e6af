package gcs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/leaktest"
	"github.com/penstock/penstock/internal/test/outside/google"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/gcs"
)

func TestCloseLeavesNoGoroutine(t *testing.T) {
	ctx, f := t.Context(), google.Start(t, "bucket")
	in := open(t, f.Storage)
	laketest.Check(t, laketest.Err(in.Put(ctx, "1.csv", strings.NewReader("1"))))
	in.Backend().(stage.Remote).CloseIdleConnections()
	f.Announce("1.csv")
	defer leaktest.Watch(t)() // while the fakes still run, and would keep connections open

	db, err := penstock.Open(ctx, "", &penstock.Options{Backends: []stage.Opener{gcs.Opener{}}})
	laketest.Check(t, err)
	defer func() { laketest.Check(t, db.Close()) }()
	exec := func(script string) string {
		rows, err := db.Exec(ctx, script)
		laketest.Check(t, err)
		return laketest.Drain(t, rows)
	}
	exec(fmt.Sprintf(`CREATE NOTIFICATION INTEGRATION events ENABLED = TRUE TYPE = QUEUE %s;
		CREATE STAGE landing URL = '%s' %s; CREATE TABLE t (n INT);
		CREATE PIPE p AUTO_INGEST = TRUE INTEGRATION = 'EVENTS' AS COPY INTO t FROM @landing`, f.Queue, f.URL, f.Placeholders["gcs"]))
	laketest.Check(t, db.Drain(ctx))
	laketest.Equal(t, exec(`SELECT n FROM t`), "1")
	exec(`COPY INTO @landing/out/ FROM t`)
}
