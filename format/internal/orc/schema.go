package orc

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/format/internal/columnar"
)

// kind is a type, as the file numbers them.
type kind uint64

const (
	kindBoolean kind = iota
	kindByte
	kindShort
	kindInt
	kindLong
	kindFloat
	kindDouble
	kindString
	kindBinary
	kindTimestamp
	kindList
	kindMap
	kindStruct
	kindUnion
	kindDecimal
	kindDate
	kindVarchar
	kindChar
	kindInstant
)

var shownKinds = [...]columnar.Kind{
	kindBoolean: columnar.Bool, kindByte: columnar.Int, kindShort: columnar.Int, kindInt: columnar.Int, kindLong: columnar.Int,
	kindFloat: columnar.Float, kindDouble: columnar.Float, kindDecimal: columnar.Decimal,
	kindString: columnar.String, kindVarchar: columnar.String, kindChar: columnar.String, kindBinary: columnar.Binary,
	kindDate: columnar.Date, kindTimestamp: columnar.Timestamp, kindInstant: columnar.Instant,
	kindList: columnar.List, kindMap: columnar.List, kindStruct: columnar.Struct, kindUnion: columnar.Union,
}

const (
	maxPrecision = 38
	maxBranches  = 256 // a tag is a byte
)

var (
	errTypes = errors.New("its types do not form a tree")

	// acidFields wrap each row of a transactional Hive table.
	acidFields = []string{"operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"}
)

// storedType is the message of one type. The footer lists them parents first.
type storedType []byte

// node is a type, and the column that holds its values.
type node struct {
	id       int
	kind     kind
	children []*node
	shown    *columnar.Type
}

func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, child := range n.children {
		child.walk(visit)
	}
}

func (t *footer) buildSchema() (*node, error) {
	b := schemaBuilder{types: t.types}
	root, err := b.build(0)
	if err != nil {
		return nil, err
	}
	if len(b.nodes) != len(t.types) {
		return nil, errTypes
	}
	isNamed := func(field *columnar.Type, name string) bool { return strings.EqualFold(field.Name, name) }
	if t.hasACIDIndex || slices.EqualFunc(root.shown.Children, acidFields, isNamed) {
		// Such rows are events, and other files may undo them.
		return nil, columnar.Unsupported("the layout of a transactional (Hive ACID) table")
	}
	// The streams that such a column has in the clear hold masked stand-ins.
	for _, id := range t.encrypted {
		if id >= uint64(len(b.nodes)) {
			return nil, errMessage
		}
		hidden := b.nodes[id : id+1]
		if id == 0 && root.kind == kindStruct {
			hidden = root.children
		}
		for _, n := range hidden {
			n.shown.Kind, n.shown.Feature = columnar.Unreadable, "an encrypted column"
		}
	}
	return root, nil
}

type schemaBuilder struct {
	types []storedType
	nodes []*node
}

// build makes a node of the next type.
func (b *schemaBuilder) build(depth int) (*node, error) {
	if depth > columnar.MaxDepth {
		return nil, columnar.TooDeep()
	}
	if len(b.nodes) == len(b.types) {
		return nil, errTypes
	}
	n := &node{id: len(b.nodes), shown: &columnar.Type{}}
	b.nodes = append(b.nodes, n)
	subtypes, names, err := n.parse(b.types[n.id], len(b.types))
	if err != nil {
		return nil, err
	}
	for i, id := range subtypes {
		if id != uint64(len(b.nodes)) {
			return nil, errTypes
		}
		child, err := b.build(depth + 1)
		if err != nil {
			return nil, err
		}
		if n.kind == kindStruct {
			child.shown.Name = names[i]
		}
		n.children, n.shown.Children = append(n.children, child), append(n.shown.Children, child.shown)
	}
	n.shown.Single = n.kind == kindFloat
	if n.kind == kindMap {
		n.children[0].shown.Name, n.children[1].shown.Name = "key", "value"
		n.shown.Children = []*columnar.Type{{Kind: columnar.Struct, Required: true, Children: n.shown.Children}}
	}
	return n, nil
}

func (n *node) parse(message storedType, columns int) (subtypes []uint64, names []string, err error) {
	var precision, scale uint64
	err = eachField(message, func(f field) (err error) {
		switch f.number {
		case 1:
			n.kind = kind(f.value)
		case 2:
			subtypes, err = f.appendTo(subtypes, columns)
		case 3:
			if names = append(names, string(f.bytes)); len(names) > columns {
				return errTypes
			}
		case 5:
			precision = f.value
		case 6:
			scale = f.value
		}
		return err
	})
	switch shown := n.shown; {
	case err != nil:
	case n.kind >= kind(len(shownKinds)):
		shown.Kind, shown.Feature = columnar.Unreadable, fmt.Sprintf("the unknown ORC type %d", n.kind)
	case !n.kind.takes(len(subtypes), len(names)):
		err = errTypes
	case n.kind != kindDecimal:
		shown.Kind, shown.Tagged = shownKinds[n.kind], n.kind == kindUnion
		shown.Nanos = n.kind == kindTimestamp || n.kind == kindInstant
	case precision == 0 || precision > maxPrecision || scale > precision: // Hive 0.11 declared neither
		shown.Kind = columnar.Numeral
	default:
		shown.Kind, shown.Precision, shown.Scale = columnar.Decimal, int(precision), int(scale)
	}
	return subtypes, names, err
}

func (k kind) takes(children, names int) bool {
	switch k {
	case kindStruct:
		return children == names
	case kindList:
		return children == 1
	case kindMap:
		return children == 2
	case kindUnion:
		return children <= maxBranches
	default:
		return children == 0
	}
}
