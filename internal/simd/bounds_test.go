//go:build unix

package simd_test

import (
	"bytes"
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/penstock/penstock/internal/simd"
)

// guardedPage returns a page between two that end the process when they are touched.
func guardedPage[T byte | uint32 | uint64](t *testing.T) []T {
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 3*size, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := unix.Munmap(pages); err != nil {
			t.Error(err)
		}
	})
	page := pages[size : 2*size]
	if err := unix.Mprotect(page, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&page[0])), size/int(unsafe.Sizeof(T(0))))
}

// atEdges returns the first n elements of a page, and the last n, with no capacity to spare.
func atEdges[T any](page []T, n int) [2][]T {
	return [2][]T{page[:n:n], page[len(page)-n:]}
}

func TestMaskKernelsStayWithinTheirSlices(t *testing.T) {
	text, buffers := guardedPage[byte](t), guardedPage[uint64](t)
	copy(text, bytes.Repeat([]byte(`\`), len(text))) // which every kernel marks
	for name, k := range kernelSets {
		kernels := map[string]func([]uint64, []byte) []uint64{
			"StringStops": k.StringStops,
			"WordBytes":   k.WordBytes,
			"Equal": func(buffer []uint64, data []byte) []uint64 {
				masks, _ := k.Equal(buffer, data, '\\')
				return masks
			},
		}
		for kernel, mark := range kernels {
			for n := 1; n < 300; n++ {
				for edge, data := range atEdges(text, n) {
					buffer := atEdges(buffers, (n+simd.BlockSize-1)/simd.BlockSize)[edge]
					masks := mark(buffer, data)
					if &masks[0] != &buffer[0] {
						t.Fatalf("%s: %s left the guarded buffer", name, kernel)
					}
					if got := len(k.Positions(nil, masks)); got != n {
						t.Errorf("%s: %s marks %d of %d bytes", name, kernel, got, n)
					}
				}
			}
		}
	}
}

func TestPositionsStaysWithinItsSlices(t *testing.T) {
	const overrun = 8 // the room that Positions wants beyond an entry for each bit
	buffers, entries := guardedPage[uint64](t), guardedPage[uint32](t)
	for name, k := range kernelSets {
		for setBits := range simd.BlockSize + 1 { // sparse masks have a kernel of their own
			for i := range buffers {
				buffers[i] = 1<<setBits - 1
			}
			for n := range 5 {
				for edge, masks := range atEdges(buffers, n) {
					room := atEdges(entries, n*simd.BlockSize+overrun)[edge]
					got := k.Positions(room[:0], masks)
					if &got[:1][0] != &room[0] {
						t.Fatalf("%s left the guarded buffer", name)
					}
					if len(got) != n*setBits {
						t.Errorf("%s finds %d bits in %d masks of %d", name, len(got), n, setBits)
					}
				}
			}
		}
	}
}

func TestValidUTF8StaysWithinItsData(t *testing.T) {
	text := guardedPage[byte](t)
	copy(text, bytes.Repeat([]byte("é"), len(text)))
	for name, k := range kernelSets {
		for n := range 300 {
			for _, data := range atEdges(text, n) {
				if got := k.ValidUTF8(data); got != (n%2 == 0) {
					t.Errorf("%s: ValidUTF8(%q) = %v", name, data, got)
				}
			}
		}
	}
}
