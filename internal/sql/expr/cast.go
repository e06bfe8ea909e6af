package expr

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// castMode is a set of departures from a plain cast.
type castMode uint8

const (
	trying    castMode = 1 << iota // what cannot be converted is NULL
	assigning                      // text for a VARIANT is JSON, as in a CSV file
	exactly                        // a value that would be changed is an error
)

func isNumeric(k types.Kind) bool  { return k == types.Int || k == types.Number || k == types.Float }
func isText(k types.Kind) bool     { return k == types.Varchar || k == types.Variant }
func isCalendar(k types.Kind) bool { return k == types.Date || k.IsTimestamp() }

func canCast(from, to types.Kind) bool {
	switch {
	case from == to, from == types.Varchar, from == types.Variant, to == types.Varchar, to == types.Variant:
		return true
	case isNumeric(from):
		return isNumeric(to) || to == types.Boolean || to.IsTimestamp()
	case from == types.Boolean:
		return isNumeric(to)
	default:
		return isCalendar(from) && isCalendar(to) || from.IsTimestamp() && to == types.Time
	}
}

func (b *binder) cast(at syntax.Place, from term, to types.Type, mode castMode) (term, error) {
	return b.castBy(b.spellingOf(from), at, from, to, mode)
}

// spellingOf keeps a file's options from text that the file did not spell: a
// constant is SQL's, and the numbers of a VARIANT are JSON's.
func (b *binder) spellingOf(t term) convert.Options {
	o := b.Spelling
	if t.constant != nil || !isText(t.Kind) {
		return convert.Options{Location: o.Location, Truncate: o.Truncate, StrictEpochs: o.StrictEpochs}
	}
	if t.Kind == types.Variant {
		o.Numbers = ""
	}
	return o
}

// castBy goes by way of text, so that every rule of conversion has one home.
func (b *binder) castBy(o convert.Options, at syntax.Place, from term, to types.Type, mode castMode) (term, error) {
	switch {
	case from.Kind == 0:
		return constantTerm(to, column.Value{Null: true}), nil
	case from.Type == to:
		return from, nil
	case !canCast(from.Kind, to.Kind):
		return from, at.Errorf(syntax.CodeTypes, "%s cannot become %s", from.Kind, to.Kind)
	case holds(to, from.Type):
		return b.folded(relabelled(from, to), from), nil
	case from.Kind.IsZoned() && to.Kind.IsZoned() && to.Precision >= from.Precision:
		return b.rezoned(from, to), nil
	case from.fromGo && to.Kind != types.TimestampTZ:
		return b.castBy(o, at, b.rezoned(from, types.Finest(types.TimestampLTZ)), to, mode)
	}
	o.Exact = mode&exactly != 0
	converter, err := convert.New(to, o)
	if err != nil {
		return from, at.Errorf(syntax.CodeTypes, "%w", err)
	}
	c := &caster{from: from, to: to, mode: mode, zone: b.zone(), converter: converter}
	c.hasModel = o.TimestampFormat != "" && !strings.EqualFold(o.TimestampFormat, "AUTO")
	return b.folded(term{Type: to, eval: c.eval}, from), nil
}

// holds reports whether every value of a type is, as it lies, one of a wider type.
func holds(wide, t types.Type) bool {
	return (wide.Kind == t.Kind || wide.Kind == types.Variant && t.Kind.IsJSON()) &&
		wide.Length >= t.Length && wide.Precision >= t.Precision && wide.Scale == t.Scale && column.LayoutOf(wide) == column.LayoutOf(t)
}

func relabelled(from term, to types.Type) term {
	return term{Type: to, eval: func(f *Frame) *column.Vector {
		v := *from.eval(f)
		v.Type = to
		return &v
	}}
}

type caster struct {
	from      term
	to        types.Type
	mode      castMode
	zone      *time.Location
	converter *convert.Converter
	hasModel  bool // for timestamps
}

func (c *caster) eval(f *Frame) *column.Vector {
	in := c.from.eval(f)
	f.texts, f.scratch = f.texts[:0], f.scratch[:0]
	for row := range f.rows {
		var text []byte
		if !in.IsNull(row) && !f.isHidden(row) {
			var err *types.Error
			text, err = c.text(f, column.ValueAt(in, row))
			if f.made+max(len(f.scratch), len(text)) > maxText {
				text = nil
				f.fail(row, errTooMuch()) // no fault of the value, so TRY_ does not hide it
			} else if err != nil && c.mode&trying == 0 {
				f.fail(row, err)
			}
		}
		f.texts = append(f.texts, text)
	}
	out := f.vector(c.to)
	f.report.Reset()
	c.converter.Append(out, f.texts, &f.report)
	f.spend(len(out.Bytes))
	if f.report.Shortened > 0 && isText(c.from.Kind) && !slices.Contains(f.Shortened, f.result) {
		f.Shortened = append(f.Shortened, f.result)
	}
	for i := 0; i < len(f.report.Failed) && c.mode&trying == 0; i++ {
		row := f.report.Failed[i]
		f.fail(row, c.converter.Explain(f.texts[row]))
	}
	return out
}

// keep takes f.scratch with one more text, and returns that.
func (f *Frame) keep(grown []byte) []byte {
	text := grown[len(f.scratch):]
	f.scratch = grown
	return text
}

