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
	a.followRenames(plan)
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
	if err := prepared.Commit(ctx, &catalog.Commit{Stream: change}); err != nil {
		return err
	}
	if prepared.ChangesTable() {
		a.plan.Store(nil) // or Strict would check against the old columns
	}
	return nil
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
	taken, err := a.engine.lake.Catalog.CommittedRequests(ctx, a.table, ids, now)
	if err != nil {
		return nil, err
	}
	for _, e := range a.entries {
		if e.ack == nil || e.token == "" {
			continue
		}
		if e.dropped = taken[e.token]; !e.dropped {
			taken[e.token], requests = true, append(requests, catalog.Request{ID: e.token, Expires: now.Add(e.sender.requestWindow)})
		}
	}
	return requests, nil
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
	timelines := map[*sender]string{}
	lastBad := map[*sender]*entry{}
	for _, e := range a.entries {
		a.commits[e.sender].add(e.outcome())
		timelines[e.sender] = e.timeline
		if !e.dropped && e.Rejected > 0 {
			lastBad[e.sender] = e
		}
	}
	all := make([]catalog.Progress, len(a.senders))
	for i, s := range a.senders {
		c := a.commits[s]
		c.Warnings = warnings
		all[i] = catalog.Progress{
			Name: s.name, Holder: s.holder, Token: c.OffsetToken, Timeline: timelines[s],
			Inserted: c.RowsLoaded, Rejected: c.RowsRejected, Replayed: c.Replayed,
		}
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
	for _, s := range a.senders {
		if s.isNamed() && holders[s.name] != s.holder {
			s.endFenced()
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
	for _, s := range a.senders {
		s.failing = err != nil
	}
	if err != nil {
		a.recordFailure(err)
	} else {
		a.recordSuccess()
	}
	// A named handle's rows are also discarded when it was fenced, and left out of the attempt.
	for i := range a.group.entries {
		s := a.group.entries[i].sender
		committed := err == nil && a.commits[s] != nil
		if s.isNamed() && !committed && !s.accounted {
			s.accounted = true
			s.lose(s.err)
		}
	}
}

func (a *attempt) recordSuccess() {
	for _, e := range a.entries {
		switch {
		case e.ack != nil:
			e.ack.group, e.ack.commit = nil, e.outcome()
			e.ack.commit.Warnings = a.commits[e.sender].Warnings
		case e.sender.options.Order == nil:
			e.sender.remember(maphash.String(a.engine.seed, e.token))
		}
	}
	for _, s := range a.senders {
		c := *a.commits[s]
		if s.isNamed() {
			s.committed = c.OffsetToken
			s.replayed -= c.Replayed
			c.Replayed = 0 // they were counted for Flush as they were dropped
		}
		s.sinceFlush.add(c)
	}
}

func (a *attempt) recordFailure(err error) {
	losses := map[*sender]*loss{}
	for _, s := range a.senders {
		if s.isNamed() {
			s.end(err)
			continue
		}
		s.fault = err
		s.faults++
		losses[s] = s.lose(err)
	}
	for _, e := range a.entries {
		if e.ack != nil {
			e.ack.fail(losses[e.sender])
		}
	}
	for _, l := range losses {
		if l.acks == 0 { // each append has a callback
			a.engine.losses.remove(l)
		}
	}
}
