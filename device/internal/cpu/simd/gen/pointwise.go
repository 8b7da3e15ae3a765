package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Cheap routines take several vectors an iteration, or the loop would cost as much as they do.
const cheap, costly = 4, 1

type binary struct {
	name string
	f    func(a, b vector) vector
}

// binaries starts with those that are worth making pairs of.
func (x isa) binaries() []binary {
	arithmetic := func(instruction func(...Op)) func(a, b vector) vector {
		return func(a, b vector) vector { return x.apply(instruction, b, a) }
	}
	indicator := func(predicate uint64) func(a, b vector) vector {
		return func(a, b vector) vector { return x.choose(x.compare(a, predicate, b), x.constant(1), x.constant(0)) }
	}
	return []binary{
		{"Add", arithmetic(VADDPS)},
		{"Sub", arithmetic(VSUBPS)},
		{"Mul", arithmetic(VMULPS)},
		// Given a NaN, VMAXPS and VMINPS return the operand that Go writes first.
		{"Max", func(a, b vector) vector { return x.apply(VMAXPS, a, b) }},
		{"Gate", func(a, b vector) vector {
			zero := x.constant(0)
			return x.choose(x.compare(zero, less, b), a, zero)
		}},
		{"Min", func(a, b vector) vector { return x.apply(VMINPS, a, b) }},
		{"Div", arithmetic(VDIVPS)},
		{"Less", indicator(less)},
		{"Equal", indicator(equal)},
	}
}

// pointwise emits a routine for each opcode that is worth one, and one that copies.
func (x isa) pointwise() string {
	list := "copy: " + x.elementwise("Copy", 1, cheap, func(v []vector) vector { return v[0] }) + ",\npointwise: [ir.OpcodeCount]pointwiseFunc{\n"
	unary := func(name string, f func(a vector) vector) {
		list += fmt.Sprintf("ir.%s: %s,\n", name, x.elementwise(name, 1, costly, func(v []vector) vector { return f(v[0]) }))
	}
	unary("Sqrt", func(a vector) vector { return x.apply(VSQRTPS, a) })
	unary("Exp", x.exp)
	unary("Log", x.log)
	unary("Sigmoid", x.sigmoid)
	unary("Tanh", x.tanh)
	unary("Floor", func(a vector) vector { return x.round(a, down) })
	unary("Abs", x.abs)
	unary("Sin", func(a vector) vector { return x.sine(a, 0) })
	unary("Cos", func(a vector) vector { return x.sine(a, 0.5) })
	unary("Erf", x.erf)
	for _, op := range x.binaries() {
		list += fmt.Sprintf("ir.%s: %s,\n", op.name, x.elementwise(op.name, 2, cheap, func(v []vector) vector { return op.f(v[0], v[1]) }))
	}
	list += "ir.Pow: " + x.elementwise("Pow", 2, costly, func(v []vector) vector { return x.pow(v[0], v[1]) }) + ",\n"
	selection := x.elementwise("Select", 3, cheap, func(v []vector) vector { return x.choose(x.compare(x.constant(0), less, v[0]), v[1], v[2]) })
	return list + "},\nselection: " + selection + ",\n"
}

// pairs emits routines that do two instructions in one pass. Each rounds twice, as the two would.
func (x isa) pairs() string {
	list := "pairs: map[Pair]pairFunc{\n"
	ops := x.binaries()
	for _, first := range ops[:3] {
		for _, second := range ops[:5] {
			list += fmt.Sprintf("{ir.%s, ir.%s, false}: %s,\n", first.name, second.name,
				x.elementwise(first.name+second.name, 3, cheap, func(v []vector) vector { return second.f(first.f(v[0], v[1]), v[2]) }))
		}
		list += fmt.Sprintf("{ir.%s, ir.Sub, true}: %s,\n", first.name,
			x.elementwise(first.name+"SubFrom", 3, cheap, func(v []vector) vector { return x.apply(VSUBPS, first.f(v[0], v[1]), v[2]) }))
	}
	return list + "},\n"
}

