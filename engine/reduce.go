package engine

import (
	"errors"
	"slices"

	"github.com/origo/origo/internal/ir"
)

func init() {
	operations["Sum"] = operation{replay: replayAxes(Value.Sum), follow: followReduction}
	operations["ArgMax"] = operation{replay: replayUnary(Value.ArgMax), follow: alongRows}
	operations["LogSoftmax"] = operation{replay: replayUnary(Value.LogSoftmax), follow: alongRows}
}

// followReduction is for an op that removes the axes that its Ints name, or with none all of them.
func followReduction(a argumentAxis) (moved int, stop stride) {
	for before := range a.axis {
		if !namesAxis(a.Ints, before, a.from) {
			moved++
		}
	}
	return moved, soundIf(len(a.Ints) > 0 && !a.isAmong(a.Ints), mixed)
}

// Sum adds along the given axes and removes them. With none it adds everything.
func (x Value) Sum(axes ...int) Value {
	return apply(call{Op: "Sum", Ints: slices.Clone(axes)}, []Value{x}, func(g *Graph) (*node, error) {
		summed := slices.Repeat([]bool{len(axes) == 0}, len(x.shape()))
		for _, axis := range axes {
			axis, err := x.axis(axis)
			if err != nil {
				return nil, err
			}
			summed[axis] = true
		}
		// Each run of neighbouring axes is one op.
		sums, kept := x.ToFloat32().value, ir.Shape(x.Shape())
		var shape ir.Shape
		length := 1
		for axis, d := range x.shape() {
			if !summed[axis] {
				shape = append(shape, d)
				continue
			}
			length *= d
			kept[axis] = 1
			endsRun := axis+1 == len(summed) || !summed[axis+1]
			if endsRun && length > 1 {
				outer, inner := kept[:axis].Len(), kept[axis:].Len()
				sums.Shape = ir.Shape{outer, length, inner}
				sums = g.emit(ir.Op{Kind: ir.Sum, Shape: ir.Shape{outer, inner}}, ir.Float32, sums).value
				length = 1
			}
		}
		return (&node{value: sums}).reshaped(shape).derivative(func(dy Value) []Value {
			return []Value{dy.Reshape(kept...).Broadcast(x.shape()...)}
		}), nil
	})
}

// Mean averages along the given axes and removes them. With none it averages everything.
func (x Value) Mean(axes ...int) Value {
	sum := x.Sum(axes...)
	return sum.Scale(float64(sum.shape().Len()) / float64(x.shape().Len()))
}

// rows sees x as a matrix whose rows run along its last axis.
func (x Value) rows() (ir.Shape, error) {
	shape := x.shape()
	if x.DType() != Float32 || len(shape) == 0 {
		return nil, errors.New("it needs float32 with at least one axis")
	}
	return ir.Shape{shape[:len(shape)-1].Len(), shape[len(shape)-1]}, nil
}

// ArgMax is the Int32 index of the first largest element along the last axis,
// which it removes.
func (x Value) ArgMax() Value {
	return apply(call{Op: "ArgMax"}, []Value{x}, func(g *Graph) (*node, error) {
		matrix, err := x.rows()
		if err != nil {
			return nil, err
		}
		n := g.emit(ir.Op{Kind: ir.ArgMax, Shape: matrix[:1]}, ir.Int32, x.as(matrix...))
		return n.reshaped(x.shape()[:len(x.shape())-1]).derivative(noGradient), nil
	})
}

// LogSoftmax is x - log Σ e^x along the last axis, computed without overflow.
func (x Value) LogSoftmax() (y Value) {
	return apply(call{Op: "LogSoftmax"}, []Value{x}, func(g *Graph) (*node, error) {
		matrix, err := x.rows()
		if err != nil {
			return nil, err
		}
		n := g.emit(ir.Op{Kind: ir.LogSoftmax, Shape: matrix}, ir.Float32, x.as(matrix...))
		return n.reshaped(x.shape()).derivative(func(dy Value) []Value { return logSoftmaxGrad(y, dy) }), nil
	})
}

func logSoftmaxGrad(y, dy Value) []Value {
	total := dy.Sum(-1)
	return []Value{dy.Sub(y.Exp().Mul(total.Reshape(append(total.Shape(), 1)...)))}
}
