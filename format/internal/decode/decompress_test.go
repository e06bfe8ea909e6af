package decode_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/internal/filetype"
	"github.com/penstock/penstock/internal/test/leaktest"
	"github.com/penstock/penstock/internal/types"
)

func TestMain(m *testing.M) { leaktest.Main(m) }

const small = "id,name\n1,ab\n2,cd\n"

var codecs = []string{"GZIP", "BZ2", "BROTLI", "ZSTD", "DEFLATE", "RAW_DEFLATE"}

// Go has no bzip2 writer, so these came from the bzip2 command.
var bzipped = map[string]string{
	"":    "425a683917724538509000000000",
	small: "425a68393141592653590b56bd38000007d9000010000430003e232000310340d028c9e4d1a228181c2d45e32068bb9229c284805ab5e9c0",
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func compress(codec, text string, level int) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	switch codec {
	case "BZ2":
		return must(hex.DecodeString(bzipped[text]))
	case "GZIP":
		z := must(gzip.NewWriterLevel(&out, level))
		z.Name, z.Extra = "a.csv", []byte("AB\x00\x00")
		w = z
	case "BROTLI":
		w = brotli.NewWriterLevel(&out, level)
	case "ZSTD":
		w = must(zstd.NewWriter(&out, zstd.WithZeroFrames(true), zstd.WithEncoderConcurrency(1)))
	case "DEFLATE":
		w = must(zlib.NewWriterLevel(&out, level))
	case "RAW_DEFLATE":
		w = must(flate.NewWriter(&out, level))
	}
	must(io.WriteString(w, text))
	return must(&out, w.Close()).Bytes()
}

func rows(n int) string {
	r := rand.New(rand.NewPCG(1, uint64(n)))
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "%d,%d,%.2f,%s\n", i, r.IntN(200000), r.Float64()*1e5, []string{"TRUCK", "AIR", "by rail"}[r.IntN(3)])
	}
	return text.String()
}

// eachStream visits small streams with stored, fixed and dynamic blocks.
func eachStream(t *testing.T, visit func(t *testing.T, codec, text string, data []byte)) {
	for _, codec := range codecs {
		t.Run(codec, func(t *testing.T) {
			for _, text := range []string{"", small, rows(5), rows(30)} {
				for _, level := range []int{0, 1, 7} {
					if data := compress(codec, text, level); len(data) > 0 {
						visit(t, codec, text, data)
					}
				}
			}
		})
	}
}

func decompress(r io.Reader, codec string) (string, error) {
	d := must(decode.Decompress(r, codec))
	text, err := io.ReadAll(d)
	return must(string(text), d.Close()), err
}

func wantText(t *testing.T, r io.Reader, codec, want string) {
	t.Helper()
	if got, err := decompress(r, codec); err != nil || got != want {
		t.Fatalf("%s: got %s and %v, want %s", codec, types.Quote(got), err, types.Quote(want))
	}
}

func wantFault(t *testing.T, data []byte, codec, want string) {
	t.Helper()
	_, err := decompress(bytes.NewReader(data), codec)
	fault, ok := errors.AsType[*types.Error](err)
	if !ok || fault.Code != types.CodeCompression || !strings.Contains(fault.Message, codec) || !strings.Contains(fault.Message, want) {
		t.Fatalf("%s of %d bytes, %.40x: got %v, want a fault with %q", codec, len(data), data, err, want)
	}
}

func TestRoundTrip(t *testing.T) {
	eachStream(t, func(t *testing.T, codec, text string, data []byte) {
		wantText(t, bytes.NewReader(data), strings.ToLower(codec), text)
		wantText(t, iotest.OneByteReader(bytes.NewReader(data)), codec, text)
		wantText(t, iotest.DataErrReader(bytes.NewReader(data)), codec, text)
		if err := iotest.TestReader(must(decode.Decompress(bytes.NewReader(data), codec)), []byte(text)); err != nil {
			t.Fatal(err)
		}
	})
	large := rows(30000)
	for _, codec := range codecs {
		wantText(t, strings.NewReader(""), codec, "")
		if codec != "BZ2" {
			wantText(t, bytes.NewReader(compress(codec, large, 2)), codec, large)
		}
	}
	wantText(t, strings.NewReader(small), "none", small)
}

func TestEveryTruncationIsAFault(t *testing.T) {
	eachStream(t, func(t *testing.T, codec, _ string, data []byte) {
		for n := 1; n < len(data); n++ {
			wantFault(t, data[:n], codec, "cut short")
		}
	})
}

func TestTrailingGarbageIsAFault(t *testing.T) {
	eachStream(t, func(t *testing.T, codec, _ string, data []byte) {
		for _, garbage := range []string{"\x00", "\n", "\x1f", "xy", "xyz", strings.Repeat("\x00", 100), small} {
			whole := slices.Concat(data, []byte(garbage))
			wantFault(t, whole, codec, "")
			if _, err := decompress(iotest.OneByteReader(bytes.NewReader(whole)), codec); err == nil {
				t.Fatalf("%q was accepted a byte at a time", garbage)
			}
		}
	})
	wantFault(t, append(compress("GZIP", small, 1), "junk"...), "GZIP", "other data follows")
}

