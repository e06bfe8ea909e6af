package format

import (
	"cmp"
	"context"
	"slices"

	"github.com/penstock/penstock/format/internal/csv"
	"github.com/penstock/penstock/format/internal/sniff"
	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

func (d detector) csv(ctx context.Context) (CSV, error) {
	d.sample.CutTrailer(d.SkipTrailer)
	isColumn := d.columnFinder()
	o, err := d.sample.CSV(ctx, isColumn)
	if err != nil {
		return CSV{}, err
	}
	f := CSV{
		FieldDelimiter: o.FieldDelimiter, RecordDelimiter: o.RecordDelimiter, Quote: o.Quote, Escape: o.Escape, Backslashes: o.Backslashes,
		SkipLines: o.SkipLines, Header: o.Header, UniqueNames: o.UniqueNames, RowNames: o.RowNames, SkipRepeatedHeaders: o.SkipRepeatedHeaders,
		SkipTrailer: d.SkipTrailer, SkipBlankLines: o.SkipBlankLines, SkipEmptyRows: o.SkipEmptyRows, SkipTrailingEmptyRows: o.SkipTrailingEmptyRows,
		Ragged: o.Ragged, TrimSpace: o.TrimSpace, NullIf: slices.Concat(o.NullIf, d.NullIf), KeepFormulas: d.KeepFormulas,
		DateOrder: cmp.Or(d.DateOrder, EitherOrder), Numbers: d.Numbers, Compression: d.compression(), Encoding: d.Encoding,
	}
	evidence, err := d.sample.Evidence(f.options())
	if err != nil {
		return f, types.Errorf(types.CodeColumnCount, "in the sep= line, %v", err)
	}
	names := d.fieldNames(f)
	// Evolution would make columns of a row's values.
	if d.sample.Doubt != "" && d.plan != nil && d.plan.Unmatched != "" && len(names) > 0 && !slices.ContainsFunc(names, isColumn) {
		return f, types.Errorf(types.CodeColumnCount, "the line that starts with %s names none of the table's columns, and "+
			"could be a header or data; give CSV options, with or without Header", types.Quote(names[0]))
	}
	evidence, err = d.completeEvidence(ctx, f, len(names), evidence)
	if err != nil {
		return f, err
	}
	return d.withSpellings(f, names, evidence)
}

// fieldNames returns none for a faulty header, which the parser will report.
func (d detector) fieldNames(f CSV) []string {
	f.ReplaceInvalid = true
	names, _ := csv.Names(f.options(), d.sample.Text, d.sample.Whole)
	return names
}

// completeEvidence reads the whole file if its sample leaves something open. It refuses a row of totals.
func (d detector) completeEvidence(ctx context.Context, f CSV, width int, sampled *sniff.Evidence) (*sniff.Evidence, error) {
	if d.sample.Whole {
		return sampled, d.sample.CheckTotals(sampled, f.FieldDelimiter)
	}
	if width == 0 {
		return sampled, nil // the parser will refuse the first record, whatever follows
	}
	needed, err := d.needsWholeFile(ctx, f, sampled)
	if !needed {
		return sampled, err
	}
	evidence := &sniff.Evidence{}
	values := make([][]byte, width)
	f.ReplaceInvalid = true // the parser reports invalid text
	s := surveyor{ctx: ctx, source: d.source}
	err = s.eachBatch(f, textPlan(width), func(b *column.Batch) {
		for row := range b.Rows {
			for i := range values {
				values[i] = b.Vectors[i].Text(row)
			}
			evidence.Add(values)
		}
	})
	if err != nil {
		return evidence, unlessOfData(err)
	}
	return evidence, d.sample.CheckTotals(evidence, f.FieldDelimiter)
}

func (d detector) needsWholeFile(ctx context.Context, f CSV, sampled *sniff.Evidence) (bool, error) {
	switch {
	case !d.sample.CanReadOn():
		return false, nil
	case d.DateOrder == "" && sampled.HasOpenDates(), d.Numbers == "" && sampled.HasOpenNumbers():
		return true, nil
	case d.SkipTrailer > 0:
		return false, nil
	default:
		return d.sample.MayEndInTotals(ctx, f.options(), sampled)
	}
}

// withSpellings sets how each column's numbers and dates are read, unless the user has.
func (d detector) withSpellings(f CSV, names []string, evidence *sniff.Evidence) (CSV, error) {
	targets := d.targets(f, names)
	for position, target := range targets {
		order := DateOrder(evidence.DateOrder(position))
		if d.DateOrder == "" && order != f.DateOrder && target.Name != "" {
			f.ColumnDateOrder = with(f.ColumnDateOrder, target.Name, order)
		}
	}
	if d.Numbers != "" {
		return f, nil
	}
	spellings, err := d.sample.Numbers(evidence, f.FieldDelimiter)
	f.Numbers = Numbers(spellings.Usual)
	for position, target := range targets {
		numbers := Numbers(spellings.Of(position, isDeclaredNumber(target)))
		if numbers != f.Numbers && target.Name != "" {
			f.ColumnNumbers = with(f.ColumnNumbers, target.Name, numbers)
		}
	}
	return f, err
}

// isDeclaredNumber is false of an inferred column, whose type nobody has vouched for.
func isDeclaredNumber(c types.Column) bool {
	kind := c.Type.Kind
	return !c.Exact && (kind == types.Int || kind == types.Number || kind == types.Float)
}

// targets returns the column that each field loads into. One that does not exist yet has
// only the field's name, and a field that is dropped has the zero column.
func (d detector) targets(f CSV, names []string) []types.Column {
	targets := make([]types.Column, len(names))
	if d.plan != nil && (!f.Header || d.plan.Match == parse.ByPosition || d.plan.Match == parse.MatchAuto && d.plan.Listed) {
		for _, field := range d.plan.Fields {
			if field.Position < len(targets) {
				targets[field.Position] = d.plan.Columns[field.Column]
			}
		}
		return targets
	}
	for position, name := range names {
		targets[position].Name = name
	}
	if d.plan == nil {
		return targets
	}
	fields := text.NewNames(d.plan)
	for position, name := range names {
		if i := fields.Field(name); i >= 0 {
			targets[position] = d.plan.Columns[d.plan.Fields[i].Column]
		}
	}
	return targets
}
