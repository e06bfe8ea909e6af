package decode

import (
	"bytes"
	"errors"
	"io"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/zlib"
)

// HeadSize is how many of a file's first bytes Detect and Looks want.
const HeadSize = 512

const (
	gzipMagic = "\x1f\x8b\x08"
	zstdMagic = "\x28\xb5\x2f\xfd"
)

// What Looks calls some kinds of file.
const (
	zipArchive   = "a zip archive"
	tarArchive   = "a tar archive"
	utf16Text    = "UTF-16 text"
	hadoopBlocks = "Snappy, LZ4 or LZO data in Hadoop's block format"
)

// Detect settles AUTO: it returns the name of the file's compression, or NONE.
// The content decides. The file name, which may be empty, counts only for data
// that has no signature and is not plain text.
func Detect(head []byte, fileName string) string {
	head = head[:min(len(head), HeadSize)]
	if s := recognizeCompression(head); s.compression != "" {
		return s.compression
	}
	var named string
	switch strings.ToLower(path.Ext(fileName)) {
	case ".gz", ".gzip":
		return ifCutShort(head, gzipMagic, gzipName)
	case ".zst", ".zstd":
		return ifCutShort(head, zstdMagic, zstdName)
	case ".bz2":
		return ifCutShort(head[:min(len(head), len("BZh"))], "BZh", bzip2Name)
	case ".br", ".brotli":
		named = brotliName
	case ".raw_deflate":
		named = rawDeflateName
	case ".deflate", ".zlib", ".zz":
		if named = rawDeflateName; hasZlibHeader(head) {
			named = zlibName
		}
	}
	if named == "" || len(head) == 0 || isPlainText(head) {
		return noneName
	}
	return named
}

// ifCutShort recognizes a file that ends within its signature.
func ifCutShort(head []byte, magic, compression string) string {
	if len(head) > 0 && strings.HasPrefix(magic, string(head)) {
		return compression
	}
	return noneName
}

// Looks names what a file seems to be, in words that follow "the file is". It
// returns "" for UTF-8 text and for anything without a strong signature.
func Looks(head []byte) string { return recognize(head[:min(len(head), HeadSize)]).looks }

// LooksAsText is Looks for what has no signature: "JSON", "XML", "plain text",
// or "" for other bytes.
func LooksAsText(head []byte) string {
	head = head[:min(len(head), HeadSize)]
	switch start := bytes.TrimLeft(head, "\ufeff \t\r\n"); {
	case hasControls(head):
		return ""
	case jsonStart.Match(start):
		return "JSON"
	case xmlStart.Match(start):
		return "XML"
	}
	return "plain text"
}

// A CSV header may start with a bracket too, as in "[id],[name]" and "<none>,a".
var (
	jsonStart = regexp.MustCompile(`^(\{\s*(["'}]|\w+\s*:|$)|\[\s*([{\["\]]|(-?[0-9][0-9.eE+-]*|true|false|null)\s*(,|\]\s*($|\[))|$))`)
	xmlStart  = regexp.MustCompile(`^(<\?xml|<!--|<!DOCTYPE|<[\pL_][^<>]*(>\s*<|/>\s*$|>[^<]*</|="[^<>]*$))`)
)

type signature struct {
	looks       string
	compression string // if it is one that we read
}

func recognizeCompression(head []byte) signature {
	switch {
	case has(head, 0, gzipMagic):
		return signature{"gzip-compressed", gzipName}
	case has(head, 0, zstdMagic), has(head, 1, "\x2a\x4d\x18") && head[0]&0xf0 == 0x50: // or a skippable frame
		return signature{"zstd-compressed", zstdName}
	case has(head, 0, "BZh") && (has(head, 4, "1AY&SY") || has(head, 4, "\x17\x72\x45\x38\x50\x90")): // a block, or the end
		return signature{"bzip2-compressed", bzip2Name}
	case hasZlibHeader(head) && inflates(head):
		return signature{"zlib-compressed", zlibName}
	}
	return signature{}
}

func recognize(head []byte) signature {
	if s := recognizeCompression(head); s.compression != "" {
		return s
	}
	return signature{looks: recognizeOther(head)}
}

