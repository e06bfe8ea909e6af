package snappy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"

	reference "github.com/klauspost/compress/snappy"

	"github.com/penstock/penstock/internal/simd"
)

// sample is a page of some kind, of at least the size that it is given.
type sample struct {
	name    string
	content Content
	grow    func(random *rand.Rand, page []byte) []byte
}

func word(n int) []byte {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	letters := make([]byte, 2+random.IntN(8))
	for i := range letters {
		letters[i] = 'a' + byte(random.IntN(26))
	}
	return letters
}

var samples = []sample{
	{"words", Text, func(r *rand.Rand, page []byte) []byte { return append(append(page, word(r.IntN(3000))...), ' ') }},
	{"json", Text, func(r *rand.Rand, page []byte) []byte {
		return fmt.Appendf(page, `{"id":%d,"customer":{"name":"%s","address":{"lat":%.4f}}}`, r.IntN(1e6), word(r.IntN(3000)), r.Float64())
	}},
	{"one long word", Text, func(r *rand.Rand, page []byte) []byte { return append(page, word(r.IntN(50))...) }},
	{"one phrase", Text, func(_ *rand.Rand, page []byte) []byte { return append(page, "the same few words, again and again "...) }},
	{"single letters", Text, func(r *rand.Rand, page []byte) []byte { return append(page, 'a'+byte(r.IntN(3)), ' ') }},
	{"long literals", Text, func(r *rand.Rand, page []byte) []byte {
		for range 55 + r.IntN(12) {
			page = append(page, 0x80|byte(r.Uint32()))
		}
		return append(page, " abc "...)
	}},
	{"noise", Text, func(r *rand.Rand, page []byte) []byte { return append(page, byte(r.Uint32())) }},
	{"small integers", Numbers, func(r *rand.Rand, page []byte) []byte {
		return binary.LittleEndian.AppendUint64(page, r.Uint64N(200_000))
	}},
	{"any integers", Numbers, func(r *rand.Rand, page []byte) []byte {
		return binary.LittleEndian.AppendUint64(page, r.Uint64()>>r.IntN(65))
	}},
	{"runs", Numbers, func(r *rand.Rand, page []byte) []byte {
		return append(page, bytes.Repeat(binary.LittleEndian.AppendUint64(nil, uint64(len(page))), 1+r.IntN(20))...)
	}},
}

func (s sample) page(random *rand.Rand, size int) []byte {
	var page []byte
	for len(page) < size {
		page = s.grow(random, page)
	}
	return page
}

// quickMethods returns a method of each kind. The size picks the anchor of numbers.
func quickMethods(size int) []Method {
	return []Method{{content: Text}, {content: Text, longWordsOnly: true}, {content: Numbers, anchorByte: size % 5}}
}

// checkQuickly holds the kernels equal, and has a strict decoder read their output.
func checkQuickly(t *testing.T, src []byte, m Method) {
	t.Helper()
	length := binary.AppendUvarint(nil, uint64(len(src)))
	portable := new(Encoder).Append(bytes.Clone(length), src, m)
	best := (&Encoder{Kernels: simd.Best()}).Append(bytes.Clone(length), src, m)
	if !bytes.Equal(portable, best) {
		t.Fatalf("the kernels differ on %d bytes", len(src))
	}
	decoded, err := reference.DecodeStrict(nil, best)
	if err != nil || !bytes.Equal(decoded, src) {
		t.Fatalf("%d bytes did not come back: %v", len(src), err)
	}
}

func TestKernelsAgreeAndPagesComeBack(t *testing.T) {
	for _, s := range samples {
		t.Run(s.name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			page := s.page(random, 200<<10)
			for _, size := range []int{1, 80, 81, 82, 88, 89, windowBytes + 80, windowBytes + 81, 1<<16 + 200, len(page)} {
				for _, m := range quickMethods(size) {
					checkQuickly(t, page[len(page)-size:], m)
				}
			}
		})
	}
}

func TestAWordThatRepeatsAtTheLimitOfACopy(t *testing.T) {
	for _, distance := range []int{farthestNear, farthestNear + 1, farthest, farthest + 1} {
		page := bytes.Repeat([]byte{' '}, 3*distance)
		for i := range 3 {
			copy(page[startMargin+i*distance:], fmt.Sprintf("%d-word-%[1]d", i))
		}
		checkQuickly(t, page, Method{content: Text})
	}
}

func TestNoPageIsMuchLargerThanFromTheGeneralEncoder(t *testing.T) {
	for _, s := range samples {
		page := s.page(rand.New(rand.NewPCG(3, 4)), 256<<10)
		length := binary.AppendUvarint(nil, uint64(len(page)))
		e := &Encoder{Kernels: simd.Best()}
		block := e.Append(length, page, e.Choose(page, s.content))
		if decoded, err := reference.DecodeStrict(nil, block); err != nil || !bytes.Equal(decoded, page) {
			t.Errorf("%s did not come back: %v", s.name, err)
		}
		if general := len(appendGeneral(nil, page)); len(block) > general*115/100 {
			t.Errorf("%s takes %d bytes, and %d from the general encoder", s.name, len(block), general)
		}
	}
}

func FuzzQuickEncoders(f *testing.F) {
	for _, s := range samples {
		f.Add(s.page(rand.New(rand.NewPCG(5, 6)), 300))
	}
	f.Fuzz(func(t *testing.T, page []byte) {
		if len(page) == 0 {
			return
		}
		for _, m := range quickMethods(len(page)) {
			checkQuickly(t, page, m)
		}
	})
}

func BenchmarkAppend(b *testing.B) {
	for _, s := range samples {
		page := s.page(rand.New(rand.NewPCG(1, 2)), 256<<10)
		run := func(name string, content Content) {
			b.Run(s.name+"/"+name, func(b *testing.B) {
				e := &Encoder{Kernels: simd.Best()}
				m := e.Choose(page, content)
				var block []byte
				b.SetBytes(int64(len(page)))
				for b.Loop() {
					block = e.Append(block[:0], page, m)
				}
				b.ReportMetric(float64(len(block))/float64(len(page)), "ratio")
			})
		}
		run("general", Other)
		run("chosen", s.content)
	}
}
