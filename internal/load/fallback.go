package load

import (
	"context"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// A column that is matched by name falls back on its default, or on a folder of
// the file's path, where a file or a record lacks the name. The parser only says
// where that is. The values are put in here, already typed, so that no option of
// the format, such as a DateFormat, applies to them.

// scope says which rows a fill is for.
type scope uint8

const (
	allRows    scope = iota
	absentRows       // those whose file or record lacks the column's field
	nullRows         // those, and the rows that give a NULL
)

// fallsBackOnDefault reports whether a column gets its default where its name is lacking.
func (p *Plan) fallsBackOnDefault(c types.Column) bool {
	switch {
	case !c.HasDefault(), p.transform != nil:
		return false
	case p.spec.Match == format.ByPosition:
		return c.IsUnknownToSome() // only such a column can be left out
	case p.spec.Match == format.MatchAuto, p.streaming:
		return true
	default:
		// ByName gives NULL, as in Snowflake. To allow that, evolution or an additive
		// declaration would have to drop the NOT NULL.
		return c.NotNull && (p.mayEvolve() || c.IsUnknownToSome())
	}
}

func (p *Plan) planFallbacks() error {
	p.fallbacks = make(parse.Fallbacks, len(p.fields))
	if p.operation != WholeRows {
		p.planAbsences()
		return nil
	}
	for i, field := range p.fields {
		if !p.fallsBackOnDefault(p.parsed[field.Column]) {
			continue
		}
		f, err := p.defaultFill(field.Column)
		if err != nil {
			return err
		}
		if p.streaming && (f.counter != nil || f.program.Volatile) {
			// A struct's nil pointer asks for a generated key, as leaving the field out does.
			f.scope = nullRows
			p.parsed[field.Column].NotNull = false
		} else {
			f.scope = absentRows
			p.fallbacks[i] = parse.ToDefault
		}
		p.fills = append(p.fills, f)
	}
	return nil
}

// mayAddTo reports whether a block may have a row that the fill is for.
func (f fill) mayAddTo(block *parse.Block) bool {
	if f.scope != absentRows || block.Batch.Vectors[f.column].Len() == 0 {
		return true
	}
	return block.Absent != nil && len(block.Absent[f.column]) > 0
}

// rowsToPatch returns, in order, the rows that a fill is for in a vector which the parser has filled.
func (f fill) rowsToPatch(block *parse.Block) (rows []int) {
	if f.scope == nullRows {
		for row, null := range block.Batch.Vectors[f.column].Null {
			if null {
				rows = append(rows, row)
			}
		}
		return rows
	}
	if !f.mayAddTo(block) {
		return nil
	}
	absent := block.Absent[f.column]
	rows = make([]int, 0, min(len(absent), len(block.Records)))
	for row, record := range block.Records {
		for len(absent) > 0 && absent[0] < record.Index {
			absent = absent[1:]
		}
		if len(absent) > 0 && absent[0] == record.Index {
			rows = append(rows, row)
		}
	}
	return rows
}

// patch puts a fill's values in the place of the NULLs that the parser left for them.
func (p *Plan) patch(ctx context.Context, v *column.Vector, f fill, block *parse.Block) error {
	rows := f.rowsToPatch(block)
	if len(rows) == 0 {
		return nil
	}
	if len(rows) == v.Len() {
		v.Truncate(0)
		return p.appendValues(ctx, v, f, block, len(rows))
	}
	values := column.NewVector(v.Type)
	if err := p.appendValues(ctx, &values, f, block, len(rows)); err != nil {
		return err
	}
	patched := column.NewVector(v.Type)
	done := 0 // rows of v
	for from := 0; from < len(rows); {
		to := from + 1
		for to < len(rows) && rows[to] == rows[to-1]+1 {
			to++
		}
		patched.Append(v, done, rows[from])
		patched.Append(&values, from, to)
		done = rows[to-1] + 1
		from = to
	}
	patched.Append(v, done, v.Len())
	*v = patched
	return nil
}
