// Package avro reads Avro object container files: a header with the schema, and
// then blocks of rows, each compressed by itself and followed by a sync marker.
package avro

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/penstock/penstock/format/internal/columnar"
	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/internal/filetype"
	"github.com/penstock/penstock/internal/types"
)

const (
	magic = "Obj\x01"

	maxHeaderSize = 16 << 20
	maxBlockSize  = 256 << 20 // both stored and decompressed

	// A part takes blocks until it has this many bytes or blocks.
	partSize, partBlocks = 512 << 10, 4 << 10
)

// Format is Avro under a compression of the whole file.
type Format struct{ Compression string }

// Kind implements columnar.Format.
func (Format) Kind() filetype.Kind { return filetype.Avro }

// file reads blocks as they are stored, and leaves the rest to its parts.
type file struct {
	in     *decode.Input
	stream *bufio.Reader
	sync   [16]byte
	codec  codec
	layout
	calendar calendar

	blocks int   // read so far
	end    error // what follows them
}

// Open implements columnar.Format.
func (format Format) Open(in *decode.Input) (columnar.File, error) {
	stream, err := in.Sequence(format.Compression)
	if err != nil {
		return nil, err
	}
	f := &file{in: in, stream: stream}
	metadata, err := f.readHeader()
	if err != nil {
		return nil, err
	}
	if f.codec, err = codecNamed(metadata["avro.codec"]); err != nil {
		return nil, err
	}
	root, err := parseSchema(metadata["avro.schema"])
	if err != nil {
		return nil, err
	}
	f.calendar = calendarOf(metadata)
	f.layout, err = layOut(root)
	return f, err
}

func (f *file) readHeader() (map[string]string, error) {
	if head, _ := f.stream.Peek(decode.HeadSize); !bytes.HasPrefix(head, []byte(magic)) { // Sequence has seen any error
		return nil, notContainer(head)
	}
	_, _ = f.stream.Discard(len(magic))
	metadata, room := map[string]string{}, int64(maxHeaderSize)
	for {
		count, err := f.long()
		if count < 0 && err == nil {
			count = -count
			_, err = f.long() // their size
		}
		if err != nil {
			return nil, err
		}
		if count == 0 {
			_, err = io.ReadFull(f.stream, f.sync[:])
			return metadata, err
		}
		for range uint64(count) {
			key, err := f.headerText(&room)
			if err != nil {
				return nil, err
			}
			if metadata[key], err = f.headerText(&room); err != nil {
				return nil, err
			}
		}
	}
}

func (f *file) headerText(room *int64) (string, error) {
	const overhead = 32
	size, err := f.long()
	switch {
	case err != nil:
		return "", err
	case size < 0:
		return "", errNegativeLength
	case size > *room-overhead:
		return "", columnar.TooLarge("the Avro header, unless it is corrupt,", maxHeaderSize)
	}
	*room -= size + overhead
	text, err := f.appendNext(nil, int(size))
	return string(text), err
}

// notContainer names the framings that messages have, neither of which includes a schema.
func notContainer(head []byte) error {
	const mend = "which does not include its schema; only object container files can be loaded"
	switch {
	case len(head) >= 10 && head[0] == 0xc3 && head[1] == 1:
		return types.Errorf(types.CodeUnreadable, "this is a message in Avro's single-object encoding, %s", mend)
	case len(head) >= 5 && head[0] == 0 && head[1] == 0 && binary.BigEndian.Uint32(head[1:]) > 0:
		return types.Errorf(types.CodeUnreadable, "this seems to be a message framed for a Schema Registry (schema id %d), %s",
			binary.BigEndian.Uint32(head[1:]), mend)
	case bytes.HasPrefix(head, []byte("Obj\x00")):
		return columnar.Unsupported("the container format of Avro 1.2 and earlier")
	}
	return errors.New(`it does not start with "Obj", as an object container file does`)
}

func (f *file) Schema() *columnar.Type { return f.schema }

func (f *file) NextPart(fields []int) (columnar.Part, error) {
	p := newPart(f, fields)
	for f.end == nil && len(p.stored) < partSize && len(p.blocks) < partBlocks {
		if _, f.end = f.stream.Peek(1); f.end != nil {
			break
		}
		f.blocks++
		if err := f.readBlock(p); err != nil {
			f.end = inBlock(f.blocks, err)
		}
	}
	if len(p.blocks) == 0 {
		p.Close()
		return nil, f.end
	}
	return p, nil
}

func inBlock(number int, err error) error { return fmt.Errorf("block %d: %w", number, err) }

func (f *file) readBlock(p *part) error {
	rows, err := f.long()
	if err != nil {
		return err
	}
	size, err := f.long()
	switch {
	case err != nil:
		return err
	case rows < 0 || size < 0:
		return errNegativeLength
	case size > maxBlockSize:
		return errBlockSize()
	}
	f.in.AwaitTurnFor(int(size))
	start := len(p.stored)
	if p.stored, err = f.appendNext(p.stored, int(size)+len(f.sync)); err != nil {
		return err
	}
	end := start + int(size)
	if !bytes.Equal(p.stored[end:], f.sync[:]) {
		return errors.New("its sync marker is not the header's")
	}
	p.blocks = append(p.blocks, block{number: f.blocks, rows: rows, start: start, end: end})
	return nil
}

func errBlockSize() error {
	return columnar.TooLarge("an Avro block, unless it is corrupt,", maxBlockSize)
}

func (f *file) long() (int64, error) { return binary.ReadVarint(f.stream) }

// appendNext grows dst only as the bytes prove to be there.
func (f *file) appendNext(dst []byte, n int) ([]byte, error) {
	for n > 0 {
		step := min(n, max(len(dst), partSize))
		dst = slices.Grow(dst, step)[:len(dst)+step]
		if _, err := io.ReadFull(f.stream, dst[len(dst)-step:]); err != nil {
			return dst, err
		}
		n -= step
	}
	return dst, nil
}
