package decode_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/internal/filetype"
)

func TestDetectCompressed(t *testing.T) {
	eachStream(t, func(t *testing.T, codec, _ string, data []byte) {
		names := map[string][]string{"BROTLI": {"in/a.csv.BR"}, "RAW_DEFLATE": {"a.raw_deflate", "a.deflate"}}[codec]
		if names == nil {
			names = []string{"", "a.csv", "a.br"}
		}
		for _, name := range names {
			if got := filetype.DetectCompression(data, name); got != codec {
				t.Errorf("%.20x named %q is %s", data, name, got)
			}
		}
	})
	for level := range 10 {
		data := compress("DEFLATE", rows(500), level)
		for _, n := range []int{100, decode.HeadSize} {
			if got := filetype.DetectCompression(data[:n], ""); got != "DEFLATE" {
				t.Errorf("%d bytes of zlib at level %d are %s", n, level, got)
			}
		}
	}
}

func TestTextIsNotMistakenForAnythingElse(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, start := range []string{"", "x^", "x^2,y^2\n", "HK", "8O", "x\x01", "BZh", "BZh9", "PAR1", "PARENT", "ORC", "Obj\x01", "PK", "\ufeff"} {
		for _, alphabet := range []string{"abcKLM019 ,.\"\r\n\t", "ab,\n\xe9\xfc\x9c"} { // ASCII, Windows-1252
			for range 300 {
				head := []byte(start)
				for range r.IntN(1 << r.IntN(10)) {
					head = append(head, alphabet[r.IntN(len(alphabet))])
				}
				if codec, looks := filetype.DetectCompression(head, "a.csv.gz"), filetype.Of(head); codec != "NONE" || looks != filetype.Unknown {
					t.Fatalf("%q is %s and looks like %q", head, codec, looks)
				}
			}
		}
	}
	for _, text := range []string{"", small} {
		if got := filetype.DetectCompression([]byte(text), "example.com.br"); got != "NONE" {
			t.Errorf("%q is %s by its name", text, got)
		}
	}
}

func zipped(entry string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	must(w.Create(entry))
	return must(&out, w.Close()).String()
}

func TestLooks(t *testing.T) {
	var tarred bytes.Buffer
	if err := tar.NewWriter(&tarred).WriteHeader(&tar.Header{Name: "a.csv"}); err != nil {
		t.Fatal(err)
	}
	for _, tc := range [][2]string{
		{string(compress("GZIP", small, 1)), "gzip-compressed"},
		{string(compress("BZ2", small, 1)), "bzip2-compressed"},
		{string(compress("ZSTD", small, 1)), "zstd-compressed"},
		{string(compress("DEFLATE", small, 1)), "zlib-compressed"},
		{zipped("a.csv"), "a zip archive"},
		{zipped("xl/workbook.xml"), "an Excel workbook"},
		{zipped("[Content_Types].xml"), "an Excel workbook or another Office document"},
		{tarred.String(), "a tar archive"},
		{"PAR1\x15\x04\x15\x10", "Parquet"},
		{"ORC\x11\x00\x00\n\x06", "ORC"},
		{"Obj\x01\x04\x14avro.codec", "Avro"},
		{"\xfd7zXZ\x00\x00", "xz-compressed"},
		{"\x04\x22\x4d\x18\x64", "lz4-compressed"},
		{"\xff\xfea\x00", "UTF-16 text"},
		{"\x00i\x00d\x00,\x00n\x00a\x00m\x00e\x00\n", "UTF-16 text"},
		{"\xff\xfe\x00\x00a\x00\x00\x00", "UTF-32 text"},
		{"\x00\x01\x02\x03", filetype.Unknown.String()},
	} {
		if got := filetype.Of([]byte(tc[0])); got.String() != tc[1] {
			t.Errorf("%.20q looks like %q, want %q", tc[0], got, tc[1])
		}
	}
}

func BenchmarkDetectText(b *testing.B) {
	head := []byte(rows(50))[:decode.HeadSize]
	for b.Loop() {
		filetype.DetectCompression(head, "in/a.csv")
	}
}
