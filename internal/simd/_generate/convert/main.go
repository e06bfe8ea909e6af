// Command convert writes the AVX2 kernels of package convert. Each does what its portable twin there does.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/penstock/penstock/internal/simd/_generate/emit"
)

const (
	lanes     = 4 // of 64 bits, each of which has one value
	spanBytes = 8
	eachByte  = 0x0101010101010101
)

func main() {
	ConstraintExpr("amd64,!purego")
	numbers()
	dates()
	texts()
	Generate()
}

// forEachFour emits a loop over four spans at a time. convert is given their lengths and a
// way to their bytes, stores the four values, and returns a mask of the lanes that are valid.
// The kernel returns the number of spans before the first that is not.
func forEachFour(convert func(i reg.Register, lengths reg.VecVirtual, textOf func(lane int) Mem) reg.VecVirtual) {
	data := Load(Param("data"), GP64())
	spans := Load(Param("spans"), GP64())
	count := Load(Param("count"), GP64())
	i, valid := GP64(), GP64()
	XORQ(i, i)

	Label("next")
	four := Mem{Base: spans, Index: i, Scale: spanBytes}
	both := emit.InRegister(four)
	lengths := emit.Apply(VPSRLQ, Imm(32), emit.Apply(VPSUBD, emit.Apply(VPSLLQ, Imm(32), both), both))
	textOf := func(lane int) Mem {
		start := GP64()
		MOVL(four.Offset(lane*spanBytes), start.As32())
		return Mem{Base: data, Index: start, Scale: 1}
	}
	VMOVMSKPD(convert(i, lengths, textOf), valid.As32())
	CMPL(valid.As32(), Imm(1<<lanes-1))
	JNE(LabelRef("stopped"))
	ADDQ(Imm(lanes), i)
	CMPQ(i, count)
	JB(LabelRef("next"))
	JMP(LabelRef("done"))

	Label("stopped")
	NOTL(valid.As32())
	TZCNTL(valid.As32(), valid.As32())
	ADDQ(valid, i)
	Label("done")
	VZEROUPPER()
	Store(i, ReturnIndex(0))
	RET()
}

func numbers() {
	TEXT("numbersAVX2", NOSPLIT, "func(out *int64, data *byte, spans *uint32, count int, rule *[6]uint64) int")
	Doc("numbersAVX2 takes a count that is a multiple of four, and not zero.")
	Pragma("noescape")
	out := Load(Param("out"), GP64())
	rule := Load(Param("rule"), GP64())
	var fields [6]reg.VecVirtual
	for n := range fields {
		fields[n] = YMM()
		VPBROADCASTQ(Mem{Base: rule, Disp: 8 * n}, fields[n])
	}
	pointMask, point, beforePoint, afterPoint, one, most := fields[0], fields[1], fields[2], fields[3], fields[4], fields[5]
	forEachFour(func(i reg.Register, lengths reg.VecVirtual, textOf func(int) Mem) reg.VecVirtual {
		word := YMM()
		VPBROADCASTQ(textOf(0), word)
		for lane := 1; lane < lanes; lane++ {
			next := YMM()
			VPBROADCASTQ(textOf(lane), next)
			VPBLENDD(Imm(3<<(2*lane)), next, word, word)
		}
		Comment("Pad each word with leading zeros. Only a length of 1 to 8 gives a shift below 64.")
		shift := emit.Apply(VPSUBQ, emit.Apply(VPSLLQ, Imm(3), lengths), emit.InRegister(emit.Each64(64)))
		word = emit.Apply(VPSLLVQ, shift, emit.Apply(VPXOR, emit.Each64('0'*eachByte), word))
		faults := emit.Apply(VPSRLQ, Imm(6), shift)

		Comment("Close the gap of a point.")
		hasPoint := emit.Apply(VPCMPEQQ, point, emit.Apply(VPAND, pointMask, word))
		moved := emit.Apply(VPSLLQ, Imm(8), emit.Apply(VPAND, beforePoint, word))
		VPBLENDVB(hasPoint, emit.Apply(VPOR, moved, emit.Apply(VPAND, afterPoint, word)), word, word)
		faults = emit.Apply(VPOR, emit.Apply(VPSUBUSB, emit.Each64(9*eachByte), word), faults)

		fours := emit.Apply(VPMADDWD, emit.Each(1<<16|100), pairs(word))
		value := emit.Apply(VPADDQ, emit.Apply(VPMULUDQ, emit.Each64(10000), fours), emit.Apply(VPSRLQ, Imm(32), fours))
		VPBLENDVB(hasPoint, value, emit.Apply(VPMULUDQ, one, value), value)
		VMOVDQU(value, Mem{Base: out, Index: i, Scale: 8})
		return isZero(emit.Apply(VPOR, emit.Apply(VPCMPGTQ, most, value), faults))
	})
}

// pairs turns each two digits into a number of 16 bits.
func pairs(digits reg.VecVirtual) reg.VecVirtual {
	return emit.Apply(VPMADDUBSW, emit.Each(0x010a010a), digits)
}

func isZero(values reg.VecVirtual) reg.VecVirtual {
	return emit.Apply(VPCMPEQQ, emit.Each64(0), values)
}

