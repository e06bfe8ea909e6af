package penstock_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/wake"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/table"
)

func newTable(t testing.TB, l *laketest.Lake, name string) *table.Table {
	t.Helper()
	created, err := l.CreateTable(t.Context(), name, laketest.Columns("id INT, s VARCHAR"))
	laketest.Check(t, err)
	return created
}

func appendAndFlush(ctx context.Context, db *penstock.DB, to *table.Table, options ...channel.Options) error {
	c, err := db.OpenChannel(ctx, to, "c", options...)
	if err != nil {
		return err
	}
	if err := c.Append(ctx, "1", channel.NDJSON([]byte(`{"id":1}`))); err != nil {
		return err
	}
	return laketest.Err(c.Flush(ctx))
}

// copyFolder loads a folder of the stage into the table of the same name.
func copyFolder(ctx context.Context, db *penstock.DB, name string, wantRows int) error {
	result, err := db.Copy(ctx, pipe.Copy{Into: name, From: "in", Prefix: name + "/"})
	if err == nil && result.RowsLoaded != int64(wantRows) {
		return fmt.Errorf("%s: %d rows loaded, want %d", name, result.RowsLoaded, wantRows)
	}
	return err
}

// until yields the processor until something that has no signal has happened.
func until(happened func() bool) {
	for !happened() {
		runtime.Gosched()
	}
}

// pipeFiles gives files to a new pipe into the table of the same name, and waits for Run to load them.
func pipeFiles(ctx context.Context, db *penstock.DB, name string, paths []string, wantRows int) error {
	p, err := db.CreatePipe(ctx, name, pipe.Copy{Into: name, From: "in", Prefix: name + "/"})
	if err != nil {
		return err
	}
	if _, err := p.InsertFiles(ctx, paths...); err != nil {
		return err
	}
	entries, err := p.Wait(ctx, paths...)
	if err != nil {
		return err
	}
	var rows int64
	for _, entry := range entries {
		rows += entry.RowsLoaded
	}
	if rows != int64(wantRows) {
		return fmt.Errorf("%s: %d rows loaded, want %d", name, rows, wantRows)
	}
	return nil
}

func TestHealthyWorkEndsBesideSlowHungAndHugeWork(t *testing.T) {
	laketest.SQLiteOnly(t)
	for seed := range uint64(4) {
		synctest.Test(t, func(t *testing.T) { mixWork(t, rand.New(rand.NewPCG(seed, 0))) })
	}
}

// mixWork loads by COPY, by pipes and by channels at once. Slow and hung storage
// answers at its usual speed only when all healthy work is done.
func mixWork(t *testing.T, random *rand.Rand) {
	const fileRows = 1500
	l := laketest.Open(t, "", penstock.Options{MemoryLimit: 64 << 20, Workers: 2})
	ctx, stopRunning := context.WithCancel(t.Context())
	defer stopRunning()
	healthyDone, releaseOthers := context.WithCancel(ctx)
	defer releaseOthers()
	l.Storage.Before = func(op, path string, offset int64) error {
		switch {
		case strings.HasPrefix(path, "hungopen") && op == "open", strings.HasPrefix(path, "hungread") && offset > 1<<20:
			<-healthyDone.Done()
		case strings.HasPrefix(path, "slow") && op == "read":
			wake.Sleep(healthyDone, nil, 300*time.Millisecond)
		}
		return nil
	}
	var running, healthy, others errgroup.Group
	running.Go(func() error { return l.Run(ctx) })

	kinds := []string{"hungopen", "hungopen", "hungread", "slow", "slow", "huge", "huge", "large", "large", "small", "small", "append", "append"}
	random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
	for i, kind := range kinds {
		name := fmt.Sprint(kind, i)
		into := newTable(t, l, name)
		text, rows, group := strings.Repeat(kilobyteRow, fileRows), fileRows, &healthy
		switch kind {
		case "append":
			healthy.Go(func() error { return appendAndFlush(ctx, l.DB, into) })
			continue
		case "huge":
			text, rows = "1,"+strings.Repeat("x", 12<<20)+"\n", 1
		case "small":
			text, rows = kilobyteRow, 1
		case "hungopen", "hungread", "slow":
			group = &others
		}
		var paths []string
		for file := range 1 + random.IntN(2) {
			paths = append(paths, fmt.Sprint(name, "/", file))
			l.Put(paths[file], text)
		}
		if byPipe := random.IntN(2) == 0; byPipe {
			group.Go(func() error { return pipeFiles(ctx, l.DB, name, paths, len(paths)*rows) })
			continue
		}
		group.Go(func() error { return copyFolder(ctx, l.DB, name, len(paths)*rows) })
	}
	laketest.Check(t, healthy.Wait())
	releaseOthers()
	laketest.Check(t, others.Wait())
	stopRunning()
	laketest.Check(t, running.Wait())
	charged, _ := l.Charged()
	laketest.Equal(t, charged, 0)
}

