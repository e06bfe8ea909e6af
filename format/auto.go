package format

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/penstock/penstock/format/internal/csv"
	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/format/internal/formula"
	"github.com/penstock/penstock/format/internal/sniff"
	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// Auto tells from each file's content how to read it: its format and
// compression, and for CSV its dialect, its header, and how it spells numbers
// and dates. A value that the file leaves open to two readings is rejected, with
// the name of the option that settles it. An encoding is never guessed: text
// with no byte order mark is UTF-8, unless Encoding names another.
//
// What it chose is a [Format] with explicit options, which [Detect], a [Reader]
// and a COPY's result all give. Pin that where files always come alike.
//
// Its fields are the options of [CSV] that data may not show. Each applies to
// the formats that have it.
type Auto struct {
	Encoding     string
	DateOrder    DateOrder
	Numbers      Numbers
	NullIf       []string
	SkipTrailer  int
	KeepFormulas bool
}

// Detection is how [Auto] reads one file.
type Detection struct {
	// Format has every choice as an explicit option. It prints as Go source.
	Format Format
	// Warnings are the choices that were guesses, and the lines passed over.
	Warnings []string

	doubt string
}

// Detect reads as much of the source as it needs. The name, which may be empty,
// counts only where the content does not tell. A file that cannot be read at
// all gives a [*RowError].
func Detect(ctx context.Context, source io.Reader, name string, a Auto) (*Detection, error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	if source == nil {
		return nil, errNilSource
	}
	from := sourceOf(source, name)
	d, err := a.detect(ctx, &from, nil)
	return d, asRowError(err)
}

func (a Auto) check() error {
	_, err := a.onto(CSV{}).parser(textPlan(1))
	return err
}

// onto gives a CSV format the user's options, where there are any.
func (a Auto) onto(f CSV) CSV {
	f.Encoding = a.Encoding
	f.DateOrder, f.Numbers = cmp.Or(a.DateOrder, f.DateOrder), cmp.Or(a.Numbers, f.Numbers)
	f.NullIf, f.SkipTrailer = slices.Concat(f.NullIf, a.NullIf), a.SkipTrailer
	f.KeepFormulas = a.KeepFormulas
	return f
}

// detect leaves the source as if it had not been read. The plan may be nil.
func (a Auto) detect(ctx context.Context, source *parse.Source, plan *parse.Plan) (*Detection, error) {
	sample, err := sniff.Take(ctx, source, "", a.Encoding)
	if err != nil {
		return nil, wholeFile(err, source.Name)
	}
	compression, order, nullIf := Compression(sample.Compression), cmp.Or(a.DateOrder, EitherOrder), slices.Clone(a.NullIf)
	if compression == Uncompressed || compression == decode.Zip { // no option names a zip archive
		compression = ""
	}
	var f Format
	switch sample.Format {
	case "Parquet":
		f = Parquet{NullIf: nullIf, DateOrder: order}
	case "ORC":
		f = ORC{NullIf: nullIf, DateOrder: order}
	case "Avro":
		f = Avro{NullIf: nullIf, DateOrder: order, Compression: compression}
	case "XML":
		f = XML{StripOuterElement: sample.HasOuterElement(), Compression: compression, Encoding: a.Encoding}
	case "JSON":
		f = JSON{
			StripOuterArray: sample.HasOuterArray(), NullIf: nullIf, DateOrder: cmp.Or(a.DateOrder, DateOrder(sample.JSONDateOrder())),
			Compression: compression, Encoding: a.Encoding,
		}
	default:
		f, err = a.detectCSV(ctx, *source, sample, compression, plan)
	}
	return &Detection{f, sample.Warnings, sample.Doubt}, err
}

