package decode

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

const (
	invalidByte = 0xff // never part of UTF-8
	replacement = "\ufffd"
)

// strictDecoder keeps bad input invalid. The decoders of x/text write U+FFFD for
// it, which would load in silence. With invalidByte in that place, a parser
// rejects the row as it does for bad UTF-8.
type strictDecoder struct {
	transform.Transformer
	// spelling is U+FFFD in the encoding, for a file that really holds that character.
	// Only Unicode's encodings and GB18030 have one, and their decoders are stateless.
	spelling []byte
}

func newStrictDecoder(e encoding.Encoding) strictDecoder {
	spelling, err := e.NewEncoder().Bytes([]byte(replacement))
	if err != nil { // the encoding lacks the character
		spelling = nil
	}
	return strictDecoder{e.NewDecoder(), spelling}
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = d.Transformer.Transform(dst, src, atEOF)
	if !bytes.Contains(dst[:nDst], []byte(replacement)) {
		return nDst, nSrc, err
	}
	kept := dst[:0]
	scratch := make([]byte, utf8.UTFMax)
	for rest := dst[:nDst]; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		isInvalid := r == utf8.RuneError
		if d.spelling != nil {
			isInvalid = isInvalid && !bytes.HasPrefix(src, d.spelling)
			// Keep src in step: given room for one character, the decoder takes one.
			_, used, _ := d.Transformer.Transform(scratch[:size], src, atEOF)
			src = src[used:]
		}
		if isInvalid {
			kept = append(kept, invalidByte)
		} else {
			kept = append(kept, rest[:size]...)
		}
		rest = rest[size:]
	}
	return len(kept), nSrc, err
}
