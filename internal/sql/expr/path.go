package expr

import (
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// document is a JSON value with all the paths that a program takes into it.
type document struct {
	term
	paths jsonscan.Paths
}

func (b *binder) reach(n *syntax.Node, certain bool) (term, error) {
	in, err := b.resolve(n.Args[0], certain)
	d := &document{term: inputTerm(in)}
	if in == nil && err == nil {
		d.term, err = b.bind(n.Args[0], certain)
	}
	switch {
	case err != nil:
		return term{}, err
	case d.Kind == 0:
		return constantTerm(types.Of(types.Variant), column.Value{Null: true}), nil
	case !d.Kind.IsJSON():
		return term{}, n.Errorf(syntax.CodeTypes, "a path needs a VARIANT, OBJECT or ARRAY, and this is %s; PARSE_JSON reads text, and a "+
			"staged file needs a format such as JSON", d.Kind)
	case in != nil && b.documents[in.Index] != nil:
		d = b.documents[in.Index]
	case in != nil:
		if b.documents == nil {
			b.documents = map[int]*document{}
		}
		b.documents[in.Index] = d
	}
	number := d.paths.Add(n.Path)
	return b.folded(term{Type: types.Of(types.Variant), eval: func(f *Frame) *column.Vector { return d.find(f)[number] }}, d.term), nil
}

// find takes every path in one pass, the first time that any is asked for.
func (d *document) find(f *Frame) []*column.Vector {
	if found := f.found[d]; found != nil {
		return found
	}
	in, found, texts := d.eval(f), make([]*column.Vector, d.paths.Len()), make([][]byte, d.paths.Len())
	for i := range found {
		found[i] = f.vector(types.Of(types.Variant))
	}
	for row := range f.rows {
		if clear(texts); !in.IsNull(row) {
			d.paths.Find(in.Text(row), texts)
		}
		for i, text := range texts {
			if text == nil {
				found[i].SetNull(row)
			}
			column.AppendText(found[i], text)
		}
	}
	if f.found == nil {
		f.found = map[*document][]*column.Vector{}
	}
	f.found[d] = found
	return found
}