func (a Auto) detectCSV(ctx context.Context, source parse.Source, sample *sniff.Sample, compression Compression, plan *parse.Plan) (CSV, error) {
	isColumn := func(string) bool { return false }
	if plan != nil {
		names := text.NewNames(plan)
		isColumn = func(name string) bool {
			unguarded := formula.Guard{}.TrimStart([]byte(name))
			return names.Field(name) != text.Unknown || !a.KeepFormulas && names.Field(string(unguarded)) != text.Unknown
		}
	}
	sample.CutTrailer(a.SkipTrailer)
	o := sample.CSV(isColumn)
	o.KeepFormulas = a.KeepFormulas
	f := a.onto(CSV{
		FieldDelimiter: o.FieldDelimiter, RecordDelimiter: o.RecordDelimiter, Quote: o.Quote, Escape: o.Escape,
		SkipLines: o.SkipLines, Header: o.Header, UniqueNames: o.UniqueNames, SkipBlankLines: o.SkipBlankLines, SkipEmptyRows: o.SkipEmptyRows,
		Ragged: o.Ragged, TrimSpace: o.TrimSpace, NullIf: o.NullIf, Compression: compression,
	})
	if sample.Doubt != "" && plan != nil && plan.Unmatched != "" { // evolution would make columns of a row's values
		if names, _ := csv.Names(o, sample.Text, sample.Whole); len(names) > 0 && !slices.ContainsFunc(names, isColumn) {
			return f, wholeFile(types.Errorf(types.CodeColumnCount, "the line that starts with %s names none of the table's columns, and "+
				"could be a header or data; give CSV options, with or without Header", types.Quote(names[0])), source.Name)
		}
	}
	evidence, err := sample.Evidence(o)
	if err != nil {
		return f, wholeFile(types.Errorf(types.CodeColumnCount, "in the sep= line, %v", err), source.Name)
	}
	order, orderOpen := evidence.DateOrder()
	numbers, numbersOpen := evidence.Numbers(f.FieldDelimiter)
	if (orderOpen && a.DateOrder == "" || numbersOpen && a.Numbers == "") && !sample.Whole && source.ReaderAt != nil {
		if evidence, err = f.wholeEvidence(ctx, source, sample); err != nil {
			return f, err
		}
		order, _ = evidence.DateOrder()
		numbers, _ = evidence.Numbers(f.FieldDelimiter)
	}
	if a.Numbers == "" && numbers == convert.DecimalComma && f.FieldDelimiter == "," {
		sample.Warnings = append(sample.Warnings, `values such as "1,5" are read with a decimal comma; if they are lists, set Numbers to DecimalPoint`)
	}
	f.DateOrder, f.Numbers = cmp.Or(f.DateOrder, DateOrder(order)), cmp.Or(f.Numbers, Numbers(numbers))
	return f, nil
}

func (f CSV) wholeEvidence(ctx context.Context, source parse.Source, sample *sniff.Sample) (*sniff.Evidence, error) {
	evidence := &sniff.Evidence{}
	f.ReplaceInvalid = true // the parser reports invalid text
	names, err := csv.Names(f.options(), sample.Text, sample.Whole)
	if err == nil {
		s := surveyor{ctx: ctx, source: source}
		err = s.eachBatch(f, textPlan(len(names)), func(b *column.Batch) {
			for i := range b.Vectors {
				for row := range b.Rows {
					evidence.Add(i, b.Vectors[i].Text(row))
				}
			}
		})
	}
	if _, isData := errors.AsType[*parse.Reject](err); isData { // the parser will meet it again
		err = nil
	}
	return evidence, err
}

// wholeFile makes a reject of a fault of the data. Other errors pass through.
func wholeFile(err error, name string) error {
	if fault, ok := errors.AsType[*types.Error](err); ok {
		return &parse.Reject{Code: fault.Code, Message: fault.Message, File: name}
	}
	return err
}

func (a Auto) parser(plan *parse.Plan) (parse.Parser, error) {
	a.NullIf = slices.Clone(a.NullIf)
	return &autoParser{Auto: a, plan: plan, parsers: map[string]parse.Parser{}}, a.check()
}

// autoParser hands each file to the parser of what it is found to be.
type autoParser struct {
	Auto
	plan *parse.Plan

	mu      sync.Mutex
	parsers map[string]parse.Parser // so that like files share buffers
}

func (p *autoParser) Open(ctx context.Context, source parse.Source, share *budget.Share) parse.Stream {
	d, err := p.detect(ctx, &source, p.plan)
	if err != nil {
		return &autoStream{Stream: parse.Failed(err)}
	}
	parser, err := p.parserOf(d.Format)
	if err != nil {
		fault := types.Errorf(types.CodeColumnCount, "the file was found to be %v, and %v", d.Format, err)
		return &autoStream{parse.Failed(wholeFile(fault, source.Name)), *d}
	}
	return &autoStream{parser.Open(ctx, source, share), *d}
}

func (p *autoParser) parserOf(f Format) (parse.Parser, error) {
	const mostKept = 64
	key := fmt.Sprint(f)
	p.mu.Lock()
	defer p.mu.Unlock()
	if parser := p.parsers[key]; parser != nil {
		return parser, nil
	}
	parser, err := f.parser(p.plan)
	if err == nil && len(p.parsers) < mostKept {
		p.parsers[key] = parser
	}
	return parser, err
}

type autoStream struct {
	parse.Stream
	found Detection
}

func (s *autoStream) Warnings() []string { return slices.Concat(s.found.Warnings, s.Stream.Warnings()) }

// Detected returns what was chosen, or nil if the file could not be read.
func (s *autoStream) Detected() Format { return s.found.Format }