func TestAPipeBehindAHungOverdraftSaysWhyItWaitsAndThenLoads(t *testing.T) {
	laketest.SQLiteOnly(t)
	synctest.Test(t, testPipeBehindAHungOverdraft)
}

func testPipeBehindAHungOverdraft(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{MemoryLimit: 64 << 20}).Define("id INT, s VARCHAR")
	newTable(t, l, "hung")
	l.Put("t/a", strings.Repeat(kilobyteRow, 4000))
	l.Put("hung/a", "1,"+strings.Repeat("x", 60<<20)+"\n")
	p, err := l.CreatePipe(t.Context(), "p", laketest.FromIn(pipe.Copy{Prefix: "t/"}))
	laketest.Check(t, err)
	laketest.Check(t, laketest.Err(p.InsertFiles(t.Context(), "t/a")))

	// The COPY hangs with the overdraft.
	hanging, hang := context.WithCancel(t.Context())
	released, release := context.WithCancel(t.Context())
	defer release()
	var work errgroup.Group
	huge := pipe.Copy{Into: "hung", From: "in", Prefix: "hung/", OnError: pipe.Continue, Progress: func(pipe.Progress) {
		hang()
		<-released.Done()
	}}
	work.Go(func() error { return laketest.Err(l.Copy(t.Context(), huge)) })
	<-hanging.Done()
	drained := make(chan error)
	go func() { drained <- p.Drain(t.Context()) }()
	isWaiting := func() bool {
		status, err := p.Status(t.Context())
		laketest.Check(t, err)
		return status.WaitingForMemory
	}
	synctest.Wait()
	laketest.Equal(t, isWaiting(), true)
	laketest.Check(t, appendAndFlush(t.Context(), l.DB, newTable(t, l, "streamed")))
	laketest.Check(t, <-drained)
	laketest.Equal(t, isWaiting(), false)
	release()
	laketest.Check(t, work.Wait())
}

func TestACopyDoesNotWaitOutAChannelsLag(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{MemoryLimit: 64 << 20}).Define("id INT, s VARCHAR")
	c, err := l.OpenChannel(t.Context(), newTable(t, l, "streamed"), "c", channel.Options{MaxLag: 10 * time.Minute})
	laketest.Check(t, err)
	lines := strings.Repeat(`{"s":"`+strings.Repeat("x", 1<<10)+`"}`+"\n", 12<<10)
	laketest.Check(t, c.Append(t.Context(), "1", channel.NDJSON([]byte(lines))))
	l.Put("a", strings.Repeat(kilobyteRow, 4000))
	l.Load(pipe.Copy{})
	until(func() bool { return c.OffsetToken() == "1" })
}

// withHungFunction returns a lake with streaming pipes named p0, p1 and so on, each of which
// has a commit under way that hangs in a function until the test ends.
func withHungFunction(t *testing.T, pipes int) *laketest.Lake {
	t.Helper()
	calls := make(chan struct{}, pipes)
	l := laketest.Open(t, "", penstock.Options{Workers: 1, Functions: map[string]any{"hang": func(id int64) int64 {
		calls <- struct{}{}
		<-t.Context().Done()
		return id
	}}}).Define("id INT")
	for i := range pipes {
		name := fmt.Sprint("p", i)
		rows, err := l.Exec(t.Context(), "CREATE PIPE "+name+" AS COPY INTO t FROM (SELECT hang($1:id::INT) FROM TABLE(DATA_SOURCE(TYPE => 'STREAMING')))")
		laketest.Check(t, err)
		rows.Release()
		c, err := l.OpenChannel(t.Context(), l.T, name, channel.Options{Pipe: name, MaxLag: time.Millisecond})
		laketest.Check(t, err)
		laketest.Check(t, c.Append(t.Context(), "1", channel.NDJSON([]byte(`{"id":1}`))))
		<-calls
	}
	return l
}

func TestHungCommitsStopNoOtherTable(t *testing.T) {
	l := withHungFunction(t, 3)
	laketest.Check(t, appendAndFlush(t.Context(), l.DB, newTable(t, l, "healthy")))
}

// hangingValue tells of its call, and then waits.
type hangingValue struct {
	called chan<- struct{}
	until  <-chan struct{}
}

