package engine

import (
	"fmt"
	"slices"

	"github.com/origo/origo/internal/ir"
)

func init() {
	operations["TopK"] = operation{replay: func(r replaying) Value { return r.arg(0).topIndices(r.int(0)) }, follow: alongRows}
}

// TopK gives the k largest elements along the last axis, largest first, and their Int32 indices.
// Of equal elements the earlier comes first, and NaN is larger than any number.
func (x Value) TopK(k int) (values, indices Value) {
	indices = x.topIndices(k)
	return x.GatherLast(indices), indices
}

func (x Value) topIndices(k int) Value {
	return apply(call{Op: "TopK", Ints: []int{k}}, []Value{x}, func(g *Graph) (*node, error) {
		matrix, err := x.rows()
		if err != nil {
			return nil, err
		}
		if k < 1 || k > matrix[1] {
			return nil, fmt.Errorf("k is %d, and must be from 1 to %d", k, matrix[1])
		}
		n := g.emit(ir.Op{Kind: ir.TopK, Shape: ir.Shape{matrix[0], k}}, ir.Int32, x.as(matrix...))
		return n.reshaped(resized(x.shape(), len(x.shape())-1, k)).derivative(noGradient), nil
	})
}

// ReduceMax is the largest element along the given axes, which it removes. With none it is the largest
// of all. It is NaN if any element is. Where elements tie, the first gets the gradient.
func (x Value) ReduceMax(axes ...int) Value {
	for _, axis := range axes {
		if _, err := x.axis(axis); err != nil {
			return x.Graph().Errorf("ReduceMax of [%v]: %w", x, err)
		}
	}
	var kept, reduced, shape []int
	length := 1
	for axis, d := range x.shape() {
		if len(axes) == 0 || namesAxis(axes, axis, x.shape()) {
			reduced = append(reduced, axis)
			length *= d
		} else {
			kept = append(kept, axis)
			shape = append(shape, d)
		}
	}
	if order := slices.Concat(kept, reduced); !slices.IsSorted(order) {
		x = x.Transpose(order...)
	}
	largest, _ := x.ToFloat32().Reshape(-1, length).TopK(1)
	return largest.Reshape(shape...)
}
