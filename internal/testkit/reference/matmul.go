package reference

import "github.com/origo/origo/internal/ir"

func init() {
	ops[ir.MatMul] = matMul
}

func matMul(op ir.Op, in, out []array) {
	rows := len(op.Shape) - 2
	// element reads a matrix of the batch. An axis of length 1 is broadcast.
	element := func(m array, transposed bool, batch []int, r, c int) float64 {
		if transposed {
			r, c = c, r
		}
		matrix := 0
		for axis, i := range batch {
			matrix = matrix*m.shape[axis] + i%m.shape[axis]
		}
		return m.data[(matrix*m.shape[rows]+r)*m.shape[rows+1]+c]
	}
	depth := in[0].shape[rows:].Len() / op.Shape[rows]
	each(op.Shape, func(i []int) {
		total := out[0].at(i...)
		for k := range depth {
			*total += element(in[0], op.TransA, i[:rows], i[rows], k) * element(in[1], op.TransB, i[:rows], k, i[rows+1])
		}
	})
}
