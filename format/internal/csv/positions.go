package csv

import (
	"slices"

	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// fitPositions settles the layout of a file that is matched by position, and
// reports false if that needs more data. The file may have a field for every column,
// or for those of one additive declaration. As Hive writes it, the file may have
// none for the columns that its folders name.
func (g *grammar) fitPositions(data []byte, final bool) (done bool, err *types.Error) {
	if g.byName || g.plan.Orders == nil && !slices.Contains(g.fallbacks, parse.ToFolder) {
		return true, nil
	}
	width, done := g.firstWidth(data, final)
	if !done {
		return false, nil
	}
	order, err := g.declaredOrder(width)
	if err != nil {
		return true, err
	}
	if order != nil {
		g.layout = g.layoutOf(order, "the file's first record has")
		return true, nil
	}
	every := make([]int, len(g.plan.Fields))
	for field := range every {
		every[field] = field
	}
	narrow := g.withoutFolders(every)
	if len(narrow) > 0 && len(narrow) < len(every) && width <= len(narrow) {
		g.layout = g.layoutOf(narrow, "the columns that no folder names are")
	}
	return true, nil
}

// declaredOrder returns the fields of the additive declaration that a first record of that width is for, or nil.
func (g *grammar) declaredOrder(width int) ([]int, *types.Error) {
	if width == 0 || g.Ragged && g.plan.Orders.OnlyDifferInLength() {
		return nil, nil
	}
	if g.Ragged {
		return nil, types.OrderError("ragged records")
	}
	var possible types.Orders
	for _, order := range g.plan.Orders {
		possible = append(possible, order, g.withoutFolders(order))
	}
	return possible.ForWidth(width)
}

func (g *grammar) withoutFolders(fields []int) []int {
	return slices.DeleteFunc(slices.Clone(fields), func(field int) bool { return g.fallbacks.Of(field) == parse.ToFolder })
}

// layoutOf returns that of records which have only some of the plan's fields, in that order.
func (g *grammar) layoutOf(order []int, widthOf string) layout {
	l := layout{header: g.layout.header, used: len(order), widthOf: widthOf}
	l.positions = slices.Repeat([]int{text.Missing}, len(g.plan.Fields))
	for field := range l.positions {
		if g.fallbacks.Of(field) != parse.NoFallback {
			l.positions[field] = text.LeftToCaller
		}
	}
	for position, field := range order {
		l.positions[field] = position
	}
	if !g.Ragged {
		l.width = l.used
	}
	return l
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
