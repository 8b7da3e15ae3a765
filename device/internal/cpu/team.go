package cpu

import (
	"slices"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	compilers[ir.AllReduce] = (*program).allReduce
}

// allReduce only starts the sum. It goes on between the jobs that follow.
func (p *program) allReduce(s backend.Step) {
	out := p.bytes(s.Out[0])
	in := p.bytes(s.In[0])
	p.add(1, func(*worker, int) { p.team.Start(out, in, s.Out[0].DType) })
}

// awaitSums waits for the AllReduces among the earlier steps that a step must follow.
func (p *program) awaitSums(earlier []backend.Step, s backend.Step) {
	later := 0
	for i := len(earlier) - 1; i >= 0 && p.team != nil; i-- {
		if earlier[i].Kind != ir.AllReduce {
			continue
		}
		if slices.Contains(s.After, i) || earlier[i].Lane == s.Lane && s.Kind != ir.AllReduce {
			p.add(1, func(*worker, int) { p.team.Await(later) })
			return
		}
		later++
	}
}
