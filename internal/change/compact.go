package change

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/keyed"
	"github.com/penstock/penstock/internal/lake"
)

// Compact deletes a table's expired rows, merges every run of its small files, and rewrites
// the files that hold a deleted row or a dropped column.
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
	return errors.Join(expiryErr, err, FoldDeletions(ctx, l, table), EraseDroppedColumns(ctx, l, table), keyed.CompactTombstones(ctx, l, table, 2))
}

// CompactLightly merges and folds only the files that are worth it, as background work should.
func CompactLightly(ctx context.Context, l *lake.Lake, table catalog.Table) error {
	if err := mergeRuns(ctx, l, table, worthwhile); err != nil || table.Definition.Upsert == nil {
		return err
	}
	// A file is rewritten once a quarter of its rows are deleted, since scans pay to read those and to leave them out.
	isWasteful := func(f datafile.File) bool { return 4*f.LiveRows() <= 3*f.Rows }
	return errors.Join(Fold(ctx, l, table, isWasteful), keyed.CompactTombstones(ctx, l, table, fewestToMerge))
}

// FoldDeletions rewrites each file that has a deleted row.
func FoldDeletions(ctx context.Context, l *lake.Lake, table catalog.Table) error {
	return Fold(ctx, l, table, datafile.File.HasDeleted)
}

// Fold rewrites the wanted files without their deleted rows.
func Fold(ctx context.Context, l *lake.Lake, table catalog.Table, isWanted func(datafile.File) bool) error {
	return catalog.RetryOnConflict(func() error {
		current, err := ConvertedFiles(ctx, l, table)
		if err != nil {
			return err
		}
		files := slices.DeleteFunc(slices.Clone(current.Files), func(f datafile.File) bool { return !isWanted(f) })
		return rewriteEach(ctx, l, &current.TableState, files)
	})
}

// fewestToMerge is how many small files background work waits for.
const fewestToMerge = 8

// worthwhile is the part of a run that background work merges. It leaves a file
// alone until those after it are as large, so a row is rewritten only a
// logarithmic number of times.
func worthwhile(run []datafile.File) []datafile.File {
	sizeOfRest := totalSize(run)
	for ; len(run) >= fewestToMerge; run = run[1:] {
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
	all := runs(current.Files, current.Definition)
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
func runs(files []datafile.File, d catalog.TableDefinition) (all [][]datafile.File) {
	const mostFiles = 10_000 // bounds the transaction
	var filled float64
	from := 0
	for i, f := range files {
		share := shareOfFullFile(f, d)
		if share > 0.5 { // a large file is never merged, and ends the run
			all = append(all, files[from:i])
			from, filled = i+1, 0
			continue
		}
		if filled+share > 1 || i-from == mostFiles {
			all = append(all, files[from:i])
			from, filled = i, 0
		}
		filled += share
	}
	return append(all, files[from:])
}

// shareOfFullFile returns how much of a full data file the live rows of a file would take.
func shareOfFullFile(f datafile.File, d catalog.TableDefinition) float64 {
	bySize := float64(f.Size) / float64(d.TargetFileSize)
	if d.Upsert == nil {
		return bySize
	}
	live := float64(f.LiveRows())
	return max(bySize*live/float64(f.Rows), live/lake.KeyedFileRows)
}

// merge commits one file in the place of a run. A run of one is rewritten for its columns.
func merge(ctx context.Context, l *lake.Lake, state *catalog.TableState, run []datafile.File) error {
	writer, err := l.Writer(ctx, state.Table)
	if err != nil {
		return err
	}
	merged, err := rewrite(ctx, l, writer, state.Table, run)
	if err != nil {
		return err
	}
	if len(run) > 1 && len(merged) >= len(run) { // nothing is gained
		return l.DeleteUncommitted(ctx, merged)
	}
	err = writer.Apply(ctx, &catalog.Commit{
		ID: catalog.NewID(), Table: state.Table, Time: l.Now(), Expect: catalog.Expectations{Seen: state},
		Replaces: []catalog.Replacement{catalog.Rewritten(run, merged)}, KeepsRows: true,
	})
	if err == nil || errors.Is(err, catalog.ErrUnknown) {
		return err
	}
	return errors.Join(err, l.DeleteUncommitted(ctx, merged))
}
