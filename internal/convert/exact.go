package convert

import (
	"fmt"
	"slices"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

// The rules of Options.Exact. Nobody chose the type of an inferred column, so nobody
// asked for its values to be rounded, cut or given a time zone.

// unlessExact returns the outcome of a value that loses some of its precision.
func (c *Converter) unlessExact() outcome {
	if c.options.Exact {
		return changed
	}
	return shortened
}

func (c *Converter) refusesCodes() bool {
	k := c.typ.Kind
	return c.options.Exact && (k == types.Int || k == types.Number || k == types.Float)
}

// isCode reports whether a number starts as only a code or a telephone number
// does: with a zero before another digit, or with a plus sign. +Inf is no code.
func isCode(number []byte) bool {
	hasPlus := false
	for i, b := range number {
		hasPlus = hasPlus || b == '+'
		if isDigit(b) || b == '.' || b == ',' {
			return hasPlus || b == '0' && i+1 < len(number) && isDigit(number[i+1])
		}
	}
	return false
}

// refuseCodes takes back those of the texts, which end v.
func refuseCodes(v *column.Vector, texts [][]byte, r *Report) {
	first, failedBefore := v.Len()-len(texts), len(r.Failed)
	for i, text := range texts {
		if isCode(text) && !v.IsNull(first+i) {
			v.SetNull(first + i)
			r.Failed = append(r.Failed, i)
		}
	}
	if len(r.Failed) > failedBefore {
		slices.Sort(r.Failed)
	}
}

// changesZone reports whether the type would drop the offset of a reading, or make
// one up. A load that names a time zone has said what the offset is.
func (c *Converter) changesZone(r reading) bool {
	if c.typ.Kind.IsZoned() {
		return !r.hasOffset && isUTC(c.options.Location)
	}
	return r.hasOffset && !r.isEpoch
}

// explainChange says what an Exact column would change about a text.
func (c *Converter) explainChange(text []byte) (code, why string) {
	const rule = ", and the column is Exact, as every inferred column is; "
	const fix = "cast the value, or declare the column yourself"
	k := c.typ.Kind
	if k == types.Date || k.HasClock() {
		r, _ := c.read(text)
		if k.IsZoned() && c.changesZone(r) {
			return c.temporalCode(), "it has no offset from UTC" + rule + "name the time zone of the load, such as Etc/UTC, or cast the value"
		}
		return c.temporalCode(), c.lostFrom(r) + rule + fix
	}
	switch {
	case isCode(text):
		why = "its leading zeros or plus sign would be dropped"
	case k == types.Float:
		why = "a FLOAT cannot hold all its digits"
	case c.typ.Scale == 0:
		why = "its fraction would be rounded"
	default:
		why = fmt.Sprintf("its fraction would be rounded to %d digits", c.typ.Scale)
	}
	return types.CodeNumberRange, why + rule + fix
}

func (c *Converter) lostFrom(r reading) string {
	days, seconds := floorDiv(r.wall, secondsPerDay)
	switch k := c.typ.Kind; {
	case k == types.Date && (seconds != 0 || r.nanos != 0):
		return "its time of day would be dropped"
	case k == types.Time && days != 0:
		return "its date would be dropped"
	case c.changesZone(r):
		return "its offset from UTC would be dropped"
	default:
		return fmt.Sprintf("its fraction of a second would be cut to %d digits", c.typ.Precision)
	}
}
