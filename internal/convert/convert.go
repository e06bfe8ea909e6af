// Package convert turns text into column values by Snowflake's rules.
//
// Each type has a scalar routine, parseX, that defines it: text in, a value
// and an outcome out. In front of it stands a loop, plainXs, that converts a
// run of commonly spelled values and stops at the first that it is unsure of.
// Only the scalar routine ever refuses a value.
package convert

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

// Options say how values are spelled. The zero value is Snowflake's default.
type Options struct {
	// Each is a format model, or "" or AUTO for the usual spellings.
	DateFormat, TimeFormat, TimestampFormat string
	// DateOrder, if it is set, admits dates as people write them where there is no model.
	DateOrder string
	// Numbers, if it is set, admits group separators and decimal commas.
	Numbers string
	// ColumnDateOrder and ColumnNumbers take their place for some columns, by folded name.
	ColumnDateOrder, ColumnNumbers map[string]string
	// BinaryFormat is HEX (the default), BASE64 or UTF8.
	BinaryFormat string
	// Location is the zone of a zoned timestamp that has no offset; nil is UTC.
	Location *time.Location
	// Truncate cuts a VARCHAR or BINARY that is longer than its column.
	Truncate bool
	// FractionalEpochs admits seconds since 1970 with a fraction as a timestamp, where there is no model.
	FractionalEpochs bool
	// StrictEpochs reads integers as a DateOrder does, even with none: 20240115 is
	// that day, and time since 1970 must have the digits that such times have today.
	StrictEpochs bool
	// Exact refuses a value that the type would change.
	Exact bool
}

// For returns the options for one column.
func (o Options) For(c types.Column) Options {
	o = o.spelledFor(c.Name)
	o.Exact = c.Exact
	return o
}

// The values of DateOrder and of Numbers, which package format documents.
const (
	DayFirst    = "DAY_FIRST"
	MonthFirst  = "MONTH_FIRST"
	EitherOrder = "EITHER_ORDER"

	DecimalPoint = "DECIMAL_POINT"
	DecimalComma = "DECIMAL_COMMA"
	EitherMark   = "EITHER_MARK"
)

// Check refuses a bad option, whether or not any column would use it.
func (o Options) Check() error {
	for _, k := range []types.Kind{types.Date, types.Time, types.TimestampNTZ} {
		if _, err := o.model(k); err != nil {
			return err
		}
	}
	if err := o.checkSpellings(); err != nil {
		return err
	}
	_, err := binaryFormatNamed(o.BinaryFormat)
	return err
}

// format returns the name and the value of the option that applies to a kind.
func (o Options) format(k types.Kind) (option, value string) {
	switch {
	case k == types.Date:
		return "DateFormat", o.DateFormat
	case k == types.Time:
		return "TimeFormat", o.TimeFormat
	case k.IsTimestamp():
		return "TimestampFormat", o.TimestampFormat
	}
	return "", ""
}

// model returns nil for AUTO, and for a kind that takes no model.
func (o Options) model(k types.Kind) (model, error) {
	option, value := o.format(k)
	if value == "" || strings.EqualFold(value, "AUTO") {
		return nil, nil
	}
	m, err := compileModel(value)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", option, types.Quote(value), err)
	}
	return m, nil
}

// Converter converts text to one type. It is safe for concurrent use.
type Converter struct {
	typ     types.Type
	options Options
	model   model
	binary  binaryFormat
	tick    uint32 // the nanoseconds that the last digit of a time stands for
}

// New returns the converter to t.
func New(t types.Type, o Options) (*Converter, error) {
	if !complete(t) {
		return nil, fmt.Errorf("%#v is not a valid column type", t)
	}
	if err := o.Check(); err != nil {
		return nil, err
	}
	c := &Converter{typ: t, options: o}
	c.model, _ = o.model(t.Kind)                    // checked above
	c.binary, _ = binaryFormatNamed(o.BinaryFormat) // likewise
	if t.Kind.HasClock() {
		c.tick = uint32(powersOfTen[types.MaxTimePrecision-t.Precision])
	}
	return c, nil
}

func complete(t types.Type) bool {
	switch k := t.Kind; {
	case k == types.Number:
		return within(t.Precision, 1, types.MaxPrecision) && within(t.Scale, 0, min(t.Precision, types.MaxScale))
	case k == types.Varchar:
		return within(t.Length, 1, types.MaxVarchar)
	case k == types.Binary:
		return within(t.Length, 1, types.MaxBinary)
	case k.HasClock():
		return within(t.Precision, 0, types.MaxTimePrecision)
	default:
		return k >= types.Int && k <= types.Array
	}
}

