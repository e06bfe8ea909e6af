//go:build !amd64 || purego

package inflate

// With no AVX2, nothing calls this.
func decodeBMI(*byte, uint, uint, *byte, uint, uint, *uint32, *uint32) (uint, uint) {
	panic("unreachable")
}
