// Command generate writes the AVX2 kernels of package simd. It is a module of
// its own, so that users of Penstock do not depend on avo.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("amd64,!purego")
	equal()
	stringStops()
	wordBytes()
	positions("positionsVector", 8)
	positions("fewPositionsVector", 2)
	validUTF8()
	Generate()
}

func equal() {
	TEXT("equalVector", NOSPLIT, "func(masks []uint64, data *byte, c byte) uint64")
	Doc("equalVector reads 64 bytes of data for each mask, and returns the masks ORed together.")
	Pragma("noescape")
	needle := broadcast(Load(Param("c"), GP32()))
	union := maskBlocks(func(bytes reg.VecVirtual) { VPCMPEQB(needle, bytes, bytes) })
	Store(union, ReturnIndex(0))
	RET()
}

func stringStops() {
	TEXT("stringStopsVector", NOSPLIT, "func(masks []uint64, data *byte)")
	Doc("stringStopsVector reads 64 bytes of data for each mask.")
	Pragma("noescape")
	quote, backslash, lastControl := splat('"'), splat('\\'), splat(0x1f)
	maskBlocks(func(bytes reg.VecVirtual) {
		isQuote, isBackslash, low := YMM(), YMM(), YMM()
		VPCMPEQB(quote, bytes, isQuote)
		VPCMPEQB(backslash, bytes, isBackslash)
		VPMINUB(lastControl, bytes, low)
		VPCMPEQB(low, bytes, bytes)
		VPOR(isQuote, bytes, bytes)
		VPOR(isBackslash, bytes, bytes)
	})
	RET()
}

func wordBytes() {
	TEXT("wordBytesVector", NOSPLIT, "func(masks []uint64, data *byte)")
	Doc("wordBytesVector reads 64 bytes of data for each mask.")
	Pragma("noescape")
	beforeZero, pastNine := splat('0'-1), splat('9'+1)
	maskBlocks(func(bytes reg.VecVirtual) {
		isDigit, upToNine, doubled := YMM(), YMM(), YMM()
		VPCMPGTB(beforeZero, bytes, isDigit)
		VPCMPGTB(bytes, pastNine, upToNine)
		VPAND(upToNine, isDigit, isDigit)
		VPADDB(bytes, bytes, doubled) // a byte from '@' on has one of its top two bits set
		VPOR(doubled, bytes, bytes)
		VPOR(isDigit, bytes, bytes)
	})
	RET()
}

// maskBlocks emits the loop of a mask kernel. test sets the top bit of those
// of 32 bytes that match. The register returned holds the union of all masks.
func maskBlocks(test func(bytes reg.VecVirtual)) reg.Register {
	masks := Load(Param("masks").Base(), GP64())
	left := Load(Param("masks").Len(), GP64())
	data := Load(Param("data"), GP64())
	union := GP64()
	XORQ(union, union)
	TESTQ(left, left)
	JZ(LabelRef("done"))

	Label("block")
	halves := [2]reg.GPVirtual{GP64(), GP64()}
	for i, half := range halves {
		bytes := YMM()
		VMOVDQU(Mem{Base: data, Disp: 32 * i}, bytes)
		test(bytes)
		VPMOVMSKB(bytes, half.As32())
	}
	SHLQ(Imm(32), halves[1])
	ORQ(halves[1], halves[0])
	MOVQ(halves[0], Mem{Base: masks})
	ORQ(halves[0], union)
	ADDQ(Imm(64), data)
	ADDQ(Imm(8), masks)
	DECQ(left)
	JNZ(LabelRef("block"))

	Label("done")
	VZEROUPPER()
	return union
}

// positions writes several entries at a time, wanted or not, which trades a
// mispredicted branch for each bit for a few wasted stores.
func positions(name string, step int) {
	TEXT(name, NOSPLIT, "func(out *uint32, masks []uint64) int")
	Doc(fmt.Sprintf("%s may write up to %d entries past those that it counts.", name, step))
	Pragma("noescape")
	out := Load(Param("out"), GP64())
	masks := Load(Param("masks").Base(), GP64())
	left := Load(Param("masks").Len(), GP64())
	total, base, mask, next, bit := GP64(), GP32(), GP64(), GP64(), GP64()
	XORQ(total, total)
	XORL(base, base)
	TESTQ(left, left)
	JZ(LabelRef("done"))

	Label("block")
	MOVQ(Mem{Base: masks}, mask)
	LEAQ(Mem{Base: out, Index: total, Scale: 4}, next)
	POPCNTQ(mask, bit)
	ADDQ(bit, total)

	Label("step")
	for i := range step {
		TZCNTQ(mask, bit)
		ADDL(base, bit.As32())
		MOVL(bit.As32(), Mem{Base: next, Disp: 4 * i})
		BLSRQ(mask, mask)
	}
	LEAQ(Mem{Base: next, Disp: 4 * step}, next)
	JNZ(LabelRef("step"))

	ADDL(Imm(64), base)
	ADDQ(Imm(8), masks)
	DECQ(left)
	JNZ(LabelRef("block"))

	Label("done")
	Store(total, ReturnIndex(0))
	RET()
}

func splat(c byte) reg.VecVirtual {
	r := GP32()
	MOVL(U32(c), r)
	return broadcast(r)
}

func broadcast(r reg.Register) reg.VecVirtual {
	y := YMM()
	VMOVD(r, y.AsX())
	VPBROADCASTB(y.AsX(), y)
	return y
}
