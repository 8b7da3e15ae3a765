package opcheck

import (
	"fmt"
	"math"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/ir"
)

func init() { families = append(families, crossEntropyCases, rowNormCases) }

// crossEntropyCases have class numbers outside the classes, on either side.
func crossEntropyCases() []Case {
	plain := func(rows, classes int) Case {
		return single(fmt.Sprintf("cross-entropy of %d by %d", rows, classes),
			func(in values) value { return engine.CrossEntropy(in[0], in[1]) },
			scaled(3, rows, classes), whole(ir.Int32, -1, classes+2, rows))
	}
	return []Case{
		plain(37, 2), plain(19, 65), plain(5, 1003), plain(3, 4104),
		single("cross-entropy with impossible classes", func(in values) value {
			impossible := in[0].Graph().Const(math.Inf(-1)).Broadcast(9, 17)
			return engine.CrossEntropy(engine.Concat(1, in[0], impossible), in[1])
		}, normal(9, 5), whole(ir.Int32, -1, 5, 9)),
		single("cross-entropy of a linear layer", func(in values) value { return engine.LinearCrossEntropy(in[0], in[1], in[2], in[3]) },
			normal(3, 5, 9), scaled(0.3, 21, 9), normal(21), whole(ir.Int32, -1, 21, 3, 5)),
	}
}

func rowNormCases() []Case {
	layerNorm := func(rows, width int) Case {
		return single(fmt.Sprintf("layer norm of %d by %d", rows, width),
			func(in values) value { return in[0].Shift(3).LayerNorm(in[1], in[2], 1e-5) },
			normal(rows, width), normal(width), normal(width))
	}
	return []Case{
		layerNorm(7, 5), layerNorm(67, 128), layerNorm(11, 301),
		single("layer norm with only a bias", func(in values) value { return in[0].LayerNorm(value{}, in[1], 0.1) }, normal(2, 3, 19), normal(19)),
		single("layer norm and GELU", func(in values) value { return in[0].LayerNorm(in[1], value{}, 1e-5).GELUTanh() }, normal(9, 43), scaled(3, 43)),
		single("batch norm by given statistics", func(in values) value {
			return in[0].BatchNormInference(in[1], in[2], in[3], in[4].Square(), 0.5)
		}, normal(3, 5, 2, 7), normal(7), normal(7), normal(7), normal(7)),
		single("batch norm of one row", func(in values) value {
			return in[0].BatchNormInference(in[1], in[2], in[3], in[4].Square(), 0.5)
		}, normal(9), normal(9), normal(9), normal(9), normal(9)),
		single("rms norm", func(in values) value { return in[0].RMSNorm(in[1], 1e-5) }, normal(3, 7, 41), normal(41)),
	}
}
