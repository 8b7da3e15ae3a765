package onnx

import (
	"math"

	"github.com/origo/origo/engine"
)

func init() {
	operators["Add"] = binaryOperator((*value).add)
	operators["Sub"] = binaryOperator((*value).sub)
	operators["Mul"] = binaryOperator((*value).mul)
	operators["Div"] = binaryOperator((*value).div)
	operators["Pow"] = binaryOperator(power)
	operators["Mod"] = operator{build: mod, attributes: "fmod", folds: true}
	operators["Max"] = variadicOperator((*value).max)
	operators["Min"] = variadicOperator((*value).min)
	operators["Sum"] = variadicOperator((*value).add)
	operators["Mean"] = operator{build: mean, folds: true}

	operators["Equal"] = binaryOperator((*value).equal)
	operators["Less"] = binaryOperator((*value).less)
	operators["Greater"] = binaryOperator((*value).greater)
	operators["LessOrEqual"] = binaryOperator((*value).atMost)
	operators["GreaterOrEqual"] = binaryOperator(func(x, z *value) *value { return z.atMost(x) })
	operators["And"] = binaryOperator((*value).and)
	operators["Or"] = binaryOperator((*value).or)
	operators["Xor"] = binaryOperator(func(x, z *value) *value { return x.equal(z).not() })
	operators["Not"] = unaryOperator((*value).not)
	operators["IsNaN"] = unaryOperator(func(x *value) *value { return x.equal(x).not() })
	operators["IsInf"] = operator{build: isInf, attributes: "detect_negative detect_positive", folds: true}
	operators["Where"] = operator{build: func(c *call) *value { return where(c.input(0), c.input(1), c.input(2)) }, folds: true}

	operators["Identity"] = unaryOperator(func(x *value) *value { return x })
	operators["Neg"] = unaryOperator((*value).neg)
	operators["Abs"] = unaryOperator((*value).abs)
	operators["Sign"] = unaryOperator(sign)
	operators["Floor"] = unaryOperator((*value).floor)
	operators["Ceil"] = unaryOperator(func(x *value) *value { return x.neg().floor().neg() })
	operators["Round"] = unaryOperator(round)
	operators["Reciprocal"] = unaryOperator(func(x *value) *value { return x.like(1).div(x) })
	operators["Sqrt"] = unaryOperator((*value).sqrt)
	operators["Exp"] = unaryOperator((*value).exp)
	operators["Log"] = unaryOperator((*value).log)
	operators["Erf"] = floatOperator(math.Erf, engine.Value.Erf)
	operators["Sin"] = floatOperator(math.Sin, engine.Value.Sin)
	operators["Cos"] = floatOperator(math.Cos, engine.Value.Cos)
	operators["Tan"] = floatOperator(math.Tan, func(x engine.Value) engine.Value { return x.Sin().Div(x.Cos()) })
	operators["Cosh"] = floatOperator(math.Cosh, cosh)
	// The difference of two exponentials would lose the digits of a small x.
	operators["Sinh"] = floatOperator(math.Sinh, func(x engine.Value) engine.Value { return x.Tanh().Mul(cosh(x)) })

	operators["Clip"] = operator{build: clip, attributes: "min max", folds: true}
	operators["Cast"] = operator{
		build:      func(c *call) *value { return c.input(0).cast(dtypeOf(c.int("to", 0))) },
		attributes: "to saturate round_mode", folds: true,
	}
	operators["CastLike"] = operator{
		build:      func(c *call) *value { return c.input(0).cast(c.input(1).dtype) },
		attributes: "saturate round_mode", shapeOnly: []int{1}, folds: true,
	}
}

func unaryOperator(f func(x *value) *value) operator {
	return operator{build: func(c *call) *value { return f(c.input(0)) }, folds: true}
}

func floatOperator(host func(float64) float64, device func(engine.Value) engine.Value) operator {
	return unaryOperator(func(x *value) *value { return x.apply(host, device) })
}

func binaryOperator(f func(x, z *value) *value) operator {
	return operator{build: func(c *call) *value { return f(c.input(0), c.input(1)) }, folds: true}
}

func variadicOperator(f func(x, z *value) *value) operator {
	return operator{build: func(c *call) *value { return combine(f, c.all()) }, folds: true}
}

func combine(f func(x, z *value) *value, operands []*value) *value {
	result := operands[0]
	for _, x := range operands[1:] {
		result = f(result, x)
	}
	return result
}

func mean(c *call) *value {
	return combine((*value).add, c.all()).div(c.floats(0).like(float64(len(c.inputs))))
}

func power(x, z *value) *value {
	if x.dtype.isInteger() && z.dtype.isFloat {
		refuse("it is not imported for %v to the power of %v", x.dtype, z.dtype)
	}
	return x.pow(z.cast(x.dtype))
}

func mod(c *call) *value {
	if c.flag("fmod") {
		return c.input(0).remainder(c.input(1))
	}
	return c.input(0).modulo(c.input(1))
}

func isInf(c *call) *value {
	x := c.floats(0)
	result := c.filled(boolType, 0, x.shape...)
	if c.int("detect_positive", 1) != 0 {
		result = result.or(x.equal(x.like(math.Inf(1))))
	}
	if c.int("detect_negative", 1) != 0 {
		result = result.or(x.equal(x.like(math.Inf(-1))))
	}
	return result
}

func sign(x *value) *value {
	if !x.dtype.isFloat && x.dtype.low == 0 {
		return x.min(x.like(1))
	}
	zero := x.like(0)
	// What is left is a zero or a NaN, each its own sign, and with no gradient.
	rest := x
	if x.dtype.isFloat {
		rest = x.floor()
	}
	return where(zero.less(x), x.like(1), where(x.less(zero), x.like(-1), rest))
}

// round takes a half to the even neighbour.
func round(x *value) *value {
	return x.apply(math.RoundToEven, func(x engine.Value) engine.Value {
		below, half := x.Floor(), x.Graph().Const(0.5)
		fraction := x.Sub(below)
		isOdd := below.Scale(0.5).Floor().Less(below.Scale(0.5))
		return below.Add(half.Less(fraction)).Add(fraction.Equal(half).Mul(isOdd))
	})
}

func cosh(x engine.Value) engine.Value { return x.Exp().Add(x.Scale(-1).Exp()).Scale(0.5) }

func clip(c *call) *value {
	x, low, high := c.input(0), c.optional(1), c.optional(2)
	if c.opset() < 11 {
		low = x.like(c.float("min", -math.MaxFloat32))
		high = x.like(c.float("max", math.MaxFloat32))
	}
	if low != nil {
		x = x.max(low.only())
	}
	if high != nil {
		x = x.min(high.only())
	}
	return x
}
