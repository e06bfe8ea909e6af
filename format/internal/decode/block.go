package decode

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// BlockSlack is the capacity that a block's target needs beyond its length. It
// shows an excess, and lets zstd take its faster path.
const BlockSlack = 32

// ErrLongBlock is for a block that does not fit its target.
var ErrLongBlock = errors.New("it is longer than the file says")

// BlockCodec is a compression of the pages or blocks within a file. It is safe
// for concurrent use.
type BlockCodec struct {
	// Expand writes a block to the start of dst, and returns its length.
	Expand func(dst, block []byte) (int, error)
	// MostRatio bounds the size that a block may claim.
	MostRatio int64
}

// The codecs of blocks. LZ4 does not tell a long block from a corrupt one.
var (
	SnappyBlocks  = BlockCodec{expandSnappy, 22}
	ZstdBlocks    = BlockCodec{expandZstd, 32 << 10}
	LZ4Blocks     = BlockCodec{expandLZ4, 255}
	DeflateBlocks = BlockCodec{expandDeflate, 1032}
	GzipBlocks    = BlockCodec{expandAsFile("GZIP"), 1032}
	BrotliBlocks  = BlockCodec{expandAsFile("BROTLI"), 1 << 28}
)

func expandSnappy(dst, block []byte) (int, error) {
	size, err := s2.DecodedLen(block)
	if err != nil {
		return 0, err
	}
	if size > len(dst) {
		return 0, ErrLongBlock
	}
	_, err = s2.Decode(dst, block)
	return size, err
}

var zstdBlockDecoders = sync.Pool{New: func() any {
	// The options are valid. With a concurrency of 1 it starts no goroutine, and so needs no Close.
	d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
	return d
}}

func expandZstd(dst, block []byte) (int, error) {
	d := zstdBlockDecoders.Get().(*zstd.Decoder)
	defer zstdBlockDecoders.Put(d)
	plain, err := d.DecodeAll(block, dst[:0])
	switch {
	case errors.Is(err, zstd.ErrDecoderSizeExceeded), len(plain) > len(dst):
		return 0, ErrLongBlock
	case err != nil && mayLackRoom(block, len(dst)-len(plain)):
		return 0, ErrLongBlock
	case err != nil:
		return 0, err
	case len(plain) > 0 && &plain[0] != &dst[0]: // it wanted more room to work in
		copy(dst, plain)
	}
	return len(plain), nil
}

// mayLackRoom reports whether a failure of zstd, with that much of its target left, may be
// for want of more. If a frame does not state its size, as a streaming writer's does not,
// the decoder reports the end of the target as it reports damage.
func mayLackRoom(frame []byte, left int) bool {
	const longestStep = 128 << 10 // the most that one block of a frame expands to
	var header zstd.Header
	return left < longestStep && header.Decode(frame) == nil && !header.HasFCS
}

func expandLZ4(dst, block []byte) (int, error) {
	if len(dst) == 0 {
		return 0, nil
	}
	return lz4.UncompressBlock(block, dst)
}

// expandDeflate lets bytes follow the stream, since Python's Avro writers leave some of zlib's trailer there.
func expandDeflate(dst, block []byte) (int, error) {
	d := idleDecoders.Get().(*decoders)
	defer idleDecoders.Put(d)
	defer d.input.Reset(nil)
	d.input.Reset(bytes.NewReader(block))
	d.deflated.inflater.Reset(d.input)
	return ReadBlock(dst, &d.deflated.inflater)
}

func expandAsFile(compression string) func(dst, block []byte) (int, error) {
	return func(dst, block []byte) (int, error) {
		r, err := Decompress(bytes.NewReader(block), compression)
		if err != nil {
			return 0, err
		}
		defer func() { _ = r.Close() }() // its faults were reported by its reads
		return ReadBlock(dst, r)
	}
}

// ReadBlock is BlockCodec.Expand for a decoder that is a stream. It goes on to
// the end, where the checksum is.
func ReadBlock(dst []byte, r io.Reader) (int, error) {
	n, err := Fill(r, dst[:len(dst)+1])
	switch {
	case n > len(dst):
		return 0, ErrLongBlock
	case err == io.EOF: //nolint:errorlint // only a bare io.EOF is a clean end
		return n, nil
	}
	return 0, err
}
