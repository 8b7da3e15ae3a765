package onnx

import (
	"math"
	"slices"

	"github.com/origo/origo/engine"
)

// This file has the arithmetic of values, each op for the host and for the device.

// pointwise broadcasts some operands, and applies a function to each element. With no host
// function, it is done on the device.
func pointwise(t *dtype, host func(w []word) word, device func(v []engine.Value) engine.Value, operands ...*value) *value {
	b := operands[0].b
	shape := broadcastShape(mapSlice(operands, func(x *value) []int { return x.shape })...)
	if sizeOf(shape) == 0 {
		return b.known(t, shape, nil)
	}
	if host != nil && b.folds(shape, operands...) {
		return b.known(t, shape, fold(shape, host, operands))
	}
	order := leader(len(shape), operands).order
	arrays := mapSlice(operands, func(x *value) engine.Value {
		if x.rank() == 0 || slices.IsSorted(order) {
			return x.plain()
		}
		return x.raised(len(shape)).in(order)
	})
	return b.fromDevice(t, device(arrays), order).dependingOn(operands...)
}

func fold(shape []int, f func(w []word) word, operands []*value) []word {
	operands = mapSlice(operands, func(x *value) *value {
		if len(x.words) == 1 {
			return x
		}
		return x.broadcast(shape...)
	})
	words := make([]word, operands[0].b.spend(sizeOf(shape)))
	arguments := make([]word, len(operands))
	for i := range words {
		for j, x := range operands {
			arguments[j] = x.words[min(i, len(x.words)-1)]
		}
		words[i] = f(arguments)
	}
	return words
}

// apply is a function of floats. The host's form may be nil.
func (x *value) apply(host func(float64) float64, device func(engine.Value) engine.Value) *value {
	if !x.dtype.isFloat {
		refuse("it is not imported for %v", x.dtype)
	}
	var onWords func(w []word) word
	if host != nil {
		onWords = func(w []word) word { return x.dtype.fromFloat(host(w[0].float())) }
	}
	return pointwise(x.dtype, onWords, func(v []engine.Value) engine.Value { return device(v[0]) }, x)
}

func (x *value) sqrt() *value  { return x.apply(math.Sqrt, engine.Value.Sqrt) }
func (x *value) exp() *value   { return x.apply(math.Exp, engine.Value.Exp) }
func (x *value) log() *value   { return x.apply(math.Log, engine.Value.Log) }
func (x *value) tanh() *value  { return x.apply(math.Tanh, engine.Value.Tanh) }
func (x *value) floor() *value { return x.apply(math.Floor, engine.Value.Floor) }

func (x *value) sigmoid() *value {
	return x.apply(func(a float64) float64 { return 1 / (1 + math.Exp(-a)) }, engine.Value.Sigmoid)
}

// An arithmetic is an op of two numbers in its four forms. A nil form of the device is refused.
type arithmetic struct {
	floats           func(a, b float64) float64
	ints             func(a, b int64) int64
	onFloats, onInts func(a, b engine.Value) engine.Value
}

func (op arithmetic) of(x, z *value) *value {
	t := sameType(x, z)
	if t == boolType {
		refuse("it is not imported for bool")
	}
	host := func(w []word) word { return t.fromInt(op.ints(int64(w[0]), int64(w[1]))) }
	device := op.onInts
	if t.isFloat {
		host = func(w []word) word { return t.fromFloat(op.floats(w[0].float(), w[1].float())) }
		device = op.onFloats
	}
	return pointwise(t, host, func(v []engine.Value) engine.Value {
		if device == nil {
			refuse("it is imported for %v only in the arithmetic of shapes", t)
		}
		return device(v[0], v[1])
	}, x, z)
}

