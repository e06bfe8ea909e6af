package format

import (
	"github.com/penstock/penstock/format/internal/xml"
	"github.com/penstock/penstock/internal/parse"
)

// XML is elements one after another, or one that holds them. Each is a record,
// and goes to a single VARIANT or OBJECT column as a JSON object:
//
//	<book id="7"><title>Emma</title></book>
//	{"@":"book","@id":7,"$":{"@":"title","$":"Emma"},"title":0}
//
// The key "@" is the tag, "@name" an attribute, and "$" the content: a scalar
// for text, an object for one child, and otherwise an array. Each child's tag is
// a key too, with its position in the content, or an array of positions.
//
// Bad syntax fails the file. External entities and DTDs are never read.
type XML struct {
	// StripOuterElement makes a record of each child of a top-level element.
	StripOuterElement bool
	// PreserveSpace keeps the white space around an element's text.
	PreserveSpace bool
	// DisableAutoConvert keeps all text as strings. Otherwise true, false and
	// what JSON would take for a number become those.
	DisableAutoConvert bool

	Compression Compression
	// Encoding is a name as for [CSV]. A byte order mark overrides it. With
	// neither, the XML declaration decides, or else the text is UTF-8.
	Encoding string
	// ReplaceInvalid puts U+FFFD for each invalid byte, rather than reject its row.
	ReplaceInvalid bool
	// KeepBOM reads a byte order mark as data, which is bad syntax.
	KeepBOM bool
}

func (f XML) parser(plan *parse.Plan) (parse.Parser, error) {
	return xml.New(xml.Options{
		StripOuterElement: f.StripOuterElement, PreserveSpace: f.PreserveSpace, DisableAutoConvert: f.DisableAutoConvert,
		Compression: string(f.Compression), Encoding: f.Encoding, ReplaceInvalid: f.ReplaceInvalid, KeepBOM: f.KeepBOM,
	}, plan)
}

func (XML) traits() parse.Traits { return parse.Traits{Shape: parse.WholeValue} }