func (x isa) elementwise(name string, operands, unroll int, f func([]vector) vector) string {
	arrays := []string{"dst", "a", "b", "c"}
	signature := ""
	for _, array := range arrays[:1+max(operands, 2)] {
		signature += fmt.Sprintf("%s *float32, %[1]sStride int, ", array)
	}
	name = x.begin(name, "("+signature+"rows, cols int)")
	x.hoist(func() {
		var pointers, strides []reg.Register
		for _, array := range arrays[:1+operands] {
			pointers = append(pointers, argument(array))
			strides = append(strides, strideArgument(array+"Stride"))
		}
		overRow := x.sweep(argument("cols"), unroll)
		repeat(argument("rows"), func() {
			overRow(func(m memory, at reg.Register) {
				var values []vector
				for _, p := range pointers[1:] {
					values = append(values, m.load(indexed(p, at)))
				}
				m.store(f(values), indexed(pointers[0], at))
			})
			for i, p := range pointers {
				ADDQ(strides[i], p)
			}
		})
		finish()
	})
	return name
}

// castBytes converts bytes to floats.
func (x isa) castBytes() string {
	name := x.begin("CastBytes", "(dst *float32, src *uint8, vectors int)")
	dst := argument("dst")
	src := argument("src")
	repeat(argument("vectors"), func() {
		VMOVUPS(x.apply(VCVTDQ2PS, x.apply(VPMOVZXBD, Mem{Base: src})), Mem{Base: dst})
		ADDQ(Imm(uint64(x.lanes)), src)
		ADDQ(Imm(uint64(x.bytes())), dst)
	})
	finish()
	return "castBytes: " + name + ",\n"
}

// Rounding modes, with the inexact exception suppressed.
const (
	nearest = 8
	down    = 9
)

func (x isa) round(a vector, mode uint64) vector {
	if x == avx512 {
		return x.apply(VRNDSCALEPS, Imm(mode), a)
	}
	result := x.vector()
	VROUNDPS(Imm(mode), a, result)
	return result
}

// polynomial evaluates by Horner's rule, given the highest coefficient first.
func (x isa) polynomial(at vector, coefficients ...float32) vector {
	sum := x.apply(VBROADCASTSS, word(math.Float32bits(coefficients[0])))
	for _, c := range coefficients[1:] {
		VFMADD213PS(x.constant(c), at, sum)
	}
	return sum
}

// ln2High is short enough that its product with an exponent is exact.
const ln2High = 0.693359375

func (x isa) exp(a vector) vector { return x.expOfSum(a, nil) }

// expOfSum is e^(a + tail), for a tiny tail or none.
func (x isa) expOfSum(a, tail vector) vector {
	// Below this float32 rounds it to zero.
	n, series := x.expFactors(a, tail, -105)
	if x == avx512 {
		return x.apply(VSCALEFPS, n, series)
	}
	// 2^n may not be a float32, but each of its halves is.
	whole := x.apply(VCVTPS2DQ, n)
	half := x.apply(VPSRAD, Imm(1), whole)
	for _, power := range []vector{half, x.apply(VPSUBD, half, whole)} {
		series = x.apply(VMULPS, x.powerOfTwo(power), series)
	}
	return series
}

// powerOfTwo takes an int32 from -126 to 128, which gives an infinity.
func (x isa) powerOfTwo(n vector) vector {
	return x.apply(VPSLLD, Imm(23), x.apply(VPADDD, x.bits(127), n))
}

// expFactors raises a to some least value, writes a + tail as n ln 2 + r, and gives n and Taylor's series for e^r.
func (x isa) expFactors(a, tail vector, least float32) (n, series vector) {
	// The upper bound lies just past where float32 rounds to infinity.
	r := x.apply(VMINPS, x.apply(VMAXPS, a, x.constant(least)), x.constant(89))
	n = x.round(x.apply(VMULPS, x.constant(math.Log2E), r), nearest)
	VFNMADD231PS(x.constant(ln2High), n, r)
	VFNMADD231PS(x.constant(math.Ln2-ln2High), n, r)
	if tail != nil {
		VADDPS(tail, r, r)
	}
	return n, x.polynomial(r, 1./720, 1./120, 1./24, 1./6, 1./2, 1, 1)
}

