// Command snappy writes the AVX2 kernels of package snappy. Each does what its portable twin there does.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/penstock/penstock/internal/simd/_generate/emit"
)

// Package snappy explains these.
const (
	tableBits           = 14
	hashMultiplier      = 0x9E3779B1
	reachBefore         = 8
	move                = 32
	shortestMatch       = 4
	longestShortLiteral = 60
	tagLongLiteral      = 63 << 2

	tagNearCopy  = 1 // a copy of two bytes
	longestNear  = 11
	farthestNear = 1<<11 - 1

	tagFarCopy = 2 // a copy of three
	farthest   = 1<<16 - 1

	lanes = 8
	// listBytes is the distance between the lists of a struct. A kernel is given only the first.
	listBytes = 4 * (2048 + lanes)
)

func main() {
	ConstraintExpr("amd64,!purego")
	compare()
	choose()
	write()
	Generate()
}

// entry is element i of the list that lies so many lists after the first.
func entry(first reg.Register, list int, i reg.Register) Mem {
	return Mem{Base: first, Index: i, Scale: 4, Disp: list * listBytes}
}

func compare() {
	TEXT("compareAVX2", NOSPLIT, "func(comparisons *uint32, src *byte, anchors []uint32, base uint32, recent *uint32)")
	Doc("compareAVX2 takes at least one anchor.")
	Pragma("noescape")
	comparisons := Load(Param("comparisons"), GP64())
	src := Load(Param("src"), GP64())
	anchors := Load(Param("anchors").Base(), GP64())
	base := Load(Param("base"), GP32())
	recent := Load(Param("recent"), GP64())
	emit.ForEach("anchors", 1, func(i reg.GPVirtual) {
		at, hash, earlier, same, bytes := GP64(), GP64(), GP64(), GP32(), YMM()
		MOVL(entry(anchors, 0, i), at.As32())
		ADDL(base, at.As32())
		IMUL3L(U32(hashMultiplier), Mem{Base: src, Index: at, Scale: 1}, hash.As32())
		SHRL(Imm(32-tableBits), hash.As32())
		MOVL(entry(recent, 0, hash), earlier.As32())
		MOVL(at.As32(), entry(recent, 0, hash))
		VMOVDQU(Mem{Base: src, Index: at, Scale: 1, Disp: -reachBefore}, bytes)
		VPCMPEQB(Mem{Base: src, Index: earlier, Scale: 1, Disp: -reachBefore}, bytes, bytes)
		VPMOVMSKB(bytes, same)
		MOVL(earlier.As32(), entry(comparisons, 0, i))
		MOVL(same, entry(comparisons, 1, i))
	})
	VZEROUPPER()
	RET()
}

func choose() {
	TEXT("chooseAVX2", NOSPLIT, "func(matches, comparisons *uint32, anchors []uint32, base, covered uint32, setLanes *uint64) int")
	Doc("chooseAVX2 takes at least one anchor. It reads and writes whole vectors of each list.")
	Pragma("noescape")
	matches := Load(Param("matches"), GP64())
	comparisons := Load(Param("comparisons"), GP64())
	anchors := Load(Param("anchors").Base(), GP64())
	setLanes := Load(Param("setLanes"), GP64())
	base, covered := emit.Broadcast("base"), emit.Broadcast("covered")
	count := GP64()
	XORQ(count, count)
	emit.ForEach("anchors", lanes, func(i reg.GPVirtual) {
		at := emit.Apply(VPADDD, entry(anchors, 0, i), base)
		offset := emit.Apply(VPSUBD, entry(comparisons, 0, i), at)
		start, end := extent(at, entry(comparisons, 1, i))
		Comment("A match that is too far gets no end.")
		end = emit.Apply(VPAND, isBelow(offset, farthest+1), end)
		start = emit.Apply(VPMAXSD, coveredBefore(end, covered), start)
		length := emit.Apply(VPSUBD, start, end)

		Comment("Keep the lanes whose match is long enough.")
		kept, order := GP64(), YMM()
		VMOVMSKPS(emit.Apply(VPCMPGTD, emit.Each(shortestMatch-1), length), kept.As32())
		VPMOVZXBD(Mem{Base: setLanes, Index: kept, Scale: 8}, order)
		for list, values := range []reg.VecVirtual{start, end, encodeCopy(length, offset)} {
			VMOVDQU(emit.Apply(VPERMD, values, order), entry(matches, list, count))
		}
		POPCNTQ(kept, kept)
		ADDQ(kept, count)
	})
	VZEROUPPER()
	Store(count, ReturnIndex(0))
	RET()
}

// extent returns where the run of equal bytes around each anchor starts and ends.
func extent(at reg.VecVirtual, sameInMemory Mem) (start, end reg.VecVirtual) {
	same := YMM()
	VMOVDQU(sameInMemory, same)
	after := emit.Apply(VPSRLD, Imm(reachBefore), same)
	firstDiffering := emit.Apply(VPANDN, emit.Apply(VPADDD, emit.Each(1), after), after)
	// The bit below those before the anchor stands for the byte that was not compared.
	before := emit.Apply(VPANDN, emit.Each(1<<(reachBefore+1)-1), emit.Apply(VPADDD, same, same))

	at = emit.Apply(VPSUBD, emit.Each(exponentBias), at)
	end = emit.Apply(VPADDD, exponent(firstDiffering), at)
	start = emit.Apply(VPSUBD, emit.Each(reachBefore), emit.Apply(VPADDD, exponent(before), at))
	return start, end
}

