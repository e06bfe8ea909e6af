package datafile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strconv"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	magic = "PAR1"
	// chunkChecksumKey names a column chunk's CRC-32 in its key-value metadata.
	chunkChecksumKey = "crc32"
	// createdBy has the form that Java readers need in order to trust statistics.
	createdBy = "penstock version 1.0.0 (build 0)"

	// A file ends before it passes maxChunks, so that writers and readers hold
	// a bounded footer. chunkMetadataBytes is about what each chunk adds to it.
	maxChunks          = 16 << 10
	chunkMetadataBytes = 768
)

// footer gathers the metadata of a file as its row groups are written.
type footer struct {
	fields    []field
	codec     Codec
	rows      int64
	groups    []format.RowGroup
	summaries []summary
}

func newFooter(fields []field, codec Codec) *footer {
	return &footer{fields: fields, codec: codec, summaries: make([]summary, len(fields))}
}

func (f *footer) chunks() int { return len(f.groups) * len(f.fields) }

func (f *footer) full() bool { return f.chunks()+len(f.fields) > maxChunks }

// add records a row group that was written from offset on.
func (f *footer) add(g *rowGroup, offset int64) {
	group := format.RowGroup{
		Columns:    make([]format.ColumnChunk, len(g.chunks)),
		NumRows:    int64(g.rows),
		FileOffset: offset,
		Ordinal:    int16(len(f.groups)),
	}
	for i := range g.chunks {
		c, meta := &g.chunks[i], &group.Columns[i].MetaData
		*meta = c.metadata(&f.fields[i], offset+group.TotalCompressedSize)
		meta.Codec, meta.NumValues = f.codec.parquet(), group.NumRows
		meta.KeyValueMetadata = []format.KeyValue{chunkChecksum(g.chunks[i].checksum)}
		group.TotalCompressedSize += meta.TotalCompressedSize
		group.TotalByteSize += meta.TotalUncompressedSize
		f.summaries[i].merge(&f.fields[i], &c.summary)
	}
	placeSidecars(&group, g.chunks, offset+group.TotalCompressedSize)
	f.groups = append(f.groups, group)
	f.rows += group.NumRows
}

func chunkChecksum(crc uint32) format.KeyValue {
	return format.KeyValue{Key: chunkChecksumKey, Value: strconv.FormatUint(uint64(crc), 16)}
}

func (c *chunk) metadata(f *field, offset int64) format.ColumnMetaData {
	meta := format.ColumnMetaData{
		Type:                  f.physical,
		PathInSchema:          []string{f.Name},
		Encoding:              []format.Encoding{format.Plain, format.RLE},
		TotalCompressedSize:   c.dictionary.size + c.data.size,
		TotalUncompressedSize: c.dictionary.uncompressed + c.data.uncompressed,
		DataPageOffset:        offset + c.dictionary.size,
		Statistics:            c.summary.parquet(f),
		SizeStatistics:        format.SizeStatistics{UnencodedByteArrayDataBytes: c.summary.textBytes},
	}
	if c.dictionary.count > 0 {
		meta.DictionaryPageOffset = offset
		meta.Encoding = append(meta.Encoding, format.RLEDictionary)
		// These tell a reader that it can filter on the dictionary alone.
		meta.EncodingStats = []format.PageEncodingStats{
			{PageType: format.DictionaryPage, Encoding: format.Plain, Count: 1},
			{PageType: format.DataPage, Encoding: format.RLEDictionary, Count: int32(c.data.count)},
		}
	}
	return meta
}

func (f *footer) stats() []Stats {
	stats := make([]Stats, len(f.fields))
	for i := range stats {
		stats[i] = f.summaries[i].iceberg(&f.fields[i])
	}
	return stats
}

// encode returns the end of the file: a CRC-32 of the rest, which is the
// metadata, its length and the magic.
func (f *footer) encode(identity string) ([]byte, error) {
	orders := make([]format.ColumnOrder, len(f.fields))
	for i := range orders {
		orders[i].Value = &format.TypeDefinedOrder{}
	}
	buffer := bytes.NewBuffer(make([]byte, crc32.Size))
	err := thrift.NewEncoder(new(thrift.CompactProtocol).NewWriter(buffer)).Encode(&format.FileMetaData{
		Version: 1, Schema: schemaOf(f.fields), NumRows: f.rows, RowGroups: f.groups, CreatedBy: createdBy, ColumnOrders: orders,
	})
	if err != nil {
		return nil, fmt.Errorf("encoding the footer: %w", err)
	}
	end := append(binary.LittleEndian.AppendUint32(buffer.Bytes(), uint32(buffer.Len()-crc32.Size)), magic...)
	binary.LittleEndian.PutUint32(end, footerChecksum(identity, end[crc32.Size:]))
	return end, nil
}

func footerChecksum(identity string, footer []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE([]byte(identity)), crc32.IEEETable, footer)
}

func readMetadata(src io.ReaderAt, f File) (*format.FileMetaData, error) {
	encoded, err := readFooter(src, f.Size, f.Path)
	if err != nil {
		return nil, err
	}
	var metadata format.FileMetaData
	if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReaderFromBytes(encoded)).Decode(&metadata); err != nil {
		return nil, damaged(fmt.Errorf("decoding the footer: %w", err))
	}
	return &metadata, nil
}

// readFooter returns the encoded metadata, once it has matched its checksum.
func readFooter(src io.ReaderAt, size int64, identity string) ([]byte, error) {
	const lengthAndMagic, likelySize = 8, 64 << 10
	if size < int64(len(magic))+crc32.Size+lengthAndMagic {
		return nil, damaged(errors.New("it is too short for Parquet"))
	}
	var s section
	if err := s.load(src, max(size-likelySize, 0), size); err != nil {
		return nil, err
	}
	last := s.data[len(s.data)-lengthAndMagic:]
	start := size - lengthAndMagic - int64(binary.LittleEndian.Uint32(last)) - crc32.Size
	if string(last[4:]) != magic || start < int64(len(magic)) {
		return nil, damaged(errors.New("it does not end in a Parquet footer"))
	}
	if start < s.offset {
		if err := s.load(src, start, size); err != nil {
			return nil, err
		}
	}
	end := s.data[start-s.offset:]
	if binary.LittleEndian.Uint32(end) != footerChecksum(identity, end[crc32.Size:]) {
		return nil, damaged(errors.New("the footer does not match its checksum, or is another file's"))
	}
	return end[crc32.Size : len(end)-lengthAndMagic], nil
}
