package engine

import (
	"fmt"

	"github.com/origo/origo/internal/ir"
)

func init() {
	operations["MatMul"] = operation{
		replay: func(r replaying) Value { return r.factor(0).MatMul(r.factor(1)) },
		// Each factor's flag swaps its axes.
		follow: func(a argumentAxis) (int, stride) { return a.place, soundIf(a.axis^a.Ints[a.place] == a.place, mixed) },
	}
}

// MatMul is the matrix product of x [M,K] and z [K,N].
func (x Value) MatMul(z Value) Value {
	a, transA := x.untransposed()
	b, transB := z.untransposed()
	args := []Value{x, z}
	return apply(call{Op: "MatMul", Ints: []int{transA, transB}}, args, func(g *Graph) (*node, error) {
		if err := needFloats(args, 2, 2); err != nil {
			return nil, err
		}
		if x.Dim(1) != z.Dim(0) {
			return nil, fmt.Errorf("cannot multiply %dx%d by %dx%d", x.Dim(0), x.Dim(1), z.Dim(0), z.Dim(1))
		}
		op := ir.Op{Kind: ir.MatMul, Shape: ir.Shape{x.Dim(0), z.Dim(1)}, TransA: transA == 1, TransB: transB == 1}
		return g.emit(op, ir.Float32, a.value, b.value).derivative(func(dy Value) []Value {
			// The gradient of a transpose is made as one too, and the two cancel.
			dx, dz := dy.MatMul(z.T()), x.T().MatMul(dy)
			if op.TransA {
				dx = z.MatMul(dy.T()).T()
			}
			if op.TransB {
				dz = dy.T().MatMul(x).T()
			}
			return []Value{dx, dz}
		}), nil
	})
}

// untransposed looks through T, since products read either layout. The number
// is 1 if x is the transpose of the result.
func (x Value) untransposed() (Value, int) {
	if x.valid() && x.call.Op == "Transpose" && len(x.call.Ints) == 2 && x.call.Ints[0] == 1 {
		original, transposed := x.args[0].untransposed()
		return original, 1 - transposed
	}
	return x, 0
}

// operands are the arguments as a call records them: a product's flags stand for its transposes.
func (x Value) operands() []Value {
	if x.call.Op != "MatMul" {
		return x.args
	}
	a, _ := x.args[0].untransposed()
	b, _ := x.args[1].untransposed()
	return []Value{a, b}
}

// factor is an argument of a matmul, transposed if its flag says so.
func (r replaying) factor(i int) Value {
	if r.int(i) == 1 {
		return r.arg(i).T()
	}
	return r.arg(i)
}
