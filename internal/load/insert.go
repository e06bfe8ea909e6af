package load

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// Insertion is rows that come from no file.
type Insertion struct {
	// Columns are the positions in the table of the rows' vectors, which have
	// their types. The other columns get their defaults.
	Columns []int
	// Rows must not wait for the budget.
	Rows     iter.Seq2[*column.Batch, error]
	Few      bool // they are in memory already
	Location *time.Location
	// Commit, if it is not nil, is what the rows join. It is applied even if there are none.
	Commit *catalog.Commit
}

// Insert adds all of the rows in one commit, and counts them. After
// catalog.ErrConflict they must be made again, for the table as it is then.
func Insert(ctx context.Context, l *lake.Lake, state catalog.TableState, in Insertion) (rows int64, err error) {
	columns := state.Definition.Columns
	p := &Plan{lake: l, state: state, at: l.Now(), spec: Spec{Location: in.Location}, columns: columns, parsed: columns, batches: column.NewPool(columns)}
	assigned := make([]bool, len(columns))
	for _, i := range in.Columns {
		assigned[i] = true
	}
	if err := p.planDefaults(assigned); err != nil {
		return 0, err
	}
	ctx, end, err := l.Begin(ctx)
	if err != nil {
		return 0, err
	}
	defer end()
	load := &Prepared{plan: p}
	if rows, err = load.prepareRows(ctx, in); err != nil || rows == 0 && in.Commit == nil {
		return 0, withCleanUp(err, load.Discard())
	}
	return rows, load.Commit(ctx, cmp.Or(in.Commit, &catalog.Commit{}))
}

func (l *Prepared) prepareRows(ctx context.Context, in Insertion) (rows int64, err error) {
	need := fullReserve
	if in.Few {
		need = parseReserve
	}
	if l.reserve, err = l.plan.lake.Budget.Reserve(ctx, need); err != nil {
		return 0, err
	}
	defer l.reserve.Close()
	if err := l.openOutputs(ctx, nil); err != nil {
		return 0, err
	}
	most := l.plan.mostRowsToFill(l.plan.fills, nil)
	for given, err := range in.Rows {
		if err != nil {
			return 0, err
		}
		for from := 0; from < given.Rows; from += most {
			batch, err := l.plan.wholeRows(ctx, in.Columns, given, from, min(from+most, given.Rows))
			if err == nil {
				err = l.rowFiles.write(batch)
			}
			if err != nil {
				return 0, err
			}
		}
		rows += int64(given.Rows)
	}
	return rows, l.rowFiles.finish()
}

// wholeRows makes rows of the table from the rows [from, to) of the listed columns.
func (p *Plan) wholeRows(ctx context.Context, listed []int, given *column.Batch, from, to int) (*column.Batch, error) {
	batch := p.batches.Get()
	batch.Rows = to - from
	for i, at := range listed {
		v := &batch.Vectors[at]
		if v.Append(&given.Vectors[i], from, to); p.columns[at].NotNull && slices.Contains(v.Null, true) {
			return nil, fmt.Errorf("column %q: %w", p.columns[at].Name, types.NullError())
		}
	}
	return batch, p.complete(ctx, &parse.Block{Batch: batch}, p.fills)
}
