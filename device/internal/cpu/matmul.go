package cpu

import (
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	compilers[ir.MatMul] = (*program).matMul
}

// matMul makes the whole batch one job, so threads take whole matrices where there are enough.
func (p *program) matMul(s backend.Step) {
	m, n, k := s.MatMulSize(s.In[0].Shape)
	a := matrix(p.floats(s.In[0]), k, m, !s.TransA)
	b := matrix(nil, k, n, s.TransB)
	a.starts = ir.MatrixStarts(s.In[0].Shape, s.Shape)
	b.starts = ir.MatrixStarts(s.In[1].Shape, s.Shape)
	rowStride, termStride := k, 1
	if s.TransA {
		rowStride, termStride = 1, m
	}
	out := p.outlet(s, 1)
	out.groups, out.groupStep = len(a.starts), m*n
	p.multiply(&gemm{
		left: &a.data, rows: offsets(ir.Shape{m}, rowStride), terms: offsets(ir.Shape{k}, termStride), matrix: &a,
		right: b.from(p, s.In[1]), kept: p.kept,
		outlet: out,
	})
}
