// Package upkeep is the work that keeps a lake in order: it has tables compacted and rows expired, and prunes, sweeps and verifies.
package upkeep

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/wake"
)

// By the DB's clock.
const (
	compactEvery = 10 * time.Second
	expireEvery  = time.Minute
	sweepEvery   = time.Hour
)

// Run does the upkeep until the context ends. A failure is logged, and tried
// again when its turn comes round.
func Run(ctx context.Context, l *lake.Lake) {
	k := keeper{lake: l, seen: map[string]int64{}, erased: map[string]int64{}, expiring: map[string]catalog.Table{}}
	var compacted, expired, swept time.Time
	for more := true; more; more = wake.Sleep(ctx, nil, wake.Tick) {
		var err error
		now := l.Now()
		if now.Sub(swept).Abs() >= sweepEvery {
			swept = now
			_, err = l.RunExclusive(ctx, "sweep", func() error { return errors.Join(k.eachTable(ctx, k.prune), Sweep(ctx, l)) })
		}
		if now.Sub(compacted).Abs() >= compactEvery {
			compacted, err = now, errors.Join(err, k.compactChanged(ctx), l.DeleteRemoved(ctx))
		}
		if now.Sub(expired).Abs() >= expireEvery {
			expired = now
			err = errors.Join(err, k.expire(ctx))
		}
		if err != nil && ctx.Err() == nil {
			l.Logger.WarnContext(ctx, "upkeep failed, and will be tried again", "error", err)
		}
	}
}

type keeper struct {
	lake *lake.Lake
	seen map[string]int64 // each table's commit as of its latest compaction
	// erased has each table's version as of when none of its files held a dropped column.
	erased map[string]int64
	// expiring has the tables whose rows expire, by id. Setting the option is a commit, so
	// compactChanged comes upon each of them.
	expiring map[string]catalog.Table
}

func (k keeper) eachTable(ctx context.Context, work func(context.Context, catalog.Table) error) error {
	tables, err := catalog.List[catalog.TableDefinition](ctx, k.lake.Catalog)
	if err != nil {
		return err
	}
	exists := map[string]bool{}
	clear(k.expiring)
	for _, table := range tables {
		exists[table.ID] = true
		if table.Definition.Expiry != nil {
			k.expiring[table.ID] = table
		}
		if failure := work(ctx, table); !errors.Is(failure, catalog.ErrNotFound) {
			err = errors.Join(err, failure)
		}
	}
	isGone := func(id string, _ int64) bool { return !exists[id] }
	maps.DeleteFunc(k.seen, isGone)
	maps.DeleteFunc(k.erased, isGone)
	return err
}

func (k keeper) prune(ctx context.Context, table catalog.Table) error {
	l := k.lake
	l.Prune(ctx, table.Ledger(), l.BulkRules)
	settings, err := l.Catalog.Settings(ctx)
	if err != nil {
		return err
	}
	now := l.Now()
	if err := l.Catalog.PruneStream(ctx, table, lake.Expiry(now, settings.LoadRetention), now); err != nil {
		return err
	}
	return l.Catalog.PruneCommitLog(ctx, table, now.Add(-settings.GracePeriod))
}

// compactChanged compacts the tables that have had a commit since their latest compaction.
func (k keeper) compactChanged(ctx context.Context) error {
	latest, err := k.lake.Catalog.LatestCommits(ctx)
	if err != nil {
		return err
	}
	if !k.anyIsNew(latest) {
		return nil // which spares an idle lake the decoding of every table
	}
	return k.eachTable(ctx, func(ctx context.Context, table catalog.Table) error {
		if latest[table.ID] == k.seen[table.ID] {
			return nil
		}
		return k.compact(ctx, table)
	})
}

func (k keeper) anyIsNew(latest map[string]int64) bool {
	for id, seq := range latest {
		if seq != k.seen[id] {
			return true
		}
	}
	return false
}

func (k keeper) compact(ctx context.Context, table catalog.Table) error {
	state, err := k.lake.Catalog.State(ctx, table)
	if err != nil {
		return err
	}
	done, err := k.lake.RunExclusive(ctx, compactionJob(table), func() error {
		return errors.Join(change.CompactLightly(ctx, k.lake, table), k.erase(ctx, state.Table))
	})
	if done && err == nil {
		k.seen[table.ID] = state.Seq
	}
	return err
}

// expire shares a table's lease with its compaction, since both replace the table's files.
func (k keeper) expire(ctx context.Context) error {
	var failures []error
	for id, table := range k.expiring {
		_, err := k.lake.RunExclusive(ctx, compactionJob(table), func() error { return change.ExpireLightly(ctx, k.lake, table) })
		if errors.Is(err, catalog.ErrNotFound) {
			delete(k.expiring, id)
			continue
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

func compactionJob(table catalog.Table) string { return "compact " + table.ID }

// erase looks for dropped columns once for each version of a table's definition.
func (k keeper) erase(ctx context.Context, table catalog.Table) error {
	if version, known := k.erased[table.ID]; known && version == table.Version {
		return nil
	}
	if err := change.EraseDroppedColumns(ctx, k.lake, table); err != nil {
		return err
	}
	k.erased[table.ID] = table.Version
	return nil
}
