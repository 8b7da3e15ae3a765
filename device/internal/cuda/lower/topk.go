package lower

import (
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() { lowerings[ir.TopK] = single(topK) }

func topK(s backend.Step) Launch {
	rows, columns := s.In[0].Shape[0], s.In[0].Shape[1]
	return flat("topk", "top_k", rows*warpSize, pointer(s.In[0]), integer(rows), integer(columns), integer(s.Shape[1]), pointer(s.Out[0]))
}
