package model

import (
	"time"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
)

type put struct {
	Path      string
	Content   content
	EventLost bool
}

func (s put) play(r *run) {
	r.nodes[0].Put(s.Path, string(s.Content))
	r.puts++
	if r.files[s.Path] = (file{s.Content, r.now, r.puts}); !s.EventLost {
		announce{s.Path}.play(r)
	}
}

type remove struct{ Path string }

func (s remove) play(r *run) {
	_, exists := r.files[s.Path]
	r.wantError(r.nodes[0].In.Remove(r.Context(), s.Path), errorIf(!exists, stage.ErrNotFound))
	delete(r.files, s.Path)
}

type wait struct{ Days int }

func (s wait) play(r *run) {
	r.compareRecords()
	d := time.Duration(s.Days) * laketest.Day
	r.nodes[0].Advance(d)
	r.now = r.now.Add(d)
}

type truncate struct{ On node }

func (s truncate) play(r *run) {
	r.compareRecords()
	r.check(r.nodes[s.On].T.Truncate(r.Context()))
	r.truncate()
}

type deleteRows struct {
	On    node
	Where condition
}

func (s deleteRows) play(r *run) {
	deleted, err := r.nodes[s.On].T.Delete(r.Context(), string(s.Where))
	r.check(err)
	r.same("the count of deleted rows", deleted, r.delete(s.Where))
}

type compact struct{ On node }

func (s compact) play(r *run) {
	r.check(r.nodes[s.On].T.Compact(r.Context()))
	r.met["expired rows"] += r.expire()
}

type sweep struct{ On node }

func (s sweep) play(r *run) { r.check(r.nodes[s.On].Sweep(r.Context())) }

type restart struct{ On node }

func (s restart) play(r *run) {
	discarded := r.flush(s.On)
	r.wantError(r.nodes[s.On].Close(), errorIf(discarded, channel.ErrFenced))
	r.nodes[s.On].Reopen(r.options())
	r.forgetHandles(s.On)
}
