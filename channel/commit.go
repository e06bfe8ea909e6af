package channel

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/keyed"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/loadmeta"
)

// commit loads a group's rows, parsing any text as it would a file's, and commits them
// together with each channel's token.
func (s *stream) commit(g *group) {
	e := s.engine
	ctx := e.commits
	prepaid := g.charged / 2 // see costOf
	room := s.memory.share.Split(prepaid)
	last, err := s.commitWithRetries(ctx, g, room)
	g.awaitEarlier() // even a failure is reported in order

	table := s.table.Name.String()
	if err != nil {
		e.lake.Logger.WarnContext(ctx, "appended rows were not committed", "table", table, "error", err)
		err = fmt.Errorf("a commit failed: %w", err)
	} else {
		e.lake.Metrics.Streamed(ctx, table, e.lake.Now().Sub(g.began))
	}

	g.releaseRows()
	room.Close()
	s.memory.share.Give(g.charged - prepaid)
	s.memory.quota.Give(g.charged)
	last.finish(err)
}

// commitWithRetries returns the last attempt, and its error. The catalog refuses the
// whole group if one channel has another holder. The group is then loaded again without
// that channel's appends, which is why the payloads are kept until the commit.
func (s *stream) commitWithRetries(ctx context.Context, g *group, room *budget.Share) (*attempt, error) {
	turn, err := s.engine.commitTurns.Take(ctx)
	if err != nil {
		return s.newAttempt(g), err
	}
	defer turn.End()
	var last *attempt
	err = catalog.RetryOnConflict(func() error {
		if last != nil {
			if err := last.endFencedHandles(ctx); err != nil {
				return err
			}
		}
		last = s.newAttempt(g)
		return last.run(ctx, room)
	})
	return last, err
}

// attempt is one try at committing a group, less the appends of handles that have ended.
type attempt struct {
	stream  *stream
	group   *group
	entries []*entry  // in the order of the group
	handles []*handle // of the entries, each once
	commits map[*handle]*Commit
}

func (s *stream) newAttempt(g *group) *attempt {
	a := &attempt{stream: s, group: g, entries: make([]*entry, 0, len(g.entries)), commits: map[*handle]*Commit{}}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range g.entries {
		e := &g.entries[i]
		h := e.handle
		if h.err != nil {
			continue
		}
		a.entries = append(a.entries, e)
		if a.commits[h] == nil {
			a.handles = append(a.handles, h)
			a.commits[h] = &Commit{}
		}
	}
	return a
}

func (a *attempt) run(ctx context.Context, room *budget.Share) error {
	if len(a.entries) == 0 {
		return nil
	}
	plan, err := a.planInOrder(ctx)
	if err != nil {
		return err
	}
	a.followRenames(plan)
	requests, err := a.markRepeatedRequests(ctx)
	if err != nil {
		return err
	}
	appends, size := a.appendsToLoad(plan)
	prepared, warnings, err := plan.PrepareAppends(ctx, &a.group.log, appends, room)
	if err != nil {
		return err
	}
	if !a.mayCommit() {
		return errors.Join(catalog.ErrConflict, prepared.Discard())
	}
	change := &catalog.StreamChange{Channels: a.sumByHandle(warnings), Requests: requests, Bytes: size, Pipe: plan.pipe}
	a.countUpserts(change.Channels, nil) // a load that has written no row has no other counts
	prepared.OnCounts(func(count keyed.Counter) { a.countUpserts(change.Channels, count) })
	if err := prepared.Commit(ctx, &catalog.Commit{Stream: change}); err != nil {
		return err
	}
	if prepared.ChangesTable() {
		a.stream.plan.Store(nil) // or Strict would check against the old columns
	}
	return nil
}

// planInOrder gives up a group's head start if a default varies, so that numbers and times rise with the rows.
// So it does for an update, which may need a row of the group before.
func (a *attempt) planInOrder(ctx context.Context) (*plan, error) {
	if slices.ContainsFunc(a.entries, func(e *entry) bool { return e.Operation == load.Update }) {
		a.group.awaitEarlier()
	}
	p, err := a.stream.currentPlan(ctx)
	if err != nil || a.group.before == nil || !p.HasVaryingDefault() {
		return p, err
	}
	a.group.awaitEarlier()
	return a.stream.currentPlan(ctx)
}

