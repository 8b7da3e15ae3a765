package reference

import (
	"cmp"
	"slices"

	"github.com/origo/origo/internal/ir"
)

func init() { ops[ir.TopK] = topK }

func topK(op ir.Op, in, out []array) {
	for r := range op.Shape[0] {
		row := in[0].row(r)
		indices := make([]float64, len(row))
		for i := range indices {
			indices[i] = float64(i)
		}
		// Compare puts NaN before any number.
		slices.SortStableFunc(indices, func(a, b float64) int { return cmp.Compare(-row[int(a)], -row[int(b)]) })
		copy(out[0].row(r), indices)
	}
}
