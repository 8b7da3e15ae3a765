package lower

import (
	"slices"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	lowerings[ir.ArgMax] = single(func(s backend.Step) Launch { return byRows("argmax", "arg_max", s) })
	lowerings[ir.LogSoftmax] = single(func(s backend.Step) Launch { return byRows("softmax", "log_softmax", s) })
	lowerings[ir.CrossEntropy] = single(func(s backend.Step) Launch { return byRows("cross_entropy", "cross_entropy", s) })
	lowerings[ir.TopK] = single(func(s backend.Step) Launch { return byRows("topk", "top_k", s, integer(s.Shape[1])) })
}

// mostColumnsForAWarp is the longest row that a warp takes alone. A longer one gets a block.
const mostColumnsForAWarp = 1024

// byRows launches one of the ROW_KERNELS of kernels/rows.cuh. They take the step's inputs, the
// size of the first, any settings, and the results.
func byRows(source, name string, s backend.Step, settings ...Argument) Launch {
	rows, columns := s.In[0].Shape[0], s.In[0].Shape[1]
	arguments := slices.Concat(pointers(s.In), []Argument{integer(rows), integer(columns)}, settings, pointers(s.Out))
	if columns <= mostColumnsForAWarp {
		return flat(source, name+"_by_warp", rows*warpSize, arguments...)
	}
	launch := flat(source, name+"_by_block", rows*flatThreads, arguments...)
	launch.SharedBytes = 4 * flatThreads / warpSize
	return launch
}
