package format

import (
	"context"
	"io"

	"github.com/penstock/penstock/format/internal/encode"
	"github.com/penstock/penstock/internal/hive"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/internal/wiring"
)

// inside has, as its methods, the constructors that the module's other packages may call and users may not.
type inside struct{}

type accessor = wiring.Accessor[inside]

var _ = new(Reader).accessor // only other packages use it, which a linter cannot see

// NewParser binds a format to a plan.
func (inside) NewParser(f Format, plan *parse.Plan) (parse.Surveyor, error) { return compile(f, plan) }

// NewWriter binds a format to the columns that it is to write, and refuses
// options under which they would not load back. For [Parquet], which is no text,
// the writer is nil. mustGuard refuses a format that does not guard formulas.
func (inside) NewWriter(f Format, columns []types.Column, mustGuard bool) (*encode.Writer, error) {
	return compileWriter(f, columns, mustGuard)
}

// NewTraits returns those of a format. A nil pointer has the zero value, and NewParser refuses it.
func (inside) NewTraits(f Format) parse.Traits {
	f, err := byValue(f)
	if err != nil {
		return parse.Traits{}
	}
	return f.traits()
}

// NewSchema is [Infer] for a staged file, whose folders may name further columns.
func (inside) NewSchema(ctx context.Context, source io.Reader, f Format, options *InferOptions, folders hive.Partition) (*Schema, error) {
	schema, err := Infer(ctx, source, f, options)
	if err != nil {
		return nil, err
	}
	folders.AddTo(&schema.survey)
	return schema, nil
}

// NewValue returns a format that NewParser has accepted as a struct, be it nil or a pointer.
func (inside) NewValue(f Format) Format {
	value, err := byValue(f)
	if err != nil {
		return f
	}
	return value
}
