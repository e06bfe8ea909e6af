// Package xml reads files of XML elements, each as a JSON object.
package xml

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/filetype"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/internal/xmljson"
)

const defaultBlockSize = 512 << 10

// Options are those of format.XML.
type Options struct {
	StripOuterElement, PreserveSpace, DisableAutoConvert bool
	Compression, Encoding                                string
	ReplaceInvalid, KeepBOM                              bool
}

type parser struct {
	Options
	column    int
	blockSize int
	batches   *column.Pool
}

// New returns a parser of XML files.
func New(o Options, plan *parse.Plan) (parse.Parser, error) {
	_, err := decode.LookupEncoding(o.Encoding)
	if err := cmp.Or(err, decode.CheckCompression(o.Compression)); err != nil {
		return nil, err
	}
	const needs = "in XML a record is one element, so it needs exactly one VARIANT or OBJECT column"
	if plan.Match == parse.ByName || plan.Match == parse.ByExactName {
		return nil, types.Errorf(types.CodeSingleJSONValue, "%s, and cannot be matched by name", needs)
	}
	target := plan.Fields[0].Column
	if kind := plan.Columns[target].Type.Kind; len(plan.Fields) > 1 || kind != types.Variant && kind != types.Object {
		return nil, types.Errorf(types.CodeSingleJSONValue, needs)
	}
	return &parser{o, target, cmp.Or(plan.Tuning.ChunkSize, defaultBlockSize), column.NewPool(plan.Columns)}, nil
}

// stream reads a file on its caller's goroutine.
type stream struct {
	*parser
	in     *decode.Input
	reader *xmljson.Reader
	block  parse.Block
	rows   int64
	err    error
}

// Open implements parse.Parser.
func (p *parser) Open(ctx context.Context, source parse.Source, share *budget.Share) parse.Stream {
	s := &stream{parser: p, in: decode.NewInput(ctx, source, share)}
	if err := s.open(); err != nil {
		s.err = s.blame(err)
	}
	return s
}

func (s *stream) open() error {
	stored, err := s.in.Sequence(s.Compression)
	if err != nil {
		return err
	}
	head, _ := stored.Peek(decode.HeadSize) // Sequence has seen any error
	encoding, declared, err := encodingOf(head, s.Encoding)
	if err != nil {
		return err
	}
	s.in.Hold(2 * s.blockSize)
	decoded := encoding.NewReader(stored)
	s.reader = xmljson.NewReader(func(target []byte) (int, error) { return decode.Fill(decoded, target) }, xmljson.Options{
		StripOuterElement: s.StripOuterElement, PreserveSpace: s.PreserveSpace, DisableAutoConvert: s.DisableAutoConvert,
		ReplaceInvalid: s.ReplaceInvalid, KeepBOM: s.KeepBOM, Declared: declared, Limit: text.MaxRecordSize,
	}, s.in.Hold)
	if !s.reader.StartsWithMarkup() {
		if misfit := s.in.Misfit(filetype.XML); misfit != nil {
			return misfit
		}
	}
	return nil
}

func (s *stream) Next() (*parse.Block, error) {
	if s.err = cmp.Or(s.err, s.in.Failure()); s.err != nil {
		return nil, s.err
	}
	b := &s.block
	*b = parse.Block{Batch: s.batches.Get(), Records: b.Records[:0], FirstRow: s.rows + 1}
	b.Locate = func(r parse.Record) parse.Reject {
		return parse.Reject{File: s.in.Name(), Row: b.FirstRow + int64(r.Index)}
	}
	for size := 0; size < s.blockSize; s.rows++ {
		object, reject, err := s.reader.Next()
		if err != nil {
			s.err = s.blame(err)
			break
		}
		if reject != nil {
			const overhead = 256
			reject.File, reject.Row = s.in.Name(), s.rows+1
			b.Rejects, size = append(b.Rejects, *reject), size+overhead+len(reject.Record)
			continue
		}
		column.AppendText(&b.Batch.Vectors[s.column], object)
		b.Records, size = append(b.Records, parse.Record{Index: int32(s.rows + 1 - b.FirstRow)}), size+len(object)
	}
	if b.Batch.Rows = len(b.Records); s.rows < b.FirstRow {
		b.Batch.Release()
		return nil, s.err
	}
	return b, nil
}

// blame makes a reject of an error, unless it is the storage's.
func (s *stream) blame(err error) error {
	if failure := s.in.Failure(); failure != nil {
		return failure
	}
	if fault, ok := errors.AsType[*types.Error](err); ok {
		return &parse.Reject{Code: fault.Code, Message: fault.Message, File: s.in.Name()}
	}
	if reject, ok := errors.AsType[*parse.Reject](err); ok {
		reject.File, reject.Row = s.in.Name(), s.rows+1
	}
	return err
}

func (s *stream) Warnings() []string {
	if s.reader == nil {
		return nil
	}
	return s.reader.Warnings()
}

func (s *stream) Size() int64 { return s.in.Size() }

func (s *stream) Close() {
	s.in.Close()
	s.err = io.ErrClosedPipe
}
