// Package sniff tells from a file's first bytes how it is to be read.
package sniff

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/filetype"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

const sampleSize = 1 << 20

// Sample is the start of a file.
type Sample struct {
	// Format is CSV, JSON, XML, Parquet, ORC or Avro.
	Format      filetype.Kind
	Compression string
	Text        []byte // in UTF-8, with no byte order mark
	Whole       bool   // Text is all of the file
	Warnings    []string
	// Doubt is the warning that the names were a guess. A table that is made
	// from those names would seem to confirm it.
	Doubt string
	// Habits are those that the file has been found to show.
	Habits parse.Habits

	source   parse.Source
	encoding decode.Encoding
}

// Take reads a sample, and leaves the source as if it had not been read. It
// detects the compression if that is empty. A file that cannot be read at all
// gives a *types.Error.
func Take(ctx context.Context, source *parse.Source, compression, encodingName string) (*Sample, error) {
	encoding, err := decode.LookupEncoding(encodingName)
	if err != nil {
		return nil, err
	}
	tapped, taken := *source, new(bytes.Buffer)
	if source.ReaderAt == nil {
		tapped.Reader, source.Reader = io.TeeReader(source.Reader, taken), io.MultiReader(taken, source.Reader)
	}
	in := decode.NewInput(ctx, tapped, nil)
	defer in.Close()
	head, err := in.Head()
	if err != nil {
		return nil, err
	}
	s := &Sample{Compression: decode.Settle(compression, head, source.Name)}
	plain, err := in.Sequence(s.Compression)
	if err != nil {
		return nil, err
	}
	head, _ = plain.Peek(decode.HeadSize)
	_, isMarked := decode.Marked(head)
	declared := isMarked || encodingName != ""
	encoding = encoding.For(head)
	switch kind := filetype.Of(head); {
	case kind.HasSchema():
		s.Format = kind
		return s, nil
	case kind.IsWideText():
		if err := encoding.CheckWide(kind); err != nil {
			return nil, err
		}
	case kind.IsCompressed() && s.Compression != filetype.NoneName:
		return nil, types.Errorf(types.CodeUnreadable, "once decompressed, the file is still %s; unpack it first", kind)
	case kind != filetype.Unknown:
		return nil, types.Errorf(types.CodeUnreadable, "this is %s, which is not supported; unpack it, or save it as CSV", kind)
	}
	if err := decode.CheckEnding(head, source.Name); err != nil && s.Compression == filetype.NoneName && !declared {
		return nil, err
	}
	s.source, s.encoding = *source, encoding
	if err := s.setText(s.read(plain, source.Size), encoding); err != nil {
		return nil, err
	}
	err = s.setFormat(source.Name, declared)
	if failure := in.Failure(); failure != nil {
		return nil, failure
	}
	// A line with no end in sight tells nothing, and each dialect would read it all.
	if !s.Whole && lacksLines(s.Text) {
		s.Text = s.Text[:min(len(s.Text), max(bytes.LastIndexByte(s.Text, '\n'), bytes.LastIndexByte(s.Text, '\r'))+sampleSize)]
	}
	return s, err
}

// read leaves a fault of the compression for the parser, which can place it.
func (s *Sample) read(plain *bufio.Reader, storedSize int64) (stored []byte) {
	size := 2 * sampleSize
	if storedSize > 0 {
		size = int(min(storedSize+1, sampleSize))
	}
	for {
		stored = slices.Grow(stored, size-len(stored))
		n, err := decode.Fill(plain, stored[len(stored):size])
		stored, s.Whole = stored[:len(stored)+n], err == io.EOF //nolint:errorlint // only a bare io.EOF is a clean end
		if err != nil || size >= sampleSize && (size >= text.MaxRecordSize || !lacksLines(stored)) {
			return stored
		}
		size = min(2*size, text.MaxRecordSize)
	}
}

// lacksLines reports whether CSV would need more, to see a header and a record.
func lacksLines(stored []byte) bool {
	return filetype.OfText(stored) == filetype.PlainText &&
		max(bytes.Count(stored, []byte("\n")), bytes.Count(stored, []byte("\r"))) < 2
}

// setFormat takes any bytes for text if their encoding was declared.
func (s *Sample) setFormat(name string, declared bool) error {
	switch kind := filetype.OfText(s.Text); {
	case kind == filetype.JSON || kind == filetype.XML:
		s.Format = kind
	case isBinary(s.Text) && !declared:
		return types.Errorf(types.CodeUnreadable, "this is neither text nor Parquet, ORC or Avro: it may be corrupt, "+
			"or text with NUL bytes that needs its Encoding, such as UTF16LE or UTF8, "+
			"or compressed with Brotli or raw deflate, which need a name that ends in .br or .raw_deflate")
	default:
		s.Format = namedFormat(name)
	}
	return nil
}

func (s *Sample) setText(stored []byte, encoding decode.Encoding) (err error) {
	s.Text = stored
	if !encoding.IsUTF8() {
		s.Text, err = io.ReadAll(encoding.NewReader(bytes.NewReader(stored)))
	}
	s.Text = bytes.TrimPrefix(s.Text, []byte("\ufeff"))
	if s.Whole {
		s.Text = text.TrimPadding(s.Text)
	}
	return err
}

// CutTrailer leaves out the last lines, if the sample reaches them.
func (s *Sample) CutTrailer(lines int) {
	for ; s.Whole && lines > 0 && len(s.Text) > 0; lines-- {
		s.Text = s.Text[:bytes.LastIndexAny(bytes.TrimRight(s.Text, " \t\r\n"), "\r\n")+1]
	}
}

// namedFormat lets broken JSON or XML fail as that, and not load as CSV.
func namedFormat(name string) filetype.Kind {
	for _, ending := range slices.Backward(strings.Split(strings.ToLower(path.Base(name)), ".")[1:]) {
		switch ending {
		case "json", "jsonl", "ndjson", "geojson":
			return filetype.JSON
		case "xml":
			return filetype.XML
		case "csv", "tsv", "txt":
			return filetype.CSV
		}
	}
	return filetype.CSV
}

// isBinary allows for a few stray control characters, and for fields that are padded with NUL.
func isBinary(sample []byte) bool {
	usual := uint32(1<<'\t' | 1<<'\n' | 1<<'\v' | 1<<'\f' | 1<<'\r' | 1<<0x01 | 1<<0x1b | 1<<0x1e | 1<<0x1f)
	sample = sample[:min(len(sample), 4<<10)]
	if startsWithPlainLine(sample) {
		usual |= 1 << 0x00
	}
	controls := 0
	for _, b := range sample {
		if b < ' ' && usual>>b&1 == 0 {
			controls++
		}
	}
	return controls > 2 && controls > len(sample)/20
}

// startsWithPlainLine is false of UTF-16 and UTF-32, whose line ends have a NUL on one side.
func startsWithPlainLine(sample []byte) bool {
	end := bytes.IndexAny(sample, "\r\n")
	return end > 0 && filetype.OfText(sample[:min(end+2, len(sample))]) != filetype.Unknown
}

func (s *Sample) warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

func (s *Sample) doubt(format string, args ...any) {
	s.warn(format, args...)
	s.Doubt = s.Warnings[len(s.Warnings)-1]
}
