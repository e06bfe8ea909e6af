package upkeep

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/lake"
)

// Compact merges every run of a table's small files, and rewrites the files that hold a dropped column.
func Compact(ctx context.Context, l *lake.Lake, table catalog.Table) error {
	if err := compactFully(ctx, l, table); err != nil {
		return fmt.Errorf("compact table %q: %w", table.Name, err)
	}
	return nil
}

func compactFully(ctx context.Context, l *lake.Lake, table catalog.Table) error {
	ctx, end, err := l.Begin(ctx)
	if err != nil {
		return err
	}
	defer end()
	// Merging comes first, since it drops the columns from many files in one commit.
	err = compact(ctx, l, table, func(run []datafile.File) []datafile.File { return run })
	if errors.Is(err, catalog.ErrNotFound) || err != nil && ctx.Err() != nil {
		return err
	}
	return errors.Join(err, eraseDroppedColumns(ctx, l, table))
}

// worthwhile is the part of a run that background work merges. It leaves a file
// alone until those after it are as large, so a row is rewritten only a
// logarithmic number of times.
func worthwhile(run []datafile.File) []datafile.File {
	const fewest = 8
	var after int64
	for _, f := range run {
		after += f.Size
	}
	for ; len(run) >= fewest; run = run[1:] {
		if after -= run[0].Size; run[0].Size <= after {
			return run
		}
	}
	return nil
}

func compact(ctx context.Context, l *lake.Lake, table catalog.Table, choose func([]datafile.File) []datafile.File) error {
	// Merged files are smaller than their parts, so they may make new runs. Files
	// that come meanwhile do too, which is why the rounds are counted.
	const mostRounds = 4
	for round, again := 0, true; again && round < mostRounds; round++ {
		state, files, err := l.Catalog.Snapshot(ctx, table)
		if err != nil {
			return err
		}
		all := runs(files, state.Definition.TargetFileSize)
		again = false
		for _, run := range all {
			if run = choose(run); len(run) < 2 {
				continue
			}
			err := merge(ctx, l, &state, run)
			if again = again || len(all) > 1 || err != nil; errors.Is(err, catalog.ErrConflict) {
				break
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

// runs cuts the files into neighbours that are small, and together fit one file.
func runs(files []datafile.File, target int64) (all [][]datafile.File) {
	const mostFiles = 10_000 // bounds the transaction
	var size int64
	from := 0
	for i, f := range files {
		if small := f.Size <= target/2; !small || size+f.Size > target || i-from == mostFiles {
			if all, from, size = append(all, files[from:i]), i, 0; !small {
				from++
				continue
			}
		}
		size += f.Size
	}
	return append(all, files[from:])
}

func merge(ctx context.Context, l *lake.Lake, state *catalog.TableState, run []datafile.File) error {
	writer, err := l.Writer(ctx, state.Table)
	if err != nil {
		return err
	}
	var merged catalog.Replacement
	var size, missing int64
	for _, f := range run {
		merged.Old, size, missing = append(merged.Old, f.Path), size+f.Size, missing+f.Rows
	}
	if merged.New, err = rewrite(ctx, l, writer, state.Table, size, l.Batches(ctx, run, state.Definition.Columns)); err != nil {
		return err
	}
	for _, f := range merged.New {
		missing -= f.Rows
	}
	if missing != 0 {
		err = fmt.Errorf("the merged files are %d rows short", missing)
	} else if len(merged.New) < len(run) || len(run) == 1 { // one alone is rewritten for its columns
		err = writer.Apply(ctx, &catalog.Commit{
			KeepsRows: true,
			ID:        catalog.NewID(), Table: state.Table, Time: l.Now(), Expect: catalog.Expectations{Seen: state}, Replaces: []catalog.Replacement{merged},
		})
		if err == nil || errors.Is(err, catalog.ErrUnknown) {
			return err
		}
	}
	return errors.Join(err, deleteFiles(ctx, l, merged.New))
}
