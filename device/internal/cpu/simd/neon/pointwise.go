package main

import (
	"fmt"
	"math"
)

// Cheap routines take several vectors an iteration, or the loop would cost as much as they do.
const cheap, costly = 4, 1

type unary struct {
	name string
	f    func(r *routine, a *vector) *vector
}

var unaries = []unary{
	{"Sqrt", func(r *routine, a *vector) *vector { return r.apply(fsqrt, a) }},
	{"Exp", (*routine).exp},
	{"Log", (*routine).log},
	{"Sigmoid", (*routine).sigmoid},
	{"Tanh", (*routine).tanh},
	{"Floor", func(r *routine, a *vector) *vector { return r.apply(frintm, a) }},
	{"Abs", func(r *routine, a *vector) *vector { return r.apply(fabs, a) }},
	{"Sin", func(r *routine, a *vector) *vector { return r.sine(a, 0) }},
	{"Cos", func(r *routine, a *vector) *vector { return r.sine(a, 0.5) }},
	{"Erf", (*routine).erf},
}

type binary struct {
	name string
	f    func(r *routine, a, b *vector) *vector
}

// binaries starts with those that are worth making pairs of.
var binaries = []binary{
	{"Add", func(r *routine, a, b *vector) *vector { return r.apply(fadd, a, b) }},
	{"Sub", func(r *routine, a, b *vector) *vector { return r.apply(fsub, a, b) }},
	{"Mul", func(r *routine, a, b *vector) *vector { return r.apply(fmul, a, b) }},
	// fmax would let a NaN in b through.
	{"Max", func(r *routine, a, b *vector) *vector { return r.choose(r.apply(fcmgt, b, a), b, a) }},
	{"Gate", func(r *routine, a, b *vector) *vector { return r.apply(and, r.apply(fcmgt, b, r.constant(0)), a) }},
	{"Min", func(r *routine, a, b *vector) *vector { return r.choose(r.apply(fcmgt, a, b), b, a) }},
	{"Div", func(r *routine, a, b *vector) *vector { return r.apply(fdiv, a, b) }},
	{"Less", func(r *routine, a, b *vector) *vector { return r.apply(and, r.apply(fcmgt, b, a), r.constant(1)) }},
	{"Equal", func(r *routine, a, b *vector) *vector { return r.apply(and, r.apply(fcmeq, a, b), r.constant(1)) }},
}

// pointwise emits a routine for each opcode that is worth one, and one that copies.
func pointwise() string {
	list := "copy: " + elementwise("Copy", 1, cheap, func(_ *routine, v []*vector) *vector { return v[0] }) +
		",\npointwise: [ir.OpcodeCount]pointwiseFunc{\n"
	for _, op := range unaries {
		list += fmt.Sprintf("ir.%s: %s,\n", op.name, elementwise(op.name, 1, costly, func(r *routine, v []*vector) *vector { return op.f(r, v[0]) }))
	}
	for _, op := range binaries {
		list += fmt.Sprintf("ir.%s: %s,\n", op.name, elementwise(op.name, 2, cheap, func(r *routine, v []*vector) *vector { return op.f(r, v[0], v[1]) }))
	}
	selection := elementwise("Select", 3, cheap, func(r *routine, v []*vector) *vector {
		return r.choose(r.apply(fcmgt, v[0], r.constant(0)), v[1], v[2])
	})
	return list + "},\nselection: " + selection + ",\n"
}

// pairs emits routines that do two instructions in one pass. Each rounds twice, as the two would.
func pairs() string {
	list := "pairs: map[Pair]pairFunc{\n"
	for _, first := range binaries[:3] {
		for _, second := range binaries[:5] {
			list += fmt.Sprintf("{ir.%s, ir.%s, false}: %s,\n", first.name, second.name, elementwise(first.name+second.name, 3, cheap,
				func(r *routine, v []*vector) *vector { return second.f(r, first.f(r, v[0], v[1]), v[2]) }))
		}
		list += fmt.Sprintf("{ir.%s, ir.Sub, true}: %s,\n", first.name, elementwise(first.name+"SubFrom", 3, cheap,
			func(r *routine, v []*vector) *vector { return r.apply(fsub, v[2], first.f(r, v[0], v[1])) }))
	}
	return list + "},\n"
}

func elementwise(name string, operands, unroll int, f func(*routine, []*vector) *vector) string {
	signature := declared("pointwiseFunc")
	if operands == 3 {
		signature = declared("pairFunc")
	}
	return define("neon"+name, signature, func(r *routine) {
		var pointers, strides []integer
		for _, array := range []string{"dst", "a", "b", "c"}[:1+operands] {
			pointers = append(pointers, r.argument(array))
			strides = append(strides, r.strideArgument(array+"Stride"))
		}
		cols := r.argument("cols")
		r.repeat(r.argument("rows"), func() {
			r.sweep(cols, unroll, pointers, func(at []address) {
				var values []*vector
				for _, operand := range at[1:] {
					values = append(values, r.load(operand))
				}
				r.store(f(r, values), at[0])
			})
			for i, p := range pointers {
				r.emit("ADD %s, %s", strides[i], p)
			}
		})
	})
}

