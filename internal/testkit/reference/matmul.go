package reference

import "github.com/origo/origo/internal/ir"

func init() {
	ops[ir.MatMul] = matMul
}

func matMul(op ir.Op, in, out []array) {
	element := func(m array, transposed bool, r, c int) float64 {
		if transposed {
			r, c = c, r
		}
		return m.data[r*m.shape[1]+c]
	}
	depth := len(in[0].data) / op.Shape[0]
	each(op.Shape, func(i []int) {
		total := out[0].at(i...)
		for k := range depth {
			*total += element(in[0], op.TransA, i[0], k) * element(in[1], op.TransB, k, i[1])
		}
	})
}
