package format

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/penstock/penstock/format/internal/columnar"
	"github.com/penstock/penstock/format/internal/csv"
	"github.com/penstock/penstock/format/internal/sniff"
	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/infer"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// compiled is a format bound to a plan.
type compiled struct {
	parse.Parser
	format Format
	plan   *parse.Plan
}

func (c compiled) Survey(ctx context.Context, source parse.Source, share *budget.Share) (*infer.Survey, error) {
	s := surveyor{ctx: ctx, source: source, share: share, plan: c.plan}
	return &s.Survey, s.survey(c.format)
}

// surveyor looks at the fields of one file. Bad rows are passed over, for a load
// to report. A fault that ends the file is a *parse.Reject.
type surveyor struct {
	ctx     context.Context
	source  parse.Source
	share   *budget.Share
	plan    *parse.Plan // of the load that it serves, or nil
	maxRows int64       // 0 for all

	infer.Survey
	doubt       string
	firstReject *parse.Reject
}

func (s *surveyor) survey(f Format) error {
	switch f := f.(type) {
	case Auto:
		d, err := f.detect(s.ctx, &s.source, s.plan)
		if err != nil {
			return err
		}
		s.doubt = d.doubt
		return s.survey(d.Format)
	case CSV:
		return s.surveyCSV(f)
	case JSON:
		return s.surveyJSON(f)
	case typed:
		return s.surveySchema(f.syntax())
	default:
		s.Refuse("they are XML")
		return nil
	}
}

func (s *surveyor) surveyCSV(f CSV) error {
	o := f.options()
	sample, err := sniff.Take(s.ctx, &s.source, o.Text.Compression, cmp.Or(f.Encoding, "UTF8"))
	if err != nil {
		return wholeFile(err, s.source.Name)
	}
	if sample.Text == nil && !sample.Whole {
		return wholeFile(types.Errorf(types.CodeUnreadable, "this is %s, not CSV", sample.Format), s.source.Name)
	}
	names, err := csv.Names(o, sample.Text, sample.Whole)
	if err == nil && len(names) == 0 && !sample.Whole { // the parser says if the first record is over the limit
		return s.eachBatch(f, textPlan(1), func(*column.Batch) {})
	}
	if err != nil || len(names) == 0 {
		return wholeFile(err, s.source.Name)
	}
	s.Nameless = !f.Header
	fields := make([]*infer.Field, len(names))
	for i, name := range names {
		if s.Find(name) != nil || s.Field(name) == nil {
			return wholeFile(types.Errorf(types.CodeColumnCount, "field %d of the header is %s, which is empty, too long or repeated; "+
				"UniqueNames mends that", i+1, types.Quote(name)), s.source.Name)
		}
		fields[i] = s.Find(name)
		fields[i].Untyped()
	}
	// A row with invalid text still shows the types of its other fields, for the
	// load that follows once the Encoding is given.
	f.ReplaceInvalid = true
	classifiers := make([]*convert.Classifier, len(names))
	for i, name := range names {
		classifiers[i] = convert.NewClassifier(o.Text.Convert, name)
	}
	err = s.eachBatch(f, textPlan(len(names)), func(b *column.Batch) {
		s.Rows += int64(b.Rows)
		for i, field := range fields {
			field.Present += int64(b.Rows)
			for v, row := &b.Vectors[i], 0; row < b.Rows; row++ {
				switch {
				case v.IsNull(row):
				case field.IsText():
					field.AddText(v.Text(row))
				default:
					field.Add(classifiers[i].Field(v.Text(row)), v.Text(row))
				}
			}
		}
	})
	// A delimiter at the end of each line makes no column.
	for i := len(fields) - 1; i > 0 && f.Header && !fields[i].HasValue() && names[i] == csv.PositionName(i); i-- {
		s.Drop(fields[i])
	}
	return err
}

func (s *surveyor) surveyJSON(f JSON) error {
	o := f.options()
	records := infer.NewRecords(&s.Survey, o.Text.Convert, f.TrimSpace, f.NullIf, f.AllowNaN)
	err := s.eachBatch(f, documentPlan(), func(b *column.Batch) {
		for row := range b.Rows {
			records.Add(b.Vectors[0].Text(row))
		}
	})
	if err == nil && s.Rows == 0 && s.Documents == "" && s.firstReject != nil {
		return s.firstReject // or the file would pass for an empty one
	}
	return err
}

func (s *surveyor) surveySchema(f columnar.Format) error {
	schema, err := columnar.SchemaOf(s.ctx, f, s.source)
	if schema == nil {
		return err
	}
	s.Rows = 1 // stands for any number
	for _, t := range schema.Fields() {
		if s.Find(t.Name) != nil {
			s.Refuse(fmt.Sprintf("the name %s is repeated, if only in another case", types.Quote(t.Name)))
		} else if field := s.Field(t.Name); field != nil {
			if field.Present, field.Nullable = 1, !t.Required; t.Kind != columnar.Null {
				field.Declare(t.Natural())
			}
		}
	}
	if len(s.Fields) == 0 {
		s.Refuse("they have no fields")
	}
	return nil
}

func documentPlan() *parse.Plan {
	return &parse.Plan{Columns: []types.Column{{Name: documentColumn, Type: types.Of(types.Variant)}}, Fields: parse.AllFields(1)}
}

// textPlan reads that many CSV fields as they are.
func textPlan(width int) *parse.Plan {
	plan := &parse.Plan{Fields: parse.AllFields(width), Match: parse.ByPosition}
	for i := range width {
		plan.Columns = append(plan.Columns, types.Column{Name: csv.PositionName(i), Type: types.Type{Kind: types.Varchar, Length: types.MaxVarchar}})
	}
	return plan
}

func (s *surveyor) eachBatch(f Format, plan *parse.Plan, visit func(*column.Batch)) error {
	if s.plan != nil {
		plan.Tuning = s.plan.Tuning
	}
	parser, err := f.parser(plan)
	if err != nil {
		return err
	}
	stream := parser.Open(s.ctx, s.source, cmp.Or(s.share, budget.New(readerBudget).Account()))
	defer stream.Close()
	for seen := int64(0); s.maxRows == 0 || seen < s.maxRows; {
		block, err := stream.Next()
		if err == io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
			break
		} else if err != nil {
			return err
		}
		if s.firstReject == nil && len(block.Rejects) > 0 {
			s.firstReject = new(block.Rejects[0])
		}
		if s.maxRows > 0 {
			block.Batch.Truncate(int(min(s.maxRows-seen, int64(block.Batch.Rows))))
		}
		seen += int64(block.Batch.Rows)
		visit(block.Batch)
		block.Batch.Release()
	}
	return nil
}
