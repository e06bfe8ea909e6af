package parquet

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/format/internal/columnar"
	"github.com/penstock/penstock/internal/types"
)

// node is a type, with the levels that say where its values are. An entry of a
// leaf below it starts a value if it repeats at no more than repeated, and is
// defined to at least placed.
type node struct {
	*columnar.Type
	place
	defined  int32 // the definition level from which the value is not NULL
	inside   place // that of its children
	children []*node
	leaf     *leaf
}

type place struct {
	placed, repeated int32
	depth            int
}

// element is a field as the file declares it.
type element struct {
	*format.SchemaElement
	fields []*element
	column int        // of a leaf: its index among a row group's chunks
	arrow  *arrowType // of a leaf, if the file has an Arrow schema
}

func (e *element) isLeaf() bool { return len(e.fields) == 0 && e.Type.Valid }

func (e *element) is(r format.FieldRepetitionType) bool { return e.RepetitionType.V == r }

// schemaBuilder turns the footer's flat list of elements into nodes.
type schemaBuilder struct {
	Format
	footer   *footer
	calendar calendar
	rest     []format.SchemaElement
	leaves   int
	err      error
}

func newSchema(f *footer, options Format) (*node, error) {
	b := schemaBuilder{Format: options, footer: f, calendar: calendarOf(f), rest: f.Schema}
	root, err := b.nextElement(0)
	if err != nil {
		return nil, err
	}
	if len(b.rest) > 0 {
		return nil, errors.New("the schema has fields outside its root")
	}
	for _, group := range f.RowGroups {
		if group.NumRows > 0 && len(group.Columns) != b.leaves {
			return nil, fmt.Errorf("a row group has %d columns, and the schema %d", len(group.Columns), b.leaves)
		}
	}
	if err := attachArrowTypes(root, f); err != nil {
		return nil, err
	}
	n := b.structOf(root, newNode("", place{}, false))
	return n, b.err
}

func (b *schemaBuilder) nextElement(depth int) (*element, error) {
	if depth > 2*columnar.MaxDepth { // a list or a map takes two
		return nil, columnar.TooDeep()
	}
	if len(b.rest) == 0 {
		return nil, errors.New("the schema lacks some of its fields")
	}
	e := &element{SchemaElement: &b.rest[0], column: b.leaves}
	b.rest = b.rest[1:]
	if depth > 0 && !e.is(format.Required) && !e.is(format.Optional) && !e.is(format.Repeated) {
		return nil, fmt.Errorf("the field %s has the unknown repetition %d", types.Quote(e.Name), e.RepetitionType.V)
	}
	for range e.NumChildren.V {
		field, err := b.nextElement(depth + 1)
		if err != nil {
			return nil, err
		}
		e.fields = append(e.fields, field)
	}
	if depth > 0 && e.isLeaf() {
		b.leaves++
	}
	return e, nil
}

func newNode(name string, at place, optional bool) *node {
	n := &node{Type: &columnar.Type{Name: name, Required: !optional}, place: at, defined: at.placed}
	if optional {
		n.defined++
	}
	n.inside = place{n.defined, at.repeated, at.depth + 1}
	return n
}

func (n *node) add(child *node) *node {
	n.children, n.Children = append(n.children, child), append(n.Children, child.Type)
	return n
}

// repeat makes n a List or a Map.
func (n *node) repeat(kind columnar.Kind) {
	n.Kind = kind
	n.inside.placed++
	n.inside.repeated++
}

func (n *node) refuse(feature string) *node {
	n.Kind, n.Feature = columnar.Unreadable, feature
	return n
}

// field takes a repeated element that no list claims for a list of itself.
func (b *schemaBuilder) field(e *element, at place) *node {
	if !e.is(format.Repeated) {
		return b.value(e, at)
	}
	list := newNode(e.Name, at, false)
	list.repeat(columnar.List)
	return list.add(b.value(e, list.inside))
}

// value describes one occurrence of an element.
func (b *schemaBuilder) value(e *element, at place) *node {
	n := newNode(e.Name, at, e.is(format.Optional))
	if at.depth > columnar.MaxDepth {
		b.err = columnar.TooDeep()
		return n
	}
	if e.isLeaf() {
		return b.leafOf(e, n)
	}
	if len(e.fields) == 0 {
		return n.refuse("a group with no fields")
	}
	item := e.fields[0]
	repeats := len(e.fields) == 1 && item.is(format.Repeated)
	switch annotationOf(e.SchemaElement).(type) {
	case *format.VariantType:
		return b.variantOf(e, n)
	case *format.ListType:
		if repeats {
			return b.listOf(item, n)
		}
	case *format.MapType:
		if repeats {
			return b.mapOf(item, n)
		}
	}
	return b.structOf(e, n)
}

func (b *schemaBuilder) structOf(e *element, n *node) *node {
	n.Kind = columnar.Struct
	for _, field := range e.fields {
		n.add(b.field(field, n.inside))
	}
	return n
}

func (b *schemaBuilder) variantOf(e *element, n *node) *node {
	// Within a VARIANT, bytes with no logical type are never an old writer's text.
	asText := b.BinaryAsText
	b.BinaryAsText = false
	b.structOf(e, n)
	b.BinaryAsText = asText
	if !n.IsVariantLayout() {
		return n.refuse("a VARIANT whose fields are not metadata, value and typed_value")
	}
	n.Kind = columnar.Variant
	return n
}

// listOf follows the format's rules for older lists, in which the repeated
// field is itself the element, and not a wrapper around it.
func (b *schemaBuilder) listOf(item *element, n *node) *node {
	n.repeat(columnar.List)
	if len(item.fields) != 1 || item.fields[0].is(format.Repeated) || item.Name == "array" || item.Name == n.Name+"_tuple" {
		return n.add(b.value(item, n.inside))
	}
	return n.add(b.value(item.fields[0], n.inside))
}

// mapOf reads a map that has no values as a list of its keys.
func (b *schemaBuilder) mapOf(entry *element, n *node) *node {
	switch len(entry.fields) {
	case 1:
		n.repeat(columnar.List)
	case 2:
		n.repeat(columnar.Map)
	default:
		return n.refuse("a map whose entries are not keys and values")
	}
	for _, field := range entry.fields {
		n.add(b.field(field, n.inside))
	}
	return n
}

func (b *schemaBuilder) leafOf(e *element, n *node) *node {
	n.leaf = &leaf{column: e.column, physical: e.Type.V}
	switch e.Type.V {
	case format.Int32, format.Float:
		n.leaf.width = 4
	case format.Int64, format.Double:
		n.leaf.width = 8
	case format.Int96:
		n.leaf.width = 12
	case format.FixedLenByteArray:
		if n.leaf.width = int(e.TypeLength.V); n.leaf.width <= 0 {
			return n.refuse(fmt.Sprintf("byte arrays of the fixed length %d", n.leaf.width))
		}
	case format.Boolean, format.ByteArray:
	default:
		return n.refuse(fmt.Sprintf("the unknown physical type %d", e.Type.V))
	}
	for _, group := range b.footer.RowGroups {
		if group.NumRows == 0 {
			continue
		}
		if feature := group.Columns[e.column].obstacle(); feature != "" {
			return n.refuse(feature)
		}
	}
	annotation := annotationOf(e.SchemaElement)
	if !b.interpret(n, annotation) {
		return n.refuse(fmt.Sprintf("the logical type %s on %s", annotation, e.Type.V))
	}
	if e.arrow != nil {
		b.refine(n, annotation, e.arrow)
	}
	return n
}
