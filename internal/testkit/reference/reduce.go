package reference

import (
	"gonum.org/v1/gonum/floats"

	"github.com/origo/origo/internal/ir"
)

func init() {
	ops[ir.Sum] = sum
	ops[ir.ArgMax] = argMax
	ops[ir.LogSoftmax] = logSoftmax
}

func sum(_ ir.Op, in, out []array) {
	each(in[0].shape, func(i []int) { *out[0].at(i[0], i[2]) += *in[0].at(i...) })
}

func argMax(_ ir.Op, in, out []array) {
	for r := range out[0].data {
		out[0].data[r] = float64(floats.MaxIdx(in[0].row(r)))
	}
}

func logSoftmax(op ir.Op, in, out []array) {
	for r := range op.Shape[0] {
		copy(out[0].row(r), in[0].row(r))
		floats.AddConst(-floats.LogSumExp(in[0].row(r)), out[0].row(r))
	}
}