// mayOverflow is [arithmetic.of] for an op whose result may not fit its type. A type
// narrower than the device's int32 wraps around, as in ONNX, and a wider one is checked.
func (op arithmetic) mayOverflow(x, z *value) *value {
	exact := op.onInts
	op.onInts = func(a, b engine.Value) engine.Value {
		y := exact(a, b)
		if x.dtype.high > math.MaxInt32 {
			// Floats are off by a few hundred at most, and a wrapped result by 2^32.
			hasWrapped := y.Graph().Const(1 << 20).Less(op.onFloats(a, b).Sub(y).Abs())
			x.b.forbidOnDevice(hasWrapped, "a result is beyond int32, in which origo computes")
		}
		return x.b.narrow(y, x.dtype)
	}
	return op.of(x, z)
}

// narrow brings an int32 into the range of an integer type.
func (b *builder) narrow(x engine.Value, t *dtype) engine.Value {
	g := x.Graph()
	if t.bytes < 4 {
		low := g.ConstInt(int(t.low))
		return x.SubInt(low).ModInt(g.ConstInt(int(t.high - t.low + 1))).AddInt(low)
	}
	if t.low == 0 {
		b.forbidOnDevice(x.Less(g.ConstInt(0)), "an unsigned result is beyond int32, in which origo computes")
	}
	return x
}

func (x *value) add(z *value) *value {
	return arithmetic{
		func(a, b float64) float64 { return a + b }, func(a, b int64) int64 { return a + b },
		engine.Value.Add, engine.Value.AddInt,
	}.mayOverflow(x, z)
}

func (x *value) sub(z *value) *value {
	return arithmetic{
		func(a, b float64) float64 { return a - b }, func(a, b int64) int64 { return a - b },
		engine.Value.Sub, engine.Value.SubInt,
	}.mayOverflow(x, z)
}

func (x *value) mul(z *value) *value {
	return arithmetic{
		func(a, b float64) float64 { return a * b }, func(a, b int64) int64 { return a * b },
		engine.Value.Mul, engine.Value.MulInt,
	}.mayOverflow(x, z)
}

func (x *value) scale(factor float64) *value { return x.mul(x.like(factor)) }

func (x *value) shift(offset float64) *value { return x.add(x.like(offset)) }

func (x *value) checkDivisor() {
	if x.dtype.isInteger() {
		x.b.forbid(x.equal(x.like(0)), "it divides an integer by zero")
	}
}

// div rounds the quotient of integers towards zero.
func (x *value) div(z *value) *value {
	z.checkDivisor()
	return arithmetic{
		func(a, b float64) float64 { return a / b }, func(a, b int64) int64 { return a / b },
		engine.Value.Div, truncatedQuotient,
	}.mayOverflow(x, z)
}

func truncatedQuotient(a, b engine.Value) engine.Value {
	g := a.Graph()
	down := a.DivInt(b)
	isInexact := a.ModInt(b).Abs()
	return engine.Select(down.Less(g.ConstInt(0)).Mul(isInexact), down.AddInt(g.ConstInt(1)), down)
}

// remainder has the sign of x.
func (x *value) remainder(z *value) *value {
	z.checkDivisor()
	return arithmetic{
		floats: math.Mod, ints: func(a, b int64) int64 { return a % b },
		onInts: func(a, b engine.Value) engine.Value { return a.SubInt(truncatedQuotient(a, b).MulInt(b)) },
	}.of(x, z)
}

// modulo has the sign of z.
func (x *value) modulo(z *value) *value {
	r := x.remainder(z)
	zero := x.like(0)
	signsDiffer := r.less(zero).and(zero.less(z)).or(zero.less(r).and(z.less(zero)))
	return r.add(where(signsDiffer, z, zero))
}

func (x *value) pow(z *value) *value {
	return arithmetic{floats: math.Pow, ints: integerPower, onFloats: engine.Value.Pow}.of(x, z)
}

func integerPower(a, b int64) int64 {
	power := math.Pow(float64(a), float64(b))
	if !(math.Abs(power) < 1<<53) {
		refuse("%d to the power %d is too large", a, b)
	}
	return int64(power)
}

func (x *value) max(z *value) *value {
	return extremum(x, z, math.Max, engine.Value.Max, (*value).less)
}

