package cloud

import (
	"context"
	"fmt"
	"time"

	"github.com/penstock/penstock/internal/wake"
	"github.com/penstock/penstock/stage"
)

// Mailbox is one cloud queue, whose messages are Ms. Its errors are from [Fault].
type Mailbox[M Message] interface {
	// Pull leases a few messages. If wait is set it may wait up to 20 seconds for
	// some. If not, it returns none only if there seem to be none.
	Pull(ctx context.Context, wait bool) ([]M, error)
	// Delete takes a lease that has run out, or a message that is gone, for no fault.
	Delete(ctx context.Context, messages []M) error
	// Backlog is roughly how many are waiting, or 0 if the queue cannot tell.
	Backlog(ctx context.Context) (int, error)
	Close() error
}

// Message is one from a queue.
type Message interface {
	ID() string
	// Events returns none for a message that is understood and announces no file.
	// Its error must not quote the message, which could hold anything.
	Events() ([]stage.Event, error)
}

const (
	// pullPause is the least time that a wait for no message takes, since not every queue can wait.
	pullPause = time.Second
	// countEvery spaces the requests for the backlog, which is only shown.
	countEvery = 10 * time.Second
)

// Subscribe returns the events of a mailbox. No lease is ever renewed: a delivery
// lasts only until its files are queued, and a repeated event is harmless.
func Subscribe[M Message](box Mailbox[M]) stage.Subscription { return &subscription[M]{Mailbox: box} }

type subscription[M Message] struct {
	Mailbox[M]

	backlog int
	counted time.Time
}

func (s *subscription[M]) Receive(ctx context.Context, wait bool) (stage.Delivery, error) {
	began := time.Now()
	var messages []M
	err := retryThrottled(ctx, func() (err error) {
		messages, err = s.Pull(ctx, wait)
		return err
	})
	d := stage.Delivery{Backlog: s.count(ctx, len(messages))}
	if err != nil {
		return stage.Delivery{}, err
	}
	if len(messages) == 0 {
		if wait {
			wake.Sleep(ctx, nil, pullPause-time.Since(began))
		}
		return d, nil
	}
	for _, m := range messages {
		events, err := m.Events()
		d.Events = append(d.Events, events...) // even of a message that is readable only in part
		if err != nil {
			d.Unreadable = append(d.Unreadable, fmt.Errorf("message %q: %w", m.ID(), err))
		} else if len(events) == 0 {
			d.Ignored++
		}
	}
	d.Ack = func(ctx context.Context) error {
		return retryThrottled(ctx, func() error { return s.Delete(ctx, messages) })
	}
	return d, nil
}

// count returns the backlog after a pull of that many messages.
func (s *subscription[M]) count(ctx context.Context, pulled int) int {
	if s.backlog = max(s.backlog-pulled, 0); pulled == 0 {
		s.backlog, s.counted = 0, time.Time{}
	} else if time.Since(s.counted) >= countEvery {
		s.backlog, _ = s.Backlog(ctx) // lacking the right to ask must not stop the messages
		s.counted = time.Now()
	}
	return s.backlog
}
