// Package encode writes rows as CSV or JSON that loads back equal under the
// same options. A value that they cannot spell so is an error.
package encode

import (
	"bytes"
	"cmp"
	"fmt"
	"io"

	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/filetype"
	"github.com/penstock/penstock/internal/types"
)

const (
	bufferSize    = 256 << 10
	byteOrderMark = "\ufeff"
)

// syntax is a text format bound to some columns.
type syntax struct {
	extension string
	header    []byte
	// record appends one row, with its delimiter.
	record func(dst []byte, b *column.Batch, row int) ([]byte, error)
}

// Writer writes files one after another: Begin, Write until it is full, End.
type Writer struct {
	syntax
	codec   *codec
	keepBOM bool

	compressor compressor
	file       counter
	limit      int64
	empty      bool   // the file has no row yet
	buffer     []byte // text that the compressor has not had
	unflushed  int64  // text that it has had, and may still hold
	written    int64  // text of all files
}

func newWriter(s syntax, o text.Options) (*Writer, error) {
	encoding, err := decode.LookupEncoding(o.Encoding)
	if err != nil || !encoding.IsUTF8() {
		return nil, fmt.Errorf("the option Encoding is %s, and files are written only in UTF-8", types.Quote(o.Encoding))
	}
	codec, err := codecNamed(o.Compression)
	return &Writer{syntax: s, codec: codec, keepBOM: o.KeepBOM}, err
}

func printers(columns []types.Column, o convert.Options) ([]convert.Printer, error) {
	all := make([]convert.Printer, len(columns))
	for i, c := range columns {
		converter, err := convert.New(c.Type, o)
		if err != nil {
			return nil, err
		}
		all[i] = converter.Printer()
	}
	return all, nil
}

// Extension returns the usual end of a file's name, such as ".csv.gz".
func (w *Writer) Extension() string { return w.extension + w.codec.extension }

// Written returns the bytes of the files that have ended, before compression.
func (w *Writer) Written() int64 { return w.written }

// Begin starts a file that is to stay within limit bytes.
func (w *Writer) Begin(file io.Writer, limit int64) (err error) {
	w.file, w.limit, w.empty = counter{Writer: file}, limit, true
	w.buffer, w.unflushed = append(w.buffer[:0], w.header...), 0
	if w.compressor == nil {
		w.compressor, err = w.codec.open(&w.file)
	} else {
		w.compressor.Reset(&w.file)
	}
	return err
}

// Write adds the rows of b from row on, and returns the first that it did not
// write: one at fault, or one for which the file has no room. A file's first
// row always has room.
func (w *Writer) Write(b *column.Batch, row int) (_ int, err error) {
	for ; row < b.Rows; row++ {
		start := len(w.buffer)
		if w.buffer, err = w.record(w.buffer, b, row); err != nil {
			return row, err
		}
		size := len(w.buffer) - start
		if size > text.MaxRecordSize {
			return row, fmt.Errorf("its text is over the record size limit of %d MiB; leave out its largest column", text.MaxRecordSize>>20)
		}
		if w.empty {
			w.empty = false
			w.protectBOM()
		} else if w.room() < 0 {
			record := w.buffer[start:]
			w.buffer = w.buffer[:start]
			if ok, err := w.makeRoom(size); !ok {
				return row, err
			}
			w.buffer = append(w.buffer, record...)
		}
		if len(w.buffer) >= bufferSize {
			if err := w.drain(); err != nil {
				return row, err
			}
		}
	}
	return row, nil
}

// protectBOM puts a byte order mark, for readers to drop, before text that starts with one.
func (w *Writer) protectBOM() {
	if !w.keepBOM && bytes.HasPrefix(w.buffer, []byte(byteOrderMark)) {
		w.buffer = append([]byte(byteOrderMark), w.buffer...)
	}
}

// room returns the bytes left if the text that is not yet in the file does not compress.
func (w *Writer) room() int64 {
	return w.limit - w.file.size - w.unflushed - int64(len(w.buffer)+w.codec.overhead)
}

// makeRoom learns the file's true size. Each flush costs some compression, so
// a file that is nearly full counts as full.
func (w *Writer) makeRoom(size int) (ok bool, err error) {
	if err := cmp.Or(w.drain(), w.compressor.Flush()); err != nil {
		return false, err
	}
	w.unflushed = 0
	return w.room() >= max(int64(size), w.limit/16), nil
}

func (w *Writer) drain() error {
	if err := w.checkStart(); err != nil {
		return err
	}
	_, err := w.compressor.Write(w.buffer)
	w.written += int64(len(w.buffer))
	w.buffer, w.unflushed = w.buffer[:0], w.unflushed+int64(len(w.buffer))
	return err
}

// checkStart refuses text that a load would take for another kind of file.
func (w *Writer) checkStart() error {
	if w.file.size > 0 || w.unflushed > 0 {
		return nil
	}
	if kind := filetype.OfDecompressed(w.buffer); kind != filetype.Unknown {
		return fmt.Errorf("by its first bytes, the file would be taken for %s; choose another Format, such as Parquet", kind)
	}
	if kind := filetype.Of(w.buffer); kind != filetype.Unknown && w.codec.extension == "" {
		return fmt.Errorf("by its first bytes, the file would be taken for %s; set a Compression other than NONE", kind)
	}
	return nil
}

// End writes the rest of the file.
func (w *Writer) End() error {
	if err := w.drain(); err != nil {
		return err
	}
	return w.compressor.Close()
}

type counter struct {
	io.Writer
	size int64
}

func (c *counter) Write(p []byte) (int, error) {
	c.size += int64(len(p))
	return c.Writer.Write(p)
}

func inColumn(c *types.Column, err error) error { return fmt.Errorf("column %q: %w", c.Name, err) }

func errNullIf(value []byte) error {
	return fmt.Errorf("%s would load back as NULL, because NullIf has it; give NullIf a text that the data lacks", types.Quote(value))
}
