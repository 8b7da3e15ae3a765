package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/origo/origo/internal/ir"
)

func init() {
	operations["MatMul"] = operation{
		replay: func(r replaying) Value { return r.factor(0).MatMul(r.factor(1)) },
		follow: followMatMul,
	}
}

// MatMul multiplies matrices x [...,M,K] by z [...,K,N], and gives [...,M,N]. The leading
// axes broadcast by NumPy's rule, and a vector x is a row and a vector z a column, as there.
// If z is one matrix, all the rows of x go through one large matmul.
func (x Value) MatMul(z Value) Value {
	shape, rank := x.Shape(), len(z.shape())
	_, transposed := x.untransposed()
	switch {
	case x.checkFactors(z) != nil:
		return x.matMul(z) // which reports it
	case rank == 1:
		return x.MatMul(z.Reshape(-1, 1)).Reshape(shape[:len(shape)-1]...)
	case len(shape) == 1:
		return x.Reshape(1, -1).MatMul(z).Reshape(slices.Delete(z.Shape(), rank-2, rank-1)...)
	case len(shape) > 2 && rank == 2 && transposed == 0:
		return x.Reshape(-1, x.Dim(-1)).matMul(z).Reshape(resized(shape, len(shape)-1, z.Dim(1))...)
	}
	return x.matMul(z)
}

func (x Value) checkFactors(z Value) error {
	a, b := x.shape(), z.shape()
	if x.DType() != Float32 || z.DType() != Float32 || len(a) == 0 || len(b) == 0 {
		return errors.New("both arguments must be float32, with at least one axis")
	}
	columns, rows := a[len(a)-1], b[max(0, len(b)-2)]
	if columns != rows {
		return fmt.Errorf("cannot multiply %s by %s", matrixSize(a), matrixSize(b))
	}
	return nil
}

func matrixSize(shape ir.Shape) string {
	if len(shape) == 1 {
		return fmt.Sprint("a vector of ", shape[0])
	}
	return fmt.Sprintf("%dx%d", shape[len(shape)-2], shape[len(shape)-1])
}

// matMul takes arguments of at least two axes.
func (x Value) matMul(z Value) Value {
	a, transA := x.untransposed()
	b, transB := z.untransposed()
	return apply(call{Op: "MatMul", Ints: []int{transA, transB}}, []Value{x, z}, func(g *Graph) (*node, error) {
		if err := x.checkFactors(z); err != nil {
			return nil, err
		}
		rank := max(len(a.shape()), len(b.shape()))
		left, right := padded(a.shape(), rank), padded(b.shape(), rank)
		op := ir.Op{Kind: ir.MatMul, TransA: transA == 1, TransB: transB == 1}
		for axis := range rank - 2 {
			switch {
			case left[axis] == right[axis]:
			case left[axis] == 1:
				op.RepeatA |= 1 << axis
			case right[axis] == 1:
				op.RepeatB |= 1 << axis
			default:
				return nil, errors.New("the batch axes do not broadcast")
			}
			op.Shape = append(op.Shape, max(left[axis], right[axis]))
		}
		op.Shape = append(op.Shape, x.Dim(-2), z.Dim(-1))
		return g.emit(op, ir.Float32, a.as(left...), b.as(right...)).derivative(func(dy Value) []Value {
			return []Value{
				factorGradient(dy, z.swapLastAxes(), x.shape(), op.TransA),
				factorGradient(x.swapLastAxes(), dy, z.shape(), op.TransB),
			}
		}), nil
	})
}

// factorGradient is a times b, summed to a factor's shape. The gradient of a
// transpose is made as one too, and the two cancel.
func factorGradient(a, b Value, shape ir.Shape, isTransposed bool) Value {
	if !isTransposed {
		return a.MatMul(b).sumTo(shape)
	}
	stored := slices.Clone(shape)
	slices.Reverse(stored[len(stored)-2:])
	return b.swapLastAxes().MatMul(a.swapLastAxes()).sumTo(stored).swapLastAxes()
}

func (x Value) swapLastAxes() Value { return x.Transpose(lastAxesSwapped(len(x.shape()))...) }

func lastAxesSwapped(rank int) []int {
	var order []int
	for axis := range max(rank, 2) {
		order = append(order, axis)
	}
	slices.Reverse(order[len(order)-2:])
	return order
}

// untransposed looks through a swap of the last two axes, since a matmul reads either
// layout. The number is 1 if x is the transpose of the result.
func (x Value) untransposed() (Value, int) {
	if x.valid() && x.call.Op == "Transpose" && slices.Equal(x.call.Ints, lastAxesSwapped(len(x.shape()))) {
		original, transposed := x.args[0].untransposed()
		return original, 1 - transposed
	}
	return x, 0
}

// operands are the arguments as a call records them: a matmul's flags stand for its transposes.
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
		return r.arg(i).swapLastAxes()
	}
	return r.arg(i)
}

// followMatMul keeps items that lie along a batch axis, the first factor's rows or the second's columns.
func followMatMul(a argumentAxis) (int, stride) {
	inMatrix := a.axis - (len(a.from) - 2)
	if inMatrix < 0 {
		return a.axis + len(a.to) - len(a.from), sound
	}
	// Each factor's flag swaps its axes.
	return len(a.to) - 2 + a.place, soundIf(inMatrix^a.Ints[a.place] == a.place, mixed)
}
