// Command inflate writes the kernel of package inflate. Its portable twin is Reader.decode.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Package inflate explains these.
const (
	lengthBits, distanceBits = 11, 9
	isLiteral                = 1 << 12
	isRare                   = 7 << 13 // a link, the end of the block, or no code
	move                     = 16
)

// stream keeps the next bits of the input in a register, so that no symbol waits for a load of them.
type stream struct {
	next       reg.GPVirtual // the address of the first byte that is not wholly counted
	bits, left reg.GPVirtual // only the low byte of left counts
}

// refill leaves at least 56 bits.
func (s stream) refill() {
	more, taken := GP64(), GP64()
	SHLXQ(s.left, Mem{Base: s.next}, more)
	ORQ(more, s.bits)
	MOVL(s.left.As32(), taken.As32())
	NOTL(taken.As32())
	ANDL(Imm(56), taken.As32())
	SHRL(Imm(3), taken.As32())
	ADDQ(taken, s.next)
	ORL(Imm(56), s.left.As32())
}

func (s stream) lookUp(table reg.Register, tableBits int, entry reg.GPVirtual) {
	MOVL(s.bits.As32(), entry.As32())
	ANDL(U32(1<<tableBits-1), entry.As32())
	MOVL(Mem{Base: table, Index: entry, Scale: 4}, entry.As32())
}

// decode returns the value that an entry gives the next bits, and drops those without counting them.
func (s stream) decode(entry reg.GPVirtual) reg.GPVirtual {
	value, part := GP64(), GP64()
	BZHIQ(entry, s.bits, value)
	SHRXQ(entry, s.bits, s.bits)
	RORXL(Imm(8), entry.As32(), part.As32())
	SHRXQ(part, value, value)
	MOVL(entry.As32(), part.As32())
	SHRL(Imm(16), part.As32())
	ADDQ(part, value)
	return value
}

func main() {
	ConstraintExpr("amd64,!purego")
	TEXT("decodeBMI", NOSPLIT, "func(input *byte, bit, inputLimit uint, output *byte, at, outputLimit uint, lengths, distances *uint32) (nextBit, nextAt uint)")
	Doc("decodeBMI begins no step at or past a limit, in bytes. A step reads up to 24 bytes, and writes up to 3 literals and a match.")
	Pragma("noescape")
	s := stream{GP64(), GP64(), GP64()}
	output, at := Load(Param("output"), GP64()), Load(Param("at"), GP64())
	lengths, distances := Load(Param("lengths"), GP64()), Load(Param("distances"), GP64())
	inputLimit, outputLimit := AllocLocal(8), AllocLocal(8)
	start(s, inputLimit, outputLimit)
	entry := GP64()
	s.lookUp(lengths, lengthBits, entry)

	Label("step")
	s.refill()
	CMPQ(s.next, inputLimit)
	JAE(LabelRef("done"))
	CMPQ(at, outputLimit)
	JAE(LabelRef("done"))
	TESTL(U32(isLiteral), entry.As32())
	JZ(LabelRef("match"))
	const mostLiterals = 4 // which leave enough bits to look up the next entry
	for n := 1; n <= mostLiterals; n++ {
		SHRXQ(entry, s.bits, s.bits)
		SUBL(entry.As32(), s.left.As32())
		SHRL(Imm(16), entry.As32())
		MOVB(entry.As8(), Mem{Base: output, Index: at, Scale: 1})
		INCQ(at)
		s.lookUp(lengths, lengthBits, entry)
		if n < mostLiterals {
			TESTL(U32(isLiteral), entry.As32())
			JZ(LabelRef("afterLiterals"))
		}
	}
	JMP(LabelRef("step"))

	Label("afterLiterals")
	s.refill()
	Label("match")
	Comment("Nothing is counted until the match is known to be common, so that the caller can start at it.")
	TESTL(U32(isRare), entry.As32())
	JNZ(LabelRef("done"))
	length, other := s.decode(entry), GP64()
	s.lookUp(distances, distanceBits, other)
	TESTL(U32(isRare), other.As32())
	JNZ(LabelRef("done"))
	distance := s.decode(other)
	CMPQ(distance, at)
	JA(LabelRef("done"))
	CMPQ(distance, Imm(move))
	JB(LabelRef("near"))
	Label("common")
	SUBL(entry.As32(), s.left.As32())
	SUBL(other.As32(), s.left.As32())
	s.lookUp(lengths, lengthBits, entry)
	copyMatch(output, at, length, distance)

	Label("near")
	CMPQ(distance, length)
	JAE(LabelRef("common"))

	Label("done")
	SUBQ(Load(Param("input"), GP64()), s.next)
	SHLQ(Imm(3), s.next)
	MOVBQZX(s.left.As8(), s.left)
	SUBQ(s.left, s.next)
	Store(s.next, Return("nextBit"))
	Store(at, Return("nextAt"))
	RET()
	Generate()
}

// start fills the stream from the position in the parameters, and turns the limit of the input into an address.
func start(s stream, inputLimit, outputLimit Mem) {
	MOVQ(Load(Param("outputLimit"), GP64()), outputLimit)
	input, limit, bit := Load(Param("input"), GP64()), Load(Param("inputLimit"), GP64()), GP64()
	ADDQ(input, limit)
	MOVQ(limit, inputLimit)
	Load(Param("bit"), bit)
	MOVQ(bit, s.next)
	SHRQ(Imm(3), s.next)
	ADDQ(input, s.next)
	XORQ(s.bits, s.bits)
	XORQ(s.left, s.left)
	s.refill()
	ANDQ(Imm(7), bit)
	SHRXQ(bit, s.bits, s.bits)
	SUBQ(bit, s.left)
}

// copyMatch moves two vectors at a time, wanted or not, and goes on to the next step.
func copyMatch(output, at reg.Register, length, distance reg.GPVirtual) {
	to, bytes := GP64(), XMM()
	LEAQ(Mem{Base: output, Index: at, Scale: 1}, to)
	ADDQ(length, at)
	NEGQ(distance)
	Label("move")
	for _, offset := range []int{0, move} {
		VMOVDQU(Mem{Base: to, Index: distance, Scale: 1, Disp: offset}, bytes)
		VMOVDQU(bytes, Mem{Base: to, Disp: offset})
	}
	SUBQ(Imm(2*move), length)
	JBE(LabelRef("step"))
	ADDQ(Imm(2*move), to)
	JMP(LabelRef("move"))
}
