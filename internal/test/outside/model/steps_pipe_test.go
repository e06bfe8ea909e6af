package model

import (
	"errors"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/pipe"
)

func (s pipeSettings) definition() (pipe.Copy, pipe.Options) {
	options := pipe.Options{AutoIngest: s.Source == byWatching, EveryVersion: s.EveryVersion, LoadExisting: s.LoadExisting, ReplaceRows: s.ReplaceRows}
	if s.Source == byEvents {
		options.Events = "queue"
	}
	return laketest.FromIn(pipe.Copy{IncludeMetadata: withOrigin, OnError: s.OnError, DedupByContent: s.DedupByContent}), options
}

func (r *run) pipeOf(l *laketest.Lake) *pipe.Pipe {
	p, err := l.Pipe(r.Context(), "p")
	r.check(err)
	return p
}

// announce sends an event, which may be late or a repeat.
type announce struct{ Path string }

func (s announce) play(r *run) {
	r.outside.announce(s.Path)
	r.pipe.events = append(r.pipe.events, s.Path)
}

type insertFiles struct {
	On    node
	Paths []string
}

func (s insertFiles) play(r *run) {
	r.check(laketest.Err(r.pipeOf(r.nodes[s.On]).InsertFiles(r.Context(), s.Paths...)))
	for _, path := range s.Paths {
		r.enqueue(entry{path: path, requested: true})
	}
}

type drain struct {
	On node
	// Overtaken holds the drain in its first read, while the other node drains the same files.
	Overtaken bool
}

func (s drain) play(r *run) {
	r.compareQueue()
	var err, rivalErr error
	p, rival, storage, gate := r.pipeOf(r.nodes[s.On]), r.pipeOf(r.nodes[1-s.On]), r.nodes[0].Storage, newGate()
	if s.Overtaken && !testenv.OnPostgres() { // where the other would wait for the lease
		storage.Before = func(op, _ string, _ int64) error {
			if op == "read" {
				gate.pass()
			}
			return nil
		}
	}
	if gate.around(func() { err = p.Drain(r.Context()) }, func() { rivalErr = rival.Drain(r.Context()) }) {
		r.met["pipe: overtaken"]++
	}
	storage.Before = nil
	before := len(r.pipe.history)
	r.check(rivalErr)
	r.wantError(err, errorIf(!r.drain(), pipe.ErrNotRunning))
	r.meet("pipe", r.pipe.history[before:])
}

type refresh struct{ On node }

func (s refresh) play(r *run) {
	queued, err := r.pipeOf(r.nodes[s.On]).Refresh(r.Context(), pipe.Refresh{})
	r.check(err)
	r.same("what Refresh queued", queued, r.refresh())
}

type retry struct {
	On   node
	Path string
}

func (s retry) play(r *run) {
	taken := r.pipeOf(r.nodes[s.On]).Retry(r.Context(), s.Path) == nil
	// A failure that has expired may be in the history still, or have been pruned.
	if failed := hasFailed(remembered(r.pipe.history, r.now.Add(-pipeRetention)), s.Path); failed == hasFailed(r.pipe.history, s.Path) {
		r.same("whether Retry took the file", taken, failed)
	}
	if taken {
		r.enqueue(entry{path: s.Path, requested: true, retry: true})
	}
}

type pause struct{ On node }

func (s pause) play(r *run) {
	r.check(r.pipeOf(r.nodes[s.On]).Pause(r.Context()))
	if r.pipe.pausedAt.IsZero() {
		r.pipe.pausedAt = r.now
	}
}

type resume struct{ On node }

func (s resume) play(r *run) {
	p := r.pipeOf(r.nodes[s.On])
	err := p.Resume(r.Context())
	r.wantError(err, errorIf(!r.pipe.pausedAt.IsZero() && r.isOlder(r.pipe.pausedAt, pipeRetention), pipe.ErrStale))
	if errors.Is(err, pipe.ErrStale) {
		r.check(p.ForceResume(r.Context()))
	}
	r.pipe.pausedAt = time.Time{}
}

type replace struct {
	On   node
	With pipeSettings
}

func (s replace) play(r *run) {
	r.compareRecords()
	load, options := s.With.definition()
	r.check(laketest.Err(r.pipeOf(r.nodes[s.On]).Replace(r.Context(), load, options)))
	r.replacePipe(s.With)
}
