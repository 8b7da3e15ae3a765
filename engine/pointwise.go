package engine

import (
	"math"

	"github.com/origo/origo/internal/ir"
)

func init() {
	operations["Const"] = operation{replay: func(r replaying) Value { return r.g.Const(r.float(0)) }}
	operations["Iota"] = operation{replay: func(r replaying) Value { return r.g.Iota(r.int(0)) }}
	operations["Broadcast"] = operation{replay: replayAxes(Value.Broadcast), isElementwise: true}
	operations["Add"] = binaryOperation(Value.Add, "Add")
	operations["Sub"] = binaryOperation(Value.Sub, "Sub")
	operations["Mul"] = binaryOperation(Value.Mul, "Mul")
	operations["Div"] = binaryOperation(Value.Div, "Div")
	operations["Max"] = binaryOperation(Value.Max, "Max")
	operations["Min"] = binaryOperation(Value.Min, "Min")
	operations["Pow"] = binaryOperation(Value.Pow, "Pow")
	operations["Select"] = operation{replay: func(r replaying) Value { return Select(r.arg(0), r.arg(1), r.arg(2)) }, isElementwise: true}
	operations["Less"] = binaryOperation(Value.Less, "")
	operations["Equal"] = binaryOperation(Value.Equal, "")
	operations["Gate"] = binaryOperation(Value.gate, "")
	operations["Sqrt"] = unaryOperation(Value.Sqrt, "Sqrt")
	operations["Exp"] = unaryOperation(Value.Exp, "Exp")
	operations["Log"] = unaryOperation(Value.Log, "Log")
	operations["Sigmoid"] = unaryOperation(Value.Sigmoid, "Sigmoid")
	operations["Tanh"] = unaryOperation(Value.Tanh, "Tanh")
	operations["Floor"] = unaryOperation(Value.Floor, "Floor")
	operations["Abs"] = unaryOperation(Value.Abs, "Abs")
	operations["Sin"] = unaryOperation(Value.Sin, "Sin")
	operations["Cos"] = unaryOperation(Value.Cos, "Cos")
	operations["Erf"] = unaryOperation(Value.Erf, "Erf")
	operations["ReLU"] = unaryOperation(Value.ReLU, "Relu")
	operations["Softplus"] = unaryOperation(Value.Softplus, "Softplus")
	operations["Detach"] = unaryOperation(Value.Detach, "")
}

// Const is a scalar.
func (g *Graph) Const(v float64) Value {
	return g.apply(call{Op: "Const", Floats: []float64{v}}, nil, func() (*node, error) {
		return g.literal(ir.Instr{Opcode: ir.Const, Const: float32(v)}, nil), nil
	})
}

// Iota is the vector 0, 1, ... n-1.
func (g *Graph) Iota(n int) Value {
	return g.apply(call{Op: "Iota", Ints: []int{n}}, nil, func() (*node, error) {
		return g.literal(ir.Instr{Opcode: ir.Index, Access: ir.Whole(n)}, ir.Shape{n}), nil
	})
}

// Add is x + z.
func (x Value) Add(z Value) Value {
	return pointwise("Add", ir.Add, []Value{x, z}, func(_, dy Value) []Value { return []Value{dy, dy} })
}

// Sub is x - z.
func (x Value) Sub(z Value) Value {
	return pointwise("Sub", ir.Sub, []Value{x, z}, func(_, dy Value) []Value { return []Value{dy, dy.Scale(-1)} })
}

// Mul is x times z, element by element.
func (x Value) Mul(z Value) Value {
	return pointwise("Mul", ir.Mul, []Value{x, z}, func(_, dy Value) []Value { return []Value{dy.Mul(z), dy.Mul(x)} })
}

// Div is x over z, element by element.
func (x Value) Div(z Value) Value {
	return pointwise("Div", ir.Div, []Value{x, z}, func(y, dy Value) []Value {
		dx := dy.Div(z)
		return []Value{dx, dx.Mul(y).Scale(-1)}
	})
}

// Max is the larger of x and z. Where they tie, x gets the gradient.
func (x Value) Max(z Value) Value {
	return pointwise("Max", ir.Max, []Value{x, z}, func(_, dy Value) []Value {
		dz := dy.gate(x.Less(z))
		return []Value{dy.Sub(dz), dz}
	})
}

