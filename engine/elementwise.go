package engine

import (
	"errors"
	"slices"

	"github.com/origo/origo/internal/compile"
	"github.com/origo/origo/internal/ir"
)

// An operand is an argument of an elementwise op, and the type that the op reads it as.
type operand struct {
	Value
	readAs DType
}

func reading(dtype DType, values ...Value) []operand {
	operands := make([]operand, len(values))
	for i, v := range values {
		operands[i] = operand{v, dtype}
	}
	return operands
}

// A gradientRule gives the gradients of an elementwise op's arguments, in the shape of its result y.
type gradientRule func(y, dy Value) []Value

// pointwise applies an opcode to floats. With no rule, no gradient flows.
func pointwise(name string, opcode ir.Opcode, args []Value, rule gradientRule) Value {
	return elementwise(name, ir.Instr{Opcode: opcode}, reading(Float32, args...), rule)
}

// elementwise applies an instruction to operands, after broadcasting them.
func elementwise(name string, in ir.Instr, operands []operand, rule gradientRule) (y Value) {
	args := make([]Value, len(operands))
	for i, o := range operands {
		args[i] = o.Value
	}
	return apply(call{Op: name}, args, func(g *Graph) (*node, error) {
		if slices.ContainsFunc(operands, func(o operand) bool { return o.readAs == Int32 && o.DType() != Int32 }) {
			return nil, errNeedsInt32
		}
		shape, err := broadcastShape(args)
		if err != nil {
			return nil, err
		}
		n := g.simplified(in.Opcode, shape, args)
		if n == nil {
			in.B = min(1, len(args)-1)
			if len(args) == 3 {
				in.C = 2
			}
			n = g.mapped(shape, operands, in)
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

// maxMultipliedPower is the highest constant power that is computed by multiplying.
const maxMultipliedPower = 4

// simplified is a cheaper form of an op whose last argument is a constant, or nil.
func (g *Graph) simplified(opcode ir.Opcode, shape ir.Shape, args []Value) *node {
	a, aKnown := args[0].constant()
	b, bKnown := args[len(args)-1].constant()
	switch {
	case opcode == ir.Mul && aKnown && bKnown:
		// The chain rule starts with several of these, each of which would otherwise be a launch.
		return g.literal(ir.Instr{Opcode: ir.Const, Const: a * b}, shape)
	case opcode == ir.Pow && bKnown && b >= 1 && b <= maxMultipliedPower && b == float32(int(b)):
		var products []ir.Instr
		for previous := range int(b) - 1 {
			products = append(products, ir.Instr{Opcode: ir.Mul, A: previous})
		}
		return g.mapped(shape, reading(Float32, args[0]), products...)
	default:
		return nil
	}
}

// literal emits a value that one instruction computes without reading memory.
func (g *Graph) literal(in ir.Instr, shape ir.Shape) *node {
	n := g.mapped(shape, nil, in)
	n.literal = &in
	return n
}

// constant is the float that fills x, if there is one.
func (x Value) constant() (float32, bool) {
	if !x.valid() || x.literal == nil || x.literal.Opcode != ir.Const {
		return 0, false
	}
	if x.literal.IsInt {
		return float32(x.literal.ConstInt), true
	}
	return x.literal.Const, true
}

// mapped emits a Map that reads each operand, broadcast to shape, and then runs
// the given instructions.
func (g *Graph) mapped(shape ir.Shape, operands []operand, then ...ir.Instr) *node {
	var instrs []ir.Instr
	var inputs []compile.Value
	for _, o := range operands {
		access, isRegular := broadcastAccess(o.shape(), shape)
		in := ir.Instr{Opcode: ir.Load, IsInt: o.readAs == Int32, Input: len(inputs), Access: access}
		constant, isConstant := o.constant()
		switch {
		case isConstant && in.IsInt:
			in = *o.literal
		case isConstant:
			in = ir.Instr{Opcode: ir.Const, Const: constant}
		case !isRegular:
			in.Access = ir.Whole(shape.Len())
			inputs = append(inputs, g.repeated(o.Value, shape).value)
		case o.literal != nil:
			in.Opcode = ir.Index
			in.Input = 0
		default:
			inputs = append(inputs, o.value)
		}
		instrs = append(instrs, in)
	}
	instrs = append(instrs, then...)
	last := len(instrs) - 1
	dtype := ir.Float32
	if instrs[last].IsInt {
		dtype = ir.Int32
	}
	return g.emit(ir.Op{Kind: ir.Map, Shape: shape, Expr: ir.Expr{Instrs: instrs, Results: []int{last}}}, dtype, inputs...)
}

// broadcastAccess reads an array as if it had a larger shape. No Access can repeat an axis in the middle.
func broadcastAccess(from, to ir.Shape) (access ir.Access, ok bool) {
	from = padded(from, len(to))
	first, end := 0, len(from)
	for first < end && from[first] == 1 {
		first++
	}
	for first < end && from[end-1] == 1 {
		end--
	}
	return ir.Access{Div: to[end:].Len(), Mod: from.Len()}, slices.Equal(from[first:end], to[first:end])
}

// repeated broadcasts by copying.
func (g *Graph) repeated(x Value, shape ir.Shape) *node {
	own := padded(x.shape(), len(shape))
	strides := own.Strides()
	for axis := range strides {
		strides[axis] *= min(1, own[axis]-1)
	}
	return g.view(x, shape, ir.View{Strides: strides})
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

// Broadcast repeats x to fill shape, by NumPy's rule. Like arithmetic, it gives Float32.
func (x Value) Broadcast(shape ...int) Value { return x.broadcast("Broadcast", Float32, shape) }

func (x Value) broadcast(name string, dtype DType, shape ir.Shape) Value {
	shape = slices.Clone(shape)
	return apply(call{Op: name, Ints: shape}, []Value{x}, func(g *Graph) (*node, error) {
		if err := shape.Check(); err != nil {
			return nil, err
		}
		if dtype == Int32 && x.DType() != Int32 {
			return nil, errNeedsInt32
		}
		own := padded(x.shape(), len(shape))
		if !slices.EqualFunc(own, shape, func(from, to int) bool { return from == 1 || from == to }) {
			return nil, errors.New("it does not broadcast to " + ir.Type{Shape: shape}.String())
		}
		n := &node{value: x.as(shape...)}
		if _, isConstant := x.constant(); isConstant && x.DType() == dtype {
			n = g.literal(*x.literal, shape)
		} else if own.Len() != shape.Len() || x.DType() != dtype {
			n = g.mapped(shape, reading(dtype, x))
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
