package xml

import (
	"bytes"
	"regexp"

	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/internal/xmljson"
)

// starts are the "<" of a wide encoding with no byte order mark. A declaration cannot
// be read without them, as appendix F of XML 1.0 explains.
var starts = [...]struct{ bytes, encoding string }{
	{"<\x00\x00\x00", "UTF-32LE"}, {"\x00\x00\x00<", "UTF-32BE"}, {"<\x00", "UTF-16LE"}, {"\x00<", "UTF-16BE"},
}

var declaration = regexp.MustCompile(`^\s*<\?xml\s[^>]*`)

// encodingOf goes by the byte order mark, the option or the declaration. declared
// is its label if it was left to the declaration.
func encodingOf(head []byte, option string) (e decode.Encoding, declared string, err error) {
	if marked, ok := decode.Marked(head); ok {
		return marked, "", nil
	}
	for _, start := range &starts {
		if option == "" && bytes.HasPrefix(head, []byte(start.bytes)) {
			option = start.encoding
		}
	}
	if option != "" {
		e, err = decode.LookupEncoding(option)
		return e, "", err
	}
	declared = xmljson.LabelIn(declaration.Find(head))
	if e, err = decode.LookupEncoding(declared); err != nil {
		err = types.Errorf(types.CodeEncoding, "in the XML declaration, %v; the option Encoding overrides it", err)
	}
	return e, declared, err
}
