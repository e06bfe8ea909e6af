package statement

import (
	"context"
	"iter"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/hidden"
	"github.com/penstock/penstock/stage"
)

// data yields the files that a COPY would take for data, each by one path, since
// the rows of a query can go into a table too. It ends with an error before any
// file that belongs to another tool's table.
func (f stagedFiles) data(ctx context.Context) iter.Seq2[stage.File, error] {
	return func(yield func(stage.File, error) bool) {
		tables := hidden.NewTables(f.Stage)
		for page, err := range f.dataPages(ctx, tables) {
			if err == nil {
				err = f.checkTables(ctx, page, tables)
			}
			if err != nil {
				yield(stage.File{}, err)
				return
			}
			for _, file := range page {
				if !yield(file, nil) {
					return
				}
			}
		}
	}
}

// dataPages lets files share the search for tables, without making a query that
// wants a few rows wait for the whole listing.
func (f stagedFiles) dataPages(ctx context.Context, tables *hidden.Tables) iter.Seq2[[]stage.File, error] {
	const pageSize = 1000
	return func(yield func([]stage.File, error) bool) {
		var page []stage.File
		linked := map[string]bool{}
		for file, err := range f.List(ctx, f.at.path) {
			if err != nil {
				yield(nil, err)
				return
			}
			tables.Note(file.Path)
			isData, err := f.isData(ctx, file, linked)
			if err != nil {
				yield(nil, err)
				return
			}
			if isData {
				page = append(page, file)
			}
			if len(page) == pageSize {
				if !yield(page, nil) {
					return
				}
				page = page[:0]
			}
		}
		tables.Listed(f.at.path)
		yield(page, nil)
	}
}

// isData keeps in linked the targets that a link has led to.
func (f stagedFiles) isData(ctx context.Context, file stage.File, linked map[string]bool) (bool, error) {
	names := hidden.Rules{Prefix: f.at.path, Pattern: f.pattern, Unfinished: access.MayBeUnfinished(f.URL(), file)}
	if !f.selects(file.Path) || names.Reason(file.Path) != "" {
		return false, nil
	}
	if target := file.Target; target != "" {
		if linked[target] || f.selects(target) && names.Reason(target) == "" {
			return false, nil
		}
		linked[target] = true
	}
	isManifest, err := names.IsManifest(ctx, f.Backend(), file)
	return !isManifest, err
}

// checkTables spares a file that the query's path names in full.
func (f stagedFiles) checkTables(ctx context.Context, page []stage.File, tables *hidden.Tables) error {
	for _, file := range page {
		tables.Add(file.Path)
	}
	if err := tables.Search(ctx); err != nil {
		return err
	}
	for _, file := range page {
		if err := tables.Check(file.Path); err != nil && file.Path != f.at.path {
			return err
		}
	}
	return nil
}
