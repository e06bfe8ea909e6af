package csv

import (
	"bytes"
	"cmp"

	"github.com/penstock/penstock/format/internal/formula"
)

// guards says where the values of a group may have an apostrophe that guards a
// formula. Few groups have any, so the group's text is searched once, and its
// values are visited only if that search finds a reason.
type guards uint8

const (
	noGuards guards = iota
	guardsAtStart
	guardsAnywhere
)

// Guard returns the rule for formulas in the dialect of these options.
func (o Options) Guard() formula.Guard {
	return formula.NewGuard(cmp.Or(o.FieldDelimiter, ","), o.Quote == "" || o.Quote == `"`)
}

// scalarGuards judges the records of a group that the tokenizer read.
func (p *parser) scalarGuards(records []byte) guards {
	switch {
	case !p.mayHaveGuard(records):
		return noGuards
	case p.guard.HasInnerCells():
		return guardsAnywhere
	default:
		return guardsAtStart
	}
}

// vectorGuards judges the records of a group that the index found. These have no
// escaped delimiter, so an inner cell starts only within quotes or at a stray line break.
func (p *parser) vectorGuards(records []byte) guards {
	if p.quote == formula.Apostrophe && !p.index.doubled {
		return noGuards
	}
	found := p.scalarGuards(records)
	if found == guardsAnywhere && !p.index.quoted && !p.hasApostropheAfterLineBreak(records) {
		return guardsAtStart
	}
	return found
}

func (d *dialect) hasApostropheAfterLineBreak(records []byte) bool {
	return bytes.Contains(records, []byte("\r'")) || !d.optionalCR && bytes.Contains(records, []byte("\n'"))
}

// mayHaveGuard rules out the apostrophes of words, such as O'Brien. Where those
// are many it gives up, since a look at each value is then the cheaper.
func (p *parser) mayHaveGuard(records []byte) bool {
	const valuesPerApostrophe = 32
	if p.KeepFormulas {
		return false
	}
	for range 1 + len(p.lines)*len(p.layout.positions)/valuesPerApostrophe {
		i := bytes.IndexByte(records, formula.Apostrophe)
		if i < 0 || i+1 == len(records) {
			return false
		}
		records = records[i+1:]
		if next := int(records[0]); formula.MayStart(records[0]) || next == p.quote || next == p.escape || next == p.escapeUnquoted {
			return true
		}
	}
	return true
}

// removeGuards takes the guards out of p.texts.
func (p *parser) removeGuards() {
	switch p.guards {
	case noGuards:
	case guardsAtStart:
		for row, value := range p.texts {
			if len(value) > 0 && value[0] == formula.Apostrophe {
				p.texts[row] = p.guard.TrimStart(value)
			}
		}
	case guardsAnywhere:
		for row, value := range p.texts {
			p.texts[row] = p.guard.Remove(value, &p.rows.Scratch)
		}
	}
}

// name returns a field of a header without its guards.
func (o Options) name(field []byte) []byte {
	if o.KeepFormulas {
		return field
	}
	return o.Guard().Remove(field, new([]byte))
}