// mayCommit waits for the group before, and then takes what that left to count. It returns false
// if a handle has ended meanwhile, as by that group's failure: its rows must not commit after a gap.
// Whatever else that group did, such as to take a request id or add a column, the catalog checks.
func (a *attempt) mayCommit() bool {
	a.group.awaitEarlier()
	a.stream.mu.Lock()
	defer a.stream.mu.Unlock()
	for _, h := range a.handles {
		if h.err != nil {
			return false
		}
		a.commits[h].Replayed = h.replayed
	}
	return true
}

// markRepeatedRequests marks each append whose request id has been committed, or comes
// earlier in the group. It returns the other request ids.
func (a *attempt) markRepeatedRequests(ctx context.Context) ([]catalog.Request, error) {
	var ids []string
	for _, e := range a.entries {
		if e.hasRequestID() {
			ids = append(ids, e.token)
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	l := a.stream.engine.lake
	now := l.Now()
	seen, err := l.Catalog.CommittedRequests(ctx, a.stream.table, ids, now)
	if err != nil {
		return nil, err
	}
	var requests []catalog.Request
	for _, e := range a.entries {
		if !e.hasRequestID() {
			continue
		}
		e.isRepeat = seen[e.token]
		if e.isRepeat {
			continue
		}
		seen[e.token] = true
		requests = append(requests, catalog.Request{ID: e.token, Expires: now.Add(e.handle.requestWindow)})
	}
	return requests, nil
}

// appendsToLoad binds them to the plan, and also returns their size.
func (a *attempt) appendsToLoad(p *plan) (appends []*load.Append, size int64) {
	appends = make([]*load.Append, 0, len(a.entries))
	for _, e := range a.entries {
		if !e.isRepeat {
			if e.Typed != nil {
				e.Bind(p.target())
			}
			appends = append(appends, &e.Append)
			size += int64(e.Size())
		}
	}
	return appends, size
}

// sumByHandle adds the parsed appends to a.commits, and returns the same sums for the catalog.
func (a *attempt) sumByHandle(warnings []string) []catalog.Progress {
	timelines := map[*handle]string{}
	lastWithRejects := map[*handle]*entry{}
	for _, e := range a.entries {
		a.commits[e.handle].add(e.outcome())
		timelines[e.handle] = e.timeline
		if !e.isRepeat && e.Rejected > 0 {
			lastWithRejects[e.handle] = e
		}
	}
	all := make([]catalog.Progress, len(a.handles))
	for i, h := range a.handles {
		c := a.commits[h]
		c.Warnings = warnings
		all[i] = catalog.Progress{
			Name: h.name, Holder: h.holder, Token: c.OffsetToken, Timeline: timelines[h],
			Inserted: c.RowsLoaded, Rejected: c.RowsRejected, Replayed: c.Replayed,
		}
		if e := lastWithRejects[h]; e != nil {
			all[i].LastReject = e.Rejects[len(e.Rejects)-1].Error()
			all[i].LastRejectToken = e.token
		}
	}
	return all
}

// countUpserts sets the counts of the entries, of a.commits and of the sums for the catalog.
func (a *attempt) countUpserts(sums []catalog.Progress, count keyed.Counter) {
	for _, c := range a.commits {
		c.Upserts = loadmeta.Upserts{}
	}
	for _, e := range a.entries {
		if !e.isRepeat {
			e.upserts = e.Upserts(count)
			load.AddUpserts(&a.commits[e.handle].Upserts, e.upserts)
		}
	}
	for i, h := range a.handles {
		sums[i].Keys = catalog.Upserts(a.commits[h].Upserts)
	}
}

// endFencedHandles ends the handles whose channels have another holder in the catalog, or none.
func (a *attempt) endFencedHandles(ctx context.Context) error {
	var names []string
	for _, h := range a.handles {
		names = append(names, h.name)
	}
	l := a.stream.engine.lake
	holders, err := l.Catalog.Holders(ctx, a.stream.table, names, l.Now())
	if err != nil {
		return err
	}
	for _, h := range a.handles {
		if h.isNamed() && holders[h.name] != h.holder {
			h.endFenced()
		}
	}
	return nil
}