// castBytes converts bytes to floats.
func castBytes() string {
	return "castBytes: " + define("neonCastBytes", declared("castBytes"), func(r *routine) {
		dst := r.argument("dst")
		src := r.argument("src")
		r.repeat(r.argument("vectors"), func() {
			fourBytes := r.load(address{base: src, single: true})
			r.store(r.apply(scvtf, r.apply(halvesToWords, r.apply(bytesToHalves, fourBytes))), address{base: dst})
			r.emit("ADD $%d, %s", lanes, src)
			r.emit("ADD $%d, %s", vectorBytes, dst)
		})
	}) + ",\n"
}

// polynomial evaluates by Horner's rule, given the highest coefficient first.
func (r *routine) polynomial(at *vector, coefficients ...float32) *vector {
	sum := r.constant(coefficients[0])
	for _, c := range coefficients[1:] {
		sum = r.multiplyAdd(sum, at, r.constant(c))
	}
	return sum
}

// exp writes a as n ln 2 + rest, and scales Taylor's series for the rest by 2^n.
func (r *routine) exp(a *vector) *vector {
	// The bounds lie just past where float32 rounds to zero and to infinity.
	rest := r.apply(fmin, r.apply(fmax, a, r.constant(-105)), r.constant(89))
	n := r.apply(frintn, r.apply(fmul, rest, r.constant(math.Log2E)))
	const ln2High = 0.693359375 // short enough that its product with n is exact
	r.into(fmls, rest, n, r.constant(ln2High))
	r.into(fmls, rest, n, r.constant(math.Ln2-ln2High))
	series := r.polynomial(rest, 1./720, 1./120, 1./24, 1./6, 1./2, 1, 1)
	// 2^n may not be a float32, but each of its halves is.
	whole := r.apply(fcvtzs, n)
	half := r.apply(sshr(1), whole)
	for _, power := range []*vector{half, r.apply(sub, whole, half)} {
		series = r.apply(fmul, series, r.apply(add, r.apply(shl(23), power), r.constant(1)))
	}
	return series
}

// log writes a as 2^e m with m near 1, and uses log m = 2 atanh((m-1)/(m+1)).
func (r *routine) log(a *vector) *vector {
	zero := r.constant(0)
	one := r.constant(1)
	infinity := float32(math.Inf(1))
	e := r.apply(sshr(23), r.apply(sub, a, r.constant(math.Sqrt2/2)))
	m := r.apply(sub, a, r.apply(shl(23), e))
	s := r.apply(fdiv, r.apply(fsub, m, one), r.apply(fadd, m, one))
	result := r.apply(fmul, s, r.polynomial(r.apply(fmul, s, s), 2./9, 2./7, 2./5, 2./3, 2))
	r.into(fmla, result, r.apply(scvtf, e), r.constant(math.Ln2))

	result = r.choose(r.apply(fcmgt, r.constant(infinity), a), result, a)
	result = r.choose(r.apply(fcmgt, zero, a), r.constant(float32(math.NaN())), result)
	return r.choose(r.apply(fcmeq, a, zero), r.constant(-infinity), result)
}

func (r *routine) sigmoid(a *vector) *vector {
	one := r.constant(1)
	return r.apply(fdiv, one, r.apply(fadd, one, r.exp(r.apply(fneg, a))))
}

// tanh is 2σ(2a) - 1, or Taylor's series near zero, where that would cancel.
func (r *routine) tanh(a *vector) *vector {
	far := r.multiplyAdd(r.sigmoid(r.apply(fadd, a, a)), r.constant(2), r.constant(-1))
	square := r.apply(fmul, a, a)
	near := r.apply(fmul, a, r.polynomial(square, 62./2835, -17./315, 2./15, -1./3, 1))
	return r.choose(r.apply(fcmgt, r.constant(0.09), square), near, far)
}

// sine is sin(a + phase π). It writes that angle as nπ + rest, which makes it ±sin rest.
// Three parts of π are too few for an angle of 2^17 or more, which it leaves as it is.
func (r *routine) sine(a *vector, phase float32) *vector {
	n := r.apply(frintn, r.polynomial(a, 1/math.Pi, phase))
	multiple := r.apply(fsub, n, r.constant(phase))
	rest := r.move(new(vector), a)
	for _, partOfPi := range []float32{0x1.921fb6p+1, -0x1.777a5cp-24, -0x1.ee59dap-49} {
		r.into(fmls, rest, multiple, r.constant(partOfPi))
	}
	series := r.apply(fmul, rest, r.polynomial(r.apply(fmul, rest, rest), 2.5975212e-06, -0.00019806076, 0.008333022, -0.16666658, 1))
	signed := r.apply(eor, series, r.apply(shl(31), r.apply(fcvtzs, n)))
	return r.choose(r.apply(fcmgt, r.constant(1<<17), r.apply(fabs, a)), signed, a)
}

// erf is a ratio of polynomials, fitted up to 4. Before there, it has rounded to 1.
func (r *routine) erf(a *vector) *vector {
	clamp := func(v *vector, bound float32) *vector {
		return r.apply(fmin, r.apply(fmax, v, r.constant(-bound)), r.constant(bound))
	}
	a = clamp(a, 4)
	square := r.apply(fmul, a, a)
	above := r.polynomial(square, 1.986757e-06, 0.00028456716, 0.0038834296, 0.053102005, 0.19354714, 1.1283791)
	below := r.polynomial(square, 3.741998e-05, 0.0011855908, 0.015207422, 0.11535085, 0.50485927, 1)
	return clamp(r.apply(fdiv, r.apply(fmul, a, above), below), 1)
}
