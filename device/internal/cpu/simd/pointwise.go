package simd

import (
	"math"
	"unsafe"

	"github.com/origo/origo/internal/ir"
)

func init() {
	for _, set := range supported() {
		set.completePointwise()
	}
}

// completePointwise gives a loop in Go to each opcode that has no routine in the set.
func (r *routines) completePointwise() {
	for op := range ir.OpcodeCount {
		routine := r.pointwise[op]
		switch {
		case routine != nil && (op == ir.Sin || op == ir.Cos):
			r.pointwise[op] = withLargeAngles(op, routine)
		case routine != nil:
		case integerRoutines[op] != nil:
			r.pointwise[op] = integerRoutines[op]
		default:
			r.pointwise[op] = byDefinition(op)
		}
	}
}

func byDefinition(op ir.Opcode) pointwiseFunc {
	return byRows(func(dst, a, b []float32) {
		for i := range dst {
			dst[i] = flush(float32(op.Evaluate(float64(a[i]), float64(b[i]), 0)))
		}
	})
}

// withLargeAngles finishes a sine or a cosine. The assembly passes on unchanged
// an angle that is too large to reduce in float32, so it stands out among the results.
func withLargeAngles(op ir.Opcode, routine pointwiseFunc) pointwiseFunc {
	return func(dst *float32, dstStride int, a *float32, aStride int, _ *float32, _, rows, cols int) {
		routine(dst, dstStride, a, aStride, nil, 0, rows, cols)
		for r := range rows {
			row := unsafe.Slice(at(dst, r*dstStride), cols)
			if !reachesTwo(row) {
				continue
			}
			for i, v := range row {
				if math.Abs(float64(v)) >= 2 {
					row[i] = float32(op.Evaluate(float64(v), 0, 0))
				}
			}
		}
	}
}

// reachesTwo reports whether any magnitude is 2 or more, which the exponent's top bit says.
func reachesTwo(row []float32) bool {
	var all int32
	words := ints(row)
	for ; len(words) >= 4; words = words[4:] {
		all |= words[0] | words[1] | words[2] | words[3]
	}
	for _, word := range words {
		all |= word
	}
	return all&(1<<30) != 0
}

// Select sets dst to yes where condition is positive and to no elsewhere, bit for bit. dst may be any of the three.
func Select(dst, condition, yes, no Rows, rows, cols int) {
	Ternary{active.selection}.Apply(dst, condition, yes, no, rows, cols)
}

func portableSelect(dst *float32, dstStride int, a *float32, aStride int, b *float32, bStride int, c *float32, cStride, rows, cols int) {
	for i := range rows {
		for j := range cols {
			*at(dst, i*dstStride+j) = choose(*at(a, i*aStride+j) > 0, *at(b, i*bStride+j), *at(c, i*cStride+j))
		}
	}
}
