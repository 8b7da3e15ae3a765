package lower

import (
	"github.com/origo/origo/device/internal/cuda/codegen"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	lowerings[ir.MatMul] = (*builder).matMul
}

func matMulFamily(transA, transB bool) family {
	return family{source: "matmul", variant: transposeLetter(transA) + transposeLetter(transB), use: matrices}
}

func gibbsFamily(transB bool) family {
	return family{source: "gibbs", variant: "n" + transposeLetter(transB), use: draws}
}

func transposeLetter(transposed bool) string {
	if transposed {
		return "t"
	}
	return "n"
}

func (b *builder) matMul(s backend.Step) {
	m, n := s.Shape[0], s.Shape[1]
	size := extent{m, n, s.In[0].Shape.Len() / m, 1}
	arguments := []Argument{pointer(s.In[0]), pointer(s.In[1]), integer(m), integer(n), integer(size.k)}
	matMul := task{family: matMulFamily(s.TransA, s.TransB), size: size, splits: true, aligned: suitsTMA(s.In[0], s.In[1])}
	t := b.choose(matMul, s.In[1].DType)
	if t.tile.math == tma {
		b.fuse(s, t.launchTMA(s.In[0], s.In[1]), n)
		return
	}
	if draw := codegen.Draw(s.Expr); draw >= 0 && b.suitsGibbs(s, t) {
		in := s.Expr.Instrs[draw]
		t.family = gibbsFamily(s.TransB)
		arguments = append(arguments, word(in.Key), integer(in.First), pointer(s.In[in.Input]))
	}
	b.fuse(s, t.launch(arguments), n)
}

// suitsGibbs reports whether a Gibbs kernel can stand in for a product whose epilogue draws.
func (b *builder) suitsGibbs(s backend.Step, t tiling) bool {
	gibbs := Tuned{gibbsFamily(s.TransB), t.tile}
	return !s.TransA && t.parts == 1 && !overwritesOperand(s) && gibbs.family.comesIn(t.tile) && b.target.allows(gibbs)
}

// product launches a kernel of some family, with the step's epilogue.
func (b *builder) product(s backend.Step, f family, size extent, arguments []Argument) {
	b.fuse(s, b.choose(task{family: f, size: size, splits: true}, s.In[1].DType).launch(arguments), size.n)
}
