package format

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/format/internal/formula"
	"github.com/penstock/penstock/format/internal/sniff"
	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/filetype"
	"github.com/penstock/penstock/internal/parse"
)

// detector chooses the format and options of one file.
type detector struct {
	Auto
	source parse.Source
	sample *sniff.Sample
	plan   *parse.Plan // of the load, or nil
}

func (d detector) format(ctx context.Context) (Format, error) {
	order := cmp.Or(d.DateOrder, EitherOrder)
	nullIf := slices.Clone(d.NullIf)
	switch d.sample.Format {
	case filetype.Parquet:
		return Parquet{NullIf: nullIf, DateOrder: order}, nil
	case filetype.ORC:
		return ORC{NullIf: nullIf, DateOrder: order}, nil
	case filetype.Avro:
		return Avro{NullIf: nullIf, DateOrder: order, Compression: d.compression()}, nil
	case filetype.XML:
		isList, err := d.sample.HasOuterElement()
		return XML{StripOuterElement: isList, Compression: d.compression(), Encoding: d.Encoding}, err
	case filetype.JSON:
		f := JSON{
			StripOuterArray: d.sample.HasOuterArray(), RecordsKey: d.sample.RecordsKey(d.columnFinder()), AllowNaN: true,
			NullIf: nullIf, DateOrder: order, Compression: d.compression(), Encoding: d.Encoding,
		}
		return d.withKeyOrders(ctx, f)
	default:
		return d.csv(ctx)
	}
}

func (d detector) compression() Compression {
	compression := Compression(d.sample.Compression)
	if compression == Uncompressed || compression == decode.Zip { // no option names a zip archive
		return ""
	}
	return compression
}

// columnFinder returns a test of whether a name in the file is that of a column.
func (d detector) columnFinder() func(name string) bool {
	if d.plan == nil {
		return func(string) bool { return false }
	}
	names := text.NewNames(d.plan)
	return func(name string) bool {
		unguarded := formula.Guard{}.TrimStart([]byte(name))
		return names.Field(name) != text.Unknown || !d.KeepFormulas && names.Field(string(unguarded)) != text.Unknown
	}
}

// withKeyOrders sets the date order of each key whose values in the sample settle one.
func (d detector) withKeyOrders(ctx context.Context, f JSON) (JSON, error) {
	if d.DateOrder != "" || !d.sample.HasOrderedDates() {
		return f, nil
	}
	decoded := f
	decoded.Compression, decoded.Encoding = Uncompressed, ""
	evidence := sniff.KeyEvidence{}
	s := surveyor{ctx: ctx, source: sourceOf(bytes.NewReader(d.sample.Text), d.source.Name)}
	err := s.eachBatch(decoded, documentPlan(), func(b *column.Batch) {
		for row := range b.Rows {
			evidence.Add(b.Vectors[0].Text(row))
		}
	})
	for key, order := range evidence.DateOrders() {
		f.ColumnDateOrder = with(f.ColumnDateOrder, key, DateOrder(order))
	}
	return f, unlessOfData(err)
}

// with adds to a map that may be nil.
func with[T any](m map[string]T, key string, value T) map[string]T {
	if m == nil {
		m = map[string]T{}
	}
	m[key] = value
	return m
}

// unlessOfData leaves a fault of the data to the parser, which will meet it again.
func unlessOfData(err error) error {
	if _, isData := errors.AsType[*parse.Reject](err); isData {
		return nil
	}
	return err
}