func (x *value) min(z *value) *value {
	return extremum(x, z, math.Min, engine.Value.Min, (*value).greater)
}

// extremum is NaN if either operand is. The engine's is so only for the first.
func extremum(x, z *value, host func(a, b float64) float64, device func(a, b engine.Value) engine.Value, losesTo func(x, z *value) *value) *value {
	if !x.dtype.isFloat {
		return where(losesTo(x, z), z, x)
	}
	if x.isKnown() && !z.isKnown() {
		x, z = z, x
	}
	y := arithmetic{floats: host, onFloats: device}.of(x, z)
	if z.isKnown() && !slices.ContainsFunc(z.floats(), math.IsNaN) {
		return y
	}
	return where(z.equal(z), y, z)
}

func (x *value) neg() *value {
	if x.dtype.isFloat {
		return x.scale(-1)
	}
	return x.like(0).sub(x)
}

func (x *value) abs() *value {
	switch {
	case x.dtype.isFloat:
		return x.apply(math.Abs, engine.Value.Abs)
	case x.dtype.low == 0:
		return x
	}
	return x.max(x.neg())
}

func compare(x, z *value, floats func(a, b float64) bool, ints func(a, b word) bool, device func(a, b engine.Value) engine.Value) *value {
	host := func(w []word) word { return truth(ints(w[0], w[1])) }
	if sameType(x, z).isFloat {
		host = func(w []word) word { return truth(floats(w[0].float(), w[1].float())) }
	}
	return pointwise(boolType, host, func(v []engine.Value) engine.Value { return device(v[0], v[1]) }, x, z)
}

func (x *value) less(z *value) *value {
	return compare(x, z, func(a, b float64) bool { return a < b }, func(a, b word) bool { return a < b }, engine.Value.Less)
}

func (x *value) equal(z *value) *value {
	return compare(x, z, func(a, b float64) bool { return a == b }, func(a, b word) bool { return a == b }, engine.Value.Equal)
}

func (x *value) greater(z *value) *value { return z.less(x) }

func (x *value) atMost(z *value) *value { return x.less(z).or(x.equal(z)) }

func (x *value) not() *value { return x.equal(x.b.scalar(boolType, 0)) }

func (x *value) and(z *value) *value { return where(x, z, x.b.scalar(boolType, 0)) }

func (x *value) or(z *value) *value { return where(x, x.b.scalar(boolType, 1), z) }

func where(condition, yes, no *value) *value {
	if condition.dtype != boolType {
		refuse("its input %v must be bool", condition)
	}
	host := func(w []word) word { return w[2-w[0]] }
	device := func(v []engine.Value) engine.Value { return engine.Select(v[0], v[1], v[2]) }
	return pointwise(sameType(yes, no), host, device, condition, yes, no)
}

// cast does not round to a float narrower than float32. What no integer holds, such as an infinity,
// becomes -1: ONNX leaves that open, and T5's and MPNet's positions cast log 0 only to discard it.
func (x *value) cast(to *dtype) *value {
	from := x.dtype
	switch {
	case from == to:
		return x
	case to == boolType:
		return x.equal(x.like(0)).not()
	}
	host := func(w []word) word { return to.fromInt(int64(w[0])) }
	if from.isFloat {
		host = func(w []word) word { return to.fromFloat(w[0].float()) }
	}
	return pointwise(to, host, func(v []engine.Value) engine.Value {
		switch {
		case to.isFloat && from.isInteger():
			return v[0].ToFloat32()
		case to.isFloat:
			return v[0]
		case from.isFloat:
			size, g := v[0].Abs(), x.b.g
			isLost := size.Less(g.Const(1 << 63)).Sub(size.Less(g.Const(1 << 31)))
			x.b.forbidOnDevice(isLost, "it casts to an integer a number beyond int32, in which origo computes")
		}
		return x.b.narrow(v[0].ToInt32(), to)
	}, x)
}
