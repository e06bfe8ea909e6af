package change

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/lake"
)

// Compact deletes a table's expired rows, merges every run of its small files, and rewrites
// the files that hold a dropped column.
func Compact(ctx context.Context, l *lake.Lake, table catalog.Table) error {
	if err := compactFully(ctx, l, table); err != nil {
		return fmt.Errorf("compact table %q: %w", table.Name, err)
	}
	return nil
}

func compactFully(ctx context.Context, l *lake.Lake, table catalog.Table) (err error) {
	ctx, end, err := l.Begin(ctx)
	if err != nil {
		return err
	}
	defer end(&err)
	expiryErr := expireFully(ctx, l, table)
	// Merging comes before erasing, since it drops the columns from many files in one commit.
	err = mergeRuns(ctx, l, table, func(run []datafile.File) []datafile.File { return run })
	if errors.Is(err, catalog.ErrNotFound) || err != nil && ctx.Err() != nil {
		return err
	}
	return errors.Join(expiryErr, err, EraseDroppedColumns(ctx, l, table))
}

// CompactLightly merges only the files that are worth it, as background work should.
func CompactLightly(ctx context.Context, l *lake.Lake, table catalog.Table) error {
	return mergeRuns(ctx, l, table, worthwhile)
}

// worthwhile is the part of a run that background work merges. It leaves a file
// alone until those after it are as large, so a row is rewritten only a
// logarithmic number of times.
func worthwhile(run []datafile.File) []datafile.File {
	const fewest = 8
	sizeOfRest := totalSize(run)
	for ; len(run) >= fewest; run = run[1:] {
		sizeOfRest -= run[0].Size
		if run[0].Size <= sizeOfRest {
			return run
		}
	}
	return nil
}

// chooser returns the part of a run that is to be merged.
type chooser func(run []datafile.File) []datafile.File

func mergeRuns(ctx context.Context, l *lake.Lake, table catalog.Table, choose chooser) error {
	// Merged files are smaller than their parts, so they may make new runs. Files
	// that come meanwhile do too, which is why the rounds are counted.
	const mostRounds = 4
	for range mostRounds {
		again, err := mergeRound(ctx, l, table, choose)
		if err != nil || !again {
			return err
		}
	}
	return nil
}

// mergeRound reports whether another round may find more to merge.
func mergeRound(ctx context.Context, l *lake.Lake, table catalog.Table, choose chooser) (again bool, err error) {
	current, err := ConvertedFiles(ctx, l, table)
	if err != nil {
		return false, err
	}
	all := runs(current.Files, current.Definition.TargetFileSize)
	for _, run := range all {
		chosen := choose(run)
		if len(chosen) < 2 {
			continue
		}
		err := merge(ctx, l, &current.TableState, chosen)
		if errors.Is(err, catalog.ErrConflict) {
			return true, nil
		}
		if err != nil {
			return false, err
		}
		again = len(all) > 1
	}
	return again, nil
}

// runs cuts the files into neighbours that are small, and together fit one file.
func runs(files []datafile.File, target int64) (all [][]datafile.File) {
	const mostFiles = 10_000 // bounds the transaction
	var size int64
	from := 0
	for i, f := range files {
		if f.Size > target/2 { // a large file is never merged, and ends the run
			all = append(all, files[from:i])
			from, size = i+1, 0
			continue
		}
		if size+f.Size > target || i-from == mostFiles {
			all = append(all, files[from:i])
			from, size = i, 0
		}
		size += f.Size
	}
	return append(all, files[from:])
}

// merge commits one file in the place of a run. A run of one is rewritten for its columns.
func merge(ctx context.Context, l *lake.Lake, state *catalog.TableState, run []datafile.File) error {
	writer, err := l.Writer(ctx, state.Table)
	if err != nil {
		return err
	}
	merged, err := rewriteAll(ctx, l, writer, state.Table, run)
	if err != nil {
		return err
	}
	if len(run) > 1 && len(merged) >= len(run) { // nothing is gained
		return deleteFiles(ctx, l, merged)
	}
	replacement := catalog.Replacement{New: merged}
	for _, f := range run {
		replacement.Old = append(replacement.Old, f.Path)
	}
	err = writer.Apply(ctx, &catalog.Commit{
		ID: catalog.NewID(), Table: state.Table, Time: l.Now(), Expect: catalog.Expectations{Seen: state},
		Replaces: []catalog.Replacement{replacement}, KeepsRows: true,
	})
	if err == nil || errors.Is(err, catalog.ErrUnknown) {
		return err
	}
	return errors.Join(err, deleteFiles(ctx, l, merged))
}
