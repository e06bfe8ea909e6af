// Package lake holds what an open DB's tables, stages and loads share: the
// catalog, the storage, the clock and the memory budget.
package lake

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"go.opentelemetry.io/otel/metric"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/metrics"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/wake"
	"github.com/penstock/penstock/stage"
)

// ErrDiffers refuses to create an object whose name has another definition.
var ErrDiffers = errors.New("exists with a different definition")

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

	Postgres      *catalog.Postgres // nil for SQLite
	Storage       string
	StorageAccess stage.Access
}

// Lake is safe for concurrent use.
type Lake struct {
	Config
	Catalog *catalog.Catalog
	Budget  *budget.Budget
	Data    stage.Backend // holds the data files
	Scratch datafile.Scratch
	Metrics *metrics.Metrics
	// AccessGiven fires when a stage or an integration is defined or altered.
	AccessGiven wake.Signal
	// OnAlter is given a table just before a change of its definition commits,
	// and again after. The channels set it while the DB opens, if it has any.
	OnAlter func(catalog.Table)

	storage  string       // the canonical URL above data/ and stages/; empty in memory
	own      []string     // that, and the URL of the catalog's folder
	internal stage.Opener // nil if the storage is remote
	remotes  remotes
	secrets  sync.Map // of stage.Credentials, by catalog.Access.Secret
	sessions sync.Map // the ids of this process's sessions that have temporary objects

	writerMu sync.Mutex
	writers  map[string]*Writer // by table id

	mu       sync.Mutex
	closing  context.Context
	shutDown context.CancelCauseFunc
	running  sync.WaitGroup
	queues   []*Queue
}

// Open opens or creates a lake. What the config does not put elsewhere is in
// dir, or in memory if that is empty.
func Open(ctx context.Context, dir string, config Config) (_ *Lake, err error) {
	l := &Lake{Config: config, Budget: budget.New(config.MemoryLimit), writers: map[string]*Writer{}}
	l.OnAlter = func(catalog.Table) {}
	if err := l.open(ctx, dir); err != nil {
		if l.remotes.close(); l.Catalog != nil {
			err = errors.Join(err, l.Catalog.Close())
		}
		return nil, err
	}
	l.closing, l.shutDown = context.WithCancelCause(context.Background())
	l.Reclaim(ctx)
	return l, nil
}

func (l *Lake) open(ctx context.Context, dir string) (err error) {
	if err := l.openPlaces(ctx, dir); err != nil {
		return err
	}
	if err := l.Catalog.UpdateSettings(ctx, l.Stated); err != nil {
		return err
	}
	l.Metrics, err = metrics.New(l.Meters, l.observeQueues)
	return err
}

// Begin registers work that has goroutines or unfinished files. Close cancels
// the context, and waits until end is called.
func (l *Lake) Begin(ctx context.Context) (_ context.Context, end func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.Err(); err != nil {
		return nil, nil, err
	}
	l.running.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(l.closing, func() { cancel(catalog.ErrClosed) })
	return ctx, func() {
		stop()
		cancel(nil)
		l.running.Done()
	}, nil
}

// Err returns catalog.ErrClosed once Close has been called.
func (l *Lake) Err() error { return context.Cause(l.closing) }

// Close may be called more than once.
func (l *Lake) Close() error {
	l.mu.Lock()
	l.shutDown(catalog.ErrClosed)
	l.mu.Unlock()
	l.running.Wait()
	sessionsErr := l.endOwnSessions()
	l.remotes.close()
	if data, ok := l.Data.(stage.Remote); ok { // remotes may have let go of it
		data.CloseIdleConnections()
	}
	l.mu.Lock()
	for _, q := range l.queues {
		q.close()
	}
	l.mu.Unlock()
	return errors.Join(sessionsErr, l.Metrics.Close(), l.Catalog.Close())
}

func (l *Lake) observeQueues(ctx context.Context, observe func(metrics.Queue)) error {
	pipes, err := catalog.List[catalog.PipeDefinition](ctx, l.Catalog)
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
	return err
}

// Rules say which load records count.
type Rules struct {
	Expiry time.Time // those before it do not; zero if all do
	Retry  bool      // only those of files that loaded do
}

// Expiry returns the Rules.Expiry of a retention, which is for ever if negative.
func Expiry(now time.Time, retention time.Duration) time.Time {
	if retention < 0 {
		return time.Time{}
	}
	return now.Add(-retention).Truncate(time.Microsecond)
}

// BulkRules returns the rules of a table's own load metadata.
func (l *Lake) BulkRules(ctx context.Context) (Rules, error) {
	settings, err := l.Catalog.Settings(ctx)
	if err != nil {
		return Rules{}, err
	}
	return Rules{Expiry: Expiry(l.Now(), settings.LoadRetention)}, nil
}

// GraceStart returns the time since which removed files, and silent writers, are spared.
func (l *Lake) GraceStart(ctx context.Context) (time.Time, error) {
	settings, err := l.Catalog.Settings(ctx)
	return l.Now().Add(-settings.GracePeriod), err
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
