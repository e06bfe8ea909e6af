package pipe_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

const day = laketest.Day

// rig is a lake with a table "t" of one INT, and a pipe "p" into it. Its
// methods fail the test on an error.
type rig struct {
	*laketest.Lake
	t      *testing.T
	dir    string
	p      *pipe.Pipe
	events *cloudQueue // the event source "queue"

	mu      sync.Mutex
	notices []pipe.Notification
	refusal error // of notifications
}

// newRig has no pipe yet. An empty dir is in memory.
func newRig(t *testing.T, dir string) *rig {
	t.Helper()
	r := &rig{t: t, dir: dir, events: &cloudQueue{arrived: make(chan struct{}, 1)}}
	r.Lake = laketest.Open(t, dir, r.options()).Define("id INT")
	return r
}

// piped is a rig in memory, with its pipe.
func piped(t *testing.T, c pipe.Copy, options ...pipe.Options) *rig {
	t.Helper()
	return newRig(t, "").create(c, options...)
}

func (r *rig) options() penstock.Options {
	return penstock.Options{
		Workers: 2, EventSources: map[string]stage.EventSource{"queue": r.events},
		OnPipeError: func(_ context.Context, n pipe.Notification) error {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.notices = append(r.notices, n)
			return r.refusal
		},
	}
}

func (r *rig) create(c pipe.Copy, options ...pipe.Options) *rig {
	r.t.Helper()
	r.p = r.another("p", c, options...)
	return r
}

// another makes a pipe, by default from "in" to "t".
func (r *rig) another(name string, c pipe.Copy, options ...pipe.Options) *pipe.Pipe {
	r.t.Helper()
	if c.Into == "" {
		c.Into = "t"
	}
	if c.From == "" {
		c.From = "in"
	}
	p, err := r.CreatePipe(r.t.Context(), name, c, options...)
	r.ok(err)
	return p
}

func (r *rig) reopen() {
	r.t.Helper()
	r.Reopen(r.options())
	var err error
	r.p, err = r.Pipe(r.t.Context(), "p")
	r.ok(err)
}

func (r *rig) ok(err error) {
	r.t.Helper()
	laketest.Check(r.t, err)
}

func (r *rig) insert(paths ...string) {
	r.t.Helper()
	r.ok(laketest.Err(r.p.InsertFiles(r.t.Context(), paths...)))
}

// send stages a file, and names it to the pipe.
func (r *rig) send(path, content string) {
	r.t.Helper()
	r.Put(path, content)
	r.insert(path)
}

// drainTo drains the pipe, and checks the table's rows.
func (r *rig) drainTo(rows string) {
	r.t.Helper()
	r.ok(r.p.Drain(r.t.Context()))
	laketest.Equal(r.t, r.Rows(), rows)
}

// run starts Run. stop, or the end of the test, cancels it and waits.
func (r *rig) run() (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	db, done := r.DB, make(chan error)
	go func() { done <- db.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		r.ok(<-done)
	})
	r.t.Cleanup(stop)
	return stop
}

// wait gives the outcomes as outcomes does.
func (r *rig) wait(paths ...string) string {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), 20*time.Second)
	defer cancel()
	entries, err := r.p.Wait(ctx, paths...)
	r.ok(err)
	return outcomes(entries)
}

func (r *rig) status() pipe.Status {
	r.t.Helper()
	s, err := r.p.Status(r.t.Context())
	r.ok(err)
	return s
}

func (r *rig) hasState(state pipe.State, pending int64) {
	r.t.Helper()
	if s := r.status(); s.State != state || s.Pending != pending {
		r.t.Errorf("got %+v, want %s with %d pending", s, state, pending)
	}
}

func (r *rig) entries() []*loadmeta.Entry {
	r.t.Helper()
	return laketest.Collect(r.t, r.p.LoadMetadata().History(r.t.Context(), time.Time{}, time.Time{}))
}

