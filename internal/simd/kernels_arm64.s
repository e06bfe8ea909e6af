//go:build !purego

// The NEON kernels that make masks and read them. Go's assembler puts the
// destination last, so "VSUB a, b, c" is c = b - a.

#include "textflag.h"

#define MASKS R0
#define LEFT  R1 // masks still to do
#define MASK  R2

// Making masks
//
// NEON has no instruction that gathers a bit from each byte. So a test first
// turns each byte into all ones or all zeros, and an AND keeps one bit of it:
// bit 0 of the first byte, bit 1 of the second, and so on, in each group of
// eight. Adding neighbours three times over then sums each group into one byte
// of the mask.

#define DATA_AT R3
#define UNION   R4
#define WEIGHTS V4.B16
#define SCRATCH V5.B16
#define MATCHES V6.B16

// MASK_BLOCKS writes LEFT masks, and ORs them together in UNION. TEST(bytes)
// must set those of 16 bytes that match to all ones, and clear the others.
#define MASK_BLOCKS(TEST) \
	MOVD   $0x8040201008040201, MASK                     \
	VDUP   MASK, V4.D2 /* WEIGHTS */                     \
	MOVD   ZR, UNION                                     \
	CBZ    LEFT, done                                    \
block:                                                   \
	VLD1.P 64(DATA_AT), [V0.B16, V1.B16, V2.B16, V3.B16] \
	TEST(V0.B16)                                         \
	TEST(V1.B16)                                         \
	TEST(V2.B16)                                         \
	TEST(V3.B16)                                         \
	VAND   WEIGHTS, V0.B16, V0.B16                       \
	VAND   WEIGHTS, V1.B16, V1.B16                       \
	VAND   WEIGHTS, V2.B16, V2.B16                       \
	VAND   WEIGHTS, V3.B16, V3.B16                       \
	VADDP  V1.B16, V0.B16, V0.B16 /* sums of 2 bytes */  \
	VADDP  V3.B16, V2.B16, V2.B16                        \
	VADDP  V2.B16, V0.B16, V0.B16 /* of 4 */             \
	VADDP  V0.B16, V0.B16, V0.B16 /* of 8 */             \
	VMOV   V0.D[0], MASK                                 \
	MOVD.P MASK, 8(MASKS)                                \
	ORR    MASK, UNION                                   \
	SUB    $1, LEFT                                      \
	CBNZ   LEFT, block                                   \
done:

// AT_MOST tests bytes <= limit, without sign.
#define AT_MOST(limit, bytes) \
	VUMIN limit, bytes, SCRATCH \
	VCMEQ SCRATCH, bytes, bytes

#define NEEDLE V16.B16

#define IS_NEEDLE(bytes) VCMEQ NEEDLE, bytes, bytes

// func equalVector(masks []uint64, data *byte, c byte) uint64
TEXT ·equalVector(SB), NOSPLIT, $0-48
	MOVD  masks_base+0(FP), MASKS
	MOVD  masks_len+8(FP), LEFT
	MOVD  data+24(FP), DATA_AT
	MOVBU c+32(FP), R5
	VDUP  R5, NEEDLE
	MASK_BLOCKS(IS_NEEDLE)
	MOVD  UNION, ret+40(FP)
	RET

#define QUOTE        V16.B16
#define BACKSLASH    V17.B16
#define LAST_CONTROL V18.B16

#define IS_STRING_STOP(bytes) \
	VCMEQ QUOTE, bytes, MATCHES     \
	VCMEQ BACKSLASH, bytes, SCRATCH \
	VORR  SCRATCH, MATCHES, MATCHES \
	AT_MOST(LAST_CONTROL, bytes)    \
	VORR  MATCHES, bytes, bytes

// func stringStopsVector(masks []uint64, data *byte)
TEXT ·stringStopsVector(SB), NOSPLIT, $0-32
	MOVD  masks_base+0(FP), MASKS
	MOVD  masks_len+8(FP), LEFT
	MOVD  data+24(FP), DATA_AT
	VMOVI $0x22, QUOTE
	VMOVI $0x5c, BACKSLASH
	VMOVI $0x1f, LAST_CONTROL
	MASK_BLOCKS(IS_STRING_STOP)
	RET

