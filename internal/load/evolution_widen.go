package load

import (
	"maps"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/infer"
	"github.com/penstock/penstock/internal/types"
)

// A load widens only an Exact column, since nobody chose the type of such a column. Its own
// rows are written with the wider type. The table's older files are converted as they are read.

// widening is what the parts of a load need of one column's type.
type widening struct {
	values infer.Field
	parts  []int
}

// widthCodes returns the codes with which a column rejects a value that a load could widen it for.
func (p *Plan) widthCodes(c types.Column) []string {
	switch k := c.Type.Kind; {
	case !c.Exact:
		return nil
	case k == types.Int, k == types.Number && c.Type.Precision < types.MaxPrecision:
		return []string{types.CodeNumberRange}
	case k == types.Varchar && !p.spec.Truncate, k == types.Binary:
		return []string{types.CodeTooLong}
	case k.HasClock() && c.Type.Precision < types.MaxTimePrecision:
		return []string{types.CodeTime, types.CodeTimestamp, types.CodeTimestampModel}
	default:
		return nil
	}
}

// widenableColumns returns the width codes of each column that has any, by its name.
func (p *Plan) widenableColumns() map[string][]string {
	widenable := map[string][]string{}
	for _, field := range p.fields {
		c := p.columns[field.Column]
		if codes := p.widthCodes(c); codes != nil {
			widenable[c.Name] = codes
		}
	}
	return widenable
}

// addWidth notes a part's values for the column at that position, if the column is too narrow for them.
func (e *evolution) addWidth(part, position int, values *infer.Field) {
	c := e.plan.columns[position]
	if values == nil || e.plan.widenable[c.Name] == nil || values.Widen(c.Type) == c.Type {
		return
	}
	w := e.widenings[position]
	if w == nil {
		w = &widening{}
		e.widenings[position] = w
	}
	w.values.Merge(values)
	w.parts = append(w.parts, part)
}

// widenedDefinition returns the table's definition with the wider types. Its columns are the caller's own.
func (e *evolution) widenedDefinition() catalog.TableDefinition {
	wider := make(map[int]types.Type, len(e.widenings))
	for position, w := range e.widenings {
		wider[position] = w.values.Widen(e.plan.columns[position].Type)
	}
	return change.Widened(e.plan.state.Definition, wider)
}

// dropUnusedWidenings forgets those that only parts with no loaded row asked for. It reports
// whether the load must be prepared again, because the other parts' rows have the wider type.
func (e *evolution) dropUnusedWidenings(load *Prepared, from evolvingSource) (mustRedo bool) {
	before := len(e.widenings)
	maps.DeleteFunc(e.widenings, func(_ int, w *widening) bool {
		_, isLoaded := firstCause(load, from, w.parts)
		return !isLoaded
	})
	return len(e.widenings) < before && len(load.rowFiles.files) > 0
}

// recordWidenings adds a record to each of the columns that the load widens.
func (e *evolution) recordWidenings(load *Prepared, from evolvingSource, columns []types.Column) {
	for position, w := range e.widenings {
		c := &columns[position]
		record, _ := firstCause(load, from, w.parts)
		record.From = e.plan.columns[position].Type
		record.To = c.Type
		c.Widenings = append(slices.Clone(c.Widenings), &record)
		load.changes = append(load.changes, &record)
	}
}
