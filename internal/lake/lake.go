// Package lake opens and closes a lake, and holds what its tables, stages and loads
// share: the catalog, the storage, the clock, the memory budget and the writers.
package lake

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"go.opentelemetry.io/otel/metric"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/metrics"
	"github.com/penstock/penstock/internal/spill"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/stage"
)

// Config is penstock.Options with its defaults filled in.
type Config struct {
	Openers     map[string]stage.Opener      // by scheme
	Credentials map[string]stage.Credentials // by the name of a stage or an integration
	Functions   map[string]expr.Function     // the user's, by name in upper case
	Now         func() time.Time
	Logger      *slog.Logger
	Meters      metric.MeterProvider
	MemoryLimit int
	Workers     int
	Stated      catalog.Settings // for the lake to store, where they are not zero
	Publisher   Publisher        // may be nil
	ReadOnly    bool

	Postgres      *catalog.Postgres // nil for SQLite
	Storage       string
	StorageAccess stage.Access
}

// Lake is safe for concurrent use.
type Lake struct {
	Config
	Catalog *catalog.Catalog
	Budget  *budget.Budget
	Spill   *spill.Pool   // the part of the budget for sorts and groups
	Data    stage.Backend // holds the data files
	Scratch datafile.Scratch
	Metrics *metrics.Metrics
	Access  *access.Manager
	// OnAlter is given a table just before a change of its definition commits,
	// and again after. The channels set it while the DB opens, if it has any.
	OnAlter func(catalog.Table)

	storageURL     string       // the canonical URL above data/ and stages/; empty in memory
	ownFolders     []string     // storageURL, and the URL of the catalog's folder
	internalStages stage.Opener // nil if the storage is remote
	backends       *access.Backends
	sessions       sync.Map // the ids of this process's sessions that have temporary objects

	writerMu sync.Mutex
	writers  map[string]*Writer // by table id

	closeMu  sync.Mutex // keeps Begin from adding work once Close waits for it
	closing  context.Context
	shutDown context.CancelCauseFunc
	running  sync.WaitGroup
}

// Open opens or creates a lake. What the config does not put elsewhere is in
// dir, or in memory if that is empty.
func Open(ctx context.Context, dir string, config Config) (*Lake, error) {
	l := &Lake{
		Config:   config,
		Budget:   budget.New(config.MemoryLimit),
		OnAlter:  func(catalog.Table) {},
		backends: access.NewBackends(config.Openers),
		writers:  map[string]*Writer{},
	}
	if err := l.open(ctx, dir); err != nil {
		l.backends.CloseIdleConnections()
		if l.Catalog != nil {
			err = errors.Join(err, l.Catalog.Close())
		}
		return nil, err
	}
	l.Spill = spill.NewPool(l.Budget, l.spillFolders()...)
	l.closing, l.shutDown = context.WithCancelCause(context.Background())
	l.Access = access.NewManager(access.Config{
		Catalog:         l.Catalog,
		Backends:        l.backends,
		Credentials:     l.Credentials,
		Now:             l.Now,
		Logger:          l.Logger,
		ReadOnly:        l.ReadOnly,
		LakeFolders:     l.ownFolders,
		ReservedFolders: []string{dataFolder, stagesFolder},
		OpenInternal:    l.openInternalStage,
		Err:             l.Err,
	})
	l.Reclaim(ctx)
	return l, nil
}

func (l *Lake) open(ctx context.Context, dir string) (err error) {
	if err := l.openPlaces(ctx, dir); err != nil {
		return err
	}
	if l.ReadOnly {
		l.Data = access.ReadOnly(l.Data)
	}
	if err := l.Catalog.UpdateSettings(ctx, l.Stated); err != nil {
		return err
	}
	l.Metrics, err = metrics.New(l.Meters, l.Budget, l.observeQueues)
	return err
}

// CheckWritable returns catalog.ErrReadOnly if the lake is read-only. The catalog and the
// backends refuse each write by themselves, but work can have other effects before its first write.
func (l *Lake) CheckWritable() error {
	if l.ReadOnly {
		return catalog.ErrReadOnly
	}
	return nil
}

// Begin is BeginRead for work that may change the lake.
func (l *Lake) Begin(ctx context.Context) (_ context.Context, end func(*error), err error) {
	if err := l.CheckWritable(); err != nil {
		return nil, nil, err
	}
	return l.BeginRead(ctx)
}

// BeginRead registers work that has goroutines or unfinished files. Close cancels
// the context, and waits until end is called with the work's error.
//
// Storage and users' code report a cancellation in their own ways. So once Close has
// been called, end makes any error match catalog.ErrClosed. The error keeps its
// cause, which may name files that were left behind, or an unknown commit.
func (l *Lake) BeginRead(ctx context.Context) (_ context.Context, end func(*error), err error) {
	l.closeMu.Lock()
	defer l.closeMu.Unlock()
	if err := l.Err(); err != nil {
		return nil, nil, err
	}
	l.running.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(l.closing, func() { cancel(catalog.ErrClosed) })
	return ctx, func(failure *error) {
		if closed := l.Err(); closed != nil && *failure != nil && !errors.Is(*failure, closed) {
			*failure = fmt.Errorf("%w: %w", closed, *failure)
		}
		stop()
		cancel(nil)
		l.running.Done()
	}, nil
}

// Err returns catalog.ErrClosed once Close has been called.
func (l *Lake) Err() error { return context.Cause(l.closing) }

// Cancel ends the context of all work, and refuses more.
func (l *Lake) Cancel() {
	l.closeMu.Lock()
	defer l.closeMu.Unlock()
	l.shutDown(catalog.ErrClosed)
}

// Close may be called more than once.
func (l *Lake) Close() error {
	l.Cancel()
	l.running.Wait()

	sessionsErr := l.endOwnSessions()
	l.backends.CloseIdleConnections()
	if data, ok := l.Data.(stage.Remote); ok { // the cache of backends may have let go of it
		data.CloseIdleConnections()
	}
	l.Access.Close()
	metricsErr := l.Metrics.Close()
	catalogErr := l.Catalog.Close()
	return errors.Join(sessionsErr, metricsErr, catalogErr)
}

func (l *Lake) observeQueues(ctx context.Context, observe func(metrics.Queue)) error {
	pipes, err := catalog.List[catalog.PipeDefinition](ctx, l.Catalog)
	if err != nil {
		return err
	}
	for _, pipe := range pipes {
		backlog, err := l.Catalog.Backlog(ctx, pipe)
		if err != nil {
			return err
		}
		queue := metrics.Queue{Pipe: pipe.Name.String(), Depth: backlog.Pending}
		if backlog.Pending > 0 {
			queue.OldestAge = l.Now().Sub(backlog.Oldest.QueuedAt)
		}
		observe(queue)
	}
	return nil
}

// AtMostOne returns an optional last argument, or its zero value.
func AtMostOne[T any](options []T) (one T, err error) {
	if len(options) > 1 {
		return one, fmt.Errorf("%d values of %T are given, and there can be only one", len(options), one)
	}
	if len(options) == 1 {
		one = options[0]
	}
	return one, nil
}