func within(n, least, most int) bool { return least <= n && n <= most }

// Report collects what went wrong in calls to Append, which only adds to it.
type Report struct {
	Failed    []int // indexes into texts, ascending within a call
	Shortened int   // values that lost non-zero digits of a fraction, or a time of day
	scratch   []byte
}

// Reset empties the report, and keeps its memory.
func (r *Report) Reset() { r.Failed, r.Shortened = r.Failed[:0], 0 }

// outcome is what became of one text. It is no error value, so that a failure
// allocates nothing.
type outcome uint8

const (
	converted outcome = iota
	shortened         // converted, less some of its precision
	malformed
	ambiguous  // it has two readings, and no option says which
	changed    // the type would change it, which Options.Exact forbids
	outOfRange // well spelled, but no such value exists or the type cannot hold it
	tooLarge   // over a limit that no declaration lifts
)

func (o outcome) failed() bool { return o > shortened }

// Append adds a row to v for each text. A nil text is NULL. So is one that
// fails, and its index is added to r.Failed.
//
// Append may read a text up to its capacity, though only its length counts.
// The caller keeps a vector's text under 2 GiB, the reach of its offsets.
func (c *Converter) Append(v *column.Vector, texts [][]byte, r *Report) {
	switch k := c.typ.Kind; {
	case k == types.Boolean:
		fill(v, &v.Bools, texts, r, plainBooleans, parseBoolean)
	case k == types.Float:
		fillNumbers(c.options.Numbers, v, &v.Floats, texts, r, c.plainFloats, c.parseFloat)
	case k == types.Number && c.typ.Precision > column.MaxInt64Precision:
		fillNumbers(c.options.Numbers, v, &v.Decimals, texts, r, c.plainDecimals, c.parseDecimal)
	case k == types.Number || k == types.Int:
		fillNumbers(c.options.Numbers, v, &v.Int64s, texts, r, c.plainInt64s, c.parseInt64)
	case k == types.Date:
		fill(v, &v.Int32s, texts, r, c.plainDates, c.parseDate)
	case k == types.Time:
		fillTimes(v, texts, r, c.plainTimes, c.parseTime)
	case k.IsTimestamp():
		fillTimes(v, texts, r, c.plainTimestamps, c.parseTimestamp)
	default:
		c.fillBytes(v, texts, r)
	}
	if c.refusesCodes() {
		refuseCodes(v, texts, r)
	}
}

// fill appends to values, which is v's slice for the type. plain converts as
// many leading texts as it can and says how many; parse takes the next.
func fill[T any](v *column.Vector, values *[]T, texts [][]byte, r *Report,
	plain func(out []T, texts [][]byte) int, parse func(text []byte) (T, outcome),
) {
	first := len(*values)
	*values = slices.Grow(*values, len(texts))[:first+len(texts)]
	out := (*values)[first:]
	for i := 0; i < len(texts); i++ {
		if i += plain(out[i:], texts[i:]); i == len(texts) {
			return
		}
		if texts[i] != nil {
			value, o := parse(texts[i])
			if r.note(i, o); !o.failed() {
				out[i] = value
				continue
			}
		}
		var zero T
		out[i] = zero
		v.SetNull(first + i)
	}
}

// fillTimes is fill for the types whose values have an Extra. plain fills v from that row on.
func fillTimes(v *column.Vector, texts [][]byte, r *Report,
	plain func(v *column.Vector, row int, texts [][]byte, r *Report) int, parse func(text []byte) (timeValue, outcome),
) {
	first := len(v.Int64s)
	v.Int64s = slices.Grow(v.Int64s, len(texts))[:first+len(texts)]
	for i := 0; i < len(texts); i++ {
		i += plain(v, first+i, texts[i:], r)
		if i == len(texts) {
			return
		}
		if texts[i] != nil {
			value, o := parse(texts[i])
			r.note(i, o)
			if !o.failed() {
				value.store(v, first+i)
				continue
			}
		}
		v.Int64s[first+i] = 0
		v.SetNull(first + i)
	}
}

func (r *Report) note(index int, o outcome) {
	switch {
	case o == shortened:
		r.Shortened++
	case o.failed():
		r.Failed = append(r.Failed, index)
	}
}
