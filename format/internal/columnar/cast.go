package columnar

import (
	"encoding/hex"
	"maps"
	"slices"

	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/simd"
	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/types"
)

// mostSpelled bounds the text of one column of one batch.
const mostSpelled = 256 << 20

// caster turns the Arrays of one Part into batches. A column whose values do
// not fit directly goes by way of their text, so the rules are those of CSV.
type caster struct {
	*binding
	kernels simd.Kernels
	arrays  []Array
	rows    int

	speller   speller
	spelled   []byte
	number    []byte // one that is being compared with NullIf
	texts     [][]byte
	report    convert.Report
	faults    map[int]fault // by row
	shared    []int         // fields of the plan that take their array's memory
	shortened []int
}

type fault struct {
	column int
	err    *types.Error
}

// run is a batch with its rejects, whose rows are numbered within it.
type run struct {
	batch     *column.Batch
	rejects   []parse.Reject
	rows      int
	shortened []int
	charged   int
}

func newCaster(b *binding) *caster {
	kernels := text.Kernels(b.plan)
	c := &caster{binding: b, kernels: kernels, faults: map[int]fault{}}
	c.spelled = []byte{} // or an empty text would be nil, which is NULL
	c.speller.replaceInvalid, c.speller.scanner.Kernels = b.ReplaceInvalid, kernels
	for _, field := range b.wanted {
		c.arrays = append(c.arrays, NewArray(b.fields[field]))
	}
	return c
}

func (c *caster) cast(rows int) run {
	batch := c.batches.Get()
	c.rows, c.shared, c.shortened, batch.Rows = rows, c.shared[:0], nil, rows
	for field, f := range c.plan.Fields {
		c.castField(field, &batch.Vectors[f.Column])
	}
	r := run{batch: batch, rows: rows, shortened: c.shortened}
	doomed := slices.Sorted(maps.Keys(c.faults))
	for _, row := range doomed {
		r.rejects = append(r.rejects, c.reject(row))
	}
	for _, field := range c.shared {
		a, v := &c.arrays[c.sources[field]].Vector, &batch.Vectors[c.plan.Fields[field].Column]
		*a, *v = *v, *a
		a.Type, v.Type = v.Type, a.Type
	}
	for _, f := range c.plan.Fields {
		batch.Vectors[f.Column].Delete(doomed)
	}
	batch.Rows -= len(doomed)
	for i := range c.arrays {
		c.arrays[i].Reset()
	}
	clear(c.faults)
	return r
}

func (c *caster) fail(row, field int, err *types.Error) {
	if _, earlier := c.faults[row]; !earlier {
		c.faults[row] = fault{c.plan.Fields[field].Column, err}
	}
}

func (c *caster) reject(row int) parse.Reject {
	f := c.faults[row]
	const mostShown = 64 << 10
	c.speller.limit = mostShown
	c.spelled = c.record(c.spelled[:0], row)
	return parse.Reject{
		Code: f.err.Code, Message: f.err.Message, Column: c.plan.Columns[f.column].Name, Row: int64(row),
		Record: string(text.AppendValid(nil, c.spelled[:min(len(c.spelled), mostShown)])),
	}
}

// record appends the fields that were read, as JSON.
func (c *caster) record(dst []byte, row int) []byte {
	if c.schema.Kind != Struct {
		return c.speller.json(dst, &c.arrays[0], row)
	}
	return c.speller.object(dst, c.arrays, row)
}

func (c *caster) castField(field int, v *column.Vector) {
	switch {
	case !c.byName:
		c.spell(field, func(row int) []byte { return c.keep(c.record(c.spelled, row)) })
		c.convert(field, v, c.fromValue[field], 0, c.rows)
	case c.sources[field] == text.Missing:
		v.AppendNulls(c.rows)
	case c.sources[field] == text.LeftToCaller:
	default:
		if c.castArray(field, &c.arrays[c.sources[field]], v) {
			c.shared, v = append(c.shared, field), &c.arrays[c.sources[field]].Vector
		}
	}
	if c.plan.Columns[c.plan.Fields[field].Column].NotNull {
		for row, null := range v.Null {
			if null {
				c.fail(row, field, types.NullError())
			}
		}
	}
}

