package datafile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/internal/simd"
	"github.com/penstock/penstock/internal/snappy"
)

// pageBytes is the most plain bytes in a page, unless a single value has more.
// It is also the most that is compressed in one call. A larger page compresses
// better, but this one still fits a core's second-level cache.
func (c Codec) pageBytes() int {
	if c == Zstd {
		return 512 << 10
	}
	return 256 << 10
}

func (c Codec) parquet() format.CompressionCodec {
	return [...]format.CompressionCodec{Snappy: format.Snappy, Zstd: format.Zstd, Uncompressed: format.Uncompressed}[c]
}

// methodFor chooses how Snappy compresses a page of the field's plain values, and others like it.
func (w *pageWriter) methodFor(f *field, page []byte) snappy.Method {
	if w.codec != Snappy {
		return snappy.Method{}
	}
	w.snappy.Kernels = simd.Best()
	switch f.physical {
	case format.ByteArray:
		return w.snappy.Choose(page, snappy.Text)
	case format.Int64, format.Double:
		return w.snappy.Choose(page, snappy.Numbers)
	default:
		return snappy.Method{}
	}
}

// pages is a sequence of finished pages that lie in a spool.
type pages struct {
	pieces       [][]byte
	count        int
	size         int64
	uncompressed int64
}

func (p *pages) extend(more *pages) {
	p.pieces = append(p.pieces, more.pieces...)
	p.count, p.size, p.uncompressed = p.count+more.count, p.size+more.size, p.uncompressed+more.uncompressed
}

// pageWriter compresses pages into a spool, and gives each its header.
type pageWriter struct {
	codec Codec
	spool *spool

	snappy     snappy.Encoder
	zstd       *zstd.Encoder
	compressed []byte
	thrift     *thrift.Encoder
	header     format.PageHeader
	encoded    bytes.Buffer
}

// write adds to out the page whose content is body and then tail. Both formats
// allow a page to be compressed in steps, so a huge tail is never copied whole.
func (w *pageWriter) write(out *pages, header format.PageHeader, method snappy.Method, body, tail []byte) error {
	first, total := len(out.pieces), len(body)+len(tail)
	size, crc := 0, uint32(0)
	add := func(data []byte) {
		out.pieces = w.spool.store(out.pieces, data)
		size, crc = size+len(data), crc32.Update(crc, crc32.IEEETable, data)
	}
	if w.codec == Snappy {
		w.compressed = binary.AppendUvarint(w.compressed[:0], uint64(total))
		add(w.compressed)
	}
	for _, part := range [][]byte{body, tail} {
		for step := range slices.Chunk(part, w.codec.pageBytes()) {
			compressed, err := w.compress(step, method)
			if err != nil {
				return err
			}
			add(compressed)
		}
	}

	header.UncompressedPageSize, header.CompressedPageSize, header.CRC = int32(total), int32(size), int32(crc)
	encoded, err := w.encodeHeader(header)
	if err != nil {
		return err
	}
	out.pieces = slices.Insert(out.pieces, first, w.spool.store(make([][]byte, 0, 2), encoded)...)
	out.count++
	out.size += int64(len(encoded) + size)
	out.uncompressed += int64(len(encoded) + total)
	return nil
}

// compress returns the data, a zstd frame, or a Snappy block without its leading length.
func (w *pageWriter) compress(data []byte, method snappy.Method) (compressed []byte, err error) {
	if w.codec == Uncompressed {
		return data, nil
	}
	if w.codec == Snappy {
		w.compressed = w.snappy.Append(w.compressed[:0], data, method)
		return w.compressed, nil
	}
	if w.zstd == nil {
		w.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(Zstd.pageBytes()))
		if err != nil {
			return nil, fmt.Errorf("starting zstd: %w", err)
		}
	}
	w.compressed = w.zstd.EncodeAll(data, w.compressed[:0])
	return w.compressed, nil
}

func (w *pageWriter) encodeHeader(header format.PageHeader) ([]byte, error) {
	if w.thrift == nil {
		w.thrift = thrift.NewEncoder(new(thrift.CompactProtocol).NewWriter(&w.encoded))
	}
	w.header = header // a pointer to the argument would move it to the heap
	w.encoded.Reset()
	if err := w.thrift.Encode(&w.header); err != nil {
		return nil, fmt.Errorf("encoding a page header: %w", err)
	}
	return w.encoded.Bytes(), nil
}
