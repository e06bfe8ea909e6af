package pipe

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/inuse"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/wake"
	"github.com/penstock/penstock/stage"
)

// engine serves the methods of penstock.DB that load. All that must last is in
// the catalog; it holds only what saves work within one process.
type engine struct {
	lake       *lake.Lake
	sources    map[string]*source
	notify     func(context.Context, Notification) error
	statements statementReader
	names      *nameIndex

	redefined wake.Signal // a pipe was made, changed or dropped
	noticed   wake.Signal // a notification was stored

	roster atomic.Pointer[roster] // the latest that was read

	workerID string       // by which other processes know this one
	runs     atomic.Int32 // the calls of Run under way

	mu         sync.Mutex
	queues     map[string]*source          // by integration
	activities inuse.Map[string, activity] // by pipe id
	delivering map[string]bool             // by notice id
}

// statementReader reads the definitions that are stored as the text of statements.
type statementReader interface {
	// BindPipe returns what a pipe's statement means now, given the Copy that it meant
	// at first. An error that stops the pipe comes with the state that it causes.
	BindPipe(ctx context.Context, stored catalog.Pipe, first Copy) (Copy, State, error)
	// DefaultFormat returns the format of a Copy's stage, else of its table, else nil.
	DefaultFormat(ctx context.Context, c Copy) (format.Format, error)
}

// NewEngine serves penstock.Open.
func (inside) NewEngine(
	l *lake.Lake, statements statementReader, sources map[string]stage.EventSource, notify func(context.Context, Notification) error,
) *engine {
	e := &engine{
		lake:       l,
		workerID:   catalog.NewID(),
		sources:    map[string]*source{},
		notify:     notify,
		statements: statements,
		names:      newNameIndex(l),
		queues:     map[string]*source{},
		delivering: map[string]bool{},
	}
	for name, events := range sources {
		e.sources[name] = e.newSource(name, access.RecoveringEvents(events))
	}
	return e
}

// whileOpen runs work under a context that closing the DB cancels.
func (e *engine) whileOpen(ctx context.Context, work func(context.Context) error) (err error) {
	ctx, end, err := e.lake.BeginRead(ctx)
	if err != nil {
		return err
	}
	defer end(&err)
	return work(ctx)
}

// activityOf returns what all handles on a pipe share in this process.
func (e *engine) activityOf(pipeID string) *activity {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.activities.Share(pipeID, &activity{claimed: map[string]bool{}})
}
