//go:build !amd64 || purego

package snappy

// With no AVX2, nothing calls these.

func compareAVX2(*uint32, *byte, []uint32, uint32, *uint32)              { panic("unreachable") }
func chooseAVX2(*uint32, *uint32, []uint32, uint32, uint32, *uint64) int { panic("unreachable") }
func writeAVX2(*byte, *byte, []uint32, uint32) int                       { panic("unreachable") }
