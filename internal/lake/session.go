package lake

import (
	"context"
	"errors"
	"time"

	"github.com/penstock/penstock/internal/catalog"
)

// sessionIdleLimit is how long a session with temporary objects may go unused
// before a sweep takes its process for dead.
const sessionIdleLimit = 24 * time.Hour

// ErrSessionExpired refuses every statement of a session that a sweep has ended.
var ErrSessionExpired = errors.New("the session was idle for over a day, and a sweep dropped its temporary objects; start another session")

// StartSession must come before each temporary object that a session makes.
func (l *Lake) StartSession(ctx context.Context, id string) error {
	if _, started := l.sessions.Load(id); started {
		return nil
	}
	if err := l.Catalog.AddSession(ctx, id, l.Now()); err != nil {
		return err
	}
	l.sessions.Store(id, true)
	return nil
}

// ResumeSession must come before each statement. It refuses a session that has lost
// its temporary objects, whose names would now mean the permanent objects that they hid.
func (l *Lake) ResumeSession(ctx context.Context, id string) error {
	if _, started := l.sessions.Load(id); !started {
		return nil
	}
	alive, err := l.Catalog.TouchSession(ctx, id, l.Now())
	if err != nil {
		return err
	}
	if !alive {
		return ErrSessionExpired
	}
	return nil
}

// EndSession drops a session's temporary objects. After a failure, Close tries again.
func (l *Lake) EndSession(ctx context.Context, id string) error {
	if _, started := l.sessions.Load(id); !started {
		return nil
	}
	if err := l.Catalog.EndSession(ctx, id, l.Now()); err != nil {
		return err
	}
	l.sessions.Delete(id)
	l.Access.ForgetSession(id)
	l.CleanUp(ctx)
	return nil
}

// EndIdleSessions drops the temporary objects that dead processes have left.
func (l *Lake) EndIdleSessions(ctx context.Context) error {
	return l.Catalog.EndIdleSessions(ctx, l.Now().Add(-sessionIdleLimit), l.Now())
}

func (l *Lake) endOwnSessions() error {
	var failures []error
	for id := range l.sessions.Range {
		if err := l.EndSession(context.Background(), id.(string)); !errors.Is(err, catalog.ErrClosed) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}
