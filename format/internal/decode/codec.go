// Package decode undoes a file's compression and its text encoding.
package decode

import (
	"bufio"
	"compress/bzip2"
	"fmt"
	"io"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/penstock/penstock/internal/filetype"
	"github.com/penstock/penstock/internal/types"
)

// HeadSize is how many of a file's first bytes this package's checks want.
const HeadSize = filetype.HeadSize

const autoName = "AUTO"

// maxZstdWindow bounds the memory of a zstd decoder. It is also what the zstd
// command accepts unasked. The other formats have small windows by design.
const maxZstdWindow = 128 << 20

// CheckCompression refuses what does not name a compression.
func CheckCompression(name string) error {
	switch strings.ToUpper(name) {
	case "", autoName, filetype.NoneName, filetype.GzipName, filetype.Bzip2Name,
		filetype.BrotliName, filetype.ZstdName, filetype.ZlibName, filetype.RawDeflateName:
		return nil
	}
	return fmt.Errorf("the option Compression is %s: it must be AUTO, NONE, GZIP, BZ2, BROTLI, ZSTD, DEFLATE or RAW_DEFLATE", types.Quote(name))
}

// Window returns the memory that decompressing a file takes, going by its head.
// It is zero where that is little whatever the file.
func Window(head []byte, compression string) int {
	var frame zstd.Header
	if compression != filetype.ZstdName || frame.Decode(head) != nil {
		return 0
	}
	if frame.SingleSegment {
		frame.WindowSize = frame.FrameContentSize
	}
	return int(min(frame.WindowSize, maxZstdWindow))
}

// decoders holds what is worth keeping from one file to the next.
type decoders struct {
	input    *bufio.Reader // a decoder takes from it no byte past the end of its stream
	deflated deflated
	zstd     *zstd.Decoder
}

// open starts on the stream that is next in d.input.
func (d *decoders) open(compression string) (io.Reader, error) {
	switch compression {
	case filetype.ZstdName:
		return d.openZstd()
	case filetype.Bzip2Name:
		return bzip2.NewReader(d.input), nil
	case filetype.BrotliName:
		return brotli.NewReader(d.input), nil
	default:
		return &d.deflated, d.deflated.open(d.input, compression)
	}
}

func (d *decoders) openZstd() (_ io.Reader, err error) {
	if d.zstd != nil {
		return d.zstd, d.zstd.Reset(d.input)
	}
	// With a concurrency of 1 it starts no goroutine, and so needs no Close.
	d.zstd, err = zstd.NewReader(d.input, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	return d.zstd, err
}