const exponentBias = 127

// exponent returns the number of each lane's highest set bit, plus exponentBias. AVX2 has only this way to find a bit.
func exponent(values reg.VecVirtual) reg.VecVirtual {
	floats := YMM()
	VCVTDQ2PS(values, floats)
	return emit.Apply(VPSRLD, Imm(23), floats)
}

// coveredBefore returns, for each lane, the greatest end before it. It moves covered past all lanes.
func coveredBefore(end, covered reg.VecVirtual) reg.VecVirtual {
	greatest := end
	for _, bytes := range []uint64{4, 8} { // within each half
		greatest = emit.Apply(VPMAXSD, emit.Apply(VPSLLDQ, Imm(bytes), greatest), greatest)
	}
	const lastLaneOfHalf, lowHalfUp = 0xff, 0x08
	ofLowHalf := emit.Apply(VPSHUFD, Imm(lastLaneOfHalf), greatest)
	VPERM2I128(Imm(lowHalfUp), ofLowHalf, ofLowHalf, ofLowHalf)
	greatest = emit.Apply(VPMAXSD, covered, emit.Apply(VPMAXSD, ofLowHalf, greatest))

	before := emit.Apply(VPERMD, greatest, emit.InRegister(emit.Lanes("laneBefore", 0, 0, 1, 2, 3, 4, 5, 6)))
	VPBLENDD(Imm(1), covered, before, before)
	VPERMD(greatest, emit.InRegister(emit.Each(lanes-1)), covered)
	return before
}

// encodeCopy makes both forms of each copy, and takes the shorter where the match fits it.
func encodeCopy(length, offset reg.VecVirtual) reg.VecVirtual {
	shared := emit.Apply(VPOR, emit.Apply(VPSLLD, Imm(8), offset), emit.Apply(VPSLLD, Imm(2), length))
	far := emit.Apply(VPADDD, emit.Each(3<<24-1<<2+tagFarCopy), shared)
	near := emit.Apply(VPADDD, emit.Each(2<<24-shortestMatch<<2+tagNearCopy), emit.Apply(VPAND, emit.Each(0xffff), shared))
	near = emit.Apply(VPOR, emit.Apply(VPSLLD, Imm(5), emit.Apply(VPSRLD, Imm(8), offset)), near)
	isNear := emit.Apply(VPAND, isBelow(length, longestNear+1), isBelow(offset, farthestNear+1))
	VPBLENDVB(isNear, near, far, far)
	return far
}

func write() {
	TEXT("writeAVX2", NOSPLIT, "func(dst, src *byte, starts []uint32, covered uint32) int")
	Doc("writeAVX2 takes at least one match. It may write up to 32 bytes past those that it counts.")
	Pragma("noescape")
	dst := Load(Param("dst"), GP64())
	src := Load(Param("src"), GP64())
	matches := Load(Param("starts").Base(), GP64())
	covered, size, tag, bytes, minusFour, zero := GP64(), GP64(), GP32(), YMM(), GP64(), GP32()
	Load(Param("covered"), covered.As32())
	MOVQ(I32(-4), minusFour)
	XORL(zero, zero)
	emit.ForEach("starts", 1, func(i reg.GPVirtual) {
		MOVL(entry(matches, 0, i), size.As32())
		SUBL(covered.As32(), size.As32())
		LEAL(Mem{Base: minusFour, Index: size, Scale: 4}, tag)
		MOVB(tag.As8(), Mem{Base: dst})
		CMPL(size.As32(), Imm(move))
		JA(LabelRef("longLiteral"))
		VMOVDQU(Mem{Base: src, Index: covered, Scale: 1}, bytes)
		VMOVDQU(bytes, Mem{Base: dst, Disp: 1})
		Comment("The carry counts the tag, which an empty literal lacks.")
		CMPL(zero, size.As32())
		ADCQ(size, dst)

		Label("copy")
		element := GP64()
		MOVL(entry(matches, 1, i), covered.As32())
		MOVL(entry(matches, 2, i), element.As32())
		MOVL(element.As32(), Mem{Base: dst})
		SHRL(Imm(24), element.As32())
		ADDQ(element, dst)
	})
	SUBQ(Load(Param("dst"), GP64()), dst)
	VZEROUPPER()
	Store(dst, ReturnIndex(0))
	RET()

	Label("longLiteral")
	INCQ(dst)
	CMPL(size.As32(), Imm(longestShortLiteral))
	JBE(LabelRef("tagged"))
	MOVB(U8(tagLongLiteral), Mem{Base: dst, Disp: -1})
	LEAL(Mem{Base: size, Disp: -1}, tag)
	MOVL(tag, Mem{Base: dst})
	ADDQ(Imm(4), dst)
	Label("tagged")
	moved := GP64()
	XORQ(moved, moved)
	ADDQ(src, covered)
	Label("move")
	VMOVDQU(Mem{Base: covered, Index: moved, Scale: 1}, bytes)
	VMOVDQU(bytes, Mem{Base: dst, Index: moved, Scale: 1})
	ADDQ(Imm(move), moved)
	CMPQ(moved, size)
	JB(LabelRef("move"))
	ADDQ(size, dst)
	JMP(LabelRef("copy"))
}

func isBelow(values reg.VecVirtual, limit uint32) reg.VecVirtual {
	return emit.Apply(VPCMPGTD, values, emit.InRegister(emit.Each(limit)))
}
