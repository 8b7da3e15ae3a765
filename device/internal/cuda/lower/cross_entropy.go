package lower

import (
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() { lowerings[ir.CrossEntropy] = single(crossEntropy) }

// mostColumnsForAWarp is the longest row that a warp takes alone. A longer one gets a block.
const mostColumnsForAWarp = 1024

func crossEntropy(s backend.Step) Launch {
	x, classes := s.In[0], s.In[1]
	rows, columns := x.Shape[0], x.Shape[1]
	arguments := []Argument{pointer(x), pointer(classes), integer(rows), integer(columns)}
	for _, result := range s.Out {
		arguments = append(arguments, pointer(result))
	}
	if columns <= mostColumnsForAWarp {
		return flat("cross_entropy", "cross_entropy_by_warp", rows*warpSize, arguments...)
	}
	launch := flat("cross_entropy", "cross_entropy_by_block", rows*flatThreads, arguments...)
	launch.SharedBytes = flatThreads / warpSize * 8 // two floats from each warp
	return launch
}
