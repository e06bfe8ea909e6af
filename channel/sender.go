package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/wake"
)

// sender is a handle of either kind. An Elastic one has no name.
type sender struct {
	stream        *stream
	name, holder  string
	options       Options
	requestWindow time.Duration
	settled       wake.Signal

	// Under the stream's lock.
	err                 error   // ends a named handle
	losses              []*loss // that no call on the handle has returned
	accounted           bool    // a named handle's end needs no further loss
	fault               error   // of an Elastic handle's latest commit that failed
	faults              int64
	failing             bool // until a commit succeeds
	closed              bool
	appended, committed string   // tokens
	timeline            string   // of the latest token that was appended
	recent              []uint64 // hashes of committed tokens
	taken, done         int64    // appends buffered, and settled, since it was opened
	replayed            int64    // dropped since its latest commit
	waiters             int
	onEnd               func(cause error)
	sinceFlush          Commit
}

func (s *sender) isNamed() bool { return s.name != "" }

func (s *sender) wrap(err error) error {
	switch {
	case err == nil:
		return nil
	case s.isNamed():
		return fmt.Errorf("channel %q of table %q: %w", s.name, s.stream.table.Name, err)
	default:
		return fmt.Errorf("the Elastic channel of table %q: %w", s.stream.table.Name, err)
	}
}

// check is called under the stream's lock.
func (s *sender) check() error {
	if err := s.report(); err != nil {
		return err
	}
	if s.closed {
		return ErrClosed
	}
	return nil
}

func (s *sender) append(ctx context.Context, rows Rows, e entry) (err error) {
	engine := s.stream.engine
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case len(e.token) > MaxTokenSize:
		return fmt.Errorf("the token is %d bytes, over the token size limit of %d", len(e.token), MaxTokenSize)
	}
	text := rows.lines
	if rows.spell == nil {
		err = engine.admit(ctx, text, e.token)
	} else {
		scratch := engine.scratch()
		defer engine.recycle(scratch)
		err = engine.spellAndAdmit(ctx, rows, scratch, e.token)
		text = *scratch
	}
	if err != nil {
		return err
	}
	cost := costOf(text, e.token)
	var taken bool
	if s.options.Strict {
		err = s.checkLines(ctx, text)
	}
	if err == nil {
		taken, err = s.take(text, e, cost)
	}
	if !taken {
		engine.share.Give(cost)
		engine.quota.Give(cost)
	}
	return err
}

// errUnchecked refuses a Strict append that may have nothing wrong with it.
var errUnchecked = errors.New("the rows could not be checked")

// checkLines parses a copy, since to pass the text on would move every
// caller's Rows to the heap.
func (s *sender) checkLines(ctx context.Context, text []byte) error {
	scratch := s.stream.engine.scratch()
	defer s.stream.engine.recycle(scratch)
	*scratch = append((*scratch)[:0], text...)
	kept := s.stream.plan.Load()
	if kept != nil && kept.CheckLines(ctx, *scratch) == nil {
		return nil
	}
	// The columns or the pipe may have changed, and refused rows bring no commit that would notice.
	current, err := s.stream.currentPlan(ctx)
	if err != nil {
		return fmt.Errorf("%w: %w", errUnchecked, err)
	}
	return current.CheckLines(ctx, *scratch)
}

// costOf has room for the text to be converted and encoded too, so that a
// commit never waits for the memory that it is about to free.
func costOf(text []byte, token string) int {
	const bookkeeping = 400
	return 2*len(text) + len(token) + bookkeeping
}

func (s *sender) take(text []byte, e entry, cost int) (taken bool, err error) {
	s.stream.mu.Lock()
	defer s.stream.mu.Unlock()
	if s.stream.closed {
		return false, catalog.ErrClosed
	}
	if err := s.check(); err != nil {
		return false, err
	}
	var after string
	if s.isNamed() {
		if s.options.Order != nil {
			if replay, err := s.options.Order.reaches(s.appended, e.token); replay || err != nil {
				if replay {
					s.replayed++
					s.sinceFlush.Replayed++
				}
				return false, err
			}
		}
		if e.token == "" {
			e.token, e.timeline = s.appended, s.timeline
		}
		after = s.appended
		s.appended, s.timeline = e.token, e.timeline
	}
	s.taken++
	s.stream.add(text, e, after, cost)
	return true, nil
}

// await lets go of the stream's lock until one of the handle's commits is settled.
func (s *sender) await(ctx context.Context) error {
	settled := s.settled.Next()
	s.stream.mu.Unlock()
	defer s.stream.mu.Lock()
	select {
	case <-settled:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *sender) flush(ctx context.Context) (Commit, error) {
	s.stream.mu.Lock()
	defer s.stream.mu.Unlock()
	// Replays that no later append follows are counted by a commit of their own.
	if s.replayed > 0 && s.err == nil && !s.stream.closed {
		s.taken++
		s.stream.add(nil, entry{sender: s, token: s.appended, timeline: s.timeline}, s.appended, 0)
	}
	s.stream.hurry(s)
	faults := s.faults
	for target := s.taken; s.done < target && s.err == nil; {
		if err := s.await(ctx); err != nil {
			return Commit{}, s.wrap(err)
		}
	}
	err := s.report()
	// Another goroutine's call may have taken the report of a commit that this one waited for.
	if err == nil && s.faults > faults {
		err = s.fault
	}
	commit := s.sinceFlush
	commit.OffsetToken = s.committed
	s.sinceFlush = Commit{}
	return commit, s.wrap(err)
}

func (s *sender) close(ctx context.Context) error {
	s.stream.mu.Lock()
	s.closed = true
	s.stream.mu.Unlock()
	_, err := s.flush(ctx)

	s.stream.mu.Lock()
	defer s.stream.mu.Unlock()
	if s.taken == s.done {
		s.end(nil)
	}
	return err
}

// end lets go of a named handle, for a cause unless it was closed. It is called under the stream's lock.
func (s *sender) end(cause error) {
	if s.err = cmp.Or(s.err, cause); s.stream.named[s.name] == s {
		delete(s.stream.named, s.name)
	}
	if s.onEnd != nil {
		s.onEnd(cause)
	}
	s.settled.Fire()
}

func (s *sender) remember(token uint64) {
	const mostRecent = 256
	if len(s.recent) == 2*mostRecent {
		s.recent = slices.Delete(s.recent, 0, mostRecent)
	}
	s.recent = append(s.recent, token)
}