func (c *caster) castArray(field int, a *Array, v *column.Vector) (shared bool) {
	for row, err := range a.bad {
		c.fail(row, field, err)
	}
	at := c.plan.Fields[field].Column
	if ok, shared := c.direct(a, v, c.plan.Columns[at].Exact); ok {
		if len(a.Extras) > 0 && a.Of.Nanos && !v.Type.HasNanos() {
			a.Extras = a.Extras[:0]
			c.shortened = append(c.shortened, at)
		}
		return shared
	}
	c.spell(field, func(row int) []byte { return c.cell(a, row, v.Type) })
	// The options for strings hold for those in a union or a Variant too.
	isMixed := a.Of.Kind == Union || a.Of.Kind == Variant
	for start, end := 0, 0; start < c.rows; start = end {
		isString := a.isString(start)
		for end = start + 1; end < c.rows && (!isMixed || a.isString(end) == isString); {
			end++
		}
		converter := c.fromValue[field]
		if isString {
			converter = c.fromString[field]
		}
		c.convert(field, v, converter, start, end)
	}
	return false
}

// cell returns the text that a column of that type is converted from, or nil for NULL.
func (c *caster) cell(a *Array, row int, to types.Type) []byte {
	for a.Of.Kind == Union && !a.Of.Tagged && !a.IsNull(row) {
		if a, row = a.branch(row); a.bad[row] != nil {
			c.speller.fail(a.bad[row])
		}
	}
	switch from := a.Of.Kind; {
	case a.IsNull(row), c.isNullNumber(a, row):
		return nil
	case from == Variant:
		return c.variantCell(a, row, to)
	case from == String, from == Binary && !to.Kind.IsJSON():
		return c.stringCell(a.Text(row), to.Kind)
	case to.Kind.IsJSON():
		return c.keep(c.speller.json(c.spelled, a, row))
	}
	return c.valueCell(c.keep(c.speller.text(c.spelled, a, row)), to)
}

// variantCell treats the outermost value of a Variant as a field of that value's own type.
func (c *caster) variantCell(a *Array, row int, to types.Type) []byte {
	document := c.keep(c.speller.json(c.spelled, a, row))
	kind := a.variantKind(row)
	switch {
	case c.speller.fault != nil, kind == Null && to.Kind != types.Variant, c.nullNumbers.Has(document):
		return nil
	case kind == String:
		return c.stringCell(c.keep(jsonscan.AppendUnquoted(c.spelled, document)), to.Kind)
	case to.Kind.IsJSON():
		return document
	case document[0] != '"':
		return c.valueCell(document, to)
	}
	unquoted := document[1 : len(document)-1]
	if kind != Binary {
		return c.valueCell(unquoted, to)
	}
	decoded, _ := hex.AppendDecode(c.spelled, unquoted) // it was just encoded
	return c.stringCell(c.keep(decoded), to.Kind)
}

// valueCell takes the text of a value that is neither bytes nor a string.
func (c *caster) valueCell(cell []byte, to types.Type) []byte {
	if to.Kind == types.Binary {
		c.speller.fail(types.Errorf(types.CodeCast, "the value %s is neither bytes nor text, so it cannot become %s", types.Quote(cell), to))
	}
	return cell
}

func (c *caster) stringCell(value []byte, to types.Kind) []byte {
	if c.TrimSpace && to != types.Binary {
		value = text.Trim(value)
	}
	switch {
	case c.NullIf.Has(value):
		return nil
	case to.IsJSON():
		return c.keep(spell.Quoted(c.spelled, c.speller.valid(value)))
	case len(value) == 0:
		return []byte{}
	case to == types.Binary:
		return value
	}
	return c.speller.valid(value)
}

// keep takes c.spelled with one more value, and returns that value.
func (c *caster) keep(grown []byte) []byte {
	value := grown[len(c.spelled):]
	if len(grown) > mostSpelled {
		c.speller.fail(TooLarge("the text of this and the rows just before it", mostSpelled))
	}
	if c.speller.fault == nil {
		c.spelled = grown
	}
	return value
}

// spell fills c.texts.
func (c *caster) spell(field int, cell func(row int) []byte) {
	c.spelled, c.texts = c.spelled[:0], c.texts[:0]
	for row := range c.rows {
		c.speller.begin(c.spelled)
		value := cell(row)
		if c.speller.fault != nil {
			value = nil
			c.fail(row, field, c.speller.fault)
		}
		c.texts = append(c.texts, value)
	}
}

// convert appends those rows of c.texts.
func (c *caster) convert(field int, v *column.Vector, converter *convert.Converter, start, end int) {
	c.report.Reset()
	converter.Append(v, c.texts[start:end], &c.report)
	for _, row := range c.report.Failed {
		c.fail(start+row, field, converter.Explain(c.texts[start+row]))
	}
	if c.report.Shortened > 0 {
		c.shortened = append(c.shortened, c.plan.Fields[field].Column)
	}
}
