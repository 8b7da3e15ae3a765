package engine

import (
	"errors"
	"slices"

	"github.com/origo/origo/internal/ir"
)

func init() {
	operations["Gather"] = operation{replay: replayBinary(Value.Gather), follow: followGather}
	operations["GatherLast"] = operation{replay: replayBinary(Value.GatherLast), follow: followGatherLast}
}

// Gather looks up each Int32 of index along the first axis of x. An index
// outside it gives zeros.
func (x Value) Gather(index Value) Value {
	return apply(call{Op: "Gather"}, []Value{x, index}, func(g *Graph) (*node, error) {
		if len(x.shape()) == 0 || index.DType() != Int32 {
			return nil, errors.New("it needs a table with an axis, and int32 indices")
		}
		rows, item, count := x.shape()[0], x.shape()[1:], index.shape().Len()
		op := ir.Op{Kind: ir.Gather, Shape: ir.Shape{count, item.Len()}}
		n := g.emit(op, ir.DType(x.DType()), x.as(rows, item.Len()), index.as(count))
		return n.reshaped(slices.Concat(index.shape(), item)).derivative(func(dy Value) []Value {
			return []Value{dy.ScatterAdd(index, rows)}
		}), nil
	})
}

func followGather(a argumentAxis) (int, stride) {
	if a.place == 0 {
		return a.axis + len(a.to) - len(a.from), soundIf(a.axis > 0, lost)
	}
	return a.axis, sound
}

// GatherLast looks up each row's own Int32 indices, along their last axis: x[..., C] and
// index[..., K] give [..., K]. Any further axes of x are taken whole, so x[B,T,F] and
// index[B,K] give [B,K,F]. An index outside the axis gives zeros.
func (x Value) GatherLast(index Value) Value {
	axis := len(index.shape()) - 1
	return apply(call{Op: "GatherLast", Ints: []int{axis}}, []Value{x, index}, func(g *Graph) (*node, error) {
		shape := x.shape()
		if axis < 0 || index.DType() != Int32 || len(shape) <= axis || !slices.Equal(shape[:axis], index.shape()[:axis]) {
			return nil, errors.New("it needs int32 indices, whose axes before the last are the array's first")
		}
		width, nowhere := g.ConstInt(shape[axis]), g.ConstInt(-1)
		starts := g.IotaInt(shape[:axis].Len()).Reshape(resized(index.shape(), axis, 1)...).MulInt(width)
		isInside := nowhere.Less(index).Mul(index.Less(width))
		flat := Select(isInside, starts.AddInt(index), nowhere)
		rows := shape[:axis+1].Len()
		n := &node{value: x.Reshape(slices.Concat(ir.Shape{rows}, shape[axis+1:])...).Gather(flat).value}
		return n.derivative(func(dy Value) []Value {
			return []Value{dy.ScatterAdd(flat, rows).Reshape(shape...)}
		}), nil
	})
}

func followGatherLast(a argumentAxis) (int, stride) {
	return a.axis, soundIf(a.place == 1 || a.axis != a.Ints[0], lost)
}

// take keeps the given indices of an axis, in their order.
func (x Value) take(axis int, indices []int32) Value {
	return x.swapWithFirst(axis).Gather(x.Graph().ConstArrayInt(indices)).swapWithFirst(axis)
}

func (x Value) swapWithFirst(axis int) Value {
	if axis == 0 || !x.valid() {
		return x
	}
	order := make([]int, len(x.shape()))
	for i := range order {
		order[i] = i
	}
	order[0], order[axis] = order[axis], order[0]
	return x.Transpose(order...)
}
