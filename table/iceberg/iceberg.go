// Package iceberg publishes tables as Iceberg v2 tables, for DuckDB, Spark, Trino,
// ClickHouse and the like to read. The data files are shared, not copied.
//
//	db, err := penstock.Open(ctx, "lake", &penstock.Options{Iceberg: iceberg.Publisher{}})
//	orders, err := db.CreateTable(ctx, "orders", columns, table.Options{Iceberg: true})
//	published, err := orders.Publish(ctx) // or leave it to db.Run
//
// The lake's catalog stays the truth, and other engines must only read. Any number
// of processes may publish one table, and any of them may die at any point.
package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	icecatalog "github.com/apache/iceberg-go/catalog"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/wake"
)

// ErrForeignWrite means that the Iceberg table is not as the lake left it: another program
// wrote to it, or the lake's catalog was restored from a backup. Loads go on, but nothing
// more is published until table.Table.Republish is called.
var ErrForeignWrite = errors.New("something else has changed the Iceberg table")

func foreign(format string, args ...any) error {
	return fmt.Errorf("%w: %s; Republish, or ALTER ICEBERG TABLE ... REFRESH, discards that change", ErrForeignWrite, fmt.Sprintf(format, args...))
}

// Publisher goes in penstock.Options.Iceberg. The zero value is ready.
type Publisher struct {
	accessor
	// Catalogs are those that a table's option IcebergCatalog may name, without regard
	// to case. Each must be able to write in the lake's storage.
	Catalogs map[string]icecatalog.Catalog
	// Interval is how often penstock.DB.Run publishes. The default is 10 seconds.
	Interval time.Duration
	// Retention is how long a snapshot stays readable once the next is there. The default is
	// the lake's grace period. If processes differ, a snapshot gets the longest of their values.
	Retention time.Duration
	// MaxSnapshots is the most that a table keeps, however recent. Snapshots that are published
	// together count as one. The default is 100. If processes differ, the highest value holds.
	MaxSnapshots int
}

type accessor = lake.PublisherAccessor[inside]

type inside struct{}

// NewPublisher takes a Publisher, a pointer to one, or a struct that embeds one.
func (inside) NewPublisher(o lake.PublisherOptions) lake.Publisher {
	return o.(interface{ working() lake.Publisher }).working()
}

var _ = Publisher{}.accessor // only other packages use it, which a linter cannot see

// publisher has the methods that users are not to call.
type publisher Publisher

func (p Publisher) working() lake.Publisher { return publisher(p) }

func (p publisher) Publish(ctx context.Context, l *lake.Lake, tableID string, force bool) (lake.Publication, error) {
	return p.publish(ctx, l, tableID, force, 0)
}

func (p publisher) Forget(ctx context.Context, l *lake.Lake, tableID string, seq int64) error {
	_, err := p.publish(ctx, l, tableID, false, seq)
	return err
}

func (p publisher) publish(ctx context.Context, l *lake.Lake, tableID string, force bool, forgetBefore int64) (_ lake.Publication, err error) {
	if err := p.checkOptions(l); err != nil {
		return lake.Publication{}, err
	}
	ctx, end, err := l.Begin(ctx)
	if err != nil {
		return lake.Publication{}, err
	}
	defer end(&err)
	settings, err := l.Catalog.Settings(ctx)
	if err != nil {
		return lake.Publication{}, err
	}
	p.Retention, p.MaxSnapshots = cmp.Or(p.Retention, settings.GracePeriod), cmp.Or(p.MaxSnapshots, 100)
	j := newJob(Publisher(p), l, tableID)
	j.forgetBefore = forgetBefore
	published, err := j.publish(ctx, force)
	return published, j.recordOutcome(ctx, err)
}

func (p publisher) Run(ctx context.Context, l *lake.Lake) {
	if l.Locate("") == "" {
		l.Logger.InfoContext(ctx, "no Iceberg table is published, since the lake is in memory")
		return
	}
	visits := map[string]visit{}
	var last time.Time
	interval := cmp.Or(p.Interval, 10*time.Second)
	for more := true; more; more = wake.Sleep(ctx, nil, min(interval.Abs(), wake.Tick)) {
		if now := l.Now(); now.Sub(last).Abs() >= interval {
			last = now
			if err := p.visitAll(ctx, l, visits); err != nil && ctx.Err() == nil {
				l.Logger.WarnContext(ctx, "Iceberg tables were not published, and will be tried again", "error", err)
			}
		}
	}
}

// visit is a table as it was when this process last published it.
type visit struct {
	seq, version int64
	at           time.Time
}

func (p publisher) visitAll(ctx context.Context, l *lake.Lake, visits map[string]visit) error {
	ids, err := l.Catalog.OpenPublications(ctx)
	if err != nil {
		return err
	}
	tables, err := catalog.List[catalog.TableDefinition](ctx, l.Catalog)
	for _, t := range tables {
		if t.Definition.Iceberg != nil {
			ids = append(ids, t.ID)
		}
	}
	slices.Sort(ids)
	maps.DeleteFunc(visits, func(id string, _ visit) bool {
		_, found := slices.BinarySearch(ids, id)
		return !found
	})
	for _, id := range slices.Compact(ids) {
		err = errors.Join(err, p.visit(ctx, l, id, visits))
	}
	return err
}

func (p publisher) visit(ctx context.Context, l *lake.Lake, id string, visits map[string]visit) error {
	// An idle table still has snapshots to expire, and may be written to by others.
	const idleVisitEvery = 5 * time.Minute
	stored, err := l.Catalog.Publication(ctx, id)
	if err != nil {
		return err
	}
	name, last, this := id, visits[id], visit{at: l.Now()}
	if t := stored.Table; t != nil {
		name, this.seq, this.version = t.Name.String(), t.Seq, t.Version
	}
	isIdle := this.seq == last.seq && this.version == last.version && stored.Fault.Message == ""
	if isIdle && this.at.Sub(last.at).Abs() < idleVisitEvery {
		return nil
	}
	done, err := l.RunExclusive(ctx, "publish "+id, func() error {
		_, err := p.Publish(ctx, l, id, false)
		return err
	})
	if err != nil {
		return fmt.Errorf("table %q: %w", name, err)
	} else if done {
		visits[id] = this
	}
	return nil
}
