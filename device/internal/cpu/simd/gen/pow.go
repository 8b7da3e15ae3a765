package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// pow is e^(b log |a|), with the special cases of C's pow. The absolute error of that
// exponent is the result's relative error, so it is kept as a sum of two floats.
func (x isa) pow(a, b vector) vector {
	// Its constants are too many to stay in registers.
	defer func(kept map[uint32]vector) { hoisted = kept }(hoisted)
	hoisted = nil

	size := x.abs(a)
	high, low := x.preciseLog(size)
	infinity := float32(math.Inf(1))
	high = x.choose(x.compare(size, less, x.constant(infinity)), high, size)
	high = x.choose(x.compare(size, equal, x.constant(0)), x.constant(-infinity), high)

	exponent := x.apply(VMULPS, b, high)
	VFMSUB213PS(exponent, b, high) // what that product lost to rounding
	VFMADD231PS(b, low, high)
	isInRange := x.compare(x.abs(exponent), less, x.constant(89))
	result := x.expOfSum(exponent, x.choose(isInRange, high, x.constant(0)))
	result = x.choose(x.compare(size, equal, x.constant(1)), x.constant(1), result)

	signIfOdd := x.apply(VANDPS, a, x.apply(VPSLLD, Imm(31), x.apply(VCVTPS2DQ, b)))
	ofWholePower := x.apply(VXORPS, signIfOdd, result)
	ofNegative := x.choose(x.compare(size, less, x.constant(infinity)), x.constant(float32(math.NaN())), result)
	result = x.choose(x.compare(a, less, x.constant(0)), ofNegative, result)
	result = x.choose(x.compare(x.round(b, nearest), equal, b), ofWholePower, result)
	return x.choose(x.compare(b, equal, x.constant(0)), x.constant(1), result)
}

// preciseLog is log, for a positive finite a, as a sum that is good to about 2^-28.
func (x isa) preciseLog(a vector) (high, low vector) {
	e, m := x.exponentAndMantissa(a)
	e = x.apply(VCVTDQ2PS, e)
	f := x.apply(VSUBPS, x.constant(1), m)
	divisor := x.apply(VADDPS, x.constant(1), m)
	s := x.apply(VDIVPS, divisor, f)
	twice := x.apply(VADDPS, s, s)

	// The quotient f / (2 + f) leaves the remainder f - 2s - sf, in which f - 2s is exact.
	remainder := x.apply(VSUBPS, twice, f)
	VFNMADD231PS(s, f, remainder)
	low = x.apply(VDIVPS, divisor, x.apply(VADDPS, remainder, remainder))
	square := x.apply(VMULPS, s, s)
	VFMADD231PS(x.apply(VMULPS, s, square), x.polynomial(square, 2./11, 2./9, 2./7, 2./5, 2./3), low)
	VFMADD231PS(x.constant(math.Ln2-ln2High), e, low)

	high, lost := x.twoSum(x.apply(VMULPS, x.constant(ln2High), e), twice)
	return x.twoSum(high, x.apply(VADDPS, lost, low))
}

// twoSum adds, and also gives what the sum lost to rounding. larger is at least as large as smaller, or is 0.
func (x isa) twoSum(larger, smaller vector) (sum, lost vector) {
	sum = x.apply(VADDPS, larger, smaller)
	return sum, x.apply(VADDPS, smaller, x.apply(VSUBPS, sum, larger))
}
