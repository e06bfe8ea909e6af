package sniff

import (
	"bytes"
	"encoding/xml"
	"io"
	"slices"
)

// root is what the sample shows of the top-level elements of XML.
type root struct {
	count    int
	children int
	name     xml.Name // of the first child
	hasData  bool     // attributes or text of its own
	mixed    bool     // its children have several names
	nested   bool     // some child has children or attributes
}

// HasOuterElement reports whether XML is a list of records: its one root holds nothing
// but elements of one name that have parts, and so do the other files of its load.
// The number of those elements does not count, since that varies from file to file.
func (s *Sample) HasOuterElement() (bool, error) {
	r := s.readRoot()
	isList := r.count == 1 && !r.hasData && !r.mixed && r.nested
	isEmpty := r.count == 1 && !r.hasData && r.children == 0
	s.Habits.XMLLists = isList
	s.Habits.XMLDocuments = !isList && !isEmpty
	if s.Habits.XMLDocuments {
		return false, nil
	}
	habits, err := s.source.LoadHabits()
	return (isList || habits.XMLLists) && !habits.XMLDocuments, err
}

func (s *Sample) readRoot() (r root) {
	const mostChildren = 1000
	decoder := xml.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(s.Text, []byte("_"))))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	for depth := 0; r.children < mostChildren; {
		token, err := decoder.RawToken()
		if err != nil {
			break // at the sample's end, or at a fault that the parser will place
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
			r.addElement(token, depth)
		case xml.EndElement:
			depth--
		case xml.CharData:
			r.hasData = r.hasData || depth == 1 && len(bytes.TrimSpace(token)) > 0
		}
	}
	return r
}

func (r *root) addElement(e xml.StartElement, depth int) {
	hasAttributes := slices.ContainsFunc(e.Attr, func(a xml.Attr) bool {
		return a.Name.Space != "xmlns" && a.Name.Space != "xsi" && a.Name.Local != "xmlns"
	})
	switch depth {
	case 1:
		r.count++
		r.hasData = r.hasData || hasAttributes
	case 2:
		if r.children == 0 {
			r.name = e.Name
		}
		r.children++
		r.mixed = r.mixed || e.Name != r.name
		r.nested = r.nested || hasAttributes
	default:
		r.nested = true
	}
}
