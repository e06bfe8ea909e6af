package datafile

import (
	"github.com/penstock/penstock/internal/column"
)

// A table whose keys drift has thousands of columns, of which a row fills a few. So a row
// group keeps, for each column, only the spans of rows that have values. The rows between
// them are NULL, and cost neither memory nor time.

const (
	// spanBytes is what a span takes in memory.
	spanBytes = 32
	// mostFilledGap is the most NULLs that are cheaper to store than to begin another span.
	mostFilledGap = 16
)

// sizeOfValues is the size of a batch without its vectors that are all NULL.
func sizeOfValues(b *column.Batch) (size int) {
	for i := range b.Vectors {
		if from, to := b.Vectors[i].ValueRange(); from < to {
			size += b.Vectors[i].Size()
		}
	}
	return size
}

// refer adds the rows of b, which stay where they are.
func (g *rowGroup) refer(b *column.Batch) {
	for i := range b.Vectors {
		v := &b.Vectors[i]
		if from, to := v.ValueRange(); from < to {
			g.columns[i] = append(g.columns[i], span{v, from, to, g.rows + from})
		}
	}
	g.rows += b.Rows
}

// copyTo adds the rows of b by copying their values to the vectors of store, which
// come to differ in length. It returns the number of spans that it began.
func (g *rowGroup) copyTo(store, b *column.Batch) (begun int) {
	for i := range b.Vectors {
		from, to := b.Vectors[i].ValueRange()
		if from == to {
			continue
		}
		kept, row := &store.Vectors[i], g.rows+from
		if !g.continues(i, kept, row) {
			g.columns[i] = append(g.columns[i], span{kept, kept.Len(), kept.Len(), row})
			begun++
		}
		last := &g.columns[i][len(g.columns[i])-1]
		if gap := row - last.end(); gap > 0 {
			kept.AppendNulls(gap)
		}
		kept.Append(&b.Vectors[i], from, to)
		last.to = kept.Len()
	}
	g.rows += b.Rows
	return begun
}

// continues reports whether the last span of a column lies in v, and ends shortly before the row.
func (g *rowGroup) continues(position int, v *column.Vector, row int) bool {
	spans := g.columns[position]
	if len(spans) == 0 {
		return false
	}
	last := spans[len(spans)-1]
	return last.Vector == v && row-last.end() <= mostFilledGap
}

// mostUnusedFields is how many evolved columns with no value a small file still has.
const mostUnusedFields = 1000

// dropUnused takes out of a file's only row group the columns that schema evolution added
// and that have no value, if they are many. It returns the fields that are left. Older files
// lack those columns too, so every reader of the table already takes them for NULL.
func (g *rowGroup) dropUnused(fields []field) []field {
	var unused []int
	for i := 1; i < len(fields); i++ { // a file needs one column
		if f := &fields[i]; len(g.columns[i]) == 0 && f.WasAdded() && f.Initial == "" {
			unused = append(unused, i)
		}
	}
	if len(unused) <= mostUnusedFields {
		return fields
	}
	g.columns = column.Delete(g.columns, unused)
	return column.Delete(fields, unused)
}
