package parquet

import (
	"errors"
	"fmt"

	"github.com/penstock/penstock/format/internal/columnar"
	"github.com/penstock/penstock/internal/sidecar"
)

var (
	errFewRows  = errors.New("it has fewer rows than its row group")
	errManyRows = errors.New("it has more rows than its row group")
)

// columnReader reads one leaf of one row group. A leaf is a run of entries,
// each with a repetition level, a definition level, and perhaps a value.
type columnReader struct {
	*node
	field   int       // which of the wanted fields it is in
	path    []nesting // from that field down to the leaf's parent
	work    *workspace
	pages   pageReader
	sidecar *sidecar.Reader // nil unless Penstock wrote one

	repeats []int32 // the levels of the page's next entries, which show where rows end
	buffer  []int32
}

// neverRepeated are the levels of a leaf that is in no list.
var neverRepeated [stepEntries]int32

// fill readies the next entries, and reports whether there are any.
func (c *columnReader) fill() (bool, error) {
	page := &c.pages.page
	if page.entries == 0 {
		if more, err := c.pages.next(); !more {
			return false, err
		}
	}
	if c.repeated == 0 || len(c.repeats) > 0 {
		return true, nil
	}
	c.buffer = c.buffer[:0]
	c.repeats = extend(&c.buffer, min(page.entries, stepEntries))
	return true, readLevels(&page.repetitions, c.repeats, c.repeated)
}

func readLevels(from *hybridDecoder, levels []int32, most int32) error {
	if err := from.read(levels); err != nil {
		return fmt.Errorf("the levels: %w", err)
	}
	for _, level := range levels {
		if uint32(level) > uint32(most) {
			return fmt.Errorf("a level is %d, and the schema allows %d", level, most)
		}
	}
	return nil
}

func (c *columnReader) expectRow() error {
	more, err := c.fill()
	if err == nil && !more {
		return errFewRows
	}
	return err
}

// entryBytes is about the most that an entry of this page adds to the arrays.
func (c *columnReader) entryBytes() int {
	const value, offsetAndNull = 8, 5
	return value + c.pages.page.longest + c.leaf.growth + offsetAndNull*len(c.path)
}

// rowsAtHand returns how many rows, from one to most, start in that many entries.
func (c *columnReader) rowsAtHand(entries, most int) int {
	if c.repeated == 0 {
		return min(entries, most, c.pages.page.entries)
	}
	_, rows := span(c.repeats[:min(entries, len(c.repeats))], most)
	return max(rows, 1)
}

// span returns the number of entries before the start of the row after the
// next most, and of the rows that start among them.
func span(repeats []int32, most int) (entries, rows int) {
	for i, level := range repeats {
		if level == 0 {
			if rows == most {
				return i, rows
			}
			rows++
		}
	}
	return len(repeats), rows
}

// read appends rows that are at hand. The last may go on over many pages.
func (c *columnReader) read(field *columnar.Array, rows int) error {
	if c.repeated == 0 {
		err := c.take(field, neverRepeated[:rows])
		if err == nil && c.sidecar != nil {
			c.sidecar.Complete(&field.Vector, rows)
		}
		return err
	}
	for {
		repeats := c.repeats[:min(len(c.repeats), entriesInStep(c.entryBytes()))]
		entries, started := span(repeats, rows)
		c.repeats, rows = c.repeats[entries:], rows-started
		if err := c.take(field, repeats[:entries]); err != nil || entries < len(repeats) {
			return err
		}
		if more, err := c.fill(); err != nil || !more {
			return err
		}
	}
}

// take appends the page's next entries, which have those repetition levels.
func (c *columnReader) take(a *columnar.Array, repeats []int32) error {
	page := &c.pages.page
	page.entries -= len(repeats)
	if len(c.path) == 0 && page.definitions.skipRun(c.defined, len(repeats)) {
		return c.appendValues(a, len(repeats), nil)
	}
	definitions := c.work.levels[:len(repeats)]
	if err := readLevels(&page.definitions, definitions, c.defined); err != nil {
		return err
	}
	for i := range c.path {
		size := a.Vector.Size()
		if err := c.path[i].follow(a, definitions, repeats); err != nil {
			return err
		}
		c.work.room -= a.Vector.Size() - size
		a = &a.Children[c.path[i].child]
	}
	values, nulls := c.markNulls(a, definitions)
	return c.appendValues(a, values, nulls)
}

func (c *columnReader) appendValues(a *columnar.Array, values int, nulls []bool) error {
	first, size, stored := a.Len(), a.Vector.Size()-len(nulls), &a.Vector
	l := c.pages.page.as
	if l.convert != nil {
		stored = &c.work.stored
		stored.Truncate(0)
	}
	if err := c.pages.page.readValues(stored, values); err != nil {
		return err
	}
	if nulls != nil {
		l.spread(stored, values, nulls)
	}
	if l.convert != nil {
		l.convert(a, stored)
	}
	if c.leaf.settle != nil {
		c.leaf.settle(a, first)
	}
	if c.work.room -= a.Vector.Size() - size; c.work.room < 0 {
		return columnar.TooLarge("a row", columnar.MaxRecordSize)
	}
	return nil
}

// endBatch checks that the column agrees with those beside it, and with the row group's size.
func (c *columnReader) endBatch(a *columnar.Array, last bool) error {
	for i := range c.path {
		if err := c.path[i].endBatch(a); err != nil {
			return err
		}
		a = &a.Children[c.path[i].child]
	}
	if !last {
		return nil
	}
	more, err := c.fill()
	if more {
		return errManyRows
	}
	return err
}
