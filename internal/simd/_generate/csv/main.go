// Command csv writes the AVX2 kernel of package csv. Its portable twin is index.buildInSteps.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/penstock/penstock/internal/simd/_generate/emit"
)

func main() {
	ConstraintExpr("amd64,!purego")
	index()
	Generate()
}

func index() {
	TEXT("indexAVX2", NOSPLIT, "func(delimiters, ends, doubledBefore *uint32, data *byte, size int, field, quote byte) "+
		"(delimiterBytes, endBytes int, hasReturns, isRegular bool)")
	Doc("indexAVX2 takes at least one block. It may write up to 4 positions past those that it counts.")
	Pragma("noescape")
	delimitersOut := Load(Param("delimiters"), GP64())
	endsOut := Load(Param("ends"), GP64())
	doubledOut := Load(Param("doubledBefore"), GP64())
	data := Load(Param("data"), GP64())
	field, quote := eachByte("field"), eachByte("quote")
	lineFeed, carriageReturn := emit.InRegister(emit.Each(0x0a0a0a0a)), emit.InRegister(emit.Each(0x0d0d0d0d))
	size := onStack(Load(Param("size"), GP64()))
	// What one block hands to the next.
	at, insideBefore := zero(), zero()
	afterDelimiter, afterClosing := zero(), zero()
	INCQ(afterDelimiter)
	afterClosingReturn, allReturns := onStack(zero()), onStack(zero())
	MOVL(U32(0), Mem{Base: doubledOut})

	Label("block")
	low, high := YMM(), YMM()
	VMOVDQU(Mem{Base: data, Index: at, Scale: 1}, low)
	VMOVDQU(Mem{Base: data, Index: at, Scale: 1, Disp: 32}, high)
	quotes := maskOf(low, high, quote)
	inside := prefixXOR(quotes)
	XORQ(insideBefore, inside)
	MOVQ(inside, insideBefore)
	SARQ(Imm(63), insideBefore)

	ends, delimiters := maskOf(low, high, lineFeed), maskOf(low, high, field)
	ANDNQ(ends, inside, ends)
	ANDNQ(delimiters, inside, delimiters)
	ORQ(ends, delimiters)
	Comment("A carriage return after a closing quote must end its record.")
	wanted := GP64()
	ANDNQ(afterClosingReturn, ends, wanted)
	JNZ(LabelRef("irregular"))
	closed := GP64()
	ANDNQ(quotes, inside, closed)
	moveOn(closed, afterClosing)
	opening := inside
	ANDQ(quotes, opening)

	Comment("A quote opens a field after a delimiter, or else is the second of two.")
	allowed := GP64()
	MOVQ(delimiters, allowed)
	moveOn(allowed, afterDelimiter)
	ORQ(closed, allowed)
	ANDNQ(opening, allowed, allowed)
	JNZ(LabelRef("irregular"))
	countDoubled(doubledOut, closed, opening)

	Comment("After a closing quote comes one of those two, or a carriage return.")
	ORQ(delimiters, opening)
	ANDNQ(closed, opening, closed)
	returns := maskOf(low, high, carriageReturn)
	ORQ(returns, allReturns)
	ANDNQ(closed, returns, returns)
	JNZ(LabelRef("irregular"))
	MOVQ(closed, returns)
	SHRQ(Imm(63), returns)
	MOVQ(returns, afterClosingReturn)
	ADDQ(closed, closed)
	ANDNQ(closed, ends, closed)
	JNZ(LabelRef("irregular"))

	writePositions("ends", endsOut, ends, at, 1)
	writePositions("delimiters", delimitersOut, delimiters, at, 4)
	ADDQ(Imm(64), at)
	CMPQ(at, size)
	JB(LabelRef("block"))

	Label("irregular")
	flag := GP8()
	CMPQ(at, size)
	SETEQ(flag)
	Store(flag, Return("isRegular"))
	CMPQ(allReturns, Imm(0))
	SETNE(flag)
	Store(flag, Return("hasReturns"))
	SUBQ(Load(Param("delimiters"), GP64()), delimitersOut)
	Store(delimitersOut, Return("delimiterBytes"))
	SUBQ(Load(Param("ends"), GP64()), endsOut)
	Store(endsOut, Return("endBytes"))
	VZEROUPPER()
	RET()
}

func zero() reg.GPVirtual {
	r := GP64()
	XORQ(r, r)
	return r
}

func onStack(value reg.Register) Mem {
	slot := AllocLocal(8)
	MOVQ(value, slot)
	return slot
}

func eachByte(parameter string) reg.VecVirtual {
	vector := YMM()
	VMOVD(Load(Param(parameter), GP32()), vector.AsX())
	VPBROADCASTB(vector.AsX(), vector)
	return vector
}

func maskOf(low, high, needle reg.VecVirtual) reg.GPVirtual {
	mask, upper := GP64(), GP64()
	VPMOVMSKB(emit.Apply(VPCMPEQB, needle, low), mask.As32())
	VPMOVMSKB(emit.Apply(VPCMPEQB, needle, high), upper.As32())
	SHLQ(Imm(32), upper)
	ORQ(upper, mask)
	return mask
}

// prefixXOR multiplies by all ones, without carries.
func prefixXOR(mask reg.GPVirtual) reg.GPVirtual {
	product, result := XMM(), GP64()
	VMOVQ(mask, product)
	VPCLMULQDQ(Imm(0), emit.Each(1<<32-1), product, product)
	VMOVQ(product, result)
	return result
}

// moveOn shifts a mask by one byte, and exchanges its last bit for that of the block before.
func moveOn(mask, carry reg.GPVirtual) {
	NEGQ(carry) // sets the flag unless it is zero
	ADCQ(mask, mask)
	SBBQ(carry, carry)
}

// countDoubled adds an entry that is one more than the last if the block has a doubled quote.
func countDoubled(out reg.Register, closed, opening reg.GPVirtual) {
	doubled := GP64()
	MOVQ(closed, doubled)
	ANDQ(opening, doubled)
	NEGQ(doubled)
	MOVL(Mem{Base: out}, doubled.As32())
	ADCL(Imm(0), doubled.As32())
	ADDQ(Imm(4), out)
	MOVL(doubled.As32(), Mem{Base: out})
}

// writePositions writes several entries at a time, wanted or not, and empties the mask.
func writePositions(label string, out reg.Register, mask, base reg.GPVirtual, step int) {
	next, bit := GP64(), GP64()
	MOVQ(out, next)
	POPCNTQ(mask, bit)
	LEAQ(Mem{Base: out, Index: bit, Scale: 4}, out)
	Label(label)
	for i := range step {
		TZCNTQ(mask, bit)
		ADDL(base.As32(), bit.As32())
		MOVL(bit.As32(), Mem{Base: next, Disp: 4 * i})
		BLSRQ(mask, mask)
	}
	LEAQ(Mem{Base: next, Disp: 4 * step}, next)
	JNZ(LabelRef(label))
}
