//go:build !purego

// The NEON kernel that validates UTF-8, by Keiser and Lemire's method.
//
// Each way in which two adjacent bytes can break UTF-8 has a bit, and shows in
// three nibbles: both of the first byte, and the high one of the second. A
// table for each nibble gives the ways that its value allows, so the three
// lookups ANDed together leave the ways in which the pair is broken.

#include "textflag.h"

// The ways, in the order of badPairs in _generate/utf8.go.
#define CUT_SHORT  0x01 // a lead byte, then no continuation
#define STRAY      0x02 // ASCII, then a continuation
#define OVERLONG_2 0x04
#define OVERLONG_3 0x08
#define SURROGATE  0x10
#define TOO_LARGE  0x20 // above U+10FFFF
#define OVERLONG_4 0x40 // or above U+10FFFF, where the second byte is below 0x90
#define CONTINUED  0x80 // two continuations: wrong unless a long lead asked for them

// EACH gives the same ways to several entries in a row.
#define EACH(ways, entries) $((ways)*(0x0101010101010101>>(64-8*entries)))

// By the high nibble of the first byte.
DATA firstHigh<>+0x0(SB)/8, EACH(STRAY, 8)
DATA firstHigh<>+0x8(SB)/4, EACH(CONTINUED, 4)
DATA firstHigh<>+0xc(SB)/1, $(CUT_SHORT|OVERLONG_2)
DATA firstHigh<>+0xd(SB)/1, $(CUT_SHORT)
DATA firstHigh<>+0xe(SB)/1, $(CUT_SHORT|OVERLONG_3|SURROGATE)
DATA firstHigh<>+0xf(SB)/1, $(CUT_SHORT|TOO_LARGE|OVERLONG_4)
GLOBL firstHigh<>(SB), RODATA|NOPTR, $16

// By the low nibble of the first byte.
#define ANY_LOW (CUT_SHORT|STRAY|CONTINUED)
DATA firstLow<>+0x0(SB)/1, $(ANY_LOW|OVERLONG_2|OVERLONG_3|OVERLONG_4)
DATA firstLow<>+0x1(SB)/1, $(ANY_LOW|OVERLONG_2)
DATA firstLow<>+0x2(SB)/2, EACH(ANY_LOW, 2)
DATA firstLow<>+0x4(SB)/1, $(ANY_LOW|TOO_LARGE)
DATA firstLow<>+0x5(SB)/8, EACH(ANY_LOW|TOO_LARGE|OVERLONG_4, 8)
DATA firstLow<>+0xd(SB)/1, $(ANY_LOW|TOO_LARGE|OVERLONG_4|SURROGATE)
DATA firstLow<>+0xe(SB)/2, EACH(ANY_LOW|TOO_LARGE|OVERLONG_4, 2)
GLOBL firstLow<>(SB), RODATA|NOPTR, $16

// By the high nibble of the second byte.
#define ANY_CONTINUATION (STRAY|OVERLONG_2|CONTINUED)
DATA secondHigh<>+0x0(SB)/8, EACH(CUT_SHORT, 8)
DATA secondHigh<>+0x8(SB)/1, $(ANY_CONTINUATION|OVERLONG_3|OVERLONG_4)
DATA secondHigh<>+0x9(SB)/1, $(ANY_CONTINUATION|OVERLONG_3|TOO_LARGE)
DATA secondHigh<>+0xa(SB)/2, EACH(ANY_CONTINUATION|SURROGATE|TOO_LARGE, 2)
DATA secondHigh<>+0xc(SB)/4, EACH(CUT_SHORT, 4)
GLOBL secondHigh<>(SB), RODATA|NOPTR, $16

#define DATA_AT R0
#define LEFT    R1 // vectors still to do

#define BYTES   V0.B16
#define BACK_1  V1.B16 // for each of BYTES, the byte before
#define BACK_2  V2.B16
#define BACK_3  V3.B16
#define WAYS    V4.B16
#define SCRATCH V5.B16
#define FAULTS  V6.B16

#define FIRST_HIGH  V16.B16
#define FIRST_LOW   V17.B16
#define SECOND_HIGH V18.B16
#define LOW_NIBBLE  V19.B16
#define TOP_BIT     V20.B16
#define LEAD_OF_3   V21.B16
#define LEAD_OF_4   V22.B16

#define LOAD_TABLE(name, table) \
	MOVD $name<>(SB), R2 \
	VLD1 (R2), [table]

// AT_LEAST sets the bytes that are >= limit, without sign, to all ones, and clears the others.
#define AT_LEAST(limit, bytes) \
	VUMAX limit, bytes, SCRATCH \
	VCMEQ SCRATCH, bytes, bytes

// func validUTF8Vector(data *byte, blocks int) bool
TEXT ·validUTF8Vector(SB), NOSPLIT, $0-17
	MOVD  data+0(FP), DATA_AT
	MOVD  blocks+8(FP), LEFT
	LSL   $1, LEFT // a block is two vectors
	LOAD_TABLE(firstHigh, FIRST_HIGH)
	LOAD_TABLE(firstLow, FIRST_LOW)
	LOAD_TABLE(secondHigh, SECOND_HIGH)
	VMOVI $0x0f, LOW_NIBBLE
	VMOVI $0x80, TOP_BIT
	VMOVI $0xe0, LEAD_OF_3
	VMOVI $0xf0, LEAD_OF_4
	VMOVI $0, FAULTS

vector:
	// F1 to F3 are the names that a load with an offset has for BACK_1 to BACK_3.
	FMOVQ  -1(DATA_AT), F1
	FMOVQ  -2(DATA_AT), F2
	FMOVQ  -3(DATA_AT), F3
	VLD1.P 16(DATA_AT), [BYTES]

	VUSHR $4, BACK_1, SCRATCH
	VTBL  SCRATCH, [FIRST_HIGH], WAYS
	VAND  LOW_NIBBLE, BACK_1, SCRATCH
	VTBL  SCRATCH, [FIRST_LOW], SCRATCH
	VAND  SCRATCH, WAYS, WAYS
	VUSHR $4, BYTES, SCRATCH
	VTBL  SCRATCH, [SECOND_HIGH], SCRATCH
	VAND  SCRATCH, WAYS, WAYS

	// CONTINUED, the top bit, must be set just where a lead wants a third or fourth byte.
	AT_LEAST(LEAD_OF_3, BACK_2)
	AT_LEAST(LEAD_OF_4, BACK_3)
	VORR BACK_2, BACK_3, SCRATCH
	VAND TOP_BIT, SCRATCH, SCRATCH
	VEOR SCRATCH, WAYS, WAYS
	VORR WAYS, FAULTS, FAULTS

	SUB  $1, LEFT
	CBNZ LEFT, vector

	// The data is valid if both halves of FAULTS are zero.
	VMOV V6.D[0], R2
	VMOV V6.D[1], R3
	ORR  R3, R2
	CMP  $0, R2
	CSET EQ, R2
	MOVB R2, ret+16(FP)
	RET
