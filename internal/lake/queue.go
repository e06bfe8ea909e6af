package lake

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/stage"
)

// ErrNoQueue means that an integration is not one whose events can be received.
var ErrNoQueue = errors.New("has no queue")

// QueueSpec is what a notification integration says now.
type QueueSpec struct {
	Address string
	access  stage.Access
	scheme  string
}

// QueueSpec reads a notification integration. If only its credentials are
// lacking, the error is a stage.ErrDenied. The Address is given despite an error.
func (l *Lake) QueueSpec(ctx context.Context, integration string) (spec QueueSpec, err error) {
	found, err := l.Integration(ctx, integration)
	d := found.Definition
	spec.Address, spec.scheme = d.Queue, d.Scheme
	switch _, opens := l.Openers[d.Scheme].(stage.QueueOpener); {
	case err != nil:
		return spec, err
	case d.Queue == "" || !d.Enabled:
		return spec, fmt.Errorf("the integration %q %w that is enabled", integration, ErrNoQueue)
	case !opens:
		return spec, fmt.Errorf("the integration %q %w that can be read: Options.Backends needs the opener of %q URLs", integration, ErrNoQueue, d.Scheme)
	}
	spec.access, err = l.Unseal(found.Name, d.Queue, d.Access)
	return spec, err
}

// Queue is the events of a notification integration, whatever it has been
// altered to. It takes one call at a time.
type Queue struct {
	lake        *Lake
	integration string
	spec        QueueSpec
	opened      stage.Subscription
}

// Queue returns one that lasts until the lake is closed.
func (l *Lake) Queue(integration string) *Queue {
	q := &Queue{lake: l, integration: integration}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queues = append(l.queues, q)
	return q
}

// Receive implements stage.EventSource.
func (q *Queue) Receive(ctx context.Context, wait bool) (stage.Delivery, error) {
	spec, err := q.lake.QueueSpec(ctx, q.integration)
	if err == nil && (q.opened == nil || spec != q.spec) {
		q.close()
		var opened stage.Subscription
		if opened, err = q.lake.Openers[spec.scheme].(stage.QueueOpener).OpenQueue(ctx, spec.Address, spec.access); err == nil {
			q.spec, q.opened = spec, opened
		}
	}
	if err != nil {
		return stage.Delivery{}, err
	}
	return q.opened.Receive(ctx, wait)
}

// Address is that of the latest delivery, which the integration may no longer name.
func (q *Queue) Address() string { return q.spec.Address }

func (q *Queue) close() {
	if q.opened == nil {
		return
	}
	// No caller could act on a failure: what was not acknowledged comes again.
	if err := q.opened.Close(); err != nil {
		q.lake.Logger.Warn("a queue did not close", "integration", q.integration, "error", err)
	}
	q.opened = nil
}