func TestConcatenatedStreams(t *testing.T) {
	for _, codec := range []string{"GZIP", "ZSTD", "BZ2"} {
		one := compress(codec, small, 1)
		wantText(t, bytes.NewReader(slices.Concat(one, compress(codec, "", 1), one)), codec, small+small)
		for n := 1; n < len(one); n++ {
			wantFault(t, slices.Concat(one, one[:n]), codec, "cut short")
		}
	}
	skippable, frame := []byte("\x50\x2a\x4d\x18\x02\x00\x00\x00hi"), compress("ZSTD", small, 1)
	data := slices.Concat(skippable, frame, skippable)
	wantText(t, bytes.NewReader(data), filetype.DetectCompression(data, ""), small)
	for n := 1; n < len(skippable); n++ {
		wantFault(t, slices.Concat(frame, skippable[:n]), "ZSTD", "cut short")
	}
}

func TestCorruptionIsAFaultOrHarmless(t *testing.T) {
	eachStream(t, func(t *testing.T, codec, text string, data []byte) {
		hasChecksum := codec != "BROTLI" && codec != "RAW_DEFLATE"
		for i := range data {
			bad := slices.Clone(data)
			bad[i] ^= 1 << (i % 8)
			got, err := decompress(bytes.NewReader(bad), codec)
			if _, isFault := errors.AsType[*types.Error](err); !isFault && (err != nil || hasChecksum && got != text) {
				t.Fatalf("byte %d changed: got %q and %v", i, got, err)
			}
		}
	})
	for _, codec := range []string{"GZIP", "ZSTD", "DEFLATE"} {
		data := compress(codec, small, 1)
		data[len(data)-1]++
		wantFault(t, data, codec, "checksum")
	}
}

type stalled struct{}

func (stalled) Read([]byte) (int, error) { return 0, nil }

func TestStorageErrorsComeThroughUnchanged(t *testing.T) {
	eachStream(t, func(t *testing.T, codec, _ string, data []byte) {
		// A connection that breaks gives the very error that a decoder has for a cut.
		for _, failure := range []error{errors.New("throttled"), io.ErrUnexpectedEOF} {
			for n := 0; n <= len(data); n += 1 + min(n, len(data)-n)/8 {
				_, err := decompress(io.MultiReader(bytes.NewReader(data[:n]), iotest.ErrReader(failure)), codec)
				if _, isFault := errors.AsType[*types.Error](err); isFault || !errors.Is(err, failure) {
					t.Fatalf("after %d bytes: got %v, want %v", n, err, failure)
				}
			}
		}
		if _, err := decompress(io.MultiReader(bytes.NewReader(data[:1]), stalled{}), codec); !errors.Is(err, io.ErrNoProgress) {
			t.Fatalf("a stall gave %v", err)
		}
	})
}

func TestWrongCodecSaysWhatTheDataIs(t *testing.T) {
	for _, codec := range codecs {
		wantFault(t, []byte(rows(50)), codec, "plain text")
		wantFault(t, []byte("PK\x03\x04\x14\x00\x00\x00\x08\x00"), codec, "a zip archive")
		if codec != "GZIP" {
			wantFault(t, compress("GZIP", small, 1), codec, "gzip-compressed, so set Compression to GZIP")
		}
	}
}

func TestZstdWindowLimit(t *testing.T) {
	const magic, emptyLastBlock = "\x28\xb5\x2f\xfd", "\x01\x00\x00"
	wantText(t, strings.NewReader(magic+"\x00\x88"+emptyLastBlock), "ZSTD", "")
	wantFault(t, []byte(magic+"\x00\x89"+emptyLastBlock), "ZSTD", "window limit of 128 MiB")
	wantFault(t, []byte(magic+"\xa0\x00\x00\x00\x40"+emptyLastBlock), "ZSTD", "window limit of 128 MiB") // one segment of 1 GiB
}

func TestCloseInMidStream(t *testing.T) {
	for _, codec := range codecs {
		data := compress(codec, small, 1)
		d := must(decode.Decompress(bytes.NewReader(data), codec))
		must(d.Read(make([]byte, 3)))
		if err := errors.Join(d.Close(), d.Close()); err != nil {
			t.Fatal(err)
		}
		if _, err := d.Read(make([]byte, 3)); err == nil || err == io.EOF {
			t.Errorf("%s: Read after Close gave %v", codec, err)
		}
		wantText(t, bytes.NewReader(data), codec, small)
	}
}

func TestCompressionNames(t *testing.T) {
	for _, name := range append([]string{"", "auto", "None"}, codecs...) {
		if err := decode.CheckCompression(name); err != nil {
			t.Error(err)
		}
	}
	if err := decode.CheckCompression("lzo"); err == nil || !strings.Contains(err.Error(), `"lzo"`) {
		t.Errorf("got %v", err)
	}
	for _, name := range []string{"", "AUTO", "lzo"} {
		if _, err := decode.Decompress(strings.NewReader(""), name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func BenchmarkGunzip(b *testing.B) {
	for _, n := range []int{20, 100000} {
		text := rows(n)
		data := compress("GZIP", text, 6)
		for name, open := range map[string]func(io.Reader) io.ReadCloser{
			"decode":  func(r io.Reader) io.ReadCloser { return must(decode.Decompress(r, "GZIP")) },
			"library": func(r io.Reader) io.ReadCloser { return must(gzip.NewReader(r)) },
		} {
			b.Run(fmt.Sprintf("%d-rows/%s", n, name), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				b.ReportAllocs()
				into := make([]byte, len(text)+1)
				for b.Loop() {
					r := open(struct{ io.Reader }{bytes.NewReader(data)})
					if got, _ := io.ReadFull(r, into); got != len(text) || r.Close() != nil {
						b.Fatalf("got %d bytes", got)
					}
				}
			})
		}
	}
}
