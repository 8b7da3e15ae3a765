package simd

import (
	"unsafe"

	"github.com/origo/origo/internal/ir"
)

// integerRoutines serve every instruction set. Rows hold an int32 as the float32 of the same bits.
var integerRoutines = map[ir.Opcode]pointwiseFunc{
	ir.ToInt:      byRows(func(dst, a, b []float32) { each(ints(dst), a, b, toInt) }),
	ir.IntToFloat: byRows(func(dst, a, b []float32) { each(dst, ints(a), ints(b), func(a, _ int32) float32 { return float32(a) }) }),
	ir.AddInt:     byInts(func(dst, a, b []int32) { each(dst, a, b, func(a, b int32) int32 { return a + b }) }),
	ir.SubInt:     byInts(func(dst, a, b []int32) { each(dst, a, b, func(a, b int32) int32 { return a - b }) }),
	ir.MulInt:     byInts(func(dst, a, b []int32) { each(dst, a, b, func(a, b int32) int32 { return a * b }) }),
	ir.DivInt:     byInts(func(dst, a, b []int32) { each(dst, a, b, floorDiv) }),
	ir.ModInt:     byInts(func(dst, a, b []int32) { each(dst, a, b, func(a, b int32) int32 { return a - b*floorDiv(a, b) }) }),
	ir.LessInt: byRows(func(dst, a, b []float32) {
		each(dst, ints(a), ints(b), func(a, b int32) float32 { return choose(a < b, 1, 0) })
	}),
	ir.EqualInt: byRows(func(dst, a, b []float32) {
		each(dst, ints(a), ints(b), func(a, b int32) float32 { return choose(a == b, 1, 0) })
	}),
}

func ints(row []float32) []int32 { return unsafe.Slice((*int32)(unsafe.Pointer(&row[0])), len(row)) }

func byInts(row func(dst, a, b []int32)) pointwiseFunc {
	return byRows(func(dst, a, b []float32) { row(ints(dst), ints(a), ints(b)) })
}

func toInt(a, _ float32) int32 {
	if a > -(1<<31) && a < 1<<31 {
		return int32(a)
	}
	return -1
}

func floorDiv(a, b int32) int32 {
	switch {
	case b == 0:
		return 0
	case a%b != 0 && a^b < 0:
		return a/b - 1
	default:
		return a / b
	}
}
