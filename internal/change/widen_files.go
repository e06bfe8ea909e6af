package change

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/types"
)

// mostCatchUps is how often a widening starts on the files that came during its last round.
// A busy channel commits during every round, however short. So the widening then commits
// what it has, and the last few files are stale until it has rewritten those too.
const mostCatchUps = 3

// conversion rewrites the files that a new definition makes stale, for the commit of that definition.
type conversion struct {
	lake      *lake.Lake
	writer    *lake.Writer
	seen      catalog.Table
	edited    catalog.Table
	converted map[string]catalog.Replacement // by the path of the stale file
}

// commitConverted applies an alteration's commit with the converted files.
func (a *alteration) commitConverted(ctx context.Context, edited catalog.Table, commit *catalog.Commit) error {
	writer, err := a.lake.Writer(ctx, edited)
	if err != nil {
		return err
	}
	seen := commit.Expect.Seen.Table
	c := conversion{lake: a.lake, writer: writer, seen: seen, edited: edited, converted: map[string]catalog.Replacement{}}
	err = catalog.RetryOn(catalog.ErrFilesChanged, func() error {
		a.rounds++
		position, err := c.catchUp(ctx, a.isCatchingUp())
		if err != nil {
			return err
		}
		commit.ID = catalog.NewID()
		commit.Time = a.lake.Now()
		commit.Replaces = c.replacements()
		commit.KeepsRows = len(commit.Replaces) > 0
		commit.Expect.FilesAsOf = nil
		if a.isCatchingUp() {
			commit.Expect.FilesAsOf = &position
		}
		a.lake.OnAlter(seen)
		return writer.Apply(ctx, commit)
	})
	if err == nil || errors.Is(err, catalog.ErrUnknown) {
		return err
	}
	return errors.Join(err, c.forgetAllBut(ctx, nil))
}

func (a *alteration) isCatchingUp() bool { return a.rounds <= 1+mostCatchUps }

// catchUp forgets the files that have left the table and, if asked to, converts those that are new.
func (c conversion) catchUp(ctx context.Context, convertsNew bool) (catalog.LedgerPosition, error) {
	current, err := filesWithBounds(ctx, c.lake, c.seen)
	if err != nil {
		return catalog.LedgerPosition{}, err
	}
	live := make(map[string]bool, len(current.Files))
	for _, f := range onlyStale(current.Files, c.edited.Definition.Columns) {
		live[f.Path] = true
		if _, isDone := c.converted[f.Path]; isDone || !convertsNew {
			continue
		}
		c.writer.Touch(ctx)
		files, err := rewrite(ctx, c.lake, c.writer, c.edited, []datafile.File{f})
		if err != nil {
			return catalog.LedgerPosition{}, err
		}
		c.converted[f.Path] = catalog.Rewritten([]datafile.File{f}, files)
	}
	return current.LedgerPosition, c.forgetAllBut(ctx, live)
}

func (c conversion) replacements() (all []catalog.Replacement) {
	for _, path := range slices.Sorted(maps.Keys(c.converted)) {
		all = append(all, c.converted[path])
	}
	return all
}

func (c conversion) forgetAllBut(ctx context.Context, live map[string]bool) (err error) {
	for path, replacement := range c.converted {
		if !live[path] {
			err = errors.Join(err, c.lake.DeleteUncommitted(ctx, replacement.New))
			delete(c.converted, path)
		}
	}
	return err
}

// filesWithBounds gives catalog.ErrConflict if the table's definition has changed.
func filesWithBounds(ctx context.Context, l *lake.Lake, table catalog.Table) (catalog.TableFiles, error) {
	found, err := l.Catalog.Snapshots(ctx, []catalog.FilesRequest{{Table: table, WithBounds: true}})
	if err != nil {
		return catalog.TableFiles{}, err
	}
	if found[0].Version != table.Version {
		return catalog.TableFiles{}, fmt.Errorf("%w: table %q was changed", catalog.ErrConflict, table.Name)
	}
	return found[0], nil
}

func onlyStale(files []datafile.File, columns []types.Column) []datafile.File {
	return slices.DeleteFunc(slices.Clone(files), func(f datafile.File) bool { return !isStale(f, columns) })
}

// ConvertedFiles returns a table's live files at a time when none is stale. It first rewrites
// any that are, each by itself: the Iceberg publisher relies on no merge while a file is stale.
func ConvertedFiles(ctx context.Context, l *lake.Lake, table catalog.Table) (current catalog.TableFiles, err error) {
	err = catalog.RetryOnConflict(func() (err error) {
		current.TableState, current.Files, err = l.Catalog.Snapshot(ctx, table)
		if err != nil || !types.HasFormers(current.Definition.Columns) {
			return err
		}
		current, err = filesWithBounds(ctx, l, current.Table)
		if err != nil {
			return err
		}
		stale := onlyStale(current.Files, current.Definition.Columns)
		if len(stale) == 0 {
			return nil
		}
		if err := convert(ctx, l, &current.TableState, stale); err != nil {
			return fmt.Errorf("table %q has files to rewrite for a widened column: %w", table.Name, err)
		}
		return catalog.ErrFilesChanged // by this call, so it must look again
	})
	return current, err
}

func convert(ctx context.Context, l *lake.Lake, state *catalog.TableState, stale []datafile.File) (err error) {
	ctx, end, err := l.Begin(ctx)
	if err != nil {
		return err
	}
	defer end(&err)
	return rewriteEach(ctx, l, state, stale)
}
