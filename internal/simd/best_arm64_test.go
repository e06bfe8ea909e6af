//go:build !purego

package simd_test

import (
	"testing"

	"github.com/penstock/penstock/internal/simd"
)

// Were the best set the portable one, the differential tests would compare it with itself.
func TestBestIsNEON(t *testing.T) {
	best := simd.Best()
	if best == (simd.Kernels{}) {
		t.Error("the best set is the portable set")
	}
	if best.HasAVX2() {
		t.Error("the best set claims AVX2")
	}
}
