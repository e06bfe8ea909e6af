package upkeep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/sql/query"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// Condition says which rows to delete.
type Condition struct {
	Where *syntax.Node
	Env   expr.Env
	Name  []string // that may qualify a column; nil is the table's
}

// Delete removes the rows that match in one commit, and counts them.
func Delete(ctx context.Context, l *lake.Lake, table catalog.Table, c Condition) (rows int64, err error) {
	ctx, end, err := l.Begin(ctx)
	if err != nil {
		return 0, err
	}
	defer end()
	for err = catalog.ErrConflict; errors.Is(err, catalog.ErrConflict); {
		rows, err = deleteOnce(ctx, l, table, c)
	}
	l.Reclaim(ctx)
	return rows, err
}

func deleteOnce(ctx context.Context, l *lake.Lake, table catalog.Table, c Condition) (int64, error) {
	state, err := l.Catalog.State(ctx, table)
	if err != nil {
		return 0, err
	}
	d, err := NewDeletion(l, state, c)
	if err != nil {
		return 0, err
	}
	writer, err := l.Writer(ctx, table)
	if err != nil {
		return 0, err
	}
	return d.Commit(ctx, writer, func(replaced []catalog.Replacement, seen *catalog.TableState) error {
		if len(replaced) == 0 {
			return nil
		}
		return writer.Apply(ctx, &catalog.Commit{
			ID: catalog.NewID(), Table: seen.Table, Time: l.Now(), Expect: catalog.Expectations{Seen: seen}, Replaces: replaced,
		})
	})
}

// Deletion is a Condition bound to one version of a table.
type Deletion struct {
	Condition
	lake     *lake.Lake
	table    catalog.Table
	env      query.Env
	examined map[string]remainder // by the path of a data file
}

// remainder is what a deletion makes of one data file.
type remainder struct {
	deleted int64
	kept    []datafile.File // none if no row is deleted, or all are
}

// NewDeletion checks the condition against the table.
func NewDeletion(l *lake.Lake, state catalog.TableState, c Condition) (*Deletion, error) {
	if c.Name == nil {
		c.Name = []string{state.Name.Database, state.Name.Schema, state.Name.Object}
	}
	d := &Deletion{c, l, state.Table, query.Env{Env: c.Env, Now: l.Now(), Budget: l.Budget}, map[string]remainder{}}
	if _, err := d.matches(context.Background()); err != nil {
		return nil, err
	}
	return d, d.checkType()
}

// checkType refuses what would only be cast to a condition: "id" holds for nearly every row.
func (d *Deletion) checkType() error {
	values, err := d.env.Select(query.Select{Items: []query.Item{{Node: d.Where}}}, d.source(context.Background()))
	if err != nil || d.Where.Op == syntax.Literal && d.Where.Value.Null {
		return err
	}
	if k := values.Columns[0].Type.Kind; k != types.Boolean && k != types.Variant {
		return d.Where.Errorf(syntax.CodeTypes, "the condition must be BOOLEAN, and is %s; compare it with something", k)
	}
	return nil
}

// Commit writes what is left of each file that has a matching row, and has apply
// commit those, as of a state of the table. After catalog.ErrFilesChanged it
// examines only the files that are new, and tries again. If it fails, and the
// outcome is known, it leaves no file behind.
func (d *Deletion) Commit(ctx context.Context, writer *lake.Writer, apply func([]catalog.Replacement, *catalog.TableState) error) (rows int64, err error) {
	for err = catalog.ErrFilesChanged; errors.Is(err, catalog.ErrFilesChanged); {
		var seen catalog.TableState
		if seen, err = d.catchUp(ctx, writer); err != nil {
			break
		}
		var replaced []catalog.Replacement
		rows = 0
		for _, path := range slices.Sorted(maps.Keys(d.examined)) {
			if r := d.examined[path]; r.deleted > 0 {
				replaced, rows = append(replaced, catalog.Replacement{Old: []string{path}, New: r.kept}), rows+r.deleted
			}
		}
		err = apply(replaced, &seen)
	}
	switch {
	case err == nil:
		return rows, nil
	case errors.Is(err, catalog.ErrUnknown):
		return 0, err
	}
	if left := d.forgetAllBut(ctx, nil); left != nil {
		err = errors.Join(err, left)
	}
	return 0, err
}

// catchUp makes the files that are examined those of the table as it is now.
func (d *Deletion) catchUp(ctx context.Context, writer *lake.Writer) (catalog.TableState, error) {
	state, files, err := d.lake.Catalog.Snapshot(ctx, d.table)
	if err != nil {
		return state, err
	}
	if state.Version != d.table.Version {
		return state, fmt.Errorf("%w: the table was changed", catalog.ErrConflict)
	}
	live := make(map[string]bool, len(files))
	for _, f := range files {
		if _, done := d.examined[f.Path]; !done {
			writer.Touch(ctx)
			if d.examined[f.Path], err = d.examine(ctx, writer, f); err != nil {
				return state, err
			}
		}
		live[f.Path] = true
	}
	return state, d.forgetAllBut(ctx, live)
}

func (d *Deletion) forgetAllBut(ctx context.Context, live map[string]bool) (err error) {
	for path, r := range d.examined {
		if !live[path] {
			err = errors.Join(err, deleteFiles(ctx, d.lake, r.kept))
			delete(d.examined, path)
		}
	}
	return err
}

func (d *Deletion) examine(ctx context.Context, writer *lake.Writer, f datafile.File) (remainder, error) {
	matched, err := d.count(ctx, f)
	if err != nil || matched == 0 || matched == f.Rows {
		return remainder{deleted: matched}, err
	}
	q := query.Everything()
	q.Where = call("IFF", d.Where, truth(false), truth(true)) // a row stays if the condition is NULL
	others, err := d.env.Select(q, d.source(ctx, f))
	if err != nil {
		return remainder{}, err
	}
	r := remainder{deleted: f.Rows}
	r.kept, err = rewrite(ctx, d.lake, writer, d.table, f.Size, others.Batches)
	for _, kept := range r.kept {
		r.deleted -= kept.Rows
	}
	return r, err
}

// count reads only the columns of the condition.
func (d *Deletion) count(ctx context.Context, f datafile.File) (matched int64, err error) {
	rows, err := d.matches(ctx, f)
	if err != nil {
		return 0, err
	}
	share, err := d.lake.Budget.Reserve(ctx, int(min(f.Size*usualExpansion, datafile.RowGroupBytes)))
	if err != nil {
		return 0, err
	}
	defer share.Close()
	for batch, err := range rows.Batches {
		if err != nil {
			return 0, err
		}
		matched += int64(batch.Rows)
	}
	return matched, nil
}

// matches has a row with no columns for each that is to be deleted.
func (d *Deletion) matches(ctx context.Context, files ...datafile.File) (query.Relation, error) {
	return d.env.Select(query.Select{Where: d.Where}, d.source(ctx, files...))
}

func (d *Deletion) source(ctx context.Context, files ...datafile.File) query.Source {
	source := query.Files(ctx, d.lake, d.table.Definition.Columns, files)
	source.Name = d.Name
	return source
}

func call(name string, args ...*syntax.Node) *syntax.Node {
	return &syntax.Node{Op: syntax.Apply, Name: name, Args: args}
}

func truth(value bool) *syntax.Node {
	return &syntax.Node{Type: types.Of(types.Boolean), Value: column.Value{Bool: value}}
}
