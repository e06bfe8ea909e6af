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
	pieces.Split(wholeLines)
	for more := true; more && pieces.Scan(); {
		more = visit(pieces.Bytes())
	}
	return in.Failure()
}

func wholeLines(data []byte, atEOF bool) (advance int, lines []byte, err error) {
	end := bytes.LastIndexAny(data, "\r\n") + 1
	if atEOF {
		end = len(data)
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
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