#define TOP_TWO_BITS V16.B16
#define ZERO_DIGIT   V17.B16
#define NINE         V18.B16

// A byte from '@' on has one of its top two bits set.
#define IS_WORD_BYTE(bytes) \
	VCMTST TOP_TWO_BITS, bytes, MATCHES \
	VSUB   ZERO_DIGIT, bytes, bytes     \
	AT_MOST(NINE, bytes)                \
	VORR   MATCHES, bytes, bytes

// func wordBytesVector(masks []uint64, data *byte)
TEXT ·wordBytesVector(SB), NOSPLIT, $0-32
	MOVD  masks_base+0(FP), MASKS
	MOVD  masks_len+8(FP), LEFT
	MOVD  data+24(FP), DATA_AT
	VMOVI $0xc0, TOP_TWO_BITS
	VMOVI $0x30, ZERO_DIGIT
	VMOVI $9, NINE
	MASK_BLOCKS(IS_WORD_BYTE)
	RET

// Reading masks
//
// A step writes several entries, wanted or not, which trades a mispredicted
// branch for each bit for a few wasted stores. The next mask's entries start
// after the wanted ones, so they overwrite the rest.

#define OUT   R3
#define TOTAL R4 // entries counted
#define BASE  R5 // the position of bit 0 of MASK
#define NEXT  R6 // where the next entry goes
#define TEMP  R7

// TAKE_LOWEST clears the lowest set bit of MASK, and gives its position.
#define TAKE_LOWEST(position) \
	RBIT MASK, position     \
	CLZ  position, position \
	ADD  BASE, position     \
	SUB  $1, MASK, TEMP     \
	AND  TEMP, MASK

#define WRITE_TWO \
	TAKE_LOWEST(R8) \
	TAKE_LOWEST(R9) \
	STPW.P (R8, R9), 8(NEXT)

#define WRITE_EIGHT WRITE_TWO; WRITE_TWO; WRITE_TWO; WRITE_TWO

// COUNT_BITS goes by way of a vector, since only NEON counts bits.
#define COUNT_BITS(word, count) \
	FMOVD   word, F0     \
	VCNT    V0.B8, V0.B8 \
	VUADDLV V0.B8, V0    \
	FMOVD   F0, count

// LIST_POSITIONS writes the positions of LEFT masks to OUT, and counts them in TOTAL.
#define LIST_POSITIONS(STEP) \
	MOVD   ZR, TOTAL           \
	MOVD   ZR, BASE            \
	CBZ    LEFT, done          \
block:                         \
	MOVD.P 8(MASKS), MASK      \
	ADD    TOTAL<<2, OUT, NEXT \
	COUNT_BITS(MASK, TEMP)     \
	ADD    TEMP, TOTAL         \
step:                          \
	STEP                       \
	CBNZ   MASK, step          \
	ADD    $64, BASE           \
	SUB    $1, LEFT            \
	CBNZ   LEFT, block         \
done:

// func positionsVector(out *uint32, masks []uint64) int
TEXT ·positionsVector(SB), NOSPLIT, $0-40
	MOVD out+0(FP), OUT
	MOVD masks_base+8(FP), MASKS
	MOVD masks_len+16(FP), LEFT
	LIST_POSITIONS(WRITE_EIGHT)
	MOVD TOTAL, ret+32(FP)
	RET

// func fewPositionsVector(out *uint32, masks []uint64) int
TEXT ·fewPositionsVector(SB), NOSPLIT, $0-40
	MOVD out+0(FP), OUT
	MOVD masks_base+8(FP), MASKS
	MOVD masks_len+16(FP), LEFT
	LIST_POSITIONS(WRITE_TWO)
	MOVD TOTAL, ret+32(FP)
	RET
