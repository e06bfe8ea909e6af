package columnar

import (
	"unicode/utf8"

	"github.com/penstock/penstock/internal/types"
)

// Kind is what a file says that a value is.
type Kind uint8

// The kinds, each with the part of an Array that holds it.
const (
	Null       Kind = iota // Bools, all NULL
	Bool                   // Bools
	Int                    // Int64s
	Float                  // Floats
	Decimal                // unscaled: Int64s up to 18 digits, else Decimals. It serves unsigned 64-bit integers too
	Numeral                // Bytes: a JSON number, for decimals of over 38 digits or of no fixed scale
	String                 // Bytes, which are checked later
	JSON                   // Bytes, likewise
	Binary                 // Bytes
	Date                   // Int32s: days since 1970
	Time                   // Int64s and Extras: since midnight
	Timestamp              // Int64s and Extras: a wall clock
	Instant                // Int64s and Extras: since 1970, in UTC
	List                   // Offsets into its one child
	Map                    // Offsets into its two children, the keys and the values
	Struct                 // Offsets into all its children, which have a row for each of its own that is not NULL
	Union                  // Int64s: a child and a row of that, by AppendBranch
	Variant                // as a Struct, whose fields are those of Parquet's VARIANT: see IsVariantLayout
	Unreadable             // nothing: a file fails if this is in a field that is wanted
)

// MaxDepth limits the nesting of a file's types. A format must check it as it
// builds them.
const MaxDepth = 100

// Type is a node of a file's schema.
type Type struct {
	Name     string // as a field of a Struct
	Kind     Kind
	Required bool // it is never NULL
	Children []*Type

	Precision, Scale int    // of a Decimal: 1 to 38, and 0 to Precision
	Single           bool   // a Float was widened from 32 bits
	Nanos            bool   // a time can have digits beyond the microsecond
	Offsets          bool   // an Instant can have an offset from UTC
	Tagged           bool   // a Union becomes {"tag":n,"value":v}, and not just v
	Feature          string // what makes it Unreadable, such as "an encrypted column"
}

// Fields returns the top-level fields of a schema. One that is no Struct is a
// single field.
func (t *Type) Fields() []*Type {
	if t.Kind == Struct {
		return t.Children
	}
	only := *t
	only.Name = "value"
	return []*Type{&only}
}

// Natural returns the column type that holds every value of t.
func (t *Type) Natural() types.Type {
	switch t.Kind {
	case Decimal:
		if t.Scale <= types.MaxScale {
			return types.Type{Kind: types.Number, Precision: t.Precision, Scale: t.Scale}
		}
		return types.Of(types.Varchar)
	case Bool:
		return types.Of(types.Boolean)
	case Int:
		return types.Of(types.Int)
	case Float:
		return types.Of(types.Float)
	case Binary:
		return types.Of(types.Binary)
	case Date:
		return types.Of(types.Date)
	case Time:
		return t.timeType(types.Time)
	case Timestamp:
		return t.timeType(types.TimestampNTZ)
	case Instant:
		if t.Offsets {
			return t.timeType(types.TimestampTZ)
		}
		return t.timeType(types.TimestampLTZ)
	case List:
		return types.Of(types.Array)
	case Map, Struct:
		return types.Of(types.Object)
	case JSON, Union, Variant:
		return types.Of(types.Variant)
	default:
		return types.Of(types.Varchar)
	}
}

func (t *Type) timeType(k types.Kind) types.Type {
	if t.Nanos {
		return types.Finest(k)
	}
	return types.Of(k)
}

// stored returns a column type with the layout of t's arrays.
func (t *Type) stored() types.Type {
	switch t.Kind {
	case Null:
		return types.Of(types.Boolean)
	case Union:
		return types.Of(types.Int)
	case Decimal:
		return types.Type{Kind: types.Number, Precision: t.Precision, Scale: t.Scale}
	default:
		return t.Natural()
	}
}

func (t *Type) hasOffsets() bool {
	return t.Kind == List || t.Kind == Map || t.Kind == Struct || t.Kind == Variant
}

// unreadable returns the first feature within t that is not read, if any.
func (t *Type) unreadable() string {
	if t.Kind == Unreadable {
		return t.Feature
	}
	if !utf8.ValidString(t.Name) {
		return "a field whose name is not UTF-8"
	}
	if feature := t.repeatedName(); feature != "" {
		return feature
	}
	for _, child := range t.Children {
		if feature := child.unreadable(); feature != "" {
			return feature
		}
	}
	return ""
}

// repeatedName describes what keeps a Struct from being a JSON object, if anything.
func (t *Type) repeatedName() string {
	if t.Kind != Struct {
		return ""
	}
	seen := make(map[string]bool, len(t.Children))
	for _, field := range t.Children {
		if seen[field.Name] {
			return "two fields named " + types.Quote(field.Name)
		}
		seen[field.Name] = true
	}
	return ""
}

func (t *Type) nodes() int {
	n := 1
	for _, child := range t.Children {
		n += child.nodes()
	}
	return n
}
