package penstock_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

var kilobyteRow = "1," + strings.Repeat("x", 1024) + "\n"

func TestEndedCopyLeavesNothing(t *testing.T) {
	const rows = 18 << 10 // enough for a data file of its own
	large := strings.Repeat(kilobyteRow, rows)
	for _, end := range []string{"abort", "fault", "cancel", "close"} {
		t.Run(end, func(t *testing.T) {
			// With one worker, the last file is not begun until the first two are written.
			l := laketest.Open(t, t.TempDir(), penstock.Options{Workers: 1}).Define("id INT, s VARCHAR")
			for path, content := range map[string]string{"a": kilobyteRow, "b": large, "c": "", "d": "", "e": "", "last": "x,y"} {
				l.Put(path, content)
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var closing errgroup.Group
			l.Storage.Before = func(op, path string, _ int64) error {
				switch {
				case op != "open" || path != "last":
				case l.Stored() == 0:
					return errors.New("no data file was written before the end")
				case end == "fault":
					return stage.ErrTransient
				case end == "cancel":
					cancel()
				case end == "close":
					closing.Go(l.Close)
					for laketest.Err(l.Stage(ctx, "~")) == nil {
						runtime.Gosched()
					}
					return context.Canceled // as a backend does
				}
				return nil
			}
			_, err := l.Copy(ctx, laketest.FromIn(pipe.Copy{}))
			laketest.Says(t, err, map[string]string{"abort": "100038", "fault": "unavailable", "cancel": "canceled", "close": "is closed"}[end])
			laketest.Check(t, closing.Wait())
			charged, _ := l.Charged()
			laketest.Equal(t, charged, 0)
			laketest.Equal(t, l.Stored(), 0)

			l.Reopen(penstock.Options{})
			laketest.Equal(t, l.Rows(), "")
			laketest.Equal(t, len(laketest.Collect(t, l.LoadMetadata(l.T).History(t.Context(), time.Time{}, time.Time{}))), 0)
		})
	}
}

// stalled is a backend whose files never arrive.
type stalled struct {
	stage.Backend
	reached chan struct{}
}

func (s stalled) Open(ctx context.Context, _ stage.File) (stage.Reader, error) {
	close(s.reached)
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestCloseCancelsACopy(t *testing.T) {
	ctx, backend := t.Context(), stalled{stage.Memory(nil), make(chan struct{})}
	laketest.Check(t, laketest.Err(stage.New("", "", backend).Put(ctx, "a", strings.NewReader("1"))))
	db, err := penstock.Open(ctx, "", &penstock.Options{Backends: []stage.Opener{stage.Mount("slow", backend)}})
	laketest.Check(t, err)
	laketest.Check(t, laketest.Err(db.CreateTable(ctx, "t", laketest.Columns("id INT"))))
	var copying errgroup.Group
	copying.Go(func() error { return laketest.Err(db.Copy(ctx, pipe.Copy{Into: "t", From: "slow://"})) })
	<-backend.reached
	laketest.Check(t, db.Close())
	laketest.Is(t, copying.Wait(), penstock.ErrClosed)
}

func TestMemoryBudget(t *testing.T) {
	wide := "c INT"
	for i := range 999 {
		wide += fmt.Sprintf(", c%d NUMBER", i)
	}
	narrow := strings.Repeat("1\n", 6000)
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	laketest.Check(t, errors.Join(laketest.Err(w.Write([]byte(strings.Repeat(kilobyteRow, 12000)))), w.Close()))
	ragged := pipe.Copy{Format: format.CSV{Ragged: true}}
	for name, c := range map[string]struct {
		columns, file      string
		files, rows, limit int
		copy               pipe.Copy
	}{
		"many files":                        {"id INT, s VARCHAR", strings.Repeat(kilobyteRow, 400), 220, 400, 64 << 20, pipe.Copy{}},
		"ragged rows":                       {wide, narrow, 1, 6000, 64 << 20, ragged},
		"a column list":                     {wide, narrow, 1, 6000, 64 << 20, pipe.Copy{Columns: []string{"c"}}},
		"many ragged files":                 {wide, narrow[:1800], 16, 900, 128 << 20, ragged},
		"many files that unzip to far more": {"id INT, s VARCHAR", zipped.String(), 16, 12000, 128 << 20, pipe.Copy{}},
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.Open(t, "", penstock.Options{MemoryLimit: c.limit, Workers: 8}).Define(c.columns)
			for i := range c.files {
				l.Put(strconv.Itoa(i), c.file)
			}
			laketest.Equal(t, l.Load(c.copy).RowsLoaded, int64(c.files*c.rows))
			now, peak := l.Charged()
			if t.Logf("peak %d MiB", peak>>20); now != 0 || peak > c.limit+c.limit/4 {
				t.Errorf("%d bytes are still charged, and the peak was %d MiB of %d", now, peak>>20, c.limit>>20)
			}
		})
	}
}
