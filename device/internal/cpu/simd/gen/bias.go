package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// addBias applies a simd.Bias, if the routine was given one, to rows of sums
// that are so many vectors wide. load reads a vector of it.
func (x isa) addBias(sums []vector, vectors int, load func(bias reg.Register, j int) vector) {
	done := newLabel("biased")
	given := func(name string) reg.Register {
		pointer := argument(name)
		TESTQ(pointer, pointer)
		JZ(done)
		return pointer
	}
	bias := given("bias")
	for j := range vectors {
		v := load(bias, j)
		for i := j; i < len(sums); i += vectors {
			VADDPS(v, sums[i], sums[i])
		}
	}
	floor := x.apply(VBROADCASTSS, Mem{Base: given("floor")})
	for _, sum := range sums {
		VMAXPS(sum, floor, sum)
	}
	Label(string(done))
}
