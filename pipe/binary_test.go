package pipe_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

func contactRows(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "%d,name%d,%d@example.com\n", i, i*7919%1000, i*31)
	}
	return text.String()
}

// hadoopFramed lays text out as Hadoop's BlockCompressorStream does.
func hadoopFramed(text string, compress func([]byte) []byte) string {
	var file []byte
	for block := range slices.Chunk([]byte(text), 200<<10) {
		packed := compress(block)
		file = binary.BigEndian.AppendUint32(file, uint32(len(block)))
		file = binary.BigEndian.AppendUint32(file, uint32(len(packed)))
		file = append(file, packed...)
	}
	return string(file)
}

func TestBinaryFilesFailWholeAndAreNotPurged(t *testing.T) {
	snappyBlock := func(plain []byte) []byte { return snappy.Encode(nil, plain) }
	lz4Block := func(plain []byte) []byte {
		packed := make([]byte, lz4.CompressBlockBound(len(plain)))
		n, err := lz4.CompressBlock(plain, packed, nil)
		laketest.Check(t, err)
		return packed[:n]
	}
	gzipOf := func(text string) string {
		var file bytes.Buffer
		w := gzip.NewWriter(&file)
		laketest.Check(t, errors.Join(laketest.Err(w.Write([]byte(text))), w.Close()))
		return file.String()
	}
	many, few := contactRows(20_000), contactRows(2)
	var tarred bytes.Buffer
	w := tar.NewWriter(&tarred)
	laketest.Check(t, w.WriteHeader(&tar.Header{Name: "a.csv", Size: int64(len(few))}))
	laketest.Check(t, errors.Join(laketest.Err(w.Write([]byte(few))), w.Close()))
	random := make([]byte, 64<<10)
	laketest.Check(t, laketest.Err(rand.NewChaCha8([32]byte{}).Read(random)))

	for _, file := range []struct{ path, content, cause string }{
		{"part-0.csv.snappy", hadoopFramed(many, snappyBlock), "Hadoop's block format"},
		{"part-0.csv.lz4", hadoopFramed(many, lz4Block), "Hadoop's block format"},
		{"000000_0", hadoopFramed(few, snappyBlock), "Hadoop's block format"},
		{"empty.snappy", "\x00\x00\x00\x00", "Hadoop's block format"},
		{"bare.csv.snappy", string(snappyBlock([]byte(few))), "a .snappy file"},
		{"bare", string(snappyBlock([]byte(many))), "corrupt"},
		{"a.tar.gz", gzipOf(tarred.String()), "a tar archive"},
		{"thrice.csv.gz", gzipOf(gzipOf(gzipOf(many))), "once decompressed"},
		{"encrypted.csv", string(random) + "\n" + few, "corrupt"},
		{"encrypted.csv.gz", gzipOf(string(random) + "\n" + few), "corrupt"},
		{"joined.csv", contactRows(500) + gzipOf(many) + "\n" + few, ""},
	} {
		t.Run(file.path, func(t *testing.T) {
			l := laketest.New(t, "a VARCHAR, b VARCHAR, c VARCHAR")
			l.Put(file.path, file.content)
			for _, f := range []format.Format{format.CSV{Quote: format.None}, format.CSV{Quote: format.None, Encoding: "ISO88591"}, format.Auto{}} {
				c := pipe.Copy{Format: f, Purge: true, Force: true}
				_, err := l.Copy(t.Context(), laketest.FromIn(c))
				laketest.Equal(t, errors.As(err, new(*format.RowError)), true)
				for _, c.OnError = range []pipe.OnError{pipe.Continue, "SKIP_FILE_100%"} {
					outcome := l.Load(c).Files[0]
					laketest.Equal(t, outcome.Status, loadmeta.Failed)
					laketest.Says(t, outcome.FirstError, file.cause)
				}
			}
			laketest.Equal(t, l.Rows(), "")
			laketest.Equal(t, stagedPaths(t, l.In), file.path)
		})
	}
}

func TestUnusualTextIsNotTakenForBinaryData(t *testing.T) {
	for name, c := range map[string]struct {
		format       format.CSV
		text         string
		loaded, seen int64
	}{
		"padded Latin-1":     {format.CSV{Encoding: "ISO88591"}, "\xe9\x00\x00\x00,\x1b[1m\x00\x00\n\x1a,b\n", 2, 0},
		"control delimiters": {format.CSV{FieldDelimiter: "\x02\x03", RecordDelimiter: "\x04\x05", Encoding: "ISO88591"}, "\xe9\x02\x03b\x04\x05", 1, 0},
		"valid controls":     {format.CSV{}, "\x02\x03\x04\x05\x06\x07,é\n", 1, 0},
		"UTF-16 with no BOM": {format.CSV{Encoding: "UTF16BE"}, "\x00a\x00,\x00b\x54\x0d\x54\x0d\x00\n", 1, 0},
		"UTF-32 with no BOM": {format.CSV{Encoding: "UTF32BE"}, "\x00\x00\x00a\x00\x00\x00,\x00\x00\x00b", 1, 0},
		"one corrupt row":    {format.CSV{}, strings.Repeat("a,b\n", 200) + "\xff\x02\x03\x04\x05,b\na,b\n", 201, 1},
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.New(t, "a VARCHAR, b VARCHAR")
			l.Put("a.csv", c.text)
			outcome := l.Load(pipe.Copy{Format: c.format, OnError: pipe.Continue}).Files[0]
			laketest.Equal(t, fmt.Sprint(outcome.RowsLoaded, outcome.ErrorsSeen), fmt.Sprint(c.loaded, c.seen))
		})
	}
}
