package cpu

import (
	"slices"

	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/ir"
)

// pairUp finds the instructions that one routine can do together with their only
// reader, and moves each to just before that. It also gives the routine of each such reader.
func pairUp(e ir.Expr) (ir.Expr, map[int]simd.Ternary) {
	uses := make([]int, len(e.Instrs))
	for _, in := range e.Instrs {
		for _, operand := range in.Operands() {
			uses[operand]++
		}
	}
	var order []int
	routines := map[int]simd.Ternary{}
	for i, in := range e.Instrs {
		for side, first := range in.Operands() {
			routine, ok := simd.Pair{First: e.Instrs[first].Opcode, Second: in.Opcode, Swapped: side == 1}.Fused()
			if _, taken := routines[first]; ok && !taken && uses[first] == 1 && !slices.Contains(e.Results, first) {
				routines[i] = routine
				order = append(slices.DeleteFunc(order, func(j int) bool { return j == first }), first)
				break
			}
		}
		order = append(order, i)
	}

	positions := make([]int, len(order))
	for position, i := range order {
		positions[i] = position
	}
	var moved ir.Expr
	readers := map[int]simd.Ternary{}
	for position, i := range order {
		moved.Instrs = append(moved.Instrs, e.Instrs[i].Renumbered(positions))
		if routine, ok := routines[i]; ok {
			readers[position] = routine
		}
	}
	for _, i := range e.Results {
		moved.Results = append(moved.Results, positions[i])
	}
	return moved, readers
}
