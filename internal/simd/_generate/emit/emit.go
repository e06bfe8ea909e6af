// Package emit is what the generators of kernels share.
package emit

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// ForEach emits a loop over the indexes of a slice that is not empty.
func ForEach(slice string, step uint64, body func(i reg.GPVirtual)) {
	i, count := GP64(), Load(Param(slice).Len(), GP64())
	XORQ(i, i)
	Label("next")
	body(i)
	ADDQ(Imm(step), i)
	CMPQ(i, count)
	JB(LabelRef("next"))
}

// Apply emits an instruction of two operands, in Go's order, and returns its result in a new register.
func Apply[I func(...Op) | func(Op, Op, Op)](instruction I, first, second Op) reg.VecVirtual {
	result := YMM()
	switch call := any(instruction).(type) {
	case func(...Op):
		call(first, second, result)
	case func(Op, Op, Op):
		call(first, second, result)
	}
	return result
}

// Broadcast returns a vector with a parameter of 32 bits in each lane.
func Broadcast(parameter string) reg.VecVirtual {
	vector := YMM()
	VMOVD(Load(Param(parameter), GP32()), vector.AsX())
	VPBROADCASTD(vector.AsX(), vector)
	return vector
}

// InRegister loads a vector.
func InRegister(m Mem) reg.VecVirtual {
	vector := YMM()
	VMOVDQU(m, vector)
	return vector
}

// Each returns a constant vector with the value in each lane.
func Each(value uint32) Mem {
	return Lanes(fmt.Sprintf("each%x", value), value, value, value, value, value, value, value, value)
}

var constants = map[string]Mem{}

// Lanes returns a constant vector of lanes of 32 bits.
func Lanes(name string, values ...uint32) Mem {
	if _, exists := constants[name]; !exists {
		constants[name] = GLOBL(name, RODATA|NOPTR)
		for i, value := range values {
			DATA(4*i, U32(value))
		}
	}
	return constants[name]
}

// Each64 returns a constant vector with the value in each lane of 64 bits.
func Each64(value uint64) Mem {
	low, high := uint32(value), uint32(value>>32)
	return Lanes(fmt.Sprintf("each64_%x", value), low, high, low, high, low, high, low, high)
}
