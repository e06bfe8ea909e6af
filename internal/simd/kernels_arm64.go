//go:build !purego

package simd

// hasVector needs no test of the processor, since Go requires NEON on arm64.
func hasVector() bool { return true }

// equalVector reads 64 bytes of data for each mask, and returns the masks ORed together.
//
//go:noescape
func equalVector(masks []uint64, data *byte, c byte) uint64

// stringStopsVector reads 64 bytes of data for each mask.
//
//go:noescape
func stringStopsVector(masks []uint64, data *byte)

// wordBytesVector reads 64 bytes of data for each mask.
//
//go:noescape
func wordBytesVector(masks []uint64, data *byte)

// positionsVector may write up to 8 entries past those that it counts.
//
//go:noescape
func positionsVector(out *uint32, masks []uint64) int

// fewPositionsVector may write up to 2 entries past those that it counts.
//
//go:noescape
func fewPositionsVector(out *uint32, masks []uint64) int

// validUTF8Vector judges each byte of blocks*32, at least one block, given the 3 bytes before it.
// It reads the 3 bytes before data too.
//
//go:noescape
func validUTF8Vector(data *byte, blocks int) bool