// log writes a as 2^e m with m near 1, and uses log m = 2 atanh((m-1)/(m+1)).
func (x isa) log(a vector) vector {
	one := x.constant(1)
	infinity := float32(math.Inf(1))
	e, m := x.exponentAndMantissa(a)
	s := x.apply(VDIVPS, x.apply(VADDPS, one, m), x.apply(VSUBPS, one, m))
	result := x.apply(VMULPS, s, x.polynomial(x.apply(VMULPS, s, s), 2./9, 2./7, 2./5, 2./3, 2))
	VFMADD231PS(x.constant(math.Ln2), x.apply(VCVTDQ2PS, e), result)

	zero := x.constant(0)
	result = x.choose(x.compare(a, less, x.constant(infinity)), result, a)
	result = x.choose(x.compare(a, less, zero), x.constant(float32(math.NaN())), result)
	return x.choose(x.compare(a, equal, zero), x.constant(-infinity), result)
}

// exponentAndMantissa writes a as 2^e m, with an int32 e, and m within a factor √2 of 1.
func (x isa) exponentAndMantissa(a vector) (e, m vector) {
	e = x.apply(VPSRAD, Imm(23), x.apply(VPSUBD, x.constant(math.Sqrt2/2), a))
	return e, x.apply(VPSUBD, x.apply(VPSLLD, Imm(23), e), a)
}

func (x isa) sigmoid(a vector) vector {
	// Added to 1 and inverted, the ends of the exponential's range make no difference.
	n, series := x.expFactors(x.apply(VSUBPS, a, x.constant(0)), nil, -80)
	var e vector
	if x == avx512 {
		e = x.apply(VSCALEFPS, n, series)
	} else {
		e = x.apply(VMULPS, x.powerOfTwo(x.apply(VCVTPS2DQ, n)), series)
	}
	one := x.constant(1)
	return x.apply(VDIVPS, x.apply(VADDPS, one, e), one)
}

// tanh is 2σ(2a) - 1, or Taylor's series near zero, where that would cancel.
func (x isa) tanh(a vector) vector {
	far := x.sigmoid(x.apply(VADDPS, a, a))
	VFMADD213PS(x.constant(-1), x.constant(2), far)
	square := x.apply(VMULPS, a, a)
	near := x.apply(VMULPS, a, x.polynomial(square, 62./2835, -17./315, 2./15, -1./3, 1))
	return x.choose(x.compare(square, less, x.constant(0.09)), near, far)
}

func (x isa) abs(a vector) vector { return x.apply(VANDPS, x.bits(math.MaxInt32), a) }

// sine is sin(a + phase π). It writes that angle as nπ + r, which makes it ±sin r.
// Three parts of π are too few for an angle of 2^17 or more, which it leaves as it is.
func (x isa) sine(a vector, phase float32) vector {
	n := x.round(x.polynomial(a, 1/math.Pi, phase), nearest)
	multiple := x.apply(VSUBPS, x.constant(phase), n)
	r := x.apply(VMOVAPS, a)
	for _, partOfPi := range []float32{0x1.921fb6p+1, -0x1.777a5cp-24, -0x1.ee59dap-49} {
		VFNMADD231PS(x.constant(partOfPi), multiple, r)
	}
	series := x.apply(VMULPS, r, x.polynomial(x.apply(VMULPS, r, r), 2.5975212e-06, -0.00019806076, 0.008333022, -0.16666658, 1))
	signed := x.apply(VXORPS, x.apply(VPSLLD, Imm(31), x.apply(VCVTPS2DQ, n)), series)
	return x.choose(x.compare(x.abs(a), less, x.constant(1<<17)), signed, a)
}

// erf is a ratio of polynomials, fitted up to 4. Before there, it has rounded to 1.
func (x isa) erf(a vector) vector {
	clamp := func(v vector, bound float32) vector {
		return x.apply(VMINPS, x.apply(VMAXPS, v, x.constant(-bound)), x.constant(bound))
	}
	a = clamp(a, 4)
	square := x.apply(VMULPS, a, a)
	above := x.polynomial(square, 1.986757e-06, 0.00028456716, 0.0038834296, 0.053102005, 0.19354714, 1.1283791)
	below := x.polynomial(square, 3.741998e-05, 0.0011855908, 0.015207422, 0.11535085, 0.50485927, 1)
	return clamp(x.apply(VDIVPS, below, x.apply(VMULPS, a, above)), 1)
}