// text returns what the converter reads for a value, or nil for NULL.
func (c *caster) text(f *Frame, v column.Value) ([]byte, *types.Error) {
	if c.mode&exactly != 0 && c.changes(v) {
		return nil, types.Errorf(types.CodeCast, "%s would change the value %s, and the column is Exact, as every inferred column is; cast the value",
			c.to, types.Quote(column.AppendAsText(nil, c.from.Type, v, c.zone)))
	}
	switch from, to := c.from.Kind, c.to.Kind; {
	case from == types.Varchar && to.IsJSON() && c.mode&assigning != 0 && len(v.Text) == 0:
		return nil, nil
	case from == types.Varchar && to.IsJSON() && (c.mode&assigning != 0 || to != types.Variant):
		return f.scanner.Document(&f.scratch, v.Text)
	case from.IsJSON():
		return c.fromJSON(f, v.Text)
	case to == types.Variant:
		return f.keep(column.AppendAsJSON(f.scratch, c.from.Type, v, c.zone)), nil
	case (from == types.Varchar || from == types.Binary) && len(v.Text) == 0:
		return []byte{}, nil
	case from == types.Varchar:
		return v.Text, nil
	case from == types.Boolean && isNumeric(to):
		return f.keep(append(f.scratch, '0'+boolByte(v.Bool))), nil
	case from == types.Float && to == types.Boolean && !spell.IsFinite(v.Float):
		return nil, types.Errorf(types.CodeBoolean, "the FLOAT %s is neither true nor false", spell.Float(nil, v.Float))
	case isNumeric(from) && to == types.Boolean:
		return f.keep(append(f.scratch, '0'+boolByte(Compare(c.from.Type, v, column.Value{}) != 0))), nil
	case isNumeric(from) && to.IsTimestamp():
		return c.fromSeconds(f, column.AppendAsText(nil, c.from.Type, v, nil))
	case from.IsTimestamp() && to == types.Time:
		return f.keep(v.Clock(from, c.zone).AppendFormat(f.scratch, "15:04:05.999999999")), nil
	default:
		return f.keep(column.AppendAsText(f.scratch, c.from.Type, v, c.zone)), nil
	}
}

// changes reports whether a value loses something before the converter sees its text.
func (c *caster) changes(v column.Value) bool {
	switch from, to := c.from.Kind, c.to.Kind; {
	case from.IsTimestamp():
		return to == types.Time
	case isNumeric(from) && to == types.Boolean:
		return !isZeroOrOne(spell.TrimFraction(column.AppendAsText(nil, c.from.Type, v, nil), c.from.Scale))
	case from.IsJSON() && v.Text[0] != 'n':
		isNumber := v.Text[0] != '"' && v.Text[0] <= '9'
		return to == types.Array && v.Text[0] != '[' || to == types.Boolean && isNumber && !isZeroOrOne(v.Text)
	default:
		return false
	}
}

func isZeroOrOne(number []byte) bool { return string(number) == "0" || string(number) == "1" }

// fromSeconds reads a true number as seconds since 1970, whatever its size.
func (c *caster) fromSeconds(f *Frame, number []byte) ([]byte, *types.Error) {
	const secondsDigits = 12
	nanos, err := Cast([][]byte{number}, numberType(secondsDigits, types.MaxTimePrecision), nil)
	if err != nil {
		return nil, types.Errorf(types.CodeTimestamp, "as seconds since 1970, %s is out of range; TO_TIMESTAMP takes a scale for other units", number)
	}
	at, _ := sinceEpoch(nanos.Decimals[0].BigInt()) // twelve digits of seconds fit
	return c.epochText(f, at), nil
}

// epochText spells a time that was counted from 1970, and so has no offset of its own.
func (c *caster) epochText(f *Frame, at time.Time) []byte {
	if c.to.Kind == types.TimestampTZ {
		at = at.In(c.zone)
	}
	return f.keep(column.AppendTimestamp(f.scratch, at, c.to.Kind.IsZoned()))
}

func (c *caster) fromJSON(f *Frame, value []byte) ([]byte, *types.Error) {
	switch first, to := value[0], c.to.Kind; {
	case first == 'n':
		return nil, nil
	case to == types.Array && first != '[':
		return f.keep(append(append(append(f.scratch, '['), value...), ']')), nil
	case to.IsJSON():
		return value, nil
	case first == '"' && bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1], nil
	case first == '"':
		return bytes.ToValidUTF8(f.keep(jsonscan.AppendUnquoted(f.scratch, value)), []byte("\ufffd")), nil
	case first <= '9' && to.IsTimestamp() && !c.hasModel:
		if at, ok := convert.FractionalSeconds(value); ok {
			return c.epochText(f, at), nil
		}
		return value, nil
	case to == types.Varchar, (first == 't' || first == 'f') && to == types.Boolean, first <= '9' && (isNumeric(to) || isCalendar(to)):
		return value, nil
	case (first == 't' || first == 'f') && isNumeric(to):
		return f.keep(append(f.scratch, '0'+boolByte(first == 't'))), nil
	case first <= '9' && to == types.Boolean:
		return f.keep(append(f.scratch, '0'+boolByte(Compare(c.from.Type, column.Value{Text: value}, column.Value{Text: []byte("0")}) != 0))), nil
	}
	return nil, types.Errorf(types.CodeCast, "the JSON value %s cannot become %s", types.Quote(value), c.to)
}

// Cast converts texts to type t, or returns the first fault. A nil text is NULL.
func Cast(texts [][]byte, t types.Type, location *time.Location) (*column.Vector, error) {
	in := column.NewVector(types.Type{Kind: types.Varchar, Length: types.MaxVarchar})
	for _, text := range texts {
		column.AppendValue(&in, column.Value{Null: text == nil, Text: text})
	}
	b := &binder{Env: &Env{Spelling: convert.Options{Location: location}}}
	converted, err := b.cast(syntax.Place{}, inputTerm(&Input{Type: in.Type}), t, assigning)
	if err != nil {
		return nil, err
	}
	results, faults := new(Frame).Run(&Program{terms: []term{converted}}, []*column.Vector{&in}, len(texts))
	if len(faults) > 0 {
		return nil, faults[0].Err
	}
	return results[0], nil
}
