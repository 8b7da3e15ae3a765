package engine

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/origo/origo/internal/ir"
)

func init() {
	operations["ConstInt"] = operation{replay: func(r replaying) Value { return r.g.ConstInt(r.int(0)) }}
	operations["IotaInt"] = operation{replay: func(r replaying) Value { return r.g.IotaInt(r.int(0)) }}
	operations["BroadcastInt"] = operation{replay: replayAxes(Value.BroadcastInt), isElementwise: true}
	operations["ToInt32"] = unaryOperation(Value.ToInt32, "")
	operations["ToFloat32"] = unaryOperation(Value.ToFloat32, "")
	operations["AddInt"] = binaryOperation(Value.AddInt, "")
	operations["SubInt"] = binaryOperation(Value.SubInt, "")
	operations["MulInt"] = binaryOperation(Value.MulInt, "")
	operations["DivInt"] = binaryOperation(Value.DivInt, "")
	operations["ModInt"] = binaryOperation(Value.ModInt, "")
}

var errNeedsInt32 = errors.New("it needs int32, as ToInt32, ConstInt and IotaInt give")

func allInt32(values ...Value) bool {
	return !slices.ContainsFunc(values, func(v Value) bool { return v.DType() != Int32 })
}

// ConstInt is an Int32 scalar.
func (g *Graph) ConstInt(v int) Value {
	return g.apply(call{Op: "ConstInt", Ints: []int{v}}, nil, func() (*node, error) {
		if v < math.MinInt32 || v > math.MaxInt32 {
			return nil, fmt.Errorf("an int32 cannot hold %d", v)
		}
		return g.literal(ir.Instr{Opcode: ir.Const, IsInt: true, ConstInt: int32(v)}, nil), nil
	})
}

// IotaInt is the Int32 vector 0, 1, ... n-1.
func (g *Graph) IotaInt(n int) Value {
	return g.apply(call{Op: "IotaInt", Ints: []int{n}}, nil, func() (*node, error) {
		return g.literal(ir.Instr{Opcode: ir.Index, IsInt: true, Access: ir.Whole(n)}, ir.Shape{n}), nil
	})
}

// StateInt is the value of an Int32 variable, such as a position or the symbols so far.
// If the store lacks it, it is created with zeros.
func (g *Graph) StateInt(name string, shape ...int) Value {
	return g.declare(name, ir.Type{DType: ir.Int32, Shape: shape}, nil)
}

// BroadcastInt is [Value.Broadcast] from Int32 to Int32.
func (x Value) BroadcastInt(shape ...int) Value { return x.broadcast("BroadcastInt", Int32, shape) }

// ToInt32 rounds towards zero. NaN, and a magnitude of 2^31 or more, give -1,
// which [Value.Gather] and [Value.ScatterAdd] pass over. Int32 stays as it is.
func (x Value) ToInt32() Value {
	return apply(call{Op: "ToInt32"}, []Value{x}, func(g *Graph) (*node, error) {
		n := &node{value: x.value}
		if x.DType() != Int32 {
			n = g.mapped(x.shape(), reading(Float32, x), ir.Instr{Opcode: ir.ToInt, IsInt: true})
		}
		return n.derivative(noGradient), nil
	})
}

// ToFloat32 gives the nearest Float32, which is exact up to 2^24. Arithmetic does that by itself.
func (x Value) ToFloat32() Value {
	return apply(call{Op: "ToFloat32"}, []Value{x}, func(g *Graph) (*node, error) {
		n := &node{value: x.value}
		if x.DType() != Float32 {
			n = g.mapped(x.shape(), reading(Float32, x))
		}
		return n.derivative(func(dy Value) []Value { return []Value{dy} }), nil
	})
}

// AddInt is x + z in Int32. Like all Int32 arithmetic it is exact, and wraps around on overflow.
func (x Value) AddInt(z Value) Value { return integerOp("AddInt", ir.AddInt, x, z) }

// SubInt is x - z in Int32.
func (x Value) SubInt(z Value) Value { return integerOp("SubInt", ir.SubInt, x, z) }

// MulInt is x times z in Int32.
func (x Value) MulInt(z Value) Value { return integerOp("MulInt", ir.MulInt, x, z) }

// DivInt is x over z in Int32, rounded down as by Python's //. Where z is 0 it is 0.
func (x Value) DivInt(z Value) Value { return integerOp("DivInt", ir.DivInt, x, z) }

// ModInt is what [Value.DivInt] leaves, which has the sign of z. Where z is 0 it is x.
func (x Value) ModInt(z Value) Value { return integerOp("ModInt", ir.ModInt, x, z) }

func integerOp(name string, opcode ir.Opcode, x, z Value) Value {
	return elementwise(name, ir.Instr{Opcode: opcode, IsInt: true}, reading(Int32, x, z), nil)
}

// increment advances an Int32 variable at the end of each step.
func (g *Graph) increment(counter Value) { g.Assign(counter, counter.AddInt(g.ConstInt(1))) }
