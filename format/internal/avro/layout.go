package avro

import (
	"github.com/penstock/penstock/format/internal/columnar"
)

// mostTypes is where a schema stops being expanded, since records that each use
// the one before twice make a tree of exponential size.
const mostTypes = 10_000

// layout is a schema as a tree of columnar types. A record that is recursive, or
// comes after mostTypes, is a leaf of kind JSON.
type layout struct {
	schema *columnar.Type
	root   *node
	fields []*node // one for each of schema.Fields()
	// wrapper is set if a row is a union of one record, and perhaps null.
	wrapper *node
	types   int
}

func layOut(root *node) (l layout, err error) {
	l.root, l.fields = root, []*node{root}
	if root.encoding == optional && root.children[0].encoding == record {
		l.wrapper, root = root, root.children[0]
	}
	if root.encoding == record {
		l.fields = root.children
	}
	if l.schema, err = l.expand(root, 0); err != nil {
		return l, err
	}
	for _, field := range l.schema.Children {
		field.Required = field.Required && (l.wrapper == nil || l.wrapper.null < 0)
	}
	return l, nil
}

func (l *layout) expand(n *node, depth int) (*columnar.Type, error) {
	if depth > columnar.MaxDepth {
		return nil, columnar.TooDeep()
	}
	if n.encoding == optional {
		t, err := l.expand(n.children[0], depth)
		if err == nil && n.null >= 0 {
			t.Required = false
		}
		return t, err
	}
	l.types++
	if n.encoding == record && depth > 0 && (n.recursive || l.types+len(n.children) > mostTypes) {
		return &columnar.Type{Kind: columnar.JSON, Required: true}, nil
	}
	t := n.ownType()
	for i, child := range n.children {
		expanded, err := l.expand(child, depth+1)
		if err != nil {
			return nil, err
		}
		if t.Children = append(t.Children, expanded); n.encoding == record {
			expanded.Name = n.names[i]
		}
	}
	return t, nil
}

// ownType leaves out the children.
func (n *node) ownType() *columnar.Type {
	t := &columnar.Type{Kind: n.kind, Required: n.encoding != nothing && n.encoding != union}
	t.Single = n.kind == columnar.Float && n.size == 4
	t.Nanos = n.perSecond == 1e9
	if n.kind == columnar.Decimal {
		t.Precision, t.Scale = n.precision, n.scale
	}
	return t
}