// Min is the smaller of x and z. Where they tie, x gets the gradient.
func (x Value) Min(z Value) Value {
	return pointwise("Min", ir.Min, []Value{x, z}, func(_, dy Value) []Value {
		dz := dy.gate(z.Less(x))
		return []Value{dy.Sub(dz), dz}
	})
}

// Pow is x to the power z. A negative x needs a whole z, and otherwise gives NaN.
func (x Value) Pow(z Value) Value {
	return pointwise("Pow", ir.Pow, []Value{x, z}, func(y, dy Value) []Value {
		zero, one := x.graph.Const(0), x.graph.Const(1)
		if power, ok := z.constant(); ok && power != 0 {
			return []Value{dy.Mul(x.Pow(x.graph.Const(float64(power) - 1))).Mul(z), {}}
		}
		// x^0 and 0^z are constant, where the formulas would multiply 0 by an infinity.
		xIsZero := x.Equal(zero)
		base := Select(xIsZero.Mul(z.Equal(zero)), one, x)
		return []Value{dy.Mul(base.Pow(z.Shift(-1))).Mul(z), dy.Mul(y).Mul(Select(xIsZero, one, x).Log())}
	})
}

// Less is the Float32 1 where x < z, and 0 elsewhere. Two Int32 values are compared exactly.
func (x Value) Less(z Value) Value { return comparison("Less", ir.Less, ir.LessInt, x, z) }

// Equal is the Float32 1 where x == z, and 0 elsewhere. Two Int32 values are compared exactly.
func (x Value) Equal(z Value) Value { return comparison("Equal", ir.Equal, ir.EqualInt, x, z) }

func comparison(name string, ofFloats, ofInts ir.Opcode, x, z Value) Value {
	if allInt32(x, z) {
		return elementwise(name, ir.Instr{Opcode: ofInts}, reading(Int32, x, z), nil)
	}
	return pointwise(name, ofFloats, []Value{x, z}, nil)
}

// Select is a where condition is positive, and b elsewhere. It is Int32 if both a and b are.
// A NaN or an infinity in the branch not taken does not reach the result. That branch gets
// a gradient of 0, which an infinite derivative within it still turns into NaN.
func Select(condition, a, b Value) Value {
	dtype := Float32
	if allInt32(a, b) {
		dtype = Int32
	}
	operands := append(reading(Float32, condition), reading(dtype, a, b)...)
	return elementwise("Select", ir.Instr{Opcode: ir.Select, IsInt: dtype == Int32}, operands, func(_, dy Value) []Value {
		zero := dy.Graph().Const(0)
		return []Value{{}, Select(condition, dy, zero), Select(condition, zero, dy)}
	})
}

// gate is x where open is positive, and 0 elsewhere.
func (x Value) gate(open Value) Value {
	return pointwise("Gate", ir.Gate, []Value{x, open}, func(_, dy Value) []Value { return []Value{dy.gate(open), {}} })
}

// Scale is x times a constant.
func (x Value) Scale(factor float64) Value { return x.Mul(x.Graph().Const(factor)) }

// Shift is x plus a constant.
func (x Value) Shift(offset float64) Value { return x.Add(x.Graph().Const(offset)) }

// Square is x².
func (x Value) Square() Value { return x.Mul(x) }

func (x Value) oneMinus() Value { return x.Graph().Const(1).Sub(x) }

// unary applies an opcode whose derivative is written in terms of its result
// where it can be, so that the argument need not be stored.
func (x Value) unary(name string, opcode ir.Opcode, rule func(y, dy Value) Value) Value {
	return pointwise(name, opcode, []Value{x}, func(y, dy Value) []Value { return []Value{rule(y, dy)} })
}

// Sqrt is the square root.
func (x Value) Sqrt() Value {
	return x.unary("Sqrt", ir.Sqrt, func(y, dy Value) Value { return dy.Div(y).Scale(0.5) })
}

// Exp is e^x.
func (x Value) Exp() Value { return x.unary("Exp", ir.Exp, Value.Mul) }

