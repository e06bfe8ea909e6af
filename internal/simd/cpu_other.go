//go:build !amd64 || purego

package simd

func hasAVX2() bool { return false }

// With no AVX2, nothing calls these.

func equalAVX2([]uint64, *byte, byte) uint64 { panic("unreachable") }
func stringStopsAVX2([]uint64, *byte)        { panic("unreachable") }
func wordBytesAVX2([]uint64, *byte)          { panic("unreachable") }
func positionsBMI(*uint32, []uint64) int     { panic("unreachable") }
func fewPositionsBMI(*uint32, []uint64) int  { panic("unreachable") }
func validUTF8AVX2(*byte, int) bool          { panic("unreachable") }
