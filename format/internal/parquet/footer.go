package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/format/internal/columnar"
	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/internal/sidecar"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
)

// footer and the types within it are those of package format, less what is not
// read. That keeps a large footer small, and forgives writers that leave
// out a field that the format requires and no reader uses.
type footer struct {
	Schema    []format.SchemaElement `thrift:"2,required"`
	NumRows   int64                  `thrift:"3"`
	RowGroups []groupMetadata        `thrift:"4,required"`
	Metadata  []keyValue             `thrift:"5"`
	CreatedBy string                 `thrift:"6"`
}

type keyValue struct {
	Key   string `thrift:"1"`
	Value string `thrift:"2"`
}

type groupMetadata struct {
	Columns []chunk `thrift:"1,required"`
	NumRows int64   `thrift:"3,required"`

	sidecars map[*node]*sidecar.Reader
}

type chunk struct {
	FilePath   string                     `thrift:"1"`
	Metadata   thrift.Null[chunkMetadata] `thrift:"3"`
	Encryption thrift.Null[encryption]    `thrift:"8"`
}

type encryption struct {
	ByFooterKey format.EncryptionWithFooterKey `thrift:"1"`
}

type chunkMetadata struct {
	Type             format.Type             `thrift:"1,required"`
	Codec            format.CompressionCodec `thrift:"4,required"`
	NumValues        int64                   `thrift:"5,required"`
	UncompressedSize int64                   `thrift:"6"`
	CompressedSize   int64                   `thrift:"7,required"`
	KeyValues        []keyValue              `thrift:"8"`
	DataOffset       int64                   `thrift:"9,required"`
	DictionaryOffset int64                   `thrift:"11"`
}

// readFooter returns the footer and where it starts.
func readFooter(in *decode.Input, source io.ReaderAt, size int64) (*footer, int64, error) {
	const lengthAndMagic, likelySize = 8, 64 << 10
	if size < int64(len(magic))+lengthAndMagic {
		return nil, 0, errors.New("it is too short to have a footer")
	}
	tail := make([]byte, min(size, likelySize))
	if err := decode.ReadRange(source, tail, size-int64(len(tail))); err != nil {
		return nil, 0, err
	}
	tail, last := tail[:len(tail)-lengthAndMagic], tail[len(tail)-lengthAndMagic:]
	length := int64(binary.LittleEndian.Uint32(last))
	start := size - lengthAndMagic - length
	switch {
	case string(last[4:]) == encryptedMagic:
		return nil, 0, columnar.Unsupported("an encrypted footer")
	case string(last[4:]) != magic:
		return nil, 0, fmt.Errorf("it does not end in %s", magic)
	case start < int64(len(magic)):
		return nil, 0, fmt.Errorf("its footer of %d bytes is larger than the file", length)
	case length > maxFooter:
		return nil, 0, columnar.TooLarge("the footer", maxFooter)
	}
	in.Hold(2 * int(length)) // as it is stored, and decoded
	if length > int64(len(tail)) {
		tail = make([]byte, length)
		if err := decode.ReadRange(source, tail, start); err != nil {
			return nil, 0, err
		}
	}
	var f footer
	if _, err := unmarshal(new(unmarshaler), tail[len(tail)-int(length):], &f); err != nil {
		return nil, 0, fmt.Errorf("the footer: %w", err)
	}
	return &f, start, f.checkRows()
}

// checkRows lets the file's count be too low, as some writers leave it at zero.
func (f *footer) checkRows() error {
	missing := f.NumRows
	for _, group := range f.RowGroups {
		if group.NumRows < 0 {
			return fmt.Errorf("a row group has %d rows", group.NumRows)
		}
		for i := 0; i < len(group.Columns) && group.NumRows == 0; i++ {
			if values := group.Columns[i].Metadata.V.NumValues; values != 0 {
				return fmt.Errorf("a row group has no rows, and a column of %d values", values)
			}
		}
		missing = max(missing, 0) - group.NumRows
	}
	if missing > 0 {
		return fmt.Errorf("the row groups lack %d of the file's %d rows", missing, f.NumRows)
	}
	return nil
}

func (f *footer) lookUp(key string) (value string, found bool) {
	for _, pair := range f.Metadata {
		if pair.Key == key {
			return pair.Value, true
		}
	}
	return "", false
}

// likelyPage guesses the size at which the writer ends a page, which the footer does not give.
func (f *footer) likelyPage() int64 {
	if strings.HasPrefix(f.CreatedBy, "DuckDB") {
		return 100 << 20
	}
	return 1 << 20
}

// obstacle names what keeps a chunk from being read, if anything.
func (c *chunk) obstacle() string {
	switch codec := c.Metadata.V.Codec; {
	case c.Encryption.Valid:
		return "an encrypted column"
	case c.FilePath != "":
		return "a column that is stored in another file"
	case codec == format.LZO:
		return "LZO compression"
	case codec < format.Uncompressed || codec > format.Lz4Raw:
		return fmt.Sprintf("the unknown compression %d", codec)
	}
	return ""
}

// start returns the offset of the first page. For a page that a chunk lacks,
// writers give an offset of zero as well as none.
func (m *chunkMetadata) start() int64 {
	if m.DictionaryOffset > 0 && (m.DictionaryOffset < m.DataOffset || m.DataOffset == 0) {
		return m.DictionaryOffset
	}
	return m.DataOffset
}
