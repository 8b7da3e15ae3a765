package lower

import (
	"github.com/origo/origo/device/internal/cuda/codegen"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	lowerings[ir.ToInt32] = single(toInt32)
	lowerings[ir.Increment] = func(b *builder, s backend.Step) {
		b.deferLaunch(footprintOf(s), codegen.Increment{From: Address(s.In[0]), To: Address(s.Out[0])})
	}
}

func toInt32(s backend.Step) Launch {
	return flat("gather", "to_int32", s.Shape.Len(), pointer(s.In[0]), integer(s.Shape.Len()), pointer(s.Out[0]))
}
