package reference

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/origo/origo/internal/ir"
)

func init() {
	ops[ir.LRN] = lrn
	ops[ir.LRNGrad] = lrnGrad
	ops[ir.Gather] = gather
	ops[ir.ScatterAdd] = scatterAdd
	ops[ir.Copy] = copyView
	ops[ir.Concat] = concat
}

// at points at an element.
func (a array) at(index ...int) *float64 {
	offset := 0
	for axis, i := range index {
		offset = offset*a.shape[axis] + i
	}
	return &a.data[offset]
}

func (a array) row(r int) []float64 { return a.data[r*a.shape[1]:][:a.shape[1]] }

// each visits every index of a shape, in order.
func each(shape ir.Shape, visit func(index []int)) {
	index := make([]int, len(shape))
	for range shape.Len() {
		visit(index)
		for axis := len(shape) - 1; axis >= 0; axis-- {
			index[axis]++
			if index[axis] < shape[axis] {
				break
			}
			index[axis] = 0
		}
	}
}

func gather(_ ir.Op, in, out []array) {
	for i, row := range in[1].data {
		if row >= 0 && int(row) < in[0].shape[0] {
			copy(out[0].row(i), in[0].row(int(row)))
		}
	}
}

func scatterAdd(op ir.Op, in, out []array) {
	for i, row := range in[1].data {
		if row >= 0 && int(row) < op.Shape[0] {
			for c, v := range in[0].row(i) {
				out[0].row(int(row))[c] += v
			}
		}
	}
}

func copyView(op ir.Op, in, out []array) {
	each(op.Shape, func(index []int) {
		offset := op.View.Offset
		for axis, i := range index {
			offset += i * op.View.Strides[axis]
		}
		*out[0].at(index...) = in[0].data[offset]
	})
}

func concat(op ir.Op, in, out []array) {
	for r := range op.Shape[0] {
		var parts [][]float64
		for _, part := range in {
			parts = append(parts, part.row(r))
		}
		copy(out[0].row(r), slices.Concat(parts...))
	}
}

// normWindow gives the channels around c, and s^-β there with its derivative in s.
func normWindow(n ir.Norm, x []float64, c int) (from, to int, power, slope float64) {
	from = max(0, c-n.Size/2)
	to = min(len(x), c+n.Size/2+1)
	s := float64(n.K) + float64(n.Alpha)*floats.Dot(x[from:to], x[from:to])
	power = math.Pow(s, -float64(n.Beta))
	return from, to, power, -float64(n.Beta) * power / s
}

func lrn(op ir.Op, in, out []array) {
	each(op.Shape, func(i []int) {
		_, _, power, _ := normWindow(op.Norm, in[0].row(i[0]), i[1])
		*out[0].at(i...) = *in[0].at(i...) * power
	})
}

func lrnGrad(op ir.Op, in, out []array) {
	each(op.Shape, func(i []int) {
		x, dx, c, dy := in[0].row(i[0]), out[0].row(i[0]), i[1], *in[1].at(i...)
		from, to, power, slope := normWindow(op.Norm, x, c)
		dx[c] += dy * power
		floats.AddScaled(dx[from:to], dy*x[c]*slope*2*float64(op.Norm.Alpha), x[from:to])
	})
}
