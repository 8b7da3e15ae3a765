package reference

import (
	"gonum.org/v1/gonum/floats"

	"github.com/origo/origo/internal/ir"
)

func init() {
	ops[ir.Sum] = sum
	ops[ir.ArgMax] = argMax
	ops[ir.LogSoftmax] = logSoftmax
	ops[ir.CrossEntropy] = crossEntropy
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

func crossEntropy(_ ir.Op, in, out []array) {
	for r, class := range in[1].data {
		row := in[0].row(r)
		lse := floats.LogSumExp(row)
		if class >= 0 && int(class) < len(row) {
			out[0].data[r] = lse - row[int(class)]
		}
		out[1].data[r] = floats.Max(row)
		out[2].data[r] = lse - floats.Max(row)
	}
}