func (v hangingValue) MarshalJSON() ([]byte, error) {
	v.called <- struct{}{}
	<-v.until
	return []byte("1"), nil
}

func TestHungMarshalersStopNoOtherTable(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{Workers: 1})
	called, released := make(chan struct{}), make(chan struct{})
	var hung errgroup.Group
	for i := range 3 {
		c, err := l.OpenChannel(t.Context(), newTable(t, l, fmt.Sprint("hung", i)), "c")
		laketest.Check(t, err)
		hung.Go(func() error {
			return c.Append(t.Context(), "1", channel.Maps(map[string]any{"id": hangingValue{called, released}}))
		})
		<-called
	}
	c, err := l.OpenChannel(t.Context(), newTable(t, l, "healthy"), "c")
	laketest.Check(t, err)
	laketest.Check(t, c.Append(t.Context(), "1", channel.Maps(map[string]any{"id": 1})))
	close(released)
	laketest.Check(t, hung.Wait())
}

func TestABlockedOnPipeErrorHoldsUpNoOtherPipe(t *testing.T) {
	calls := make(chan string, 2)
	l := laketest.Open(t, "", penstock.Options{OnPipeError: func(ctx context.Context, n pipe.Notification) error {
		calls <- n.PipeName
		<-ctx.Done()
		return nil
	}}).Define("id INT")
	ctx, cancel := context.WithCancel(t.Context())
	var running errgroup.Group
	running.Go(func() error { return l.Run(ctx) })
	for _, name := range []string{"first", "second"} {
		l.Put(name+"/bad", "x\n")
		p, err := l.CreatePipe(ctx, name, laketest.FromIn(pipe.Copy{Prefix: name + "/"}))
		laketest.Check(t, err)
		laketest.Check(t, laketest.Err(p.InsertFiles(ctx, name+"/bad")))
		laketest.Equal(t, strings.HasSuffix(<-calls, name), true)
	}
	cancel()
	laketest.Check(t, running.Wait())
}

// silentWrites is storage that stops answering requests to write once it is told to.
type silentWrites struct {
	stage.Backend
	isSilent *atomic.Bool
	reached  func()
}

func (s silentWrites) Create(ctx context.Context, path string, mode stage.CreateMode) (stage.Writer, error) {
	if !s.isSilent.Load() {
		return s.Backend.Create(ctx, path, mode)
	}
	s.reached()
	<-ctx.Done()
	return nil, context.Cause(ctx)
}

func TestShutdownBesideSilentStorageKeepsWhatWasAcknowledged(t *testing.T) {
	patience, endPatience := context.WithCancel(t.Context())
	defer endPatience()
	bucket := silentWrites{Backend: stage.Memory(nil), isSilent: new(atomic.Bool), reached: endPatience}
	l := laketest.Open(t, t.TempDir(), inBucket(bucket, "b/lake")).Define("id INT")
	laketest.Check(t, appendAndFlush(t.Context(), l.DB, l.T))
	c, err := l.OpenChannel(t.Context(), l.T, "c")
	laketest.Check(t, err)
	bucket.isSilent.Store(true)
	laketest.Check(t, c.Append(t.Context(), "2", channel.NDJSON([]byte(`{"id":2}`))))

	laketest.Is(t, l.Shutdown(patience), context.Canceled)
	laketest.Is(t, laketest.Err(c.Flush(t.Context())), penstock.ErrClosed)

	bucket.isSilent.Store(false)
	l.Reopen(inBucket(bucket, "b/lake"))
	c, err = l.OpenChannel(t.Context(), l.T, "c")
	laketest.Check(t, err)
	laketest.Equal(t, c.OffsetToken(), "1")
	laketest.Equal(t, l.Rows(), "1")
}

func TestShutdownBesideAHungFunction(t *testing.T) {
	called := make(chan struct{})
	release := make(chan struct{})
	db, err := penstock.Open(t.Context(), "", &penstock.Options{Functions: map[string]any{"hang": func(id int64) int64 {
		close(called)
		<-release
		return id
	}}})
	laketest.Check(t, err)
	var inserting errgroup.Group
	inserting.Go(func() error {
		return laketest.Err(db.Exec(t.Context(), "CREATE TABLE t (id INT); INSERT INTO t SELECT hang(column1) FROM VALUES (1)"))
	})
	<-called
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	laketest.Is(t, db.Shutdown(ended), context.Canceled)
	laketest.Is(t, laketest.Err(db.Copy(t.Context(), pipe.Copy{Into: "t", From: "~"})), penstock.ErrClosed)
	close(release)
	if err := inserting.Wait(); err != nil { // or else the INSERT committed before its cancellation reached it
		laketest.Is(t, err, penstock.ErrClosed)
	}
	laketest.Check(t, db.Close())
}

