package pipe

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/keyed"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/loadmeta"
)

// ReplayResult is what became of a table's rejects.
type ReplayResult struct {
	RowsLoaded int64
	// Upserts say what those rows did to a keyed table.
	Upserts loadmeta.Upserts
	// RowsKept counts the rejects that are still rejects.
	RowsKept int64
	// Errors has the first 100 rows that were tried and rejected again, with their present causes.
	Errors []format.RowError
	// Warnings say why rejects were not tried, and what was read but not kept.
	Warnings []string
}

const mostReportedOfReplay = 100

func (r *ReplayResult) warn(warnings ...string) {
	for _, warning := range warnings {
		if len(r.Warnings) < mostReportedOfReplay && !slices.Contains(r.Warnings, warning) {
			r.Warnings = append(r.Warnings, warning)
		}
	}
}

func (r *ReplayResult) notTried(origin string, reason error) {
	r.warn(fmt.Sprintf("the rejects of %s were not tried: %v", origin, reason))
}

// Replay is penstock.DB.Replay.
func (e *engine) Replay(ctx context.Context, table catalog.Table) (*ReplayResult, error) {
	result := &ReplayResult{}
	err := e.whileOpen(ctx, func(ctx context.Context) error {
		if err := e.lake.CheckWritable(); err != nil {
			return err
		}
		state, err := e.lake.Catalog.State(ctx, table)
		if err != nil {
			return err
		}
		if err := checkNotStale(state.Definition.Upsert, 0); err != nil {
			return err // no reject of any age can be tried
		}
		rules, err := e.lake.BulkRules(ctx)
		if err != nil {
			return err
		}
		files, err := e.lake.Catalog.TableRejectFiles(ctx, table, rules.Expiry)
		if err != nil {
			return err
		}
		if isKeyed(state.Table) {
			slices.Reverse(files) // a replayed row loses a tie, so the newest go first
		}
		for _, f := range files {
			if err := catalog.RetryOnConflict(func() error { return e.replayFile(ctx, table, f, result) }); err != nil {
				return err
			}
		}
		e.lake.Reclaim(ctx)
		return nil
	})
	if err != nil {
		return result, fmt.Errorf("replay the rejects of table %q: %w", table.Name, err)
	}
	return result, nil
}

// replayFile makes a commit for each pass over a reject file that loads a row.
func (e *engine) replayFile(ctx context.Context, table catalog.Table, f catalog.RejectFile, result *ReplayResult) error {
	current, err := e.lake.Catalog.CurrentRejects(ctx, f)
	if err != nil || current == nil {
		return err
	}
	sorter := &rejectSorter{lake: e.lake, table: table, stored: current, result: result}
	passes, err := sorter.findPasses(ctx)
	if err != nil {
		return err
	}
	var failures []format.RowError
	for _, pass := range passes {
		replayed, err := e.replayPass(ctx, table, *current, pass, result)
		if err != nil {
			return err
		}
		for _, failure := range replayed.Failures {
			failures = append(failures, format.RowError(failure))
		}
		if replayed.Rows == 0 {
			continue
		}
		current, err = e.lake.Catalog.CurrentRejects(ctx, f)
		if err != nil || current == nil {
			return err
		}
		// The passes were chosen by these recipes, so their commits must check these.
		current.Recipes = sorter.stored.Recipes
	}
	result.RowsKept += current.From.Rows
	result.Errors = append(result.Errors, failures[:min(len(failures), mostReportedOfReplay-len(result.Errors))]...)
	return nil
}

func (e *engine) replayPass(ctx context.Context, table catalog.Table, from catalog.Replay, pass replayPass, result *ReplayResult) (*load.Replay, error) {
	state, err := e.lake.Catalog.State(ctx, table)
	if err != nil {
		return nil, err
	}
	replay := &load.Replay{From: from.From, Pick: pass.pick}
	if err := checkNotStale(state.Definition.Upsert, e.lake.Now().Sub(from.From.RejectedAt())); err != nil {
		result.notTried(pass.name, err)
		return replay, nil
	}
	plan, err := pass.newPlan(state)
	if err != nil {
		result.notTried(pass.name, err)
		return replay, nil
	}
	prepared, err := plan.PrepareReplay(ctx, replay)
	if errors.Is(err, load.ErrRenamed) {
		result.notTried(pass.name, err)
		return replay, nil
	}
	if err != nil {
		return nil, err
	}
	if replay.Rows == 0 {
		return replay, prepared.Discard()
	}
	from.Pipe = pass.pipe
	var counts keyed.Counts
	prepared.OnCounts(func(count keyed.Counter) { counts = count(0, replay.Rows) })
	if err := prepared.Commit(ctx, &catalog.Commit{Replay: &from}); err != nil {
		return nil, err
	}
	result.RowsLoaded += replay.Rows
	load.AddUpserts(&result.Upserts, loadmeta.Upserts(counts))
	result.warn(replay.Warnings...)
	return replay, nil
}
