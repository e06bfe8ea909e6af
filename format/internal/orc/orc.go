// Package orc reads Apache ORC.
//
// A file is stripes, then a footer with their places and the types, then a
// postscript that says how all of it is compressed. A stripe has a few streams
// for each node of the types, and a footer of its own that lists them.
package orc

import (
	"io"

	"github.com/penstock/penstock/format/internal/columnar"
	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/internal/filetype"
)

// Format is ORC, which has no options of its own.
type Format struct{}

// Kind implements columnar.Format.
func (Format) Kind() filetype.Kind { return filetype.ORC }

// Open implements columnar.Format.
func (Format) Open(in *decode.Input) (columnar.File, error) {
	source, size, err := in.Ranges()
	if err != nil {
		return nil, err
	}
	f := &file{source: source}
	if err := f.readTail(size); err != nil {
		return nil, err
	}
	if f.root, err = f.buildSchema(); err != nil {
		return nil, err
	}
	return f, nil
}

type file struct {
	source io.ReaderAt
	postscript
	footer
	root *node

	fields []*node // those that are wanted
	wanted []bool  // by column
	zone   *zone   // of the last stripe
}

func (f *file) Schema() *columnar.Type { return f.root.shown }

func (f *file) NextPart(fields []int) (columnar.Part, error) {
	if len(f.stripes) == 0 {
		return nil, io.EOF
	}
	if f.wanted == nil {
		f.choose(fields)
	}
	place := f.stripes[0]
	f.stripes = f.stripes[1:]
	return f.openStripe(place)
}

func (f *file) choose(fields []int) {
	f.wanted = make([]bool, len(f.types))
	f.wanted[f.root.id] = true
	for _, i := range fields {
		field := f.root
		if f.root.kind == kindStruct {
			field = f.root.children[i]
		}
		field.walk(func(n *node) { f.wanted[n.id] = true })
		f.fields = append(f.fields, field)
	}
}
