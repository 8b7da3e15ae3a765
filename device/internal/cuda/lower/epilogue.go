package lower

import (
	"slices"

	"github.com/origo/origo/device/internal/cuda/codegen"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// operands are the inputs of a step's op, as against those of its epilogue.
func operands(s backend.Step) []backend.Buffer {
	return s.In[:slices.Min(append(s.Expr.Inputs(), len(s.In)))]
}

// overwritesOperand reports whether a result replaces something that other blocks may still be reading.
func overwritesOperand(s backend.Step) bool { return backend.Conflict(operands(s), nil, nil, s.Out) }

// fuse runs a kernel that ends in kernels/epilogue.cuh. It hands over its results in
// quads, from the start of each run of so many columns. Where k is split, or the
// operands are in the way, the epilogue must wait for a pass of its own.
func (b *builder) fuse(s backend.Step, launch Launch, run int) {
	launch.Epilogue = &codegen.Epilogue{Program: programOf(s), Columns: s.Shape[len(s.Shape)-1], Aligned: run%4 == 0}
	parts, elements := launch.Grid[1], s.Shape.Len()
	if parts == 1 && !overwritesOperand(s) {
		b.run(footprintOf(s), launch)
		return
	}

	planes := arraysOf(b.scratch(ir.Float32, parts, elements))
	launch.Epilogue.Program = codegen.Program{Expr: ir.Passthrough(), Out: planes, Elements: parts * elements}
	b.run(footprint{reads: operands(s)}, launch)
	terms := codegen.Program{Expr: ir.Identity(parts * elements), In: planes, Elements: parts * elements}
	b.deferLaunch(footprint{s.In[len(operands(s)):], s.Out}, &codegen.Sum{
		Outer: 1, N: parts, Inner: elements, Reductions: []codegen.Reduction{{Terms: terms, Epilogue: programOf(s)}},
	})
}
