package convert_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/simd"
	"github.com/penstock/penstock/internal/types"
)

// checkSpans holds both sets of kernels to what Append makes of the same texts. It returns how many they took.
func checkSpans(t *testing.T, typ types.Type, texts []string) (taken int) {
	t.Helper()
	c, err := convert.New(typ, convert.Options{})
	if err != nil || !c.TakesSpans() {
		t.Fatalf("%s takes no spans: %v", typ, err)
	}
	var data []byte
	var spans []convert.Span
	for _, text := range texts {
		spans = append(spans, convert.Span{Start: uint32(len(data)), End: uint32(len(data) + len(text))})
		data = append(data, text...) // with nothing between, so that a neighbour's digits would show
	}
	data = append(data, strings.Repeat("7", convert.Slack)...)[:len(data)]
	for from := 0; from < len(spans); from++ {
		rest := spans[from:min(from+41, len(spans))]
		portable, best, want := column.NewVector(typ), column.NewVector(typ), column.NewVector(typ)
		done := c.AppendSpans(&portable, data, rest, simd.Kernels{})
		if other := c.AppendSpans(&best, data, rest, simd.Best()); other != done {
			t.Fatalf("%s: the kernels take %d and %d of %q", typ, done, other, texts[from:][:len(rest)])
		}
		if done == 0 {
			continue
		}
		var same [][]byte
		for _, s := range rest[:done] {
			same = append(same, data[s.Start:s.End])
		}
		var report convert.Report
		c.Append(&want, same, &report)
		if len(report.Failed)+report.Shortened > 0 || !reflect.DeepEqual(portable, want) || !reflect.DeepEqual(best, want) {
			t.Fatalf("%s: %q gives %v and %v, want %v with %+v", typ, same, portable, best, want, report)
		}
		taken += done
		from += done - 1
	}
	return taken
}

func damaged(random *rand.Rand, texts []string) []string {
	const others = "0129.-+/: ,e\x00\x7f\xb0\xff"
	texts = slices.Clone(texts)
	for i, text := range texts {
		if at := random.IntN(8 * (len(text) + 1)); at <= len(text) {
			texts[i] = text[:at] + others[random.IntN(len(others)):][:random.IntN(2)] + text[min(at+random.IntN(2), len(text)):]
		}
	}
	return texts
}

func TestSpansOfNumbers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	kinds := []types.Type{{Kind: types.Int}}
	for scale := range 8 {
		kinds = append(kinds, types.Type{Kind: types.Number, Precision: 18, Scale: scale}, types.Type{Kind: types.Number, Precision: scale + 2, Scale: scale})
	}
	for _, typ := range kinds {
		texts := make([]string, 3000)
		for i := range texts {
			texts[i] = fmt.Sprint(random.Uint64() >> (34 + random.IntN(30)))
			if typ.Scale > 0 && random.IntN(4) > 0 {
				texts[i] = texts[i][:random.IntN(len(texts[i])+1)] + "." + fmt.Sprint(1e7 + random.IntN(9e7))[:typ.Scale]
			}
		}
		if taken := checkSpans(t, typ, texts); taken < len(texts)/10 {
			t.Errorf("%s: only %d numbers were taken", typ, taken)
		}
		checkSpans(t, typ, damaged(random, texts))
	}
}

func TestSpansOfDates(t *testing.T) {
	var texts []string
	const step = 11
	for day := time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() <= 9999; day = day.AddDate(0, 0, step) {
		if day.Month() != time.February || day.Day() != 29 {
			texts = append(texts, day.Format(time.DateOnly))
		}
	}
	date := types.Type{Kind: types.Date}
	if taken := checkSpans(t, date, texts); taken != len(texts) {
		t.Errorf("%d of %d dates were taken", taken, len(texts))
	}
	texts = damaged(rand.New(rand.NewPCG(3, 4)), texts[:20000])
	for n := range 100 * 100 {
		texts = append(texts, fmt.Sprintf("2023-%02d-%02d", n/100, n%100), fmt.Sprintf("000%d-01-01", n%2))
	}
	checkSpans(t, date, texts)
}

func TestSpansOfText(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	texts := make([]string, 3000)
	for i := range texts {
		texts[i] = strings.Repeat(fmt.Sprint(i, "é"), 40)[:random.IntN(100)]
	}
	for _, length := range []int{1, 32, 33, 64, types.MaxVarchar} {
		if checkSpans(t, types.Type{Kind: types.Varchar, Length: length}, texts) == 0 {
			t.Errorf("no text of at most %d bytes was taken", length)
		}
	}
}
