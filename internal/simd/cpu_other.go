//go:build (!amd64 && !arm64) || purego

package simd

func hasVector() bool { return false }

// With no vector kernels, nothing calls these.

func equalVector([]uint64, *byte, byte) uint64 { panic("unreachable") }
func stringStopsVector([]uint64, *byte)        { panic("unreachable") }
func wordBytesVector([]uint64, *byte)          { panic("unreachable") }
func positionsVector(*uint32, []uint64) int    { panic("unreachable") }
func fewPositionsVector(*uint32, []uint64) int { panic("unreachable") }
func validUTF8Vector(*byte, int) bool          { panic("unreachable") }
