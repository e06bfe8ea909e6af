// Package erase removes a person's rows, and a text, from the disk.
//
// No transaction can span files, Iceberg's metadata and the database's own pages, so an
// erasure is a series of steps. Each step finds its work in the lake as it is, and none relies
// on what an earlier step remembers. After a crash the same call therefore does just what
// is left, and the text itself never has to be stored.
//
// The order matters. Rejects go before rows, so that no replay turns a reject into a row behind
// the erasure's back. Both leave replaced files, which go next. The catalog's pages go last,
// since every step before leaves the bounds of some files in them.
package erase

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/lake"
)

// Request has the parts of a penstock.Erasure.
type Request struct {
	Table *catalog.Table   // may be nil
	Where change.Condition // may be nil
	Text  string           // may be empty
}

// Report has the fields of penstock.ErasureReport.
type Report struct {
	Rows, Rejects, Messages, Files int64
	Unreached                      []string
}

type erasure struct {
	Request
	lake   *lake.Lake
	text   text
	report Report
	// abandoned are the unfinished files that no writer had open at the start.
	abandoned map[string]bool
}

// Run is penstock.DB.Erase. A step that fails does not stop the others.
func Run(ctx context.Context, l *lake.Lake, r Request) (_ Report, err error) {
	ctx, end, err := l.Begin(ctx)
	if err != nil {
		return Report{}, err
	}
	defer end(&err)
	e := &erasure{Request: r, lake: l, text: newText(r.Text)}
	steps := []struct {
		name      string
		run       func(context.Context) error
		needsText bool
	}{
		{"look for unfinished files", e.findAbandoned, false},
		{"erase the rejects", e.eraseRejects, true},
		{"erase the messages", e.eraseMessages, true},
		{"delete the rows", e.deleteRows, false},
		{"erase the deleted rows of keyed tables", e.foldOtherTables, true},
		{"delete the replaced files", e.deleteReplacedFiles, false},
		{"delete the files of dropped stages", l.EmptyDroppedStages, false},
		{"delete the uncommitted files", e.deleteOrphans, false},
		{"delete the unfinished files", e.deleteAbandoned, false},
		{"rewrite the catalog", l.Catalog.Vacuum, false},
		{"search the table", e.searchTable, true},
		{"search the catalog", e.searchCatalog, true},
		{"list the stages", e.listOutsiders, false},
	}
	var failures []error
	for _, step := range steps {
		if step.needsText && r.Text == "" {
			continue
		}
		if err := step.run(ctx); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", step.name, err))
		}
		if ctx.Err() != nil {
			return e.report, context.Cause(ctx)
		}
	}
	return e.report, errors.Join(failures...)
}

func (e *erasure) unreached(format string, args ...any) {
	e.report.Unreached = append(e.report.Unreached, fmt.Sprintf(format, args...))
}

// eraseRejects goes on after a failure, so that one damaged file does not keep the text in the others.
func (e *erasure) eraseRejects(ctx context.Context) error {
	files, err := e.lake.Catalog.AllRejectFiles(ctx)
	if err != nil {
		return err
	}
	var first error
	for _, f := range files {
		deleted, err := change.DeleteRejects(ctx, e.lake, f, e.text.isIn)
		e.report.Rejects += deleted
		if first == nil {
			first = err
		}
	}
	return first
}

func (e *erasure) eraseMessages(ctx context.Context) (err error) {
	e.report.Messages, err = e.lake.Catalog.EraseMessages(ctx, e.text.isInMessage)
	return err
}

func (e *erasure) deleteRows(ctx context.Context) (err error) {
	if e.Table == nil {
		return nil
	}
	if e.Where != nil {
		e.report.Rows, err = change.Delete(ctx, e.lake, *e.Table, e.Where)
		if err != nil {
			return err
		}
	}
	return errors.Join(change.FoldDeletions(ctx, e.lake, *e.Table), change.EraseDroppedColumns(ctx, e.lake, *e.Table))
}

// foldOtherTables makes a replaced file of each file that has the text in a deleted row. A keyed
// table keeps its former rows in its live files, where an ordinary table has them in replaced files.
func (e *erasure) foldOtherTables(ctx context.Context) error {
	tables, err := catalog.List[catalog.TableDefinition](ctx, e.lake.Catalog)
	if err != nil {
		return err
	}
	var failures []error
	for _, table := range tables {
		if table.Definition.Upsert == nil || e.Table != nil && table.ID == e.Table.ID {
			continue
		}
		err := change.Fold(ctx, e.lake, table, func(f datafile.File) bool {
			found, err := datafile.SearchDeleted(ctx, e.lake.Data, f, e.text.isIn)
			failures = append(failures, err)
			return found
		})
		if !errors.Is(err, catalog.ErrNotFound) { // a dropped table has only replaced files
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}
