package format_test

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

var avroCodecs = []string{"null", "deflate", "snappy", "zstandard", "xz"}

// avroSample writes a file with a field of each shape. Row i has i in its fields a and e.
// The tests in internal/test/outside/avro read the same rows from another library's files.
func avroSample(t testing.TB, rows, perBlock int, codec string) string {
	schema := avroRecord(`"long"`, `["null","string"]`, `{"type":"map","values":{"type":"array","items":["boolean","double"]}}`, avroList,
		avroLogical("fixed", "decimal", `,"name":"D","size":4,"precision":9`), `{"type":"enum","name":"E","symbols":["A","B"]}`)
	var file strings.Builder
	file.WriteString(avroHeader(schema, "avro.codec", codec))
	for first := 0; first < rows; first += perBlock {
		count := min(perBlock, rows-first)
		var block []byte
		for i := range count {
			block = append(block, avroSampleRow(first+i)...)
		}
		file.WriteString(avroBlock(count, avroCompress(t, codec, block)))
	}
	return file.String()
}

func avroSampleRow(i int) []byte {
	text := avroData(1, strings.Repeat("text", i%9))
	items := avroData(2, 0, []byte{1}, 1, binary.LittleEndian.AppendUint64(nil, math.Float64bits(float64(i))), 0) // [true, i]
	entries := avroData(1, "k", items, 0)
	list := avroData(i, 1, 1, 0) // i, and then 1
	decimal := binary.BigEndian.AppendUint32(nil, uint32(i))
	const symbolB = 1
	return avroData(i, text, entries, list, decimal, symbolB)
}

// avroCompress returns a block as that codec stores it.
func avroCompress(t testing.TB, codec string, plain []byte) []byte {
	var stored bytes.Buffer
	var w io.WriteCloser
	var err error
	switch codec {
	case "null":
		return plain
	case "snappy":
		return binary.BigEndian.AppendUint32(snappy.Encode(nil, plain), crc32.ChecksumIEEE(plain))
	case "deflate":
		w, err = flate.NewWriter(&stored, flate.BestSpeed)
	case "zstandard":
		w, err = zstd.NewWriter(&stored, zstd.WithEncoderConcurrency(1))
	case "xz":
		w, err = xz.WriterConfig{DictCap: 4 << 10, BlockSize: 1 << 10}.NewWriter(&stored)
	}
	if err != nil {
		t.Fatal(err)
	}
	_, err = w.Write(plain)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	if codec == "xz" {
		// Its first block asks for a dictionary of 4 GiB.
		header := stored.Bytes()[12:24]
		header[4] = 40
		binary.LittleEndian.PutUint32(header[8:], crc32.ChecksumIEEE(header[:8]))
	}
	return stored.Bytes()
}
