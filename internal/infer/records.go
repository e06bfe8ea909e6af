package infer

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/simd"
	"github.com/penstock/penstock/internal/types"
)

// Records adds JSON records to a survey.
type Records struct {
	survey      *Survey
	options     convert.Options
	classifiers map[*Field]*convert.Classifier
	trimSpace   bool
	nullIf      []string
	nullNumbers convert.NumberSet
	allowNaN    bool // and those words have become strings

	scanner jsonscan.Scanner
	keys    map[string]*Field // as they are written
	lastIn  map[*Field]int    // the latest record that had each
	count   int
	scratch []byte
}

// NewRecords takes the options that act on values matched by name.
func NewRecords(s *Survey, o convert.Options, trimSpace bool, nullIf []string, allowNaN bool) *Records {
	return &Records{
		survey: s, options: o, classifiers: map[*Field]*convert.Classifier{}, trimSpace: trimSpace, nullIf: nullIf, allowNaN: allowNaN,
		nullNumbers: convert.NumbersIn(nullIf),
		scanner:     jsonscan.Scanner{Kernels: simd.Best()}, keys: map[string]*Field{}, lastIn: map[*Field]int{},
	}
}

// Add takes a record that is known to be valid.
func (r *Records) Add(record []byte) {
	if record[0] != '{' {
		r.survey.Refuse("not all are objects")
		return
	}
	r.count++
	r.survey.Rows++
	r.scanner.Reset(record)
	_, _, members := r.scanner.Object(0)
	for _, m := range members {
		f := r.field(record[m.KeyStart:m.KeyEnd])
		switch {
		case f == nil:
		case r.lastIn[f] == r.count:
			r.survey.Refuse(fmt.Sprintf("two keys differ only in case from %s", types.Quote(f.Name)))
		default:
			r.lastIn[f], f.Present, f.Nullable, f.isKey = r.count, f.Present+1, true, true
			r.addValue(f, record[m.Start:m.End])
		}
	}
}

func (r *Records) field(written []byte) *Field {
	f, known := r.keys[string(written)]
	if !known {
		if f = r.survey.Field(string(jsonscan.AppendUnquoted(nil, written))); len(r.keys) < 2*types.MaxColumns && f != nil {
			r.keys[string(written)] = f
		}
	}
	return f
}

func (r *Records) addValue(f *Field, value []byte) {
	shape := convert.Shape{Kind: types.Variant}
	switch value[0] {
	case 'n':
		return
	case '{', '[':
	case 't', 'f':
		shape.Kind = types.Boolean
	case '"':
		r.scratch = jsonscan.AppendUnquoted(r.scratch[:0], value)
		if value = r.scratch; r.trimSpace {
			value = bytes.Trim(value, " \t\n\v\f\r")
		}
		if slices.ContainsFunc(r.nullIf, func(null string) bool { return null == string(value) }) {
			return
		}
		shape = r.shapeOfString(f, value)
	default:
		if r.nullNumbers.Has(value) {
			return
		}
		if number := convert.Numeral(value); number.Kind != types.Varchar {
			shape = number
		}
	}
	f.Add(shape, value)
}

func (r *Records) shapeOfString(f *Field, text []byte) convert.Shape {
	if word := string(text); r.allowNaN && (word == "NaN" || word == "Infinity" || word == "-Infinity") {
		return convert.Shape{Kind: types.Float, Word: true}
	}
	classifier := r.classifiers[f]
	if classifier == nil {
		classifier = convert.NewClassifier(r.options, f.Name)
		r.classifiers[f] = classifier
	}
	return classifier.String(text)
}
