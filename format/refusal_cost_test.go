package format_test

import (
	"bytes"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
)

// countedFile counts the bytes that are read from it.
type countedFile struct {
	*strings.Reader
	read atomic.Int64
}

func (f *countedFile) ReadAt(p []byte, at int64) (int, error) {
	n, err := f.Reader.ReadAt(p, at)
	f.read.Add(int64(n))
	return n, err
}

// gzipped is a head and then a number of MiB that repeat a text.
func gzipped(t testing.TB, head, text string, mebibytes int) string {
	member := compress(t, format.Gzip, strings.Repeat(text, 1<<20/len(text)))
	return compress(t, format.Gzip, head) + strings.Repeat(member, mebibytes)
}

func TestAutoReadsLittleOfAFilePastALimit(t *testing.T) {
	const mebibytes = 16 << 10
	wideHeader := "a" + strings.Repeat(",b", format.MaxColumns) + "\n"
	cases := []struct{ name, file, want string }{
		{"one line", gzipped(t, "a", "a", mebibytes), "record size limit"},
		{"rows and then one line", gzipped(t, "a,b\n1,2\n3,4\n", "a", mebibytes), "record size limit"},
		{"a wide header and then rows", gzipped(t, wideHeader, "100,200\n", mebibytes), "column count limit"},
	}
	for _, c := range cases {
		file := &countedFile{Reader: strings.NewReader(c.file)}
		_, err := drain(t.Context(), t, file, format.Auto{}, columns("a text, b text"))
		laketest.Says(t, err, c.want)
		if read := file.read.Load(); read == 0 || read > file.Size()/2 {
			t.Errorf("%s: read %d bytes of %d", c.name, read, file.Size())
		}
	}
}

func TestAHeaderIsRefusedAtTheColumnCountLimit(t *testing.T) {
	// The header has no end, so a reading that sought one would meet the record size limit.
	_, err := drain(t.Context(), t, repeating(","), format.CSV{Header: true}, columns("a text"))
	laketest.Says(t, err, "in the header, the record is over the column count limit")
}

func TestRowsGoOnAfterARecordPastTheColumnCountLimit(t *testing.T) {
	f := format.CSV{EscapeUnquoted: `\`}
	for _, end := range []string{"", ",x", ",\r", ",\"x\n9,9\",", ",x\\\n9,9"} {
		text := "1,2\n" + strings.Repeat(",", format.MaxColumns+10) + end + "\n3,4\n"
		var rejected bytes.Buffer
		options := &format.ReaderOptions{OnError: func(e *format.RowError) error {
			fmt.Fprint(&rejected, e.Line, " ")
			return nil
		}}
		reader, err := format.NewReader(t.Context(), strings.NewReader(text), f, columns("a int, b int"), options)
		laketest.Check(t, err)
		laketest.Equal(t, laketest.Drain(t, reader), "1|2 3|4")
		laketest.Equal(t, rejected.String(), "2 ")
	}
}

// BenchmarkRefusal sets Auto beside an explicit format, on files past a limit.
func BenchmarkRefusal(b *testing.B) {
	files := map[string]string{
		"long line":   gzipped(b, "a,b\n1,2\n3,4\n", "a", 1024),
		"wide header": strings.Repeat(",", 60<<20) + "\n",
	}
	for name, file := range files {
		for _, f := range []format.Format{format.CSV{Header: true}, format.Auto{}} {
			b.Run(fmt.Sprintf("%s/%T", name, f), func(b *testing.B) {
				for b.Loop() {
					_, err := drain(b.Context(), b, strings.NewReader(file), f, columns("a text, b text"))
					laketest.Says(b, err, "limit")
				}
			})
		}
	}
}
