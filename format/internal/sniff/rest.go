package sniff

import (
	"bufio"
	"bytes"
	"context"
	"io"

	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/format/internal/text"
)

// CanReadOn reports whether the file goes on after the sample, and can be read twice.
func (s *Sample) CanReadOn() bool { return !s.Whole && s.source.ReaderAt != nil }

// readOn hands all of the file's text to visit, in pieces of whole lines, until that
// returns false. It stops at a fault of the data, which the parser will place.
func (s *Sample) readOn(ctx context.Context, visit func(lines []byte) bool) error {
	in := decode.NewInput(ctx, s.source, nil)
	defer in.Close()
	plain, err := in.Sequence(s.Compression)
	if err != nil {
		return err
	}
	var decoded io.Reader = plain
	if !s.encoding.IsUTF8() {
		decoded = s.encoding.NewReader(plain)
	}
	pieces := bufio.NewScanner(decoded)
	pieces.Buffer(make([]byte, sampleSize), text.MaxRecordSize)
	pieces.Split(wholeLines())
	for more := true; more && pieces.Scan(); {
		more = visit(pieces.Bytes())
	}
	return in.Failure()
}

// wholeLines cuts after the last line end. A scanner offers a long line again after
// each read, so only the new bytes are searched.
func wholeLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (advance int, lines []byte, err error) {
		if atEOF && len(data) > 0 {
			searched = 0
			return len(data), data, nil
		}
		last := bytes.LastIndexAny(data[searched:], "\r\n")
		if last < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		end := searched + last + 1
		searched = len(data) - end
		return end, data[:end], nil
	}
}

// lastLines returns the end of a file that CanReadOn, from the start of a line.
func (s *Sample) lastLines(ctx context.Context) ([]byte, error) {
	const size = 64 << 10
	var tail []byte
	var err error
	if s.Compression == "NONE" && s.encoding.IsUTF8() {
		tail = make([]byte, min(size, s.source.Size))
		err = decode.ReadRange(s.source.ReaderAt, tail, s.source.Size-int64(len(tail)))
	} else {
		err = s.readOn(ctx, func(lines []byte) bool {
			tail = append(tail, lines[max(len(lines)-size, 0):]...)
			tail = tail[max(len(tail)-size, 0):]
			return true
		})
	}
	return text.TrimPadding(tail[bytes.IndexAny(tail, "\r\n")+1:]), err
}
