package reference

import (
	"math"

	"github.com/origo/origo/internal/ir"
)

func init() {
	ops[ir.ToInt32] = toInt32
	ops[ir.Increment] = increment
}

func toInt32(_ ir.Op, in, out []array) {
	for i, v := range in[0].data {
		out[0].data[i] = -1
		if math.Abs(v) < 1<<31 {
			out[0].data[i] = math.Trunc(v)
		}
	}
}

func increment(_ ir.Op, in, out []array) { out[0].data[0] = in[0].data[0] + 1 }
