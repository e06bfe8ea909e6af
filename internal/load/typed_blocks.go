package load

import (
	"slices"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/typed"
)

// typedBlockBytes is the size at which a block of typed rows is cut.
const typedBlockBytes = 1 << 20

// typedBlocks makes blocks such as the parser's from bound rows. The rows must stay
// as they are, since a conflict or an evolution has them loaded again.
type typedBlocks struct {
	plan    *Plan
	hasFill []bool         // by column
	records []parse.Record // numbered from zero, and shared by all blocks
	absent  [][]int32      // by column
}

func (p *Plan) newTypedBlocks() typedBlocks {
	b := typedBlocks{plan: p, hasFill: make([]bool, len(p.parsed)), absent: make([][]int32, len(p.parsed))}
	for _, f := range p.fills {
		b.hasFill[f.column] = true
	}
	return b
}

// make returns a block of the first rows that wait, and how many appends it has finished.
func (b *typedBlocks) make(waiting []waitingRows) (_ *parse.Block, finished int) {
	if first := waiting[0]; first.done == 0 && b.canLend(first.rows) {
		return b.blockOf(b.lend(first.rows), nil), 1
	}
	batch, finished := b.gather(waiting)
	return b.blockOf(batch, b.absent), finished
}

func (b *typedBlocks) blockOf(batch *column.Batch, absent [][]int32) *parse.Block {
	for len(b.records) < batch.Rows {
		b.records = append(b.records, parse.Record{Index: int32(len(b.records))})
	}
	return &parse.Block{Batch: batch, Absent: absent, Records: b.records[:batch.Rows]}
}

// canLend reports whether an append makes a block of a useful size that no fill will write to.
func (b *typedBlocks) canLend(rows *typed.Rows) bool {
	if size := rows.Size(); size < typedBlockBytes/16 || size > 4*typedBlockBytes {
		return false
	}
	lacking := len(b.hasFill)
	for c := range rows.Columns() {
		if b.hasFill[c.Position] && len(c.Values.Null) > 0 {
			return false
		}
		lacking--
	}
	return lacking == 0
}

// lend returns a batch of the rows' own vectors. It belongs to no pool, so nothing reuses them.
func (b *typedBlocks) lend(rows *typed.Rows) *column.Batch {
	batch := &column.Batch{Rows: rows.Len(), Vectors: make([]column.Vector, len(b.hasFill))}
	for c := range rows.Columns() {
		batch.Vectors[c.Position] = *c.Values
		batch.Vectors[c.Position].Type = b.plan.parsed[c.Position].Type
	}
	return batch
}

// gather copies the first rows that wait to one batch, and notes in b.absent what those lack.
func (b *typedBlocks) gather(waiting []waitingRows) (_ *column.Batch, finished int) {
	batch := b.plan.parsedBatches.Get()
	for i := range b.absent {
		b.absent[i] = b.absent[i][:0]
	}
	for size := 0; size < typedBlockBytes && finished < len(waiting); {
		w := &waiting[finished]
		rowBytes := b.rowBytes(w.rows)
		rows := min(w.rows.Len()-w.done, 1+(typedBlockBytes-size)/rowBytes)
		b.add(batch, w.rows, w.done, w.done+rows)
		if size == 0 && len(waiting) > 1 {
			batch.Expect(min(float64(len(waiting)), typedBlockBytes/float64(rows*rowBytes)))
		}
		size += rows * rowBytes
		w.done += rows
		if w.done == w.rows.Len() {
			finished++
		}
	}
	for position := range batch.Vectors {
		if isLeftToFill := b.hasFill[position] && batch.Vectors[position].Len() == 0; !isLeftToFill {
			b.padAbsent(batch, position)
		}
	}
	return batch, finished
}

// rowBytes is about what one row takes in a batch, with the NULLs of the columns that it lacks.
func (b *typedBlocks) rowBytes(rows *typed.Rows) int {
	const nullBytes = 17
	size, lacking := 0, len(b.hasFill)
	for c := range rows.Columns() {
		size += c.Values.Size()
		lacking--
	}
	return 1 + size/rows.Len() + lacking*nullBytes
}

func (b *typedBlocks) add(batch *column.Batch, rows *typed.Rows, from, to int) {
	for c := range rows.Columns() {
		b.padAbsent(batch, c.Position)
		batch.Vectors[c.Position].Append(c.Values, from, to)
		first, _ := slices.BinarySearch(c.Absent, int32(from))
		end, _ := slices.BinarySearch(c.Absent, int32(to))
		for _, row := range c.Absent[first:end] {
			b.markAbsent(c.Position, batch.Rows+int(row)-from)
		}
	}
	batch.Rows += to - from
}

// padAbsent adds the batch's latest rows to a column that those had no field for.
func (b *typedBlocks) padAbsent(batch *column.Batch, position int) {
	v := &batch.Vectors[position]
	from := v.Len()
	if from == batch.Rows {
		return
	}
	v.AppendNulls(batch.Rows - from)
	for row := from; row < batch.Rows && b.hasFill[position]; row++ {
		b.markAbsent(position, row)
	}
}

func (b *typedBlocks) markAbsent(position, row int) {
	b.absent[position] = append(b.absent[position], int32(row))
}
