package filetype

import (
	"bytes"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/zlib"
)

// The compressions that a load reads, as the option Compression names them.
const (
	NoneName       = "NONE"
	GzipName       = "GZIP"
	Bzip2Name      = "BZ2"
	BrotliName     = "BROTLI"
	ZstdName       = "ZSTD"
	ZlibName       = "DEFLATE"
	RawDeflateName = "RAW_DEFLATE"
)

// GzipMagic starts each member of a gzip file.
const GzipMagic = "\x1f\x8b\x08"

const (
	zstdMagic  = "\x28\xb5\x2f\xfd"
	bzip2Magic = "BZh"
)

// Compression returns the name of the compression that reads a file of this kind, or "" if none does.
func (k Kind) Compression() string {
	switch k {
	case Gzip:
		return GzipName
	case Zstd:
		return ZstdName
	case Bzip2:
		return Bzip2Name
	case Zlib:
		return ZlibName
	default:
		return ""
	}
}

// DetectCompression settles AUTO: it returns the name of the file's compression, or
// NONE. The content decides. The file name, which may be empty, counts only for
// data that has no signature and is not plain text.
func DetectCompression(head []byte, fileName string) string {
	head = clip(head)
	if kind := readableCompression(head); kind != Unknown {
		return kind.Compression()
	}
	switch strings.ToLower(path.Ext(fileName)) {
	case ".gz", ".gzip":
		return ifCutShort(head, GzipMagic, GzipName)
	case ".zst", ".zstd":
		return ifCutShort(head, zstdMagic, ZstdName)
	case ".bz2":
		return ifCutShort(head[:min(len(head), len(bzip2Magic))], bzip2Magic, Bzip2Name)
	case ".br", ".brotli":
		return unlessText(head, BrotliName)
	case ".raw_deflate":
		return unlessText(head, RawDeflateName)
	case ".deflate", ".zlib", ".zz":
		if hasZlibHeader(head) {
			return unlessText(head, ZlibName)
		}
		return unlessText(head, RawDeflateName)
	default:
		return NoneName
	}
}

// ifCutShort recognizes a file that ends within its signature.
func ifCutShort(head []byte, magic, compression string) string {
	if len(head) > 0 && strings.HasPrefix(magic, string(head)) {
		return compression
	}
	return NoneName
}

// unlessText believes a file's name, unless the file is empty or plain text.
func unlessText(head []byte, compression string) string {
	if len(head) == 0 || IsPlainText(head) {
		return NoneName
	}
	return compression
}

// readableCompression recognizes the compressions that have a signature, and that a load reads.
func readableCompression(head []byte) Kind {
	switch {
	case has(head, 0, GzipMagic):
		return Gzip
	case has(head, 0, zstdMagic), isSkippableZstdFrame(head):
		return Zstd
	case isBzip2(head):
		return Bzip2
	case hasZlibHeader(head) && inflates(head):
		return Zlib
	default:
		return Unknown
	}
}

func isSkippableZstdFrame(head []byte) bool {
	return has(head, 1, "\x2a\x4d\x18") && head[0]&0xf0 == 0x50
}

func isBzip2(head []byte) bool {
	const block, end = "1AY&SY", "\x17\x72\x45\x38\x50\x90"
	return has(head, 0, bzip2Magic) && (has(head, 4, block) || has(head, 4, end))
}

func hasZlibHeader(head []byte) bool {
	const presetDictionary = 0x20
	return len(head) >= 2 && head[0]&0x8f == 8 && head[1]&presetDictionary == 0 && (int(head[0])<<8|int(head[1]))%31 == 0
}

// inflates tries the head, since much text has a zlib header: x^, HK, 8O.
func inflates(head []byte) bool {
	err := inflateAll(head)
	if errors.Is(err, io.EOF) { // even the checksum matched
		return true
	}
	// Text, too, may inflate for a while.
	return errors.Is(err, io.ErrUnexpectedEOF) && HasControls(head) && !IsUTF8(head)
}

// inflateAll returns the error at which the head's stream ends.
func inflateAll(head []byte) error {
	r, err := zlib.NewReader(bytes.NewReader(head))
	if err != nil {
		return err
	}
	_, err = io.CopyN(io.Discard, r, 1<<20) // more than a head can hold
	return err
}
