package cluster

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/pipe"
)

// watched is a peer that calls before ahead of each statement with some text.
func (s *site) watched(text string, before func()) *laketest.Lake {
	catalog, err := traced(testenv.PostgresURL(s.t), func(statement string) {
		if strings.Contains(statement, text) {
			before()
		}
	})
	laketest.Check(s.t, err)
	s.t.Cleanup(func() { _ = catalog.Close() })
	return s.peer(catalog)
}

// To queue a file again locks its entry and its pipe, even if nothing changes.
func TestAListingLeavesTheBacklogAlone(t *testing.T) {
	s, ctx := newSite(t, time.Hour), t.Context()
	p, err := s.CreatePipe(ctx, "p", laketest.FromIn(pipe.Copy{}), pipe.Options{Poll: time.Hour})
	laketest.Check(t, err)
	laketest.Check(t, p.Pause(ctx))
	var writes atomic.Int64
	same, err := s.watched("INSERT INTO pipe_queue", func() { writes.Add(1) }).Pipe(ctx, "p")
	laketest.Check(t, err)
	for _, content := range []string{"1", "22"} {
		s.Put("a", content)
		for range 3 {
			laketest.Is(t, same.Drain(ctx), pipe.ErrNotRunning)
		}
		laketest.Equal(t, writes.Swap(0), 1)
	}
	laketest.Check(t, p.Resume(ctx))
	laketest.Check(t, p.Drain(ctx))
	laketest.Equal(t, s.Rows(), "22")
}

func TestAWorkerPausesWhileEntriesAreLocked(t *testing.T) {
	s, ctx := newSite(t, time.Hour), t.Context()
	p, err := s.CreatePipe(ctx, "p", laketest.FromIn(pipe.Copy{}))
	laketest.Check(t, err)
	s.Put("a", "1")
	laketest.Check(t, laketest.Err(p.InsertFiles(ctx, "a")))
	finish := s.stall("AND place >= $2", func(l *laketest.Lake) error {
		same, err := l.Pipe(ctx, "p")
		if err != nil {
			return err
		}
		return laketest.Err(same.InsertFiles(ctx, "a"))
	})

	const tries, leastPause = 6, 100 * time.Millisecond
	var tried atomic.Int64
	first, last := make(chan time.Time, 1), make(chan time.Time, 1)
	worker := s.watched("SKIP LOCKED", func() {
		switch tried.Add(1) {
		case 1:
			first <- time.Now()
		case tries:
			last <- time.Now()
		}
	})
	running, stop := context.WithCancel(ctx)
	var run errgroup.Group
	run.Go(func() error { return worker.Run(running) })
	if took := (<-last).Sub(<-first); took < (tries-1)*leastPause {
		t.Errorf("it asked %d times in %v", tries, took)
	}
	laketest.Check(t, finish())
	laketest.Check(t, laketest.Err(p.Wait(ctx, "a")))
	stop()
	laketest.Check(t, run.Wait())
	laketest.Equal(t, s.Rows(), "1")
}
