package engine

import (
	"fmt"
	"slices"

	"github.com/origo/origo/internal/compile"
	"github.com/origo/origo/internal/ir"
)

func init() {
	inPlace := func(a argumentAxis) (int, stride) { return a.axis, sound }
	operations["Reshape"] = operation{replay: replayAxes(Value.Reshape)}
	operations["Transpose"] = operation{
		replay: replayAxes(Value.Transpose),
		follow: func(a argumentAxis) (int, stride) { return slices.Index(a.Ints, a.axis), sound },
	}
	operations["Slice"] = operation{
		replay: func(r replaying) Value { return r.arg(0).Slice(r.int(0), r.int(1), r.int(2)) },
		follow: inPlace,
	}
	operations["Concat"] = operation{replay: func(r replaying) Value { return Concat(r.int(0), r.args...) }, follow: inPlace}
}

// Reshape gives the same elements another shape, at no cost. One dimension may
// be -1, and is worked out.
func (x Value) Reshape(shape ...int) Value {
	return apply(call{Op: "Reshape", Ints: slices.Clone(shape)}, []Value{x}, func(*Graph) (*node, error) {
		to := slices.Clone(ir.Shape(shape))
		free := slices.Index(to, -1)
		if free >= 0 && to.Len() < 0 {
			to[free] = x.shape().Len() / -to.Len()
		}
		if to.Len() != x.shape().Len() {
			return nil, fmt.Errorf("it does not fit shape %v", shape)
		}
		n := &node{value: x.as(to...), literal: x.literal}
		return n.derivative(func(dy Value) []Value { return []Value{dy.Reshape(x.shape()...)} }), nil
	})
}

func (g *Graph) view(x Value, shape ir.Shape, view ir.View) *node {
	return g.emit(ir.Op{Kind: ir.Copy, Shape: shape, View: view}, ir.DType(x.DType()), x.value)
}

// Transpose reorders the axes: axis i of the result is axis order[i] of x.
// A swap of the last two costs nothing as an argument of [Value.MatMul].
func (x Value) Transpose(order ...int) Value {
	order = slices.Clone(order)
	return apply(call{Op: "Transpose", Ints: order}, []Value{x}, func(g *Graph) (*node, error) {
		rank := len(x.shape())
		shape, strides, inverse := make(ir.Shape, rank), make([]int, rank), make([]int, rank)
		for axis, stride := range x.shape().Strides() {
			to := slices.Index(order, axis)
			if to < 0 || len(order) != rank {
				return nil, fmt.Errorf("%v is not an order of its axes", order)
			}
			shape[to] = x.shape()[axis]
			strides[to] = stride
			inverse[axis] = to
		}
		n := &node{}
		if original, ok := x.inPlaceAs(order); ok {
			n.value = original.as(shape...)
		} else {
			n = g.view(x, shape, ir.View{Strides: strides})
		}
		return n.derivative(func(dy Value) []Value {
			dx := dy.Transpose(inverse...)
			if original, transposed := dx.untransposed(); transposed == 0 {
				dx = original
			}
			return []Value{dx}
		}), nil
	})
}

// inPlaceAs finds a value whose elements already lie as those of x would in some order:
// x itself, if only axes of length 1 move, or what x is a transpose of, if this undoes that.
func (x Value) inPlaceAs(order []int) (Value, bool) {
	long := slices.DeleteFunc(slices.Clone(order), func(axis int) bool { return x.shape()[axis] == 1 })
	if slices.IsSorted(long) {
		return x, true
	}
	if x.call.Op != "Transpose" {
		return Value{}, false
	}
	for i, axis := range long {
		long[i] = x.call.Ints[axis]
	}
	return x.args[0], slices.IsSorted(long)
}

// T transposes a matrix. As an argument of [Value.MatMul] it costs nothing.
func (x Value) T() Value { return x.Transpose(1, 0) }

// Slice keeps the indices [from, to) of an axis.
func (x Value) Slice(axis, from, to int) Value {
	return apply(call{Op: "Slice", Ints: []int{axis, from, to}}, []Value{x}, func(g *Graph) (*node, error) {
		axis, err := x.axis(axis)
		if err != nil {
			return nil, err
		}
		length := x.shape()[axis]
		if from < 0 || from >= to || to > length {
			return nil, fmt.Errorf("[%d, %d) is not a part of axis %d", from, to, axis)
		}
		strides := x.shape().Strides()
		n := g.view(x, resized(x.shape(), axis, to-from), ir.View{Offset: from * strides[axis], Strides: strides})
		return n.derivative(func(dy Value) []Value {
			p := piece{axis, from, to, dy}
			dx := assemble(x.shape(), []piece{p})
			if dx != dy {
				dx.piece = &p
			}
			return []Value{dx}
		}), nil
	})
}

func resized(shape ir.Shape, axis, length int) ir.Shape {
	return slices.Replace(slices.Clone(shape), axis, axis+1, length)
}

// piece is a value's place in a larger one.
type piece struct {
	axis, from, to int
	value          Value
}

// assemble fills shape with pieces, which lie apart and in order on one axis, and with zeros between them.
func assemble(shape ir.Shape, pieces []piece) Value {
	var parts []Value
	g, axis, filled := pieces[0].value.graph, pieces[0].axis, 0
	padTo := func(end int) {
		if end > filled {
			parts = append(parts, g.Const(0).Broadcast(resized(shape, axis, end-filled)...))
		}
	}
	for _, p := range pieces {
		padTo(p.from)
		parts = append(parts, p.value)
		filled = p.to
	}
	padTo(shape[axis])
	return Concat(axis, parts...)
}

// Concat joins values along an axis, the only one in which they may differ.
func Concat(axis int, parts ...Value) Value {
	if len(parts) == 1 {
		return parts[0]
	}
	parts = slices.Clone(parts)
	return apply(call{Op: "Concat", Ints: []int{axis}}, parts, func(g *Graph) (*node, error) {
		first := parts[0]
		axis, err := first.axis(axis)
		if err != nil {
			return nil, err
		}
		shape := ir.Shape(first.Shape())
		rows, starts := shape[:axis].Len(), []int{0}
		var inputs []compile.Value
		for i, part := range parts {
			own := part.shape()
			if part.DType() != first.DType() || len(own) != len(shape) ||
				!slices.Equal(own[:axis], shape[:axis]) || !slices.Equal(own[axis+1:], shape[axis+1:]) {
				return nil, fmt.Errorf("they may differ only in axis %d", axis)
			}
			starts = append(starts, starts[i]+own[axis])
			inputs = append(inputs, part.as(rows, own.Len()/rows))
		}
		shape[axis] = starts[len(parts)]
		n := g.emit(ir.Op{Kind: ir.Concat, Shape: ir.Shape{rows, shape.Len() / rows}}, ir.DType(first.DType()), inputs...)
		return n.reshaped(shape).derivative(func(dy Value) (gradients []Value) {
			for i := range parts {
				gradients = append(gradients, dy.Slice(axis, starts[i], starts[i+1]))
			}
			return gradients
		}), nil
	})
}