var magics = [...]struct {
	at           int
	magic, looks string
}{
	{0, "\xff\xfe\x00\x00", "UTF-32 text"},
	{0, "\x00\x00\xfe\xff", "UTF-32 text"},
	{0, "\xff\xfe", utf16Text},
	{0, "\xfe\xff", utf16Text},
	{0, "\xfd7zXZ\x00", "xz-compressed"},
	{0, "\x04\x22\x4d\x18", "lz4-compressed"},
	{0, "\x89LZO\x00", "LZO-compressed"},
	{0, "\xff\x06\x00\x00sNaPpY", "Snappy-compressed"},
	{0, "PK\x03\x04", zipArchive},
	{0, "PK\x05\x06", zipArchive},
	{0, "7z\xbc\xaf\x27\x1c", "a 7z archive"},
	{257, "ustar\x00", tarArchive},
	{257, "ustar  \x00", tarArchive},
	{0, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "an Excel workbook or another Office document"},
	{0, "ARROW1\x00\x00", "an Arrow file"},
	{0, "SQLite format 3\x00", "a SQLite database"},
}

func recognizeOther(head []byte) string {
	switch {
	case has(head, 0, "PK\x03\x04") && has(head, 30, "xl/"): // the name of the first entry
		return "an Excel workbook"
	case has(head, 0, "PK\x03\x04") && (has(head, 30, "[Content_Types].xml") || has(head, 30, "_rels/") || has(head, 30, "docProps/")):
		return "an Excel workbook or another Office document"
	// Text can start with these three too.
	case (has(head, 0, "PAR1") || has(head, 0, "PARE")) && hasControls(head):
		return "Parquet"
	case has(head, 0, "ORC") && hasControls(head):
		return "ORC"
	case has(head, 0, "Obj\x01") && (hasControls(head) || bytes.Contains(head, []byte("avro."))):
		return "Avro"
	}
	for _, m := range &magics {
		if has(head, m.at, m.magic) {
			return m.looks
		}
	}
	if isBareUTF16(head) {
		return utf16Text
	}
	if isHadoopBlocks(head) {
		return hadoopBlocks
	}
	return ""
}

func has(head []byte, at int, magic string) bool {
	return len(head) >= at+len(magic) && string(head[at:at+len(magic)]) == magic
}

func hasZlibHeader(head []byte) bool {
	const presetDictionary = 0x20
	return len(head) >= 2 && head[0]&0x8f == 8 && head[1]&presetDictionary == 0 && (int(head[0])<<8|int(head[1]))%31 == 0
}

// inflates tries the head, since much text has a zlib header: x^, HK, 8O.
func inflates(head []byte) bool {
	r, err := zlib.NewReader(bytes.NewReader(head))
	if err == nil {
		_, err = io.CopyN(io.Discard, r, 1<<20) // more than a head can hold
	}
	if errors.Is(err, io.EOF) { // even the checksum matched
		return true
	}
	// Text, too, may inflate for a while.
	return errors.Is(err, io.ErrUnexpectedEOF) && hasControls(head) && !isUTF8(head)
}

// isPlainText wants a few bytes, as an empty Brotli stream can be ";".
func isPlainText(head []byte) bool { return len(head) >= 4 && !hasControls(head) && isUTF8(head) }

// usualControls has a bit for each control character that is white space or a common delimiter.
const usualControls uint32 = 1<<'\t' | 1<<'\n' | 1<<'\f' | 1<<'\r' | 1<<0x01 | 1<<0x1e | 1<<0x1f

// hasControls looks for any other control character.
func hasControls(head []byte) bool {
	for _, b := range head {
		if b < ' ' && usualControls>>b&1 == 0 {
			return true
		}
	}
	return false
}

// isUTF8 allows for a full head ending within a character.
func isUTF8(head []byte) bool {
	if utf8.Valid(head) {
		return true
	}
	for rest := head; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if r == utf8.RuneError && size == 1 {
			return len(head) == HeadSize && !utf8.FullRune(rest)
		}
		rest = rest[size:]
	}
	return true
}

// isBareUTF16 knows text with no byte order mark by eight leading Latin characters.
func isBareUTF16(head []byte) bool {
	if len(head) < 16 {
		return false
	}
	for i, b := range head[1:16] {
		if (b == 0) == (head[i] == 0) || b != 0 && b < '\t' {
			return false
		}
	}
	return true
}
