package text

import (
	"bytes"
	"io"
	"slices"
	"strings"
)

// DOS programs end a text file with Ctrl-Z, and programs that write whole blocks
// fill the last block with NUL or Ctrl-Z. Neither is part of a record.
const (
	ctrlZ        = 0x1a
	paddingBytes = "\x00\x1a"
	// mostPadding bounds the bytes that are held back. A longer run is data.
	mostPadding = 1 << 20
)

// TrimPadding returns the whole text of a file without the padding at its end.
func TrimPadding(text []byte) []byte {
	body := bytes.TrimRight(text, paddingBytes)
	return text[:len(body)+paddingStart(text[len(body):], endsLine(body))]
}

// paddingStart takes the run of paddingBytes that ends a file. NULs that follow
// no line end belong to the last field, or show that the file was never written.
func paddingStart(run []byte, afterLine bool) int {
	if afterLine {
		return 0
	}
	if i := bytes.IndexByte(run, ctrlZ); i >= 0 {
		return i
	}
	return len(run)
}

func endsLine(text []byte) bool {
	return bytes.HasSuffix(text, []byte("\n")) || bytes.HasSuffix(text, []byte("\r"))
}

// mayBePadded reports whether the format gives paddingBytes no meaning at the end of a file.
func (o *Options) mayBePadded() bool {
	return o.HasLines && !strings.ContainsAny(o.Delimiters, paddingBytes)
}

// paddingTrimmer is TrimPadding for a file that comes in pieces. It holds back
// the paddingBytes that end a piece until it knows whether text follows them.
type paddingTrimmer struct {
	held      []byte
	afterLine bool // a line end comes before held
	tooLong   bool // the run has passed mostPadding
}

// trim takes each piece in order. It copies a piece only to give back what it held.
func (t *paddingTrimmer) trim(p *piece) {
	data := (*p.buffer)[p.start:p.end]
	body := bytes.TrimRight(data, paddingBytes)
	var before, after []byte
	if len(body) > 0 {
		before = t.held
		*t = paddingTrimmer{afterLine: endsLine(body)}
	}
	t.held = append(t.held, data[len(body):]...)
	t.tooLong = t.tooLong || len(t.held) > mostPadding
	switch {
	case p.err == io.EOF && !t.tooLong: //nolint:errorlint // only a bare io.EOF is a clean end
		after = t.held[:paddingStart(t.held, t.afterLine)]
	case p.err != nil || t.tooLong:
		after, t.held = t.held, nil
	}
	p.end = p.start + len(body)
	if len(before)+len(after) > 0 {
		*p.buffer = slices.Concat((*p.buffer)[:p.start], before, body, after)
		p.end = len(*p.buffer)
	}
}
