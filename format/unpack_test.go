package format_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/penstock/penstock/format"
)

// zipOf archives pairs of a name and a content.
func zipOf(t testing.TB, header zip.FileHeader, files ...string) string {
	var out strings.Builder
	w := zip.NewWriter(&out)
	for i := 0; i < len(files); i += 2 {
		entry := header
		entry.Name = files[i]
		content, err := w.CreateHeader(&entry)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := io.WriteString(content, files[i+1]); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// zipDeclaring stores a text under a header that need not be true of it.
func zipDeclaring(t testing.TB, header zip.FileHeader, text string) string {
	var out strings.Builder
	w := zip.NewWriter(&out)
	header.Name, header.CompressedSize64 = "a", uint64(len(text))
	content, err := w.CreateRaw(&header)
	if err != nil {
		t.Fatal(err)
	}
	_, err = io.WriteString(content, text)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestPackedFilesLoadAsTheirContent(t *testing.T) {
	deflated := zip.FileHeader{Method: zip.Deflate}
	for name, pack := range map[string]func(string) string{
		"gzip twice": func(text string) string { return compress(t, format.Gzip, compress(t, format.Gzip, text)) },
		"zip":        func(text string) string { return zipOf(t, deflated, "a", text) },
		"stored zip": func(text string) string { return zipOf(t, zip.FileHeader{}, "a", text) },
		"zip from macOS": func(text string) string {
			return zipOf(t, deflated, "d/", "", "d/a", text, "d/.DS_Store", "x", "__MACOSX/d/._a", "x")
		},
	} {
		runExamples(t, []example{
			{name + " of CSV", format.CSV{}, "a int", pack("1\n2\n"), "[1] [2]"},
			{name + " of UTF-16", format.CSV{}, "a int", pack("\xff\xfe1\x00"), "[1]"},
			{name + " of JSON", format.JSON{}, "a int", pack(`{"a":1}{"a":2}`), "[1] [2]"},
			{name + " of XML", format.XML{}, "v variant", pack("<a>1</a>"), xmlRow("1")},
		})
		if got, _ := loadAny(t, pack("id,name\n1,Al\n"), format.Auto{}); got != "id INT, name VARCHAR: [1|Al]" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestPackedFilesThatAreRefused(t *testing.T) {
	var stored zip.FileHeader
	sound := zipOf(t, stored, "a", "1234\n")
	gzipped := compress(t, format.Gzip, "1\n")
	var many []string
	for i := range 2000 {
		many = append(many, fmt.Sprintf("%0600d", i), "")
	}
	for want, text := range map[string]string{
		"holds 2 files":               zipOf(t, stored, "a", "1\n", "b", "2\n"),
		"holds 0 files":               zipOf(t, stored, "d/", ""),
		"over the limit of 1 MiB":     zipOf(t, stored, many...),
		"encrypted":                   zipOf(t, zip.FileHeader{Flags: 1}, "a", "1\n"),
		"checksum":                    strings.Replace(sound, "1234", "1235", 1),
		"declared checksum":           zipDeclaring(t, zip.FileHeader{UncompressedSize64: 2, CRC32: 0}, "1\n"),
		"declared size of 1 ":         zipDeclaring(t, zip.FileHeader{UncompressedSize64: 1}, "1\n"),
		"declared size of 4294967296": zipDeclaring(t, zip.FileHeader{UncompressedSize64: 4 << 30}, "1\n"),
		"over the limit of 4 GiB":     zipDeclaring(t, zip.FileHeader{UncompressedSize64: 4<<30 + 1}, "1\n"),
		"compressed by method 9":      zipDeclaring(t, zip.FileHeader{Method: 9}, "1\n"),
		"not a valid zip":             sound[:len(sound)-10],
		"several archives":            sound + zipOf(t, stored, "b", "5678\n"),
		"joined together":             sound + zipOf(t, stored, "b", "5\n"),
		"Excel":                       zipOf(t, stored, "xl/workbook.xml", "<a/>"),
		"once decompressed":           compress(t, format.Gzip, compress(t, format.Gzip, gzipped)),
		"cut short":                   compress(t, format.Gzip, gzipped[:len(gzipped)-4]),
	} {
		for _, f := range []format.Format{format.CSV{}, format.Auto{}} {
			got := input{text: text, format: f, columns: columns("a int")}.readEveryWay(t, 7)
			if got.Fatal == nil || !strings.Contains(got.Fatal.Message, want) {
				t.Errorf("%v: got %s %v, want %s", f, got, got.Fatal, want)
			}
		}
	}
}

// failingEnd is a file whose last bytes cannot be read by ranges.
type failingEnd struct {
	*strings.Reader
	err error
}

func (f failingEnd) ReadAt(p []byte, offset int64) (int, error) {
	if offset+int64(len(p)) >= f.Size() {
		return 0, f.err
	}
	return f.Reader.ReadAt(p, offset)
}

func TestAZipArchiveIsNotBlamedForItsStorage(t *testing.T) {
	source := failingEnd{strings.NewReader(zipOf(t, zip.FileHeader{}, "a", strings.Repeat("1\n", 1<<20))), errors.New("throttled")}
	reader, err := format.NewReader(t.Context(), source, format.CSV{}, columns("a int"), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Release()
	if reader.Next() || !errors.Is(reader.Err(), source.err) {
		t.Errorf("got %v", reader.Err())
	}
}