// Log is the natural logarithm. That of a [Value.Sigmoid] is computed from the
// sigmoid's argument, so it stays accurate where the sigmoid rounds to 0 or 1.
// For the complement's, write x.Scale(-1).Sigmoid().Log().
func (x Value) Log() Value {
	rule := func(_, dy Value) Value { return dy.Div(x) }
	if x.valid() && x.call.Op == "Sigmoid" {
		return x.composite("Log", func() Value { return x.args[0].Scale(-1).Softplus().Scale(-1) }, rule)
	}
	return x.unary("Log", ir.Log, rule)
}

// Sigmoid is 1 / (1 + e^-x).
func (x Value) Sigmoid() Value {
	return x.unary("Sigmoid", ir.Sigmoid, func(y, dy Value) Value {
		// The gradient of a logarithm is a quotient by y. That cancels, and y may be 0.
		if dy.valid() && dy.call.Op == "Div" && dy.args[1] == y {
			return dy.args[0].Mul(x.Scale(-1).Sigmoid())
		}
		return dy.Mul(y).Mul(y.oneMinus())
	})
}

// Tanh is the hyperbolic tangent.
func (x Value) Tanh() Value {
	return x.unary("Tanh", ir.Tanh, func(y, dy Value) Value { return dy.Mul(y.Square().oneMinus()) })
}

// Floor rounds down.
func (x Value) Floor() Value { return pointwise("Floor", ir.Floor, []Value{x}, nil) }

// Abs is the magnitude. Its derivative at 0 is 0.
func (x Value) Abs() Value {
	return x.unary("Abs", ir.Abs, func(_, dy Value) Value { return dy.gate(x).Sub(dy.gate(x.Scale(-1))) })
}

// Sin is the sine of an angle in radians, however large.
func (x Value) Sin() Value {
	return x.unary("Sin", ir.Sin, func(_, dy Value) Value { return dy.Mul(x.Cos()) })
}

// Cos is the cosine of an angle in radians, however large.
func (x Value) Cos() Value {
	return x.unary("Cos", ir.Cos, func(_, dy Value) Value { return dy.Mul(x.Sin()).Scale(-1) })
}

// Erf is the error function.
func (x Value) Erf() Value {
	return x.unary("Erf", ir.Erf, func(_, dy Value) Value { return dy.Mul(x.Square().Scale(-1).Exp()).Scale(2 / math.SqrtPi) })
}

// composite is an op made of others, with a better derivative than theirs.
func (x Value) composite(name string, forward func() Value, rule func(y, dy Value) Value) (y Value) {
	return apply(call{Op: name}, []Value{x}, func(*Graph) (*node, error) {
		return &node{value: forward().value, backward: func(dy Value) []Value { return []Value{rule(y, dy)} }}, nil
	})
}

// ReLU is max(x, 0).
func (x Value) ReLU() Value {
	return x.composite("ReLU",
		func() Value { return x.Max(x.graph.Const(0)) },
		func(y, dy Value) Value { return dy.gate(y) })
}

// Softplus is log(1 + e^x), computed without overflow, and accurate however small it is.
func (x Value) Softplus() Value {
	return x.composite("Softplus",
		func() Value { return x.ReLU().Add(x.Abs().Scale(-1).Exp().log1p()) },
		func(_, dy Value) Value { return dy.Mul(x.Sigmoid()) })
}

// log1p is log(1 + x) for x in [0,1], without rounding a small x away. It is
// 2 atanh(s) for s = x/(2+x), which is at most 1/3, so seven terms are exact in float32.
func (x Value) log1p() Value {
	s := x.Div(x.Shift(2))
	square, series := s.Square(), x.Graph().Const(2./13)
	for power := 11.; power > 0; power -= 2 {
		series = series.Mul(square).Shift(2 / power)
	}
	return s.Mul(series)
}

// Detach is x, treated as a constant by [Grad].
func (x Value) Detach() Value {
	return x.composite("Detach", func() Value { return x }, func(_, _ Value) Value { return Value{} })
}

// OneHot adds a last axis of the given length, with 1 at index x and 0 elsewhere.
func (x Value) OneHot(length int) Value {
	return x.Reshape(append(x.Shape(), 1)...).Equal(x.Graph().Iota(length))
}
