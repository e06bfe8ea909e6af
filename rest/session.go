package rest

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/penstock/penstock/channel"
)

// session is one opening of a named channel. It lives in memory alone, as its
// uncommitted rows do, so no continuation token can outlast rows that it vouches for.
type session struct {
	channel *channel.Channel
	epoch   int64 // the channel's, until it is opened again
	latency *latency
	told    atomic.Bool // a reply has said that a commit failed

	// Under the slot's turn.
	id      string
	appends int64
	latest  digest // of the latest append, to know its retry
}

func newSession(ch *channel.Channel, epoch int64, l *latency) *session {
	return &session{channel: ch, epoch: epoch, latency: l, id: rand.Text()}
}

func (s *session) token(appends int64) string { return s.id + "_" + strconv.FormatInt(appends, 10) }

func (s *session) isToken(token string, appends int64) bool {
	return appends >= 0 && subtle.ConstantTimeCompare([]byte(token), []byte(s.token(appends))) == 1
}

// append takes rows at most once for each continuation token, and returns the next.
func (s *session) append(ctx context.Context, continuation, offset string, rows []byte) (next string, err error) {
	switch sum := digestOf(rows, offset); {
	case s.isToken(continuation, s.appends):
		s.latency.appended()
		if err := s.channel.Append(ctx, offset, channel.NDJSON(rows)); err != nil {
			return "", err
		}
		s.appends, s.latest = s.appends+1, sum
	case !s.isToken(continuation, s.appends-1) || sum != s.latest:
		return "", errStale
	}
	return s.token(s.appends), nil
}

// close commits the session's rows. A fence is no failure: the client has opened
// the channel elsewhere, and resumed after its committed offset token.
func (s *session) close() error {
	err := s.channel.Close(context.Background())
	if s.told.Load() || errors.Is(err, channel.ErrFenced) {
		return nil
	}
	return err
}

type digest [sha256.Size]byte

func digestOf(rows []byte, labels ...string) digest {
	h := sha256.New()
	fmt.Fprintf(h, "%q", labels)
	h.Write(rows)
	return digest(h.Sum(nil))
}

// latency estimates the mean time from an append to its commit, by timing the
// first append after each commit.
type latency struct {
	now func() time.Time

	mu      sync.Mutex
	since   time.Time
	total   time.Duration
	samples int64
}

func (l *latency) appended() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.since.IsZero() {
		l.since = l.now()
	}
}

func (l *latency) committed(channel.Commit) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.since.IsZero() {
		l.total, l.samples, l.since = l.total+l.now().Sub(l.since), l.samples+1, time.Time{}
	}
}

func (l *latency) milliseconds() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.total.Milliseconds() / max(l.samples, 1)
}
