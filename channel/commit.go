package channel

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/load"
)

// attempt is one try at committing a group, less the appends that cannot be in it.
type attempt struct {
	*stream
	group   *group
	entries []*entry            // of handles that are still good, in order
	senders []*sender           // likewise
	commits map[*sender]*Commit // by sender
}

// commit takes no context: nobody who waits for a group may end it for the others.
func (s *stream) commit(g *group) {
	ctx := context.Background()
	s.engine.turns <- struct{}{}
	spare := g.charged / 2 // as costOf left it
	room := s.engine.share.Split(spare)
	a := s.newAttempt(g)
	err := a.run(ctx, room)
	for errors.Is(err, catalog.ErrConflict) {
		if err = a.fenceLosers(ctx); err == nil {
			a = s.newAttempt(g)
			err = a.run(ctx, room)
		}
	}
	<-s.engine.turns
	if err != nil {
		s.engine.lake.Logger.WarnContext(ctx, "appended rows were not committed", "table", s.table.Name.String(), "error", err)
		err = fmt.Errorf("a commit failed: %w", err)
	} else {
		s.engine.lake.Metrics.Streamed(ctx, s.table.Name.String(), s.engine.lake.Now().Sub(g.began))
	}
	g.log.Release()
	room.Close()
	s.engine.share.Give(g.charged - spare)
	s.engine.quota.Give(g.charged)
	a.settle(err)
}

func (s *stream) newAttempt(g *group) *attempt {
	a := &attempt{stream: s, group: g, entries: make([]*entry, 0, len(g.entries)), commits: map[*sender]*Commit{}}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range g.entries {
		e := &g.entries[i]
		if e.sender.err != nil {
			continue
		}
		if a.entries = append(a.entries, e); a.commits[e.sender] == nil {
			a.senders, a.commits[e.sender] = append(a.senders, e.sender), &Commit{Replayed: e.sender.replayed}
		}
	}
	return a
}

func (a *attempt) run(ctx context.Context, room *budget.Share) error {
	if len(a.entries) == 0 {
		return nil
	}
	plan, err := a.currentPlan(ctx)
	if err != nil {
		return err
	}
	change := &catalog.StreamChange{Pipe: plan.pipe}
	if change.Requests, err = a.dropRepeatedRequests(ctx); err != nil {
		return err
	}
	appends := make([]*load.Append, 0, len(a.entries))
	for _, e := range a.entries {
		if !e.dropped {
			appends, change.Bytes = append(appends, &e.Append), change.Bytes+int64(e.End-e.Start)
		}
	}
	prepared, warnings, err := plan.PrepareAppends(ctx, &a.group.log, appends, room)
	if err != nil {
		return err
	}
	change.Channels = a.progress(warnings)
	if err = prepared.Commit(ctx, &catalog.Commit{Stream: change}); err == nil && prepared.ChangesTable() {
		_, _ = a.currentPlan(ctx) // for Strict's checks; the next commit looks again
	}
	return err
}

// dropRepeatedRequests returns the request ids that are new.
func (a *attempt) dropRepeatedRequests(ctx context.Context) (requests []catalog.Request, err error) {
	var ids []string
	for _, e := range a.entries {
		if e.ack != nil && e.token != "" {
			ids = append(ids, e.token)
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	now := a.engine.lake.Now()
	taken, err := a.engine.lake.Catalog.Requested(ctx, a.table, ids, now)
	for _, e := range a.entries {
		if e.ack == nil || e.token == "" {
			continue
		}
		if e.dropped = taken[e.token]; !e.dropped {
			taken[e.token], requests = true, append(requests, catalog.Request{ID: e.token, Expires: now.Add(e.sender.requestWindow)})
		}
	}
	return requests, err
}

func (e *entry) outcome() Commit {
	switch {
	case e.dropped:
		return Commit{Replayed: 1}
	case e.sender.isNamed():
		return Commit{OffsetToken: e.token, RowsLoaded: e.Rows, RowsRejected: e.Rejected, Rejects: e.Rejects}
	default:
		return Commit{RowsLoaded: e.Rows, RowsRejected: e.Rejected, Rejects: e.Rejects}
	}
}

// progress sums the appends by handle.
func (a *attempt) progress(warnings []string) []catalog.Progress {
	lastBad := map[*sender]*entry{}
	for _, e := range a.entries {
		if a.commits[e.sender].add(e.outcome()); !e.dropped && e.Rejected > 0 {
			lastBad[e.sender] = e
		}
	}
	all := make([]catalog.Progress, len(a.senders))
	for i, s := range a.senders {
		c := a.commits[s]
		c.Warnings = warnings
		all[i] = catalog.Progress{Name: s.name, Holder: s.holder, Token: c.OffsetToken, Inserted: c.RowsLoaded, Rejected: c.RowsRejected, Replayed: c.Replayed}
		if e := lastBad[s]; e != nil {
			all[i].LastReject, all[i].LastRejectToken = e.Rejects[len(e.Rejects)-1].Error(), e.token
		}
	}
	return all
}

// fenceLosers ends the handles whose channels someone else has taken.
func (a *attempt) fenceLosers(ctx context.Context) error {
	var names []string
	for _, s := range a.senders {
		names = append(names, s.name)
	}
	holders, err := a.engine.lake.Catalog.Holders(ctx, a.table, names, a.engine.lake.Now())
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, s := range a.senders {
		if s.isNamed() && holders[s.name] != s.holder {
			s.end(ErrFenced)
		}
	}
	return nil
}

// settle records the outcome, then calls back, and only then lets waiters go on.
func (a *attempt) settle(err error) {
	a.mu.Lock()
	a.record(err)
	a.mu.Unlock()

	for _, s := range a.senders {
		if s.options.OnCommit != nil && err == nil {
			s.options.OnCommit(*a.commits[s])
		}
	}
	for _, e := range a.entries {
		if e.ack == nil {
			continue
		}
		for _, callback := range e.ack.callbacks {
			callback(e.ack.commit, e.ack.err)
		}
		close(e.ack.done)
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	for i := range a.group.entries {
		e := &a.group.entries[i]
		e.sender.done++
		e.sender.settled.Fire()
	}
	a.committing = nil
	clear(a.group.entries)
	a.engine.entries.Put(new(a.group.entries[:0]))
	close(a.group.done)
}

func (a *attempt) record(err error) {
	a.group.err = err
	for _, e := range a.entries {
		switch {
		case e.ack != nil:
			if e.ack.group, e.ack.err = nil, e.sender.wrap(err); err == nil {
				e.ack.commit = e.outcome()
				e.ack.commit.Warnings = a.commits[e.sender].Warnings
			}
		case err == nil && e.sender.options.Order == nil:
			e.sender.remember(maphash.String(a.engine.seed, e.token))
		}
	}
	for _, s := range a.senders {
		c := *a.commits[s]
		switch s.failing = err != nil; {
		case err != nil && s.isNamed():
			s.end(err)
		case err != nil:
			s.unreported, s.fault, s.faults = err, err, s.faults+1
		case s.isNamed():
			// Its replays were counted for Flush as they were dropped.
			s.committed, s.replayed, c.Replayed = c.OffsetToken, s.replayed-c.Replayed, 0
			fallthrough
		default:
			s.sinceFlush.add(c)
		}
	}
}
