package main

import (
	"fmt"

	"github.com/origo/origo/device/internal/cpu/simd"
)

// transforms emits a routine for each of the matrices that package simd holds.
func transforms() string {
	list := "transforms: [len(matrices)]transformFunc{\n"
	for i, matrix := range simd.Matrices() {
		list += define(fmt.Sprint("neonTransform", i), declared("transformFunc"), func(r *routine) { r.transform(matrix) }) + ",\n"
	}
	return list + "},\n"
}

func (r *routine) transform(matrix [][]float32) {
	dst := r.argument("dst")
	dstStride := r.strideArgument("dstStride")
	dstStep := r.strideArgument("dstStep")
	src := r.argument("src")
	srcStride := r.strideArgument("srcStride")
	srcStep := r.strideArgument("srcStep")
	cols := r.argument("cols")
	r.repeat(r.argument("count"), func() {
		r.sweep(cols, 1, []integer{dst, src}, func(at []address) {
			row := r.copyOf(src)
			column := make([]*vector, len(matrix[0]))
			for k := range column {
				column[k] = r.load(at[1].on(row))
				r.emit("ADD %s, %s", srcStride, row)
			}
			r.emit("MOVD %s, %s", dst, row)
			for _, weights := range matrix {
				r.store(r.dot(weights, column), at[0].on(row))
				r.emit("ADD %s, %s", dstStride, row)
			}
		})
		r.emit("ADD %s, %s", dstStep, dst)
		r.emit("ADD %s, %s", srcStep, src)
	})
}

// dot skips weights of zero, and keeps only the magnitudes of the rest in registers.
func (r *routine) dot(weights []float32, values []*vector) (sum *vector) {
	for k, w := range weights {
		switch {
		case w == 0:
		case sum == nil:
			sum = r.apply(fmul, values[k], r.constant(w))
		case w > 0:
			r.into(fmla, sum, values[k], r.constant(w))
		default:
			r.into(fmls, sum, values[k], r.constant(-w))
		}
	}
	return sum
}
