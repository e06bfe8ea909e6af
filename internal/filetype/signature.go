package filetype

import (
	"bytes"
	"encoding/binary"
)

const zipMagic = "PK\x03\x04"

// signatures are tried in order.
var signatures = [...]struct {
	offset int
	magic  string
	kind   Kind
}{
	{0, "\xff\xfe\x00\x00", UTF32},
	{0, "\x00\x00\xfe\xff", UTF32},
	{0, "\xff\xfe", UTF16},
	{0, "\xfe\xff", UTF16},
	{0, "\xfd7zXZ\x00", XZ},
	{0, "\x04\x22\x4d\x18", LZ4},
	{0, "\x89LZO\x00", LZO},
	{0, "\xff\x06\x00\x00sNaPpY", Snappy},
	{0, zipMagic, Zip},
	{0, "PK\x05\x06", Zip},
	{0, "7z\xbc\xaf\x27\x1c", SevenZip},
	{257, "ustar\x00", Tar},
	{257, "ustar  \x00", Tar},
	{0, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", Office},
	{0, "ARROW1\x00\x00", Arrow},
	{0, "SQLite format 3\x00", SQLite},
}

// Of returns what a file seems to be. It returns Unknown for UTF-8 text and for
// anything without a strong signature.
func Of(head []byte) Kind {
	head = clip(head)
	if kind := readableCompression(head); kind != Unknown {
		return kind
	}
	if kind := zippedDocument(head); kind != Unknown {
		return kind
	}
	if kind := formatWithSchema(head); kind != Unknown {
		return kind
	}
	for _, s := range &signatures {
		if has(head, s.offset, s.magic) {
			return s.kind
		}
	}
	switch {
	case isBareUTF16(head):
		return UTF16
	case isHadoopBlocks(head):
		return HadoopBlocks
	default:
		return Unknown
	}
}

// OfDecompressed is [Of] for what a compressed file holds. Valid UTF-8 is taken
// for text there, unless it has a signature that no text has by chance.
func OfDecompressed(head []byte) Kind {
	kind := Of(head)
	if kind == Tar || kind == UTF16 || kind == HadoopBlocks || !IsUTF8(clip(head)) {
		return kind
	}
	return Unknown
}

// zippedDocument knows an Office document by the name of the archive's first entry.
func zippedDocument(head []byte) Kind {
	const nameOffset = 30
	startsWith := func(name string) bool { return has(head, 0, zipMagic) && has(head, nameOffset, name) }
	switch {
	case startsWith("xl/"):
		return Excel
	case startsWith("[Content_Types].xml"), startsWith("_rels/"), startsWith("docProps/"):
		return Office
	default:
		return Unknown
	}
}

// formatWithSchema wants more than the magic, which text can start with too.
func formatWithSchema(head []byte) Kind {
	switch {
	case (has(head, 0, "PAR1") || has(head, 0, "PARE")) && HasControls(head):
		return Parquet
	case has(head, 0, "ORC") && HasControls(head):
		return ORC
	case has(head, 0, "Obj\x01") && (HasControls(head) || bytes.Contains(head, []byte("avro."))):
		return Avro
	default:
		return Unknown
	}
}

func has(head []byte, offset int, magic string) bool {
	return len(head) >= offset+len(magic) && string(head[offset:offset+len(magic)]) == magic
}

// isHadoopBlocks knows what Hadoop's BlockCompressorStream writes, which has no
// signature. A block starts with its plain length and the compressed length of
// its first piece, in four big-endian bytes each. An empty file is one zero length.
func isHadoopBlocks(head []byte) bool {
	// Hadoop's pieces have up to 256 KiB by default. UTF-16 text reads as a length of at least this.
	const largestPiece = '\t' << 16
	if len(head) < 9 {
		return string(head) == "\x00\x00\x00\x00"
	}
	plain, packed := binary.BigEndian.Uint32(head), binary.BigEndian.Uint32(head[4:])
	fits := 0 < plain && plain < 1<<24 && 0 < packed && packed < largestPiece && packed <= plain+plain/6+32
	return fits && head[8] != 0 // which it is in UTF-32 text
}
