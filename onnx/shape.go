package onnx

import (
	"slices"

	"github.com/origo/origo/internal/ir"
)

// maxRank bounds an array on the host. The engine has its own, lower limit.
const maxRank = 16

// sizeOf counts the elements of a shape, and refuses one that no array could have.
func sizeOf(shape []int) int {
	if len(shape) > maxRank {
		refuse("a shape has more than %d axes", maxRank)
	}
	bound := 1
	for _, d := range shape {
		if d < 0 || d >= ir.MaxElements/bound {
			refuse("the shape %v has a negative dimension, or 2^31 elements or more", shape)
		}
		bound *= max(1, d)
	}
	return ir.Shape(shape).Len()
}

// upTo lists 0, 1, ... n-1.
func upTo(n int) []int { return steps(0, 1, n) }

func steps(first, step, count int) []int {
	list := make([]int, count)
	for i := range list {
		list[i] = first + i*step
	}
	return list
}

func ones(n int) []int { return slices.Repeat([]int{1}, n) }

// pick lists the elements at some positions.
func pick(list, positions []int) []int {
	return mapSlice(positions, func(i int) int { return list[i] })
}

func replaced(shape []int, axis int, lengths ...int) []int {
	return slices.Concat(shape[:axis], lengths, shape[axis+1:])
}

func without(list []int, unwanted ...int) []int {
	return slices.DeleteFunc(slices.Clone(list), func(x int) bool { return slices.Contains(unwanted, x) })
}

// axisOf counts a negative axis from the end.
func axisOf(axis, rank int) int {
	if axis < -rank || axis >= rank {
		refuse("there is no axis %d among %d", axis, rank)
	}
	return (axis + rank) % rank
}

// axesOf is axisOf for a list that names no axis twice.
func axesOf(axes []int, rank int) (resolved []int) {
	for _, axis := range axes {
		axis = axisOf(axis, rank)
		if slices.Contains(resolved, axis) {
			refuse("it names axis %d twice", axis)
		}
		resolved = append(resolved, axis)
	}
	return resolved
}

// broadcastShape applies NumPy's rule.
func broadcastShape(shapes ...[]int) (result []int) {
	for _, shape := range shapes {
		result = append(ones(max(0, len(shape)-len(result))), result...)
		aligned := result[len(result)-len(shape):]
		for axis, d := range shape {
			switch {
			case aligned[axis] == 1:
				aligned[axis] = d
			case d != 1 && d != aligned[axis]:
				refuse("the shapes %v do not broadcast", shapes)
			}
		}
	}
	return result
}

// channelsLast is the order of the axes [N,C,...] in which the engine has images and sequences.
func channelsLast(rank int) []int { return append(without(upTo(rank), 1), 1) }

func ceilDiv(a, b int) int { return (a + b - 1) / b }
