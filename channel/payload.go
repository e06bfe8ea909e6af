package channel

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/rowjson"
	"github.com/penstock/penstock/internal/typed"
	"github.com/penstock/penstock/internal/types"
)

// fewestTypedRows is the fewest rows that repay a vector for each field. Fewer are lines
// of JSON, which share their group's memory.
const fewestTypedRows = 8

// payload is the copy of an append's rows: columns if every row is sure to load, and else lines of JSON.
type payload struct {
	lines   []byte
	columns *typed.Rows
}

// size returns the memory that the rows take once they are buffered.
func (p payload) size() int {
	if p.columns != nil {
		return p.columns.Footprint()
	}
	return len(p.lines)
}

// destination is what a stream knows of its table when rows are encoded. If the table has
// changed by the time of their commit, the rows are matched and bound again.
type destination struct {
	plan          *plan // nil if the rows must become lines
	structColumns *rowjson.Columns
	operation     load.Operation
}

// encoding is the scratch space in which structs, maps or a record become a payload.
type encoding struct {
	payload
	destination
	encoder *typed.Encoder
	layout  *rowjson.Layout // nil unless the rows are structs
}

func encodeStructs[T any](e *encoding, rows []T) (err error) {
	if len(rows) == 0 {
		return nil
	}
	e.layout = e.encoder.JSON.Layout(reflect.TypeFor[T](), e.structColumns)
	if e.wantsColumns(len(rows)) && e.take(typed.Structs(e.encoder, e.layout, rows)) {
		return nil
	}
	e.lines, err = rowjson.Structs(&e.encoder.JSON, e.layout, e.lines, rows)
	return err
}

func (e *encoding) encodeMaps(rows []map[string]any) (err error) {
	e.lines, err = e.encoder.JSON.Maps(e.lines, rows)
	return err
}

func (e *encoding) encodeRecord(record arrow.Record) (err error) {
	if record == nil {
		return errors.New("the record is nil")
	}
	if e.operation == load.Update {
		if err := checkNoNullVariant(record); err != nil {
			return err
		}
	}
	if e.wantsColumns(int(record.NumRows())) && e.take(e.encoder.Record(record)) {
		return nil
	}
	e.lines, err = e.encoder.JSON.Record(e.lines, record)
	return err
}

// checkNoNullVariant refuses what a line can spell only as an absent field, which would keep the old value.
func checkNoNullVariant(record arrow.Record) error {
	for i, field := range record.Schema().Fields() {
		if types.KindOf(field) == types.Variant && record.Column(i).NullN() > 0 {
			return fmt.Errorf("the VARIANT %q has a NULL, which an update cannot set; give JSON's null, or append the whole row", field.Name)
		}
	}
	return nil
}

func (e *encoding) wantsColumns(rows int) bool {
	return rows >= fewestTypedRows && e.operation == load.WholeRows && e.plan != nil && e.plan.target() != nil
}

// take makes a payload of copied rows, and returns false if there are none.
func (e *encoding) take(rows *typed.Rows) bool {
	if rows == nil {
		return false
	}
	if rows.Bind(e.plan.target()) && rows.Footprint() <= MaxAppendSize {
		e.columns = rows
		return true
	}
	e.lines = rows.AppendLines(e.lines)
	rows.Release()
	return true
}

// footprint returns all the memory that the scratch space holds.
func (e *encoding) footprint() int {
	if e.columns != nil {
		return cap(e.lines) + e.size()
	}
	return cap(e.lines)
}

func (e *engine) getScratch(to destination) *encoding {
	scratch, ok := e.scratchPool.Get().(*encoding)
	if !ok {
		scratch = &encoding{encoder: &e.encoder}
	}
	scratch.destination = to
	return scratch
}

// putScratch leaves any columns to the group that has them, or to the garbage collector.
func (e *engine) putScratch(scratch *encoding) {
	const mostKept = 4 << 20
	if cap(scratch.lines) <= mostKept {
		*scratch = encoding{payload: payload{lines: scratch.lines[:0]}, encoder: scratch.encoder}
		e.scratchPool.Put(scratch)
	}
}