func dates() {
	TEXT("datesAVX2", NOSPLIT, "func(out *int32, data *byte, spans *uint32, count int) int")
	Doc("datesAVX2 takes a count that is a multiple of four, and not zero.")
	Pragma("noescape")
	out := Load(Param("out"), GP64())
	forEachFour(func(i reg.Register, lengths reg.VecVirtual, textOf func(int) Mem) reg.VecVirtual {
		var halves [2]reg.VecVirtual // the first has the even lanes' texts
		for n := range halves {
			halves[n] = YMM()
			VMOVDQU(textOf(n), halves[n].AsX())
			VINSERTI128(Imm(1), textOf(n+2), halves[n], halves[n])
		}
		const spelling, most = 0x2d30302d30303030, 0x0009090009090909 // of "0000-00-"
		head := emit.Apply(VPXOR, emit.Each64(spelling), emit.Apply(VPUNPCKLQDQ, halves[1], halves[0]))
		tail := emit.Apply(VPSLLQ, Imm(48), emit.Apply(VPXOR, emit.Each64('0'*eachByte), emit.Apply(VPUNPCKHQDQ, halves[1], halves[0])))
		faults := emit.Apply(VPXOR, emit.Each64(uint64(len("2006-01-02"))), lengths)
		note := func(more reg.VecVirtual) { faults = emit.Apply(VPOR, more, faults) }
		note(emit.Apply(VPSUBUSB, emit.Each64(most), head))
		note(emit.Apply(VPSUBUSB, emit.Each64(9*eachByte), tail))

		year := emit.Apply(VPMADDWD, emit.Each64(1<<16|100), pairs(head))
		month := pairs(emit.Apply(VPSRLQ, Imm(40), head))
		month = emit.Apply(VPAND, emit.Each64(0xffff), month)
		day := emit.Apply(VPSRLQ, Imm(48), pairs(tail))
		Comment("Month 0 has no days, and 29 February is left to the scalar routine.")
		monthLengths := emit.Lanes("monthLengths", 0x1f1c1f00, 0x1f1e1f1e, 0x1e1f1e1f, 0x1f, 0x1f1c1f00, 0x1f1e1f1e, 0x1e1f1e1f, 0x1f)
		note(emit.Apply(VPSUBUSW, emit.Apply(VPSHUFB, month, emit.InRegister(monthLengths)), day))
		note(emit.Apply(VPSUBUSW, emit.Each64(12), month))
		note(isZero(emit.Apply(VPMINUW, year, day)))

		days := daysSince1970(year, month, day)
		days = emit.Apply(VPERMD, days, emit.InRegister(emit.Lanes("evenLanes", 0, 2, 4, 6, 0, 0, 0, 0)))
		VMOVDQU(days.AsX(), Mem{Base: out, Index: i, Scale: 4})
		return isZero(faults)
	})
}

// daysSince1970 counts years from March, which puts a leap day last.
func daysSince1970(year, month, day reg.VecVirtual) reg.VecVirtual {
	times := func(values reg.VecVirtual, factor uint64) reg.VecVirtual {
		return emit.Apply(VPMULUDQ, emit.Each64(factor), values)
	}
	isBeforeMarch := emit.Apply(VPCMPGTQ, month, emit.InRegister(emit.Each64(3)))
	year = emit.Apply(VPADDQ, isBeforeMarch, year)
	month = emit.Apply(VPADDQ, emit.Apply(VPAND, emit.Each64(12), isBeforeMarch), month)
	centuries := emit.Apply(VPSRLQ, Imm(19), times(year, 1<<19/100+1))

	days := emit.Apply(VPSRLQ, Imm(2), times(year, 1461))
	days = emit.Apply(VPSUBQ, centuries, days)
	days = emit.Apply(VPADDQ, emit.Apply(VPSRLQ, Imm(2), centuries), days)
	// (979*month - 2919) / 32 is the number of days from the start of March to that of the month.
	fromMarch := emit.Apply(VPSRLQ, Imm(5), emit.Apply(VPSUBQ, emit.Each64(2919), times(month, 979)))
	days = emit.Apply(VPADDQ, emit.Apply(VPADDQ, fromMarch, day), days)
	const firstOf1970 = 719469
	return emit.Apply(VPSUBQ, emit.Each64(firstOf1970), days)
}

func texts() {
	TEXT("textsAVX2", NOSPLIT, "func(room *byte, ends *int32, data *byte, spans *uint32, count, filled, limit int) int")
	Doc("textsAVX2 takes at least one span. It moves 32 bytes at a time, wanted or not.")
	Pragma("noescape")
	room := Load(Param("room"), GP64())
	ends := Load(Param("ends"), GP64())
	data := Load(Param("data"), GP64())
	spans := Load(Param("spans"), GP64())
	count := Load(Param("count"), GP64())
	filled := Load(Param("filled"), GP64())
	limit := Load(Param("limit"), GP64())
	i, from, length, last, bytes := GP64(), GP64(), GP64(), GP64(), YMM()
	XORQ(i, i)

	Label("next")
	span := Mem{Base: spans, Index: i, Scale: spanBytes}
	MOVL(span, from.As32())
	MOVL(span.Offset(4), length.As32())
	SUBQ(from, length)
	Comment("A length of zero wraps around, and so is over the limit too.")
	DECQ(length)
	CMPQ(length, limit)
	JAE(LabelRef("done"))
	LEAQ(Mem{Base: filled, Index: length, Scale: 1, Disp: 1}, last)
	Label("move")
	VMOVDQU(Mem{Base: data, Index: from, Scale: 1}, bytes)
	VMOVDQU(bytes, Mem{Base: room, Index: filled, Scale: 1})
	ADDQ(Imm(32), from)
	ADDQ(Imm(32), filled)
	CMPQ(filled, last)
	JB(LabelRef("move"))
	MOVQ(last, filled)
	MOVL(last.As32(), Mem{Base: ends, Index: i, Scale: 4})
	INCQ(i)
	CMPQ(i, count)
	JB(LabelRef("next"))

	Label("done")
	VZEROUPPER()
	Store(i, ReturnIndex(0))
	RET()
}
