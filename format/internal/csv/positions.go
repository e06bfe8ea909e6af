package csv

import (
	"slices"

	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// fitPositions settles the layout of a file that is matched by position, and
// reports false if that needs more data. The file may have a field for every
// column or, as Hive writes it, none for the columns that its folders name.
func (g *grammar) fitPositions(data []byte, final bool) (done bool) {
	if !slices.Contains(g.fallbacks, parse.ToFolder) {
		return true
	}
	width, done := g.firstWidth(data, final)
	if !done {
		return false
	}
	narrow := layout{header: g.layout.header, widthOf: "the columns that no folder names are"}
	for field := range g.plan.Fields {
		if g.fallbacks.Of(field) == parse.ToFolder {
			narrow.positions = append(narrow.positions, text.LeftToCaller)
			continue
		}
		narrow.positions = append(narrow.positions, narrow.used)
		narrow.used++
	}
	if !g.Ragged {
		narrow.width = narrow.used
	}
	if narrow.used > 0 && width <= narrow.used {
		g.layout = narrow
	}
	return true
}

// firstWidth counts the fields of the first record, or gives 0 if none can be read.
func (g *grammar) firstWidth(data []byte, final bool) (width int, done bool) {
	var scratch []byte
	t := tokenizer{dialect: g.dialect, data: data, final: final, scratch: &scratch}
	for at := 0; at < len(data); at = t.record.end {
		t.fields = t.fields[:0]
		if outcome := t.next(at); outcome != complete {
			return 0, outcome == unreadable
		}
		if !t.blank() {
			return t.record.count, true
		}
	}
	return 0, final
}

// refusesSurplus reports whether a value beyond the last name or column is a fault.
// Lines that end in a delimiter leave room for such a value.
func (p *parser) refusesSurplus() bool {
	choseRagged := p.Ragged && !p.plan.Detected
	return !choseRagged && p.names.Refuses()
}

func (p *parser) refuseSurplus(r *record) {
	for position := p.layout.used; position < r.count; position++ {
		f := p.tokenizer.fields[r.first+position]
		if len(text.Trim(f.text)) == 0 {
			continue
		}
		r.fault = types.Errorf(types.CodeNewColumn, "field %d is %s, and has neither a name nor a column; "+
			"name the field in a header, or give CSV options with Ragged to leave it out", position+1, types.Quote(f.text))
		r.faultAt, r.faultField = f.start, text.Missing
		return
	}
}
