package engine

import (
	"errors"
	"slices"

	"github.com/origo/origo/internal/compile"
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
	operations["Less"] = binaryOperation(Value.Less, "")
	operations["Equal"] = binaryOperation(Value.Equal, "")
	operations["Gate"] = binaryOperation(Value.gate, "")
	operations["Sqrt"] = unaryOperation(Value.Sqrt, "Sqrt")
	operations["Exp"] = unaryOperation(Value.Exp, "Exp")
	operations["Log"] = unaryOperation(Value.Log, "Log")
	operations["Sigmoid"] = unaryOperation(Value.Sigmoid, "Sigmoid")
	operations["Tanh"] = unaryOperation(Value.Tanh, "Tanh")
	operations["Floor"] = unaryOperation(Value.Floor, "Floor")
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

func (g *Graph) literal(in ir.Instr, shape ir.Shape) *node {
	n := g.emit(ir.Op{Kind: ir.Map, Shape: shape, Expr: ir.Expr{Instrs: []ir.Instr{in}, Results: []int{0}}}, ir.Float32)
	n.literal = &in
	return n
}

func (x Value) constant() (float32, bool) {
	if x.literal == nil || x.literal.Opcode != ir.Const {
		return 0, false
	}
	return x.literal.Const, true
}

// broadcastShape applies NumPy's rule.
func broadcastShape(values []Value) (ir.Shape, error) {
	var shape ir.Shape
	for _, v := range values {
		shape = padded(shape, len(v.shape()))
		for axis, d := range padded(v.shape(), len(shape)) {
			if d != 1 && shape[axis] != 1 && shape[axis] != d {
				return nil, errors.New("the shapes do not broadcast")
			}
			shape[axis] = max(shape[axis], d)
		}
	}
	return shape, shape.Check()
}

// padded is a copy of shape with leading axes of 1, up to rank.
func padded(shape ir.Shape, rank int) ir.Shape {
	return append(slices.Repeat(ir.Shape{1}, max(0, rank-len(shape))), shape...)
}

// mapped emits a Map that reads each value, broadcast to shape, and then runs
// the given instructions.
func (g *Graph) mapped(shape ir.Shape, values []Value, then ...ir.Instr) *node {
	var instrs []ir.Instr
	var inputs []compile.Value
	for _, v := range values {
		own := padded(v.shape(), len(shape))
		first, end := 0, len(own)
		for first < end && own[first] == 1 {
			first++
		}
		for first < end && own[end-1] == 1 {
			end--
		}
		in := ir.Instr{Opcode: ir.Load, Input: len(inputs), Access: ir.Access{Div: shape[end:].Len(), Mod: own.Len()}}
		_, isConstant := v.constant()
		switch {
		case isConstant:
			in = *v.literal
		case !slices.Equal(own[first:end], shape[first:end]):
			// An axis in the middle is repeated, which no Access can say.
			strides := own.Strides()
			for axis := range strides {
				strides[axis] *= min(1, own[axis]-1)
			}
			in.Access, inputs = ir.Whole(shape.Len()), append(inputs, g.view(v, shape, ir.View{Strides: strides}).value)
		case v.literal != nil:
			in.Opcode, in.Input = ir.Index, 0
		default:
			inputs = append(inputs, v.value)
		}
		instrs = append(instrs, in)
	}
	instrs = append(instrs, then...)
	expr := ir.Expr{Instrs: instrs, Results: []int{len(instrs) - 1}}
	return g.emit(ir.Op{Kind: ir.Map, Shape: shape, Expr: expr}, ir.Float32, inputs...)
}

// pointwise applies an opcode to one or two values. rule gives their gradients,
// in the shape of the result y.
func pointwise(name string, opcode ir.Opcode, args []Value, rule func(y, dy Value) []Value) (y Value) {
	return apply(call{Op: name}, args, func(g *Graph) (*node, error) {
		shape, err := broadcastShape(args)
		if err != nil {
			return nil, err
		}
		n := g.folded(opcode, shape, args)
		if n == nil {
			n = g.mapped(shape, args, ir.Instr{Opcode: opcode, B: len(args) - 1})
		}
		if rule == nil {
			return n.derivative(noGradient), nil
		}
		return n.derivative(func(dy Value) []Value {
			gradients := rule(y, dy)
			for i, gradient := range gradients {
				if gradient.node != nil {
					gradients[i] = gradient.sumTo(args[i].shape())
				}
			}
			return gradients
		}), nil
	})
}

// folded is the product of two constants, or nil. The chain rule starts with
// several, each of which would otherwise be a launch.
func (g *Graph) folded(opcode ir.Opcode, shape ir.Shape, args []Value) *node {
	a, aKnown := args[0].constant()
	b, bKnown := args[len(args)-1].constant()
	if opcode != ir.Mul || !aKnown || !bKnown {
		return nil
	}
	return g.literal(ir.Instr{Opcode: ir.Const, Const: a * b}, shape)
}

// Broadcast repeats x to fill shape, by NumPy's rule, as arithmetic does.
func (x Value) Broadcast(shape ...int) Value {
	shape = slices.Clone(shape)
	return apply(call{Op: "Broadcast", Ints: shape}, []Value{x}, func(g *Graph) (*node, error) {
		if err := ir.Shape(shape).Check(); err != nil {
			return nil, err
		}
		own := padded(x.shape(), len(shape))
		if !slices.EqualFunc(own, shape, func(from, to int) bool { return from == 1 || from == to }) {
			return nil, errors.New("it does not broadcast to " + ir.Type{Shape: shape}.String())
		}
		n := &node{value: x.as(shape...)}
		if _, isConstant := x.constant(); isConstant {
			n = g.literal(*x.literal, shape)
		} else if own.Len() != ir.Shape(shape).Len() || x.DType() != Float32 {
			n = g.mapped(shape, []Value{x})
		}
		return n.derivative(func(dy Value) []Value { return []Value{dy.sumTo(x.shape())} }), nil
	})
}

// sumTo undoes a broadcast from shape.
func (x Value) sumTo(shape ir.Shape) Value {
	if slices.Equal(x.shape(), shape) {
		return x
	}
	var axes []int
	for axis, d := range padded(shape, len(x.shape())) {
		if x.valid() && d != x.shape()[axis] {
			axes = append(axes, axis)
		}
	}
	if axes != nil {
		x = x.Sum(axes...)
	}
	return x.Reshape(shape...)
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

// Less is 1 where x < z, and 0 elsewhere.
func (x Value) Less(z Value) Value { return pointwise("Less", ir.Less, []Value{x, z}, nil) }

// Equal is 1 where x == z, and 0 elsewhere.
func (x Value) Equal(z Value) Value { return pointwise("Equal", ir.Equal, []Value{x, z}, nil) }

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
		func() Value { return x.ReLU().Add(x.Max(x.Scale(-1)).Scale(-1).Exp().log1p()) },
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
