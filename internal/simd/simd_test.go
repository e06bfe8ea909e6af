package simd_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/penstock/penstock/internal/simd"
)

var kernelSets = map[string]simd.Kernels{"portable": {}, "best": simd.Best()}

func where(data []byte, matches func(byte) bool) (positions []uint32) {
	for i, c := range data {
		if matches(c) {
			positions = append(positions, uint32(i))
		}
	}
	return positions
}

func TestMasksAgreeWithAByteLoop(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 3000 {
		// Bytes past the end of data are of the same kind, and must not show.
		data := make([]byte, 400)
		alphabet := []byte{0, '"', '\\', 0x1f, ' ', 0xa2, 0xdc, byte(round), byte(random.Uint32())}[random.IntN(8):]
		for i := range data {
			if data[i] = alphabet[random.IntN(len(alphabet))]; round%3 == 0 && random.IntN(30) > 0 {
				data[i] = 'x' // sparse masks have a kernel of their own
			}
		}
		data = data[:random.IntN(len(data))]
		needle := alphabet[random.IntN(len(alphabet))]
		equal := where(data, func(c byte) bool { return c == needle })
		stops := where(data, func(c byte) bool { return c == '"' || c == '\\' || c < ' ' })
		words := where(data, func(c byte) bool { return c >= '@' || ('0' <= c && c <= '9') })

		for name, k := range kernelSets {
			masks, found := k.Equal(slices.Repeat([]uint64{1}, 8), data, needle)
			if got := k.Positions(nil, masks); !slices.Equal(got, equal) || found != (len(equal) > 0) {
				t.Fatalf("%s: Equal(%q, %q) marks %v (found %v), want %v", name, data, needle, got, found, equal)
			}
			if got := k.Positions([]uint32{7}, k.StringStops(masks, data)); got[0] != 7 || !slices.Equal(got[1:], stops) {
				t.Fatalf("%s: StringStops(%q) marks %v, want %v", name, data, got[1:], stops)
			}
			if got := k.Positions(nil, k.WordBytes(masks, data)); !slices.Equal(got, words) {
				t.Fatalf("%s: WordBytes(%q) marks %v, want %v", name, data, got, words)
			}
		}
	}
}

func TestValidUTF8AgreesWithTheStandardLibrary(t *testing.T) {
	edges := []byte{0, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xed, 0xef, 0xf0, 0xf1, 0xf4, 0xf5, 0xff}
	random := rand.New(rand.NewPCG(3, 4))
	check := func(data []byte) {
		if got := simd.Best().ValidUTF8(data); got != utf8.Valid(data) {
			t.Fatalf("ValidUTF8(%q) = %v", data, got)
		}
	}
	data := make([]byte, 140)
	for n := range len(edges) * len(edges) * len(edges) * len(edges) {
		clear(data)
		for at, end := random.IntN(len(data)-3), 0; end < 4; at, end, n = at+1, end+1, n/len(edges) {
			data[at] = edges[n%len(edges)]
		}
		check(data)
	}
	text := []byte(strings.Repeat("aé€😀", 20))
	for from := range 12 {
		for to := 120; to <= len(text); to++ {
			check(text[from:to])
			damaged := bytes.Clone(text[from:to])
			damaged[random.IntN(len(damaged))] = edges[random.IntN(len(edges))]
			check(damaged)
		}
	}
}

// Every entry of the kernel's tables is reached, in a character of each length.
func TestValidUTF8JudgesEveryPairOfBytes(t *testing.T) {
	for _, rest := range []string{"", "\x80", "\x80\x80"} {
		for pair := range 1 << 16 {
			var data [140]byte
			at := 40 + pair%37
			data[at], data[at+1] = byte(pair>>8), byte(pair)
			copy(data[at+2:], rest)
			if got := simd.Best().ValidUTF8(data[:]); got != utf8.Valid(data[:]) {
				t.Fatalf("ValidUTF8 = %v with %q at %d", got, data[at:at+4], at)
			}
		}
	}
}

func BenchmarkKernels(b *testing.B) {
	data := bytes.Repeat([]byte("12345,\"naïve text\",2024-01-31,17.50\n"), 1000)
	for name, k := range kernelSets {
		masks, _ := k.Equal(nil, data, ',')
		var scratch []uint64
		var positions []uint32
		for kernel, run := range map[string]func(){
			"Equal":       func() { scratch, _ = k.Equal(scratch, data, ',') },
			"StringStops": func() { scratch = k.StringStops(scratch, data) },
			"WordBytes":   func() { scratch = k.WordBytes(scratch, data) },
			"Positions":   func() { positions = k.Positions(positions[:0], masks) },
			"ValidUTF8":   func() { k.ValidUTF8(data) },
		} {
			b.Run(kernel+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					run()
				}
			})
		}
	}
}
