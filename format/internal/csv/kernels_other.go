//go:build !amd64 || purego

package csv

// With no AVX2, nothing calls this.
func indexAVX2(*uint32, *uint32, *uint32, *byte, int, byte, byte) (int, int, bool, bool) {
	panic("unreachable")
}
