package engine

import (
	"fmt"
	"slices"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	operations["ConstArray"] = operation{replay: func(r replaying) Value { return r.g.ConstArray(converted[float32](r.Floats), r.Ints...) }}
	operations["ConstArrayInt"] = operation{replay: func(r replaying) Value { return r.g.ConstArrayInt(converted[int32](r.Floats), r.Ints...) }}
}

// maxConstantElements bounds a constant array, which a saved model holds as text.
const maxConstantElements = 1 << 20

// constantPrefix starts the names of the ports that hold constant arrays.
const constantPrefix = ownPrefix + "constant "

// ConstArray is an array of the given values, in row-major order. With no shape it is a vector.
// It is saved with the model, and may have 2^20 elements; for more use [Graph.State] with [Exactly].
func (g *Graph) ConstArray(values []float32, shape ...int) Value {
	return constArray(g, "ConstArray", ir.Float32, values, shape)
}

// ConstArrayInt is [Graph.ConstArray] for Int32.
func (g *Graph) ConstArrayInt(values []int32, shape ...int) Value {
	return constArray(g, "ConstArrayInt", ir.Int32, values, shape)
}

func constArray[T backend.Element](g *Graph, op string, dtype ir.DType, values []T, shape ir.Shape) Value {
	if len(values) > maxConstantElements {
		return g.Errorf("%s: %d values are more than the limit of %d, so hold them in a State", op, len(values), maxConstantElements)
	}
	shape = slices.Clone(shape)
	if len(shape) == 0 {
		shape = ir.Shape{len(values)}
	}
	if shape.Len() != len(values) {
		return g.Errorf("%s: %d values do not fill shape %v", op, len(values), shape)
	}
	if err := shape.Check(); err != nil {
		return g.Errorf("%s: %w", op, err)
	}
	return g.apply(call{Op: op, Ints: shape, Floats: converted[float64](values)}, nil, func() (*node, error) {
		// As an input that nobody sets again, its memory lasts as long as the program.
		input := g.port(fmt.Sprint(constantPrefix, len(g.nodes)), ir.Type{DType: dtype, Shape: shape})
		if g.err != nil {
			return nil, g.err
		}
		return &node{value: input.value}, write(input.variable, values)
	})
}
