package engine

import (
	"errors"

	"github.com/origo/origo/internal/ir"
)

func init() {
	operations["ToInt32"] = unaryOperation(Value.ToInt32, "")
}

// ToInt32 rounds towards zero, so that arithmetic can make the indices of [Value.Gather] and
// [Value.ScatterAdd]. That arithmetic is exact up to 2^24. NaN, and what Int32 cannot hold, give -1.
func (x Value) ToInt32() Value {
	return apply(call{Op: "ToInt32"}, []Value{x}, func(g *Graph) (*node, error) {
		if x.DType() != Float32 {
			return nil, errors.New("it needs float32")
		}
		count := x.shape().Len()
		n := g.emit(ir.Op{Kind: ir.ToInt32, Shape: ir.Shape{count}}, ir.Int32, x.as(count))
		return n.reshaped(x.shape()).derivative(noGradient), nil
	})
}

// increment advances an Int32 scalar variable at the end of each step.
func (g *Graph) increment(counter Value) {
	g.Assign(counter, g.apply(call{Op: "Increment"}, []Value{counter}, func() (*node, error) {
		return g.emit(ir.Op{Kind: ir.Increment}, ir.Int32, counter.value), nil
	}))
}