func TestAPanicInABackendFailsOnlyItsLoad(t *testing.T) {
	for _, panicking := range []string{"list", "open", "read"} {
		l := laketest.New(t, "id INT")
		l.Put("a", "1\n")
		l.Storage.Before = func(op, _ string, _ int64) error {
			if op == panicking {
				panic("boom")
			}
			return nil
		}
		_, err := l.Copy(t.Context(), laketest.FromIn(pipe.Copy{}))
		laketest.Says(t, err, "the backend panicked in github.com/penstock/penstock_test.TestAPanicInABackend")
		l.Storage.Before = nil
		laketest.Equal(t, l.Load(pipe.Copy{}).RowsLoaded, 1)
	}
}

func TestAPanicInACallbackIsAnError(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{OnPipeError: func(context.Context, pipe.Notification) error { panic("boom") }}).Define("id INT")
	l.Put("a", "1\n")
	_, err := l.Copy(t.Context(), laketest.FromIn(pipe.Copy{Progress: func(pipe.Progress) { panic("boom") }}))
	laketest.Says(t, err, "Progress panicked")
	laketest.Equal(t, l.Rows(), "")

	err = appendAndFlush(t.Context(), l.DB, l.T, channel.Options{OnCommit: func(channel.Commit) { panic("boom") }})
	laketest.Says(t, err, "OnCommit panicked")
	laketest.Equal(t, l.Rows(), "1")

	l.Put("bad", "x\n")
	p, err := l.CreatePipe(t.Context(), "p", laketest.FromIn(pipe.Copy{}))
	laketest.Check(t, err)
	laketest.Check(t, laketest.Err(p.InsertFiles(t.Context(), "bad")))
	laketest.Says(t, p.Drain(t.Context()), "OnPipeError: the callback panicked")
}

// BenchmarkAppendBesideCopies reports the longest wait of an append while three COPYs load 100 MB each.
func BenchmarkAppendBesideCopies(b *testing.B) {
	const copies, files, fileRows = 3, 10, 10_000
	var longest time.Duration
	for b.Loop() {
		l := laketest.Open(b, b.TempDir(), penstock.Options{})
		c, err := l.OpenChannel(b.Context(), newTable(b, l, "streamed"), "c")
		laketest.Check(b, err)
		for i := range copies * files {
			l.Put(fmt.Sprint("t", i%copies, "/", i), strings.Repeat(kilobyteRow, fileRows))
		}
		done := make(chan error, copies)
		for i := range copies {
			name := newTable(b, l, fmt.Sprint("t", i)).Name()
			go func() { done <- copyFolder(b.Context(), l.DB, name, files*fileRows) }()
		}
		for len(done) < copies {
			<-time.After(time.Millisecond)
			start := time.Now()
			laketest.Check(b, c.Append(b.Context(), "", channel.NDJSON([]byte(`{"id":1}`))))
			longest = max(longest, time.Since(start))
		}
		laketest.Check(b, errors.Join(<-done, <-done, <-done))
	}
	b.ReportMetric(longest.Seconds()*1000, "longest-ms")
}

// BenchmarkHugeRecordsInManyPipes loads a record of 60 MiB in each of 24 pipes at once.
// Run it alone, since it reports the most memory that the process has had from the system.
func BenchmarkHugeRecordsInManyPipes(b *testing.B) {
	const pipes = 24
	var packed strings.Builder
	w, err := zstd.NewWriter(&packed)
	laketest.Check(b, err)
	laketest.Check(b, laketest.Err(io.WriteString(w, `"`+strings.Repeat("x", 60<<20)+`"`)))
	laketest.Check(b, w.Close())
	for b.Loop() {
		l := laketest.Open(b, b.TempDir(), penstock.Options{}).Define("v VARIANT")
		var loading errgroup.Group
		for i := range pipes {
			name := fmt.Sprint("p", i)
			l.Put(name, packed.String())
			p, err := l.CreatePipe(b.Context(), name, laketest.FromIn(pipe.Copy{Format: format.JSON{}}))
			laketest.Check(b, err)
			laketest.Check(b, laketest.Err(p.InsertFiles(b.Context(), name)))
			loading.Go(func() error { return p.Drain(b.Context()) })
		}
		laketest.Check(b, loading.Wait())
		laketest.Equal(b, len(l.Live()), pipes)
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	b.ReportMetric(float64(stats.Sys>>20), "peak-MiB")
}
