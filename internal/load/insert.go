package load

import (
	"context"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/keyed"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/loadmeta"
)

// Insertion is rows that come from no file.
type Insertion struct {
	// Columns are the positions in the table of the rows' vectors, which have
	// their types. The other columns get their defaults.
	Columns []int
	// Rows may wait for the budget only as a part of the context's job.
	Rows     iter.Seq2[*column.Batch, error]
	Few      bool // they are in memory already
	Location *time.Location
	// Commit, if it is not nil, is what the rows join. It is applied even if there are none.
	Commit *catalog.Commit
	// ReadsTable says that the rows were made from the table's own.
	ReadsTable bool
}

// Insert adds all of the rows in one commit, and counts what they did. An ordinary table inserts each.
// After catalog.ErrConflict they must be made again, for the table as it is then.
func Insert(ctx context.Context, l *lake.Lake, state catalog.TableState, in Insertion) (counts loadmeta.Upserts, err error) {
	plan, err := newInsertPlan(l, state, in)
	if err != nil {
		return counts, err
	}
	ctx, end, err := l.Begin(ctx)
	if err != nil {
		return counts, err
	}
	defer end(&err)
	load, err := plan.prepare(ctx, in)
	if err != nil {
		return counts, err
	}
	rows := countRows(load.rowFiles.files)
	if rows == 0 && in.Commit == nil {
		return counts, nil
	}
	counts.Inserted = rows
	load.OnCounts(func(count keyed.Counter) { counts = loadmeta.Upserts(count(0, rows)) })
	err = load.Commit(ctx, in.commit(state.Definition))
	return counts, err
}

func (in Insertion) commit(table catalog.TableDefinition) *catalog.Commit {
	if in.Commit != nil {
		return in.Commit
	}
	return &catalog.Commit{Expect: catalog.Expectations{
		// Every value has its column already, so none is left for a column that is added meanwhile.
		AddedColumnsAllowed: true,
		// Rows that were made from an old snapshot would undo the updates since.
		SameRows: in.ReadsTable && table.Upsert != nil,
	}}
}

func newInsertPlan(l *lake.Lake, state catalog.TableState, in Insertion) (*Plan, error) {
	columns := state.Definition.Columns
	batches := column.NewPool(columns)
	p := &Plan{
		lake: l, state: state, at: l.Now(), spec: Spec{Location: in.Location},
		columns: columns, parsed: columns, batches: batches, parsedBatches: batches,
	}
	if err := p.planDeleteWhen(); err != nil {
		return nil, err
	}
	assigned := make([]bool, len(columns))
	for _, i := range in.Columns {
		assigned[i] = true
	}
	return p, p.planDefaults(assigned)
}

func (in Insertion) reserve(ctx context.Context, p *Plan) (*budget.Share, func(), error) {
	need := fullReserve
	if in.Few {
		need = parseReserve
	}
	share, err := p.lake.Budget.Join(ctx, need)
	return share, share.Close, err
}

// rejectColumns has none, since one bad row fails an INSERT.
func (Insertion) rejectColumns() []types.Column { return nil }

func (in Insertion) writeTo(ctx context.Context, load *Prepared) error {
	p := load.plan
	blocks := &insertedBlocks{plan: p, listed: in.Columns}
	blocks.next, blocks.stop = iter.Pull2(in.Rows)
	stream := p.completing(ctx, blocks, &fileFills{fills: p.fills})
	defer stream.Close()
	return stream.each(func(block *parse.Block) error { return load.rowFiles.write(block.Batch) })
}

// insertedBlocks stands in for a parser. Its blocks have just the listed columns filled.
type insertedBlocks struct {
	plan   *Plan
	listed []int
	next   func() (*column.Batch, error, bool)
	stop   func()
}

func (b *insertedBlocks) Next() (*parse.Block, error) {
	given, err, more := b.next()
	if !more {
		return nil, io.EOF
	}
	if err != nil {
		return nil, err
	}
	batch := b.plan.batches.Get()
	batch.Rows = given.Rows
	for i, at := range b.listed {
		c, values := b.plan.columns[at], &batch.Vectors[at]
		values.Append(&given.Vectors[i], 0, given.Rows)
		if c.NotNull && slices.Contains(values.Null, true) {
			return nil, fmt.Errorf("column %q: %w", c.Name, types.NullError())
		}
	}
	return &parse.Block{Batch: batch, Records: make([]parse.Record, given.Rows)}, nil
}

func (*insertedBlocks) Warnings() []string { return nil }
func (*insertedBlocks) Size() int64        { return 0 }
func (b *insertedBlocks) Close()           { b.stop() }
