package pipe

import (
	"context"
	"errors"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/loadmeta"
)

// Copy is penstock.DB.Copy.
func (e *engine) Copy(ctx context.Context, c Copy) (*Result, error) {
	return e.BindAndCopy(ctx, func(context.Context) (Copy, error) { return c, nil })
}

// BindAndCopy serves statements, whose Copy depends on definitions. If one of those
// changes before the commit, it calls bind again.
func (e *engine) BindAndCopy(ctx context.Context, bind func(context.Context) (Copy, error)) (result *Result, err error) {
	err = catalog.RetryOnConflict(func() error {
		ctx := catalog.Tracking(ctx)
		c, err := bind(ctx)
		if err != nil {
			return err
		}
		err = e.with(ctx, c, func(ctx context.Context, b *bound) (err error) {
			result, err = b.run(ctx)
			return err
		})
		if errors.Is(err, catalog.ErrConflict) {
			e.lake.Logger.DebugContext(ctx, "planning a copy again", "cause", err)
		}
		return err
	})
	return result, err
}

func (b *bound) run(ctx context.Context) (*Result, error) {
	chosen, missing, err := b.choose(ctx, toLoad)
	if err != nil {
		return nil, err
	}
	if err := b.checkPurge(chosen); err != nil {
		return nil, err
	}
	if len(missing) > 0 && b.spec.OnError.Aborts() {
		return nil, missingFile(types.CodeMissingFile, missing[0])
	}
	result := &Result{}
	if len(b.Files) > 0 && b.Pattern != "" {
		result.Warnings = append(result.Warnings, "Pattern has no effect, because Files is given")
	}
	var read []loadmeta.Outcome
	if files := toRead(chosen); len(files) > 0 {
		if err := b.checkAllAreRead(chosen, missing); err != nil {
			return nil, err
		}
		if read, err = b.load(ctx, files, result); err != nil {
			return nil, err
		}
	} else if b.deletion != nil {
		result.Warnings = append(result.Warnings, "DeleteWhere deleted nothing, because there was no file to load")
	}
	b.lake.Prune(ctx, b.table.Ledger(), b.lake.BulkRules)
	b.lake.Reclaim(ctx)

	loaded := map[string]bool{} // by digest
	result.Files = slices.Grow(result.Files, len(chosen)+len(missing))
	for _, c := range chosen {
		outcome := loadmeta.Outcome{Path: c.Path, Size: c.Size, Status: loadmeta.Skipped, Reason: c.skip}
		if c.skip == "" {
			outcome, read = read[0], read[1:]
			loaded[c.Digest] = outcome.Status == loadmeta.Loaded || outcome.Status == loadmeta.PartiallyLoaded
		} else if c.skip == loadmeta.TwinNotLoaded && loaded[c.Digest] {
			outcome.Reason = loadmeta.SameContent
		}
		result.add(outcome)
	}
	for _, path := range missing {
		result.add(b.missingOutcome(path))
	}
	if b.Purge {
		b.purge(ctx, result)
	}
	b.lake.Logger.InfoContext(ctx, "copy", "table", b.table.Name.String(), "stage", b.from.Name(), "load", result.LoadID,
		"files", len(result.Files), "rows", result.RowsLoaded, "errors", result.ErrorsSeen)
	if b.ReturnFailedOnly {
		result.Files = slices.DeleteFunc(result.Files, func(o loadmeta.Outcome) bool { return !hasFailed(o) })
	}
	return result, nil
}

func (r *Result) add(o loadmeta.Outcome) {
	r.Files = append(r.Files, o)
	r.RowsLoaded += o.RowsLoaded
	r.ErrorsSeen += o.ErrorsSeen
}

func toRead(chosen []candidate) []load.File {
	files := make([]load.File, 0, len(chosen))
	for _, c := range chosen {
		if c.skip == "" {
			files = append(files, c.File)
		}
	}
	return files
}

// load gives the result what belongs to the commit as a whole.
func (b *bound) load(ctx context.Context, files []load.File, result *Result) ([]loadmeta.Outcome, error) {
	var report func(load.Progress)
	if b.Progress != nil {
		report = func(p load.Progress) { b.Progress(Progress(p)) }
	}
	prepared, err := b.plan.Prepare(ctx, b.from, files, report)
	if err != nil {
		return nil, err
	}
	commit := &catalog.Commit{Expect: catalog.Expectations{Unloaded: !b.Force, AnyName: b.DedupByContent}}
	commit.Loads = make([]catalog.FileLoad, 0, len(files))
	for i, file := range prepared.Files {
		if o := &prepared.Outcomes[i]; o.Status != loadmeta.Skipped {
			commit.Loads = append(commit.Loads, load.Record(file, o))
			if b.Purge && o.Status != loadmeta.Failed {
				commit.Purges = append(commit.Purges, b.newPurge(file))
			}
		}
	}
	if b.deletion != nil {
		result.RowsDeleted, err = b.reload(ctx, prepared, commit)
	} else if len(commit.Loads) > 0 {
		err = prepared.Commit(ctx, commit)
	}
	if result.LoadID = commit.ID; err != nil {
		return nil, err
	}
	return prepared.Outcomes, nil
}
