package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// nibbles is a set of the values 0 to 15.
type nibbles uint16

func span(from, to int) nibbles { return nibbles(1<<(to+1) - 1<<from) }

// badPairs lists the ways in which two adjacent bytes break UTF-8, each as the
// sets that three of their nibbles lie in. Each way gets one bit, so three
// table lookups ANDed together find them all (Keiser and Lemire's method).
var badPairs = [8][3]nibbles{ // first's high, first's low, second's high
	{span(0xc, 0xf), span(0, 15), ^span(8, 0xb)},           // a lead byte, then no continuation
	{span(0, 7), span(0, 15), span(8, 0xb)},                // ASCII, then a continuation
	{span(0xc, 0xc), span(0, 1), span(8, 0xb)},             // overlong, 2 bytes
	{span(0xe, 0xe), span(0, 0), span(8, 9)},               // overlong, 3 bytes
	{span(0xe, 0xe), span(0xd, 0xd), span(0xa, 0xb)},       // a surrogate
	{span(0xf, 0xf), span(4, 15), span(9, 0xb)},            // above U+10FFFF
	{span(0xf, 0xf), span(0, 0) | span(5, 15), span(8, 8)}, // overlong, 4 bytes; or above U+10FFFF
	{span(8, 0xb), span(0, 15), span(8, 0xb)},              // two continuations: wrong unless a long lead asked for them
}

func lookupTable(name string, which int) reg.VecVirtual {
	table := GLOBL(name, RODATA|NOPTR)
	for value := range 16 {
		var ways uint8
		for way, sets := range badPairs {
			ways |= uint8(sets[which]>>value&1) << way
		}
		DATA(value, U8(ways))
	}
	y := YMM()
	VBROADCASTI128(table, y)
	return y
}

func validUTF8() {
	TEXT("validUTF8Vector", NOSPLIT, "func(data *byte, blocks int) bool")
	Doc("validUTF8Vector judges each byte of blocks*32, at least one block, given the 3 bytes before it.",
		"It reads the 3 bytes before data too.")
	Pragma("noescape")
	data := Load(Param("data"), GP64())
	left := Load(Param("blocks"), GP64())
	firstHigh, firstLow, secondHigh := lookupTable("firstHigh", 0), lookupTable("firstLow", 1), lookupTable("secondHigh", 2)
	lowNibble, topBit := splat(0x0f), splat(0x80)
	belowLead3, belowLead4 := splat(0xe0-0x80), splat(0xf0-0x80)
	faults := YMM()
	VPXOR(faults, faults, faults)

	load := func(back int) reg.VecVirtual {
		y := YMM()
		VMOVDQU(Mem{Base: data, Disp: -back}, y)
		return y
	}
	lookup := func(table, bytes reg.VecVirtual, shift uint64) reg.VecVirtual {
		if shift > 0 {
			VPSRLW(Imm(shift), bytes, bytes)
		}
		VPAND(lowNibble, bytes, bytes)
		VPSHUFB(bytes, table, bytes)
		return bytes
	}

	Label("block")
	ways := lookup(firstHigh, load(1), 4)
	VPAND(lookup(firstLow, load(1), 0), ways, ways)
	VPAND(lookup(secondHigh, load(0), 4), ways, ways)

	// The top bit must be set just where a 3- or 4-byte lead wants a third or fourth byte.
	third, fourth := load(2), load(3)
	VPSUBUSB(belowLead3, third, third)
	VPSUBUSB(belowLead4, fourth, fourth)
	VPOR(third, fourth, fourth)
	VPAND(topBit, fourth, fourth)
	VPXOR(fourth, ways, ways)
	VPOR(ways, faults, faults)

	ADDQ(Imm(32), data)
	DECQ(left)
	JNZ(LabelRef("block"))

	valid := GP8()
	VPTEST(faults, faults)
	SETEQ(valid)
	VZEROUPPER()
	Store(valid, ReturnIndex(0))
	RET()
}
