package cpu

import (
	"slices"

	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// hasLoneResult reports whether a step has one result, and does not read what that held
// before. Its sums can then go straight there, for the epilogue to replace.
func hasLoneResult(s backend.Step) bool {
	return len(s.Out) == 1 && !slices.ContainsFunc(s.In, s.Out[0].Overlaps)
}

// asBias recognises an epilogue that only adds a number for each column, and perhaps then
// takes a ReLU. It gives a Bias with no Row for any other.
func (p *program) asBias(s backend.Step) simd.Bias {
	cols := s.Shape[len(s.Shape)-1]
	instrs := s.Expr.Instrs
	last := instrs[s.Expr.Results[0]]
	sum := last
	hasFloor := last.Opcode == ir.Max && instrs[last.B].Opcode == ir.Const
	if hasFloor {
		sum = instrs[last.A]
	}
	if !hasLoneResult(s) || sum.Opcode != ir.Add || instrs[sum.A].Opcode != ir.Head {
		return simd.Bias{}
	}
	load := instrs[sum.B]
	if load.Opcode != ir.Load || load.Access != ir.Whole(cols) || s.In[load.Input].DType != ir.Float32 {
		return simd.Bias{}
	}
	bias := simd.Bias{Row: p.floats(s.In[load.Input])}
	if hasFloor {
		bias.Floor = constantRow(instrs[last.B].Const, cols).Data
	}
	return bias
}
