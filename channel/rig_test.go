package channel_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/leaktest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

func TestMain(m *testing.M) { leaktest.Main(m) }

var errDisk = errors.New("the disk is full")

// patient leaves it to the test when to commit.
var patient = channel.Options{MaxLag: time.Hour}

// rig is a lake whose commits can be failed and stalled. Its methods fail the test on an error.
type rig struct {
	*laketest.Lake
	t      *testing.T
	ctx    context.Context
	disk   *disk
	budget *budget.Budget
}

type disk struct {
	stage.Backend
	failures     atomic.Int32 // still to come
	stalled      atomic.Pointer[chan struct{}]
	beforeCreate atomic.Pointer[func()] // runs once
}

func (d *disk) Create(ctx context.Context, path string, mode stage.CreateMode) (stage.Writer, error) {
	if hook := d.beforeCreate.Swap(nil); hook != nil {
		(*hook)()
	}
	if gate := d.stalled.Load(); gate != nil {
		<-*gate
	}
	if d.failures.Load() > 0 {
		d.failures.Add(-1)
		return nil, errDisk
	}
	return d.Backend.Create(ctx, path, mode)
}

func (d *disk) stall() (resume func()) {
	gate := make(chan struct{})
	d.stalled.Store(&gate)
	return func() { close(gate) }
}

func rigOf(t *testing.T, l *laketest.Lake) *rig {
	t.Helper()
	r := &rig{Lake: l, t: t, ctx: t.Context()}
	inner := channel.LakeOf(r.elastic())
	r.disk, r.budget = &disk{Backend: inner.Data}, inner.Budget
	inner.Data = r.disk
	return r
}

func inMemory(t *testing.T) *rig { return rigOf(t, laketest.New(t, "id INT")) }
func onDisk(t *testing.T) *rig   { return rigOf(t, laketest.OnDisk(t, "id INT")) }

// inBubble runs a test in fake time.
func inBubble(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) { test(t, inMemory(t)) })
}

// pass lets fake time go by, and whatever is due finish.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// start runs a blocking call in a bubble until it is stuck or done.
func start(call func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	synctest.Wait()
	return result
}

func (r *rig) ok(err error) {
	r.t.Helper()
	laketest.Check(r.t, err)
}

func (r *rig) has(rows string) {
	r.t.Helper()
	laketest.Equal(r.t, r.Rows(), rows)
}

func (r *rig) open(name string, options ...channel.Options) *channel.Channel {
	r.t.Helper()
	if options == nil {
		options = append(options, patient)
	}
	c, err := r.OpenChannel(r.ctx, r.T, name, options...)
	r.ok(err)
	return c
}

func (r *rig) elastic(options ...channel.ElasticOptions) *channel.Elastic {
	r.t.Helper()
	if options == nil {
		options = append(options, channel.ElasticOptions{MaxLag: time.Hour})
	}
	e, err := r.OpenElastic(r.ctx, r.T, options...)
	r.ok(err)
	return e
}

// send appends a row for each id, with that as its token.
func (r *rig) send(c *channel.Channel, ids ...int) {
	r.t.Helper()
	for _, id := range ids {
		r.ok(c.Append(r.ctx, strconv.Itoa(id), row(id)))
	}
}

func (r *rig) acked(ack *channel.Ack, err error) *channel.Ack {
	r.t.Helper()
	r.ok(err)
	return ack
}

func (r *rig) committed(commit channel.Commit, err error) channel.Commit {
	r.t.Helper()
	r.ok(err)
	return commit
}

type handle interface {
	Flush(context.Context) (channel.Commit, error)
	Status(context.Context) (channel.Status, error)
}

func (r *rig) flush(h handle) channel.Commit {
	r.t.Helper()
	return r.committed(h.Flush(r.ctx))
}

func (r *rig) status(h handle) channel.Status {
	r.t.Helper()
	status, err := h.Status(r.ctx)
	r.ok(err)
	return status
}

// list gives each channel as name=token.
func (r *rig) list() string {
	r.t.Helper()
	all, err := r.Channels(r.ctx, r.T)
	r.ok(err)
	var names []string
	for _, s := range all {
		names = append(names, s.Name+"="+s.OffsetToken)
	}
	return strings.Join(names, " ")
}

func (r *rig) rejects() []*loadmeta.StreamReject {
	r.t.Helper()
	return laketest.Collect(r.t, r.LoadMetadata(r.T).StreamRejects(r.ctx, time.Time{}, time.Time{}))
}

func row(id int) channel.Rows { return channel.Structs(struct{ ID int }{id}) }

func lines(text string) channel.Rows { return channel.NDJSON([]byte(text)) }

func summary(c channel.Commit) string {
	return fmt.Sprintf("token=%s rows=%d rejected=%d replayed=%d", c.OffsetToken, c.RowsLoaded, c.RowsRejected, c.Replayed)
}

// upTo returns 1 to n, and how a table of them is rendered.
func upTo(n int) (ids []int, rendered string) {
	for id := range n {
		ids = append(ids, id+1)
	}
	return ids, strings.Trim(fmt.Sprint(ids), "[]")
}
