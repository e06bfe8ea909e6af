// Package filetype tells from a file's first bytes what kind of file it is, and
// how it is compressed.
package filetype

// HeadSize is how many of a file's first bytes this package looks at.
const HeadSize = 512

// Kind is what a file seems to be.
type Kind uint8

// The kinds of file.
const (
	Unknown Kind = iota

	// Text, which has no signature.
	PlainText
	CSV
	JSON
	XML

	// Formats with a schema.
	Parquet
	ORC
	Avro

	// Text whose characters take several bytes each.
	UTF16
	UTF32

	// Compressed streams.
	Gzip
	Zstd
	Bzip2
	Zlib
	XZ
	LZ4
	LZO
	Snappy

	// Other files, which are told apart for the sake of a clear error.
	HadoopBlocks
	Zip
	SevenZip
	Tar
	Excel
	Office
	Arrow
	SQLite
)

var descriptions = [...]string{
	Unknown:      "of an unknown kind",
	PlainText:    "plain text",
	CSV:          "CSV",
	JSON:         "JSON",
	XML:          "XML",
	Parquet:      "Parquet",
	ORC:          "ORC",
	Avro:         "Avro",
	UTF16:        "UTF-16 text",
	UTF32:        "UTF-32 text",
	Gzip:         "gzip-compressed",
	Zstd:         "zstd-compressed",
	Bzip2:        "bzip2-compressed",
	Zlib:         "zlib-compressed",
	XZ:           "xz-compressed",
	LZ4:          "lz4-compressed",
	LZO:          "LZO-compressed",
	Snappy:       "Snappy-compressed",
	HadoopBlocks: "Snappy, LZ4 or LZO data in Hadoop's block format",
	Zip:          "a zip archive",
	SevenZip:     "a 7z archive",
	Tar:          "a tar archive",
	Excel:        "an Excel workbook",
	Office:       "an Excel workbook or another Office document",
	Arrow:        "an Arrow file",
	SQLite:       "a SQLite database",
}

// String describes the kind, in words that follow "the file is".
func (k Kind) String() string { return descriptions[k] }

// HasSchema reports whether the kind is Parquet, ORC or Avro.
func (k Kind) HasSchema() bool { return k == Parquet || k == ORC || k == Avro }

// IsWideText reports whether the kind is UTF-16 or UTF-32 text.
func (k Kind) IsWideText() bool { return k == UTF16 || k == UTF32 }

// IsCompressed reports whether the kind is a compressed stream, whether or not a load can read it.
func (k Kind) IsCompressed() bool {
	switch k {
	case Gzip, Zstd, Bzip2, Zlib, XZ, LZ4, LZO, Snappy:
		return true
	default:
		return false
	}
}

func clip(head []byte) []byte { return head[:min(len(head), HeadSize)] }
