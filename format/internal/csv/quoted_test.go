package csv

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/penstock/penstock/internal/simd"
)

func TestOnePassAgreesWithTheSteps(t *testing.T) {
	if !simd.Best().HasAVX2() {
		t.Skip("this build or processor has no such kernel")
	}
	d, err := newDialect(Options{})
	if err != nil {
		t.Fatal(err)
	}
	fields := []string{``, `a`, `""`, `"a"`, `""""`, `"a,b"`, `"a""b"`, "\"a\nb\"", "\"\r\"", "a\rb", `"a long text, which crosses blocks"`}
	ends := []string{",", ",", ",", "\n", "\r\n"}
	random := rand.New(rand.NewPCG(1, 2))
	regular := 0
	const rounds = 5000
	for round := range rounds {
		var window []byte
		size := simd.BlockSize * (16 + random.IntN(4))
		for len(window) < size {
			window = append(window, fields[random.IntN(len(fields))]...)
			window = append(window, ends[random.IntN(len(ends)-round%2)]...)
		}
		window = window[:size]
		if round%3 > 0 { // at the edge of a block, half of the time
			at := random.IntN(size - 2)
			if round%3 == 1 {
				at = at | 63 - random.IntN(3)
			}
			window[at] = "\"\r\n,a"[random.IntN(5)]
		}
		steps, onePass := index{dialect: d}, index{dialect: d, kernels: simd.Best()}
		steps.buildInSteps(window)
		if isRegular := onePass.buildInOnePass(window); isRegular == steps.irregular {
			t.Fatalf("%q: the kernel says that it is regular: %v", window, isRegular)
		}
		if steps.irregular {
			continue
		}
		regular++
		sameLists := slices.Equal(steps.delimiters, onePass.delimiters) && slices.Equal(steps.recordEnds, onePass.recordEnds) &&
			slices.Equal(steps.doubledBefore, onePass.doubledBefore)
		if !sameLists || steps.doubled != onePass.doubled || steps.returns != onePass.returns {
			t.Fatalf("%q: the kernel gives %+v, want %+v", window, onePass, steps)
		}
	}
	if regular < rounds/3 || regular == rounds {
		t.Errorf("%d of %d windows were regular", regular, rounds)
	}
}
