package csv

//go:generate go -C ../../../internal/simd/_generate run ./csv -out ../../../format/internal/csv/kernels_amd64.s -stubs ../../../format/internal/csv/kernels_amd64.go -pkg csv

import (
	"bytes"
	"slices"

	"github.com/penstock/penstock/internal/simd"
)

// buildInOnePass is buildInSteps for a window that is regular throughout, and reports false
// for any other. Quotes take several steps, which this kernel keeps in registers. It leaves
// out the bytes that fill no block.
func (x *index) buildInOnePass(window []byte) bool {
	const shortest = 1 << 10
	isUsualDialect := x.record == "\n" && x.field != "" && !x.SingleLine
	if !x.kernels.HasAVX2() || len(window) < shortest || !isUsualDialect {
		return false
	}
	for _, escape := range [...]int{x.escape, x.escapeUnquoted} {
		if escape != absent && bytes.IndexByte(window, byte(escape)) >= 0 {
			return false
		}
	}
	const overrun = 4 // of the kernel's writes
	blocks := len(window) / simd.BlockSize
	delimiters := slices.Grow(x.delimiters[:0], len(window)+overrun)[:len(window)]
	ends := slices.Grow(x.recordEnds[:0], len(window)+overrun)[:len(window)]
	doubled := slices.Grow(x.doubledBefore[:0], blocks+1)[:blocks+1]
	delimiterBytes, endBytes, hasReturns, isRegular := indexAVX2(&delimiters[0], &ends[0], &doubled[0], &window[0], blocks*simd.BlockSize, x.field[0], byte(x.quote))
	x.delimiters = delimiters[:delimiterBytes/4]
	x.recordEnds = ends[:endBytes/4]
	x.doubledBefore = doubled
	x.doubled = doubled[blocks] > 0
	x.returns = hasReturns
	x.quoted = bytes.IndexByte(window, byte(x.quote)) >= 0
	return isRegular
}
