//go:build !amd64 || purego

package convert

// With no AVX2, nothing calls these.

func numbersAVX2(*int64, *byte, *uint32, int, *[6]uint64) int    { panic("unreachable") }
func datesAVX2(*int32, *byte, *uint32, int) int                  { panic("unreachable") }
func textsAVX2(*byte, *int32, *byte, *uint32, int, int, int) int { panic("unreachable") }