func (r *rig) hasHistory(want string) {
	r.t.Helper()
	laketest.Equal(r.t, outcomes(r.entries()), want)
}

// told checks the files of the notifications since the last call, and returns their errors.
func (r *rig) told(want string) string {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	var names, errs []string
	for _, n := range r.notices {
		for _, m := range n.Messages {
			names, errs = append(names, m.FileName), append(errs, m.FirstError)
		}
	}
	r.notices = nil
	laketest.Equal(r.t, strings.Join(names, " "), want)
	return strings.Join(errs, "\n")
}

func (r *rig) refresh(options pipe.Refresh) string {
	r.t.Helper()
	queued, err := r.p.Refresh(r.t.Context(), options)
	r.ok(err)
	return strings.Join(queued, " ")
}

func outcomes(entries []*loadmeta.Entry) string {
	var result pipe.Result
	for _, e := range entries {
		result.Files = append(result.Files, e.Outcome)
	}
	return brief(&result)
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q lacks %q", text, part)
	}
}

func sorted(rows string) string {
	return strings.Join(slices.Sorted(strings.FieldsSeq(rows)), " ")
}

// cloudQueue is an event source that gives each delivery again until it is acknowledged.
type cloudQueue struct {
	arrived chan struct{}

	mu      sync.Mutex
	waiting []stage.Delivery
	fault   error        // of Receive
	onAck   func() error // may refuse
}

func (q *cloudQueue) announce(paths ...string) {
	var d stage.Delivery
	for _, path := range paths {
		d.Events = append(d.Events, stage.Event{Path: "test://" + path})
	}
	q.push(d)
}

func (q *cloudQueue) push(d stage.Delivery) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, d)
	select {
	case q.arrived <- struct{}{}:
	default:
	}
}

func (q *cloudQueue) fail(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.fault = err
}

func (q *cloudQueue) Receive(ctx context.Context, wait bool) (stage.Delivery, error) {
	for {
		if d, err := q.peek(); err != nil || d.Ack != nil || !wait {
			return d, err
		}
		select {
		case <-q.arrived:
		case <-ctx.Done():
			return stage.Delivery{}, ctx.Err()
		}
	}
}

func (q *cloudQueue) peek() (d stage.Delivery, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.fault == nil && len(q.waiting) > 0 {
		d = q.waiting[0]
		d.Ack, d.Backlog = q.ack, len(q.waiting)-1
	}
	return d, q.fault
}

func (q *cloudQueue) ack(context.Context) (err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.onAck != nil {
		err = q.onAck()
	}
	if err == nil {
		q.waiting = q.waiting[1:]
	}
	return err
}

// bubble runs a test whose timers are fake, and cost nothing to wait for.
func bubble(t *testing.T, c pipe.Copy, options pipe.Options, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(piped(t, c, options)) })
}

// pass moves a bubble's timers and the lake's clock together, and lets Run come to rest.
func (r *rig) pass(d time.Duration) {
	const step = 500 * time.Millisecond
	for synctest.Wait(); d > 0; d -= step {
		r.Advance(min(d, step))
		time.Sleep(min(d, step))
		synctest.Wait()
	}
}

// outage is a storage operation that fails until it is mended.
type outage struct {
	attempts atomic.Int64
	mended   atomic.Bool
}

func (r *rig) breakStorage(op, path string, err error) *outage {
	o := &outage{}
	r.Storage.Before = func(gotOp, gotPath string, _ int64) error {
		if gotOp != op || gotPath != path {
			return nil
		}
		if o.attempts.Add(1); o.mended.Load() {
			return nil
		}
		return err
	}
	return o
}

// stall holds up the reading of files with that prefix until it is released.
func (r *rig) stall(prefix string) (release func()) {
	released := make(chan struct{})
	r.Storage.Before = func(op, path string, _ int64) error {
		if op == "read" && strings.HasPrefix(path, prefix) {
			<-released
		}
		return nil
	}
	return sync.OnceFunc(func() { close(released) })
}
