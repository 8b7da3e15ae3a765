package engine

import (
	"fmt"
	"math"

	"github.com/origo/origo/internal/ir"
)

// Pad lengthens an axis with so many copies of a value, before and after. Int32 stays Int32.
func (x Value) Pad(axis, before, after int, value float64) Value {
	g := x.Graph()
	if x.DType() == Int32 && (value != math.Trunc(value) || value < math.MinInt32 || value > math.MaxInt32) {
		return g.Errorf("Pad of [%v]: an int32 cannot hold %g", x, value)
	}
	return x.pad("Pad", axis, before, after, func(axis, _, count int) Value {
		shape := resized(x.shape(), axis, count)
		if x.DType() == Int32 {
			return g.ConstInt(int(value)).BroadcastInt(shape...)
		}
		return g.Const(value).Broadcast(shape...)
	})
}

// PadEdge lengthens an axis by repeating its first and last elements: 1 2 3 becomes 1 1 1 2 3 3 3.
func (x Value) PadEdge(axis, before, after int) Value {
	return x.pad("PadEdge", axis, before, after, func(axis, start, count int) Value {
		edge := max(0, start-1)
		return x.Slice(axis, edge, edge+1).take(axis, make([]int32, count))
	})
}

// PadReflect lengthens an axis by mirroring it about its first and last elements: 1 2 3 becomes
// 3 2 1 2 3 2 1. Each side must be shorter than the axis.
func (x Value) PadReflect(axis, before, after int) Value {
	return x.pad("PadReflect", axis, before, after, func(axis, start, count int) Value {
		if count >= x.Dim(axis) {
			return x.graph.Errorf("PadReflect of [%v]: axis %d is too short to mirror %d elements", x, axis, count)
		}
		backwards := make([]int32, count)
		for i := range backwards {
			backwards[i] = int32(count - 1 - i)
		}
		from := 1
		if start > 0 {
			from = start - 1 - count
		}
		return x.Slice(axis, from, from+count).take(axis, backwards)
	})
}

// pad joins x to its margins. margin gives count elements from the index start, which is negative before x.
func (x Value) pad(op string, axis, before, after int, margin func(axis, start, count int) Value) Value {
	g := x.Graph()
	if !g.accepts(op, x) {
		return g.fail(g.err)
	}
	axis, err := x.axis(axis)
	switch {
	case err != nil:
	case min(before, after) < 0 || max(before, after) > ir.MaxElements:
		err = fmt.Errorf("it cannot add %d and %d elements", before, after)
	default:
		err = resized(x.shape(), axis, before+x.Dim(axis)+after).Check()
	}
	if err != nil {
		return g.Errorf("%s of [%v]: %w", op, x, err)
	}
	var parts []Value
	if before > 0 {
		parts = append(parts, margin(axis, -before, before))
	}
	parts = append(parts, x)
	if after > 0 {
		parts = append(parts, margin(axis, x.Dim(axis), after))
	}
	return Concat(axis, parts...)
}
