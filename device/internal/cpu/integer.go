package cpu

import (
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	compilers[ir.ToInt32] = (*program).toInt32
	compilers[ir.Increment] = (*program).increment
}

func (p *program) toInt32(s backend.Step) {
	x, out := p.floats(s.In[0]), p.ints(s.Out[0])
	p.addRange(len(x), 1, func(_ *worker, from, to int) {
		for i := from; i < to; i++ {
			out[i] = -1
			if x[i] > -(1<<31) && x[i] < 1<<31 {
				out[i] = int32(x[i])
			}
		}
	})
}

func (p *program) increment(s backend.Step) {
	in, out := p.ints(s.In[0]), p.ints(s.Out[0])
	p.add(1, func(*worker, int) { out[0] = in[0] + 1 })
}
