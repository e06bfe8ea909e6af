package access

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
func (m *Manager) QueueSpec(ctx context.Context, integrationName string) (QueueSpec, error) {
	found, err := m.findIntegration(ctx, integrationName)
	d := found.Definition
	spec := QueueSpec{Address: d.Queue, scheme: d.Scheme}
	if err != nil {
		return spec, err
	}
	if d.Queue == "" || !d.Enabled {
		return spec, fmt.Errorf("the integration %q %w that is enabled", integrationName, ErrNoQueue)
	}
	if m.queueOpener(d.Scheme) == nil {
		return spec, notGiven{fmt.Errorf("the integration %q %w that can be read: Options.Backends needs the opener of %q URLs",
			integrationName, ErrNoQueue, d.Scheme)}
	}
	spec.access, err = m.AttachCredentials(found.Name, d.Queue, d.Access)
	return spec, err
}

// queueOpener returns nil if no backend can open the queues of a scheme.
func (m *Manager) queueOpener(scheme string) stage.QueueOpener {
	opener, _ := m.config.Backends.openers[scheme].(stage.QueueOpener)
	return opener
}

// Queue is the events of a notification integration, whatever it has been
// altered to. It takes one call at a time.
type Queue struct {
	manager      *Manager
	integration  string
	spec         QueueSpec // what the subscription was opened with
	subscription stage.Subscription
}

// Queue returns a queue that lasts until the manager is closed.
func (m *Manager) Queue(integrationName string) *Queue {
	q := &Queue{manager: m, integration: integrationName}
	m.queuesMu.Lock()
	defer m.queuesMu.Unlock()
	m.queues = append(m.queues, q)
	return q
}

// Receive implements stage.EventSource.
func (q *Queue) Receive(ctx context.Context, wait bool) (stage.Delivery, error) {
	spec, err := q.manager.QueueSpec(ctx, q.integration)
	if err != nil {
		return stage.Delivery{}, err
	}
	if q.subscription == nil || spec != q.spec {
		if err := q.reopen(ctx, spec); err != nil {
			return stage.Delivery{}, err
		}
	}
	return q.subscription.Receive(ctx, wait)
}

// Address is that of the latest delivery, which the integration may no longer name.
func (q *Queue) Address() string { return q.spec.Address }

func (q *Queue) reopen(ctx context.Context, spec QueueSpec) error {
	q.close()
	subscription, err := q.manager.queueOpener(spec.scheme).OpenQueue(ctx, spec.Address, spec.access)
	if err != nil {
		return err
	}
	q.spec = spec
	q.subscription = subscription
	return nil
}

func (q *Queue) close() {
	if q.subscription == nil {
		return
	}
	// No caller could act on a failure: what was not acknowledged comes again.
	if err := q.subscription.Close(); err != nil {
		q.manager.config.Logger.Warn("a queue did not close", "integration", q.integration, "error", err)
	}
	q.subscription = nil
}
