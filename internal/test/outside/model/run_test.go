package model

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

// trial has helpers that want a testing.TB end one history, and clean up after it.
type trial struct {
	testing.TB
	cleanups []func()
}

type failure struct{ error }

func (t *trial) Cleanup(f func())                  { t.cleanups = append(t.cleanups, f) }
func (t *trial) Fatal(args ...any)                 { t.Fatalf("%s", fmt.Sprint(args...)) }
func (t *trial) Fatalf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

// player is what every kind of history needs.
type player struct {
	trial
	step int
	met  map[string]int // the cases that have come up
}

// try returns the first disagreement.
func (r *player) try(play func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			failed, ok := cause.(failure)
			if !ok {
				panic(cause)
			}
			err = fmt.Errorf("step %d: %w", r.step, failed.error)
		}
	}()
	defer func() {
		for _, cleanup := range slices.Backward(r.cleanups) {
			cleanup()
		}
	}()
	play()
	return nil
}

func (h history) play(t *testing.T, met map[string]int) error {
	r := &run{player: player{trial: trial{TB: t}, met: met}}
	return r.try(func() {
		r.begin(h.Pipe)
		for _, s := range slices.Concat(h.Steps, closing) {
			r.step++
			s.play(r)
			r.compare()
		}
		r.compareRecords()
		found, err := r.nodes[0].Verify(t.Context())
		r.check(err)
		r.same("what Verify found", found.Problems, []penstock.Problem{})
	})
}

// run is a history under way, on a lake and on its reference.
type run struct {
	player
	reference

	nodes   [2]*laketest.Lake
	named   [2]map[string]*channel.Channel
	elastic [2]*channel.Elastic
	outside outside
}

func (r *run) begin(settings pipeSettings) {
	t := &r.trial
	r.reference = reference{now: laketest.Start, files: map[string]file{}}
	r.streams = streams{channels: map[string]*channelState{}, requests: map[string]time.Time{}}
	dir := t.TempDir()
	t.Cleanup(func() { r.check(os.RemoveAll(dir)) })
	r.nodes[0] = laketest.Open(t, dir, r.options()).Define("v " + widths[0] + ", origin VARCHAR, day DATE")
	r.nodes[1] = r.nodes[0].Peer(r.options())
	for on := range node(len(r.nodes)) {
		r.forgetHandles(on)
	}
	load, options := settings.definition()
	r.check(laketest.Err(r.nodes[0].CreatePipe(t.Context(), "p", load, options)))
	r.replacePipe(settings)
}

func (r *run) options() penstock.Options {
	return penstock.Options{Workers: 2, EventSources: map[string]stage.EventSource{"queue": &r.outside}, OnPipeError: r.outside.notify}
}

func (r *player) check(err error) { r.wantError(err, nil) }

func (r *player) wantError(got, want error) {
	if !errors.Is(got, want) {
		r.Fatalf("got the error %v, want %v", got, want)
	}
}

func errorIf(condition bool, err error) error {
	if condition {
		return err
	}
	return nil
}

// outside is the queue that announces files, and the receiver of notifications.
type outside struct {
	mu       sync.Mutex
	events   []stage.Event
	notified []string
}

func (o *outside) announce(path string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.events = append(o.events, stage.Event{Path: "test://" + path, Complete: true})
}

func (o *outside) Receive(context.Context, bool) (d stage.Delivery, _ error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	d.Events, o.events = o.events, nil
	return d, nil
}

func (o *outside) notify(_ context.Context, n pipe.Notification) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, m := range n.Messages {
		o.notified = append(o.notified, m.FileName)
	}
	return nil
}

func (o *outside) notifications() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.notified)
}

// gate holds the first goroutine that passes, until it is opened.
type gate struct {
	first           sync.Once
	reached, opened chan struct{}
}

func newGate() *gate { return &gate{reached: make(chan struct{}), opened: make(chan struct{})} }

func (g *gate) pass() {
	held := false
	g.first.Do(func() { held = true })
	if held {
		close(g.reached)
		<-g.opened
	}
}

// around starts work, and if that comes to the gate, runs meanwhile before it lets it go on.
func (g *gate) around(work, meanwhile func()) (overlapped bool) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	defer func() {
		close(g.opened)
		<-done
	}()
	select {
	case <-g.reached:
		meanwhile()
		return true
	case <-done:
		return false
	}
}
