package rest

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/penstock/penstock/internal/inuse"
)

// sessions holds the open channels, up to a limit, and lets one request at a
// time work on each.
type sessions struct {
	most  int
	calls sync.WaitGroup // that have a slot, or wait for one

	mu     sync.Mutex
	slots  map[sessionKey]*slot
	naming inuse.Map[string, sync.Mutex] // by table id
	places int                           // that sessions have, or are about to
	clock  int64                         // counts uses
	closed bool
	lost   error // of an evicted session
}

type sessionKey struct{ tableID, pipe, channel string }

// slot is there while its channel has a session, or a request.
type slot struct {
	key  sessionKey
	turn chan struct{}

	// Under the lock of sessions. The first two change only in the slot's turn,
	// whose holder may therefore read them without it.
	session  *session
	hasPlace bool
	callers  int
	used     int64
}

func newSessions(most int) *sessions { return &sessions{most: most, slots: map[sessionKey]*slot{}} }

// namingLock returns a table's lock that is held from choosing a channel's stored name until it is opened.
func (s *sessions) namingLock(tableID string) *sync.Mutex {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.naming.Share(tableID, new(sync.Mutex))
}

// enter waits for a channel's turn, which leave gives up.
func (s *sessions) enter(ctx context.Context, key sessionKey) (*slot, error) {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return nil, errClosed
	}
	at := s.slots[key]
	if at == nil {
		at = &slot{key: key, turn: make(chan struct{}, 1)}
		s.slots[key] = at
	}
	s.join(at)
	s.mu.Unlock()

	ctx, cancel := patiently(ctx)
	defer cancel()
	select {
	case at.turn <- struct{}{}:
		return at, nil
	case <-ctx.Done():
		s.mu.Lock()
		defer s.mu.Unlock()
		s.part(at)
		return nil, context.Cause(ctx)
	}
}

func (s *sessions) leave(at *slot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at.session == nil && at.hasPlace {
		at.hasPlace, s.places = false, s.places-1
	}
	<-at.turn
	s.part(at)
}

// join and part are called under the lock.
func (s *sessions) join(at *slot) {
	s.clock++
	at.callers, at.used = at.callers+1, s.clock
	s.calls.Add(1)
}

func (s *sessions) part(at *slot) {
	if at.callers--; at.callers == 0 && at.session == nil {
		delete(s.slots, at.key)
	}
	s.calls.Done()
}

// set ends a slot's session, whose channel has a newer holder or none, and gives
// it another session or none.
func (s *sessions) set(at *slot, to *session) {
	if at.session != nil {
		// The error says that its uncommitted rows are gone, as an open or a drop promises.
		_ = at.session.channel.Close(context.Background())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	at.session = to
}

// evict commits and ends a slot's session. No request waits for the outcome, so
// close returns the first failure.
func (s *sessions) evict(at *slot) {
	err := at.session.close()
	s.mu.Lock()
	defer s.mu.Unlock()
	at.session = nil
	s.lost = cmp.Or(s.lost, err)
}

func (s *sessions) peek(key sessionKey) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := s.slots[key]; at != nil {
		return at.session
	}
	return nil
}

// makeRoom gives a slot a place, if need be that of the session used longest ago.
func (s *sessions) makeRoom(at *slot) error {
	idlest, err := s.takePlace(at)
	if idlest != nil {
		s.evict(idlest)
		s.leave(idlest)
	}
	return err
}

// takePlace returns, in its turn, the slot whose place it took.
func (s *sessions) takePlace(at *slot) (idlest *slot, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at.hasPlace {
		return nil, nil
	}
	if s.places < s.most {
		at.hasPlace, s.places = true, s.places+1
		return nil, nil
	}
	for _, other := range s.slots {
		if other.callers == 0 && (idlest == nil || other.used < idlest.used) {
			idlest = other
		}
	}
	if idlest == nil {
		return nil, errBusy
	}
	s.join(idlest)
	idlest.turn <- struct{}{}
	idlest.hasPlace, at.hasPlace = false, true
	return idlest, nil
}

func (s *sessions) isClosed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closed
}

func (s *sessions) close() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.calls.Wait()

	s.mu.Lock()
	defer s.mu.Unlock()
	failures := []error{s.lost}
	for _, at := range s.slots {
		failures = append(failures, at.session.close())
	}
	s.lost = nil
	clear(s.slots)
	return errors.Join(failures...)
}
