package pipe

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/wake"
	"github.com/penstock/penstock/stage"
)

// runningWatch queues the files that a stage announces, until it fails or is stopped.
type runningWatch struct {
	cancel context.CancelFunc
	ended  chan struct{}
	err    error // set before ended is closed
}

// startWatch calls onEnd if the watch ends. A listing for lost events takes one of the turns.
func (s *pipeSnapshot) startWatch(ctx context.Context, from *stage.Stage, turns *wake.Turns, onEnd func()) (*runningWatch, error) {
	ctx, cancel := context.WithCancel(ctx)
	subscription, err := s.watch(ctx, from)
	if err != nil {
		cancel()
		return nil, fmt.Errorf("watch: %w", err)
	}
	w := &runningWatch{cancel: cancel, ended: make(chan struct{})}
	go func() {
		w.err = errors.Join(s.followWatch(ctx, from, subscription, turns), subscription.Close())
		close(w.ended)
		onEnd()
	}()
	return w, nil
}

// failure returns nil while the watch runs.
func (w *runningWatch) failure() error {
	select {
	case <-w.ended:
		return w.err
	default:
		return nil
	}
}

func (w *runningWatch) stop() {
	w.cancel()
	<-w.ended
}

func (s *pipeSnapshot) watch(ctx context.Context, from *stage.Stage) (stage.Subscription, error) {
	watcher, ok := from.Backend().(stage.Watcher)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	return watcher.Watch(ctx, s.copy.Prefix)
}

// followWatch queues the files of each delivery, and only then acknowledges the delivery.
func (s *pipeSnapshot) followWatch(ctx context.Context, from *stage.Stage, subscription stage.Subscription, turns *wake.Turns) error {
	for {
		delivery, err := subscription.Receive(ctx, true)
		if err != nil {
			return fmt.Errorf("watch: %w", err)
		}
		s.activity.watchStats.noteDelivery(s.lake.Now(), delivery)
		if err := s.queueEvents(ctx, delivery.Events, ""); err != nil {
			return err
		}
		if delivery.Lost {
			if err := s.reconcileInTurn(ctx, from, turns); err != nil {
				return err
			}
		}
		if err := acknowledge(ctx, delivery); err != nil {
			return err
		}
	}
}

// reconcileInTurn takes a turn because watches that share the system's notices lose them together.
func (s *pipeSnapshot) reconcileInTurn(ctx context.Context, from *stage.Stage, turns *wake.Turns) error {
	turn, err := turns.Take(ctx)
	if err != nil {
		return err
	}
	defer turn.End()
	return s.list(ctx, from, reconcile)
}
