package load

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/keyed"
	"github.com/penstock/penstock/internal/keyindex"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// editor loads appends of which some delete or update. Each operation has one parser for all
// its appends, however the operations alternate, and the editor takes their rows in the appends' order.
//
// A deletion is written as a row that has the key, the sequence and placeholders. The
// commit that adds such a row also deletes it. The essay in keyed/updates.go covers updates.
type editor struct {
	*appendSource
	load    *Prepared
	table   *keyed.Table
	readers map[Operation]*operationReader
	updates *keyed.Updates // nil if no append updates

	batch   *column.Batch // of rows that are yet to be written
	rows    int64         // counts those too
	memory  *budget.Share
	charged int
}

func (s *appendSource) writeEdits(ctx context.Context, load *Prepared) error {
	e := &editor{appendSource: s, load: load, readers: map[Operation]*operationReader{}, memory: load.plan.lake.Budget.Account()}
	defer e.close()
	if err := e.open(ctx); err != nil {
		return err
	}
	for i, a := range s.appends {
		a.first = e.rows
		if err := e.readers[a.Operation].eachRow(a, func() error { return e.take(i) }); err != nil {
			return err
		}
		a.written = e.rows - a.first
	}
	if err := e.addUpdatedRows(ctx); err != nil {
		return err
	}
	for _, op := range []Operation{WholeRows, Update} { // a deletion keeps no field, as its caller knows
		if r := e.readers[op]; r != nil {
			load.warnings = append(load.warnings, r.stream.Warnings()...)
		}
	}
	return load.rowFiles.write(e.batch)
}

func (e *editor) open(ctx context.Context) (err error) {
	e.load.deletes = roaring.New()
	e.batch = e.load.plan.batches.Get()
	e.table, err = e.load.keyedTable()
	if err != nil {
		return err
	}
	byOperation := map[Operation][]*Append{}
	for _, a := range e.appends {
		byOperation[a.Operation] = append(byOperation[a.Operation], a)
	}
	plans := map[Operation]*Plan{}
	for op := range byOperation {
		plans[op], err = e.load.plan.For(op)
		if err != nil {
			return err
		}
	}
	if updates := byOperation[Update]; updates != nil {
		if err := e.lookUp(ctx, plans[Update], updates); err != nil {
			return err
		}
	}
	for op, appends := range byOperation {
		r, err := e.newReader(ctx, plans[op], appends)
		if err != nil {
			return err
		}
		e.readers[op] = r
	}
	return nil
}

func (e *editor) close() {
	for _, r := range e.readers {
		r.stream.Close()
	}
	e.memory.Give(e.charged)
	e.memory.Close()
}

// lookUp reads the updates once beforehand, for their keys.
func (e *editor) lookUp(ctx context.Context, p *Plan, updates []*Append) error {
	r, err := e.newReader(ctx, p, updates)
	if err != nil {
		return err
	}
	defer r.stream.Close()
	var keys []keyindex.Entry
	err = r.stream.each(func(block *parse.Block) error {
		keys = r.appendKeys(keys, block.Batch)
		block.Batch.Release()
		return nil
	})
	if err != nil {
		return err
	}
	e.updates, err = e.table.NewUpdates(ctx, keys)
	if err != nil {
		return err
	}
	e.load.lookup = e.updates.Lookup
	return nil
}

var errNoRow = types.Errorf(types.CodeNoRow, "the table has no row with this key to update; append the whole row")

// take deals with the current row of the append that has that index.
func (e *editor) take(index int) error {
	a := e.appends[index]
	r := e.readers[a.Operation]
	verdict, fault := e.judge(r, index)
	switch {
	case fault != nil:
		r.refuse(a, fault)
	case verdict == keyed.NoRow:
		r.refuse(a, errNoRow)
	case verdict == keyed.Late:
		a.late++
	case a.Operation == WholeRows:
		e.batch.Append(r.block.Batch, r.row, r.row+1)
		return e.endRow()
	case a.Operation == Delete:
		e.addDeletion(r.block.Batch, r.row)
		return e.endRow()
	}
	return nil
}

// judge leaves a row to the commit unless the load updates its key.
func (e *editor) judge(r *operationReader, index int) (keyed.Verdict, *types.Error) {
	if e.updates == nil {
		return keyed.Taken, nil
	}
	switch key := r.keys[r.row]; e.appends[index].Operation {
	case Delete:
		return e.updates.Delete(key), nil
	case Update:
		return e.updates.Update(key, r.block.Batch, r.row, r.names, index)
	default:
		return e.updates.Replace(key, r.block.Batch, r.row)
	}
}

// chargeUpdates does not wait, since the load holds memory already.
func (e *editor) chargeUpdates() error {
	size := e.updates.Size()
	e.memory.Take(size - e.charged)
	e.charged = size
	return e.updates.CheckSize()
}

// addDeletion takes a row of the plan for deletions, whose columns are in the table's order.
func (e *editor) addDeletion(keys *column.Batch, row int) {
	keyColumns := e.readers[Delete].stream.plan.columns
	next := 0
	for i, c := range e.load.plan.columns {
		if next < len(keyColumns) && keyColumns[next].ID == c.ID {
			e.batch.Vectors[i].Append(&keys.Vectors[next], row, row+1)
			next++
		} else {
			column.AppendValue(&e.batch.Vectors[i], placeholderFor(c))
		}
	}
	e.batch.Rows++
	e.load.deletes.Add(uint32(e.rows))
}

// placeholderFor returns a value that is valid, since other engines decode a row before they leave it out.
func placeholderFor(c types.Column) column.Value {
	switch {
	case !c.NotNull:
		return column.Value{Null: true}
	case c.Type.Kind == types.Array:
		return column.Value{Text: []byte("[]")}
	case c.Type.Kind.IsJSON():
		return column.Value{Text: []byte("{}")}
	default:
		return column.Value{}
	}
}

// endRow counts the row that was added to the batch, and writes the batch once it is full.
func (e *editor) endRow() error {
	e.rows++
	if e.batch.Size() < typedBlockBytes {
		return nil
	}
	full := e.batch
	e.batch = e.load.plan.batches.Get()
	return e.load.rowFiles.write(full)
}

func (e *editor) addUpdatedRows(ctx context.Context) error {
	if e.updates == nil {
		return nil
	}
	return e.updates.EachRow(ctx, func(row *column.Batch, origin int) error {
		a := e.appends[origin]
		a.updated = append(a.updated, e.rows)
		e.batch.Append(row, 0, 1)
		return e.endRow()
	})
}

func (s *appendSource) hasEdits() bool {
	return slices.ContainsFunc(s.appends, func(a *Append) bool { return a.Operation != WholeRows })
}
