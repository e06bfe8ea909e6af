package decode

import (
	"math/bits"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/penstock/penstock/internal/filetype"
	"github.com/penstock/penstock/internal/types"
)

// Binary data that is parsed as text falls into lines, and a few of those pass
// for rows by chance. Under a policy that skips bad rows, the file would then
// load in part, and could be purged. So a parser of text refuses the whole file,
// by its signature, its name or its bytes.

// Text is what a parser expects a file to be.
type Text struct {
	Format     string // for messages
	Encoding   Encoding
	Delimiters string // bytes that are usual in this file, even if they are control characters
}

// CheckStored refuses an uncompressed file by its first bytes and its name.
func (t Text) CheckStored(head []byte, fileName string) *types.Error {
	if err := t.checkSignature(filetype.Of(head)); err != nil {
		return err
	}
	if err := CheckEnding(head, fileName); err != nil && !t.Encoding.wide {
		return err
	}
	return t.checkBytes(head)
}

// CheckEnding refuses a file that is not plain text, and is named for a compression that is not supported.
func CheckEnding(head []byte, fileName string) *types.Error {
	ending := strings.ToLower(path.Ext(fileName))
	if !unsupportedEndings[ending] || !filetype.HasControls(head) && filetype.IsUTF8(head) {
		return nil
	}
	return types.Errorf(types.CodeUnreadable, "this is a %s file, whose compression is not supported; decompress it first", ending)
}

// CheckDecompressed refuses a file by its first bytes after decompression.
func (t Text) CheckDecompressed(head []byte) *types.Error {
	err := t.checkSignature(filetype.OfDecompressed(head))
	if err == nil {
		err = t.checkBytes(head)
	}
	if err != nil {
		return types.Errorf(err.Code, "once decompressed, %s", err.Message)
	}
	return nil
}

// unsupportedEndings name compressions, of which some have no signature.
var unsupportedEndings = map[string]bool{
	".snappy": true, ".sz": true, ".lz4": true, ".lzo": true, ".lzo_deflate": true, ".lzma": true, ".lz": true, ".xz": true, ".z": true,
}

func (t Text) checkSignature(kind filetype.Kind) *types.Error {
	switch {
	case kind == filetype.Unknown:
		return nil
	case kind.IsWideText():
		return t.Encoding.CheckWide(kind)
	case kind == filetype.HadoopBlocks && strings.Contains(t.Delimiters, "\x00"):
		return nil // empty fields may look like the lengths
	case kind.IsCompressed():
		return types.Errorf(types.CodeEncoding, "the file is %s, and not the plain UTF-8 text that its Compression and Encoding say", kind)
	default:
		return types.Errorf(types.CodeUnreadable, "this is %s, not %s", kind, t.Format)
	}
}

// CheckWide refuses a kind that is UTF-16 or UTF-32 text, if e is neither.
// Its zero bytes are valid in most encodings, so no row would be rejected.
func (e Encoding) CheckWide(kind filetype.Kind) *types.Error {
	if e.wide {
		return nil
	}
	return types.Errorf(types.CodeEncoding, "the file looks like %s with no byte order mark: give its Encoding, such as UTF16LE or UTF16BE", kind)
}

func (t Text) checkBytes(head []byte) *types.Error {
	if t.Encoding.wide || filetype.IsUTF8(head) || !t.hasManyControls(string(head)) {
		return nil
	}
	return t.BinaryError()
}

// IsBinary judges a record, which has been decoded to UTF-8. A legacy encoding
// makes valid characters of nearly any bytes.
func (t Text) IsBinary(record string) bool {
	return t.hasManyControls(record) && (!t.Encoding.IsUTF8() || !utf8.ValidString(record))
}

// BinaryError refuses bytes that are no text.
func (t Text) BinaryError() *types.Error {
	return types.Errorf(types.CodeUnreadable, "this is binary data, not %s: it may be corrupt, encrypted, or compressed in a way that is not "+
		"supported; Brotli and raw deflate need their Compression, or a name that ends in .br or .raw_deflate", t.Format)
}

// hasManyControls counts kinds of control character, since text that is padded
// with NUL or coloured with ESC has many characters of one kind.
func (t Text) hasManyControls(data string) bool {
	const fewestKinds = 4
	data = strings.TrimRight(data, "\x00\x1a") // padding at a file's end is no evidence
	var seen uint32
	for i := range len(data) {
		if b := data[i]; b < ' ' && strings.IndexByte(t.Delimiters, b) < 0 {
			seen |= 1 << b
		}
	}
	return bits.OnesCount32(seen&^filetype.UsualControls) >= fewestKinds
}
