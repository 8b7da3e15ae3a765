package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/origo/origo/internal/ir"
)

func init() {
	operations["ScatterAdd"] = operation{replay: func(r replaying) Value { return r.arg(0).ScatterAdd(r.arg(1), r.int(0)) }}
}

// ScatterAdd is the transpose of [Value.Gather]. The shape of x is that of index and then that
// of a row. The result has the given number of rows, each the sum of the rows of x that have
// its Int32 index. An index outside them adds nothing. Sums repeat exactly from run to run.
func (x Value) ScatterAdd(index Value, rows int) Value {
	return apply(call{Op: "ScatterAdd", Ints: []int{rows}}, []Value{x, index}, func(g *Graph) (*node, error) {
		axes := len(index.shape())
		if x.DType() != Float32 || index.DType() != Int32 || axes > len(x.shape()) || !slices.Equal(x.shape()[:axes], index.shape()) {
			return nil, errors.New("it needs float32, and int32 indices in the shape of its first axes")
		}
		if rows < 1 {
			return nil, fmt.Errorf("the result cannot have %d rows", rows)
		}
		item, count := x.shape()[axes:], index.shape().Len()
		op := ir.Op{Kind: ir.ScatterAdd, Shape: ir.Shape{rows, item.Len()}}
		n := g.emit(op, ir.Float32, x.as(count, item.Len()), index.as(count))
		return n.reshaped(slices.Concat(ir.Shape{rows}, item)).derivative(func(dy Value) []Value {
			return []Value{dy.Gather(index)}
		}), nil
	})
}
