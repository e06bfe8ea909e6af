package format

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/penstock/penstock/format/internal/json"
	"github.com/penstock/penstock/format/internal/sniff"
	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// Auto tells from each file's content how to read it: its format and
// compression, and for CSV its dialect, its header, and how it spells numbers
// and dates, column by column. A value that is open to two readings is rejected, with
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

	doubt  string
	habits parse.Habits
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
	_, err := CSV{Encoding: a.Encoding, DateOrder: a.DateOrder, Numbers: a.Numbers, SkipTrailer: a.SkipTrailer}.parser(textPlan(1))
	return err
}

// detect leaves the source as if it had not been read. The plan may be nil.
func (a Auto) detect(ctx context.Context, source *parse.Source, plan *parse.Plan) (*Detection, error) {
	sample, err := sniff.Take(ctx, source, "", a.Encoding)
	if err != nil {
		return nil, wholeFile(err, source.Name)
	}
	d := detector{Auto: a, source: *source, sample: sample, plan: plan}
	f, err := d.format(ctx)
	return &Detection{f, sample.Warnings, sample.Doubt, sample.Habits}, wholeFile(err, source.Name)
}

// Habits implements parse.Surveyor.
func (c compiled) Habits(ctx context.Context, source parse.Source) (parse.Habits, error) {
	a, isAuto := c.format.(Auto)
	if !isAuto {
		return parse.Habits{}, nil
	}
	d, err := a.detect(ctx, &source, c.plan)
	if _, isData := errors.AsType[*parse.Reject](err); isData {
		return parse.Habits{}, nil
	}
	if err != nil {
		return parse.Habits{}, err
	}
	return d.habits, nil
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

func (a Auto) traits() parse.Traits {
	return parse.Traits{
		Shape:        parse.VaryingShape,
		Spelling:     convert.Options{DateOrder: string(cmp.Or(a.DateOrder, EitherOrder))},
		ReadsFolders: true,
		NullFolders:  a.NullIf,
	}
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
	if envelope, ok := f.(JSON); ok && envelope.RecordsKey != "" {
		f = onlyRecords{envelope}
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

// onlyRecords fails a file that has more than the records under RecordsKey, past its sample.
type onlyRecords struct{ JSON }

func (f onlyRecords) parser(plan *parse.Plan) (parse.Parser, error) {
	o := f.options()
	o.OnlyRecordsKey = true
	return json.New(o, plan)
}
