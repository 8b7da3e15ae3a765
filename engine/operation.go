package engine

import (
	"slices"

	"github.com/origo/origo/internal/ir"
)

// An operation is a public op, as saved models know it.
type operation struct {
	// replay makes a saved call again.
	replay func(replaying) Value
	// isElementwise says that the op works on each element alone, after broadcasting.
	isElementwise bool
	// follow is how other ops carry the items of a batch. With nil, numbers are compared to find out.
	follow func(argumentAxis) (moved int, stop stride)
	// onnx names the operator that is the same function of floats, if there is one.
	// Any other op has a translation in package onnx.
	onnx string
}

// operations is the table of public ops, to which each file adds its own. Saved
// models hold the names, so an entry's meaning can never change.
var operations = map[string]operation{}

func unaryOperation(op func(Value) Value, onnx string) operation {
	return operation{replay: replayUnary(op), isElementwise: true, onnx: onnx}
}

func binaryOperation(op func(Value, Value) Value, onnx string) operation {
	return operation{replay: replayBinary(op), isElementwise: true, onnx: onnx}
}

// replaying is a saved call being made again. Asking for a part that it lacks is
// a sticky error, like any other mistake in a graph.
type replaying struct {
	g      *Graph
	inputs Fields
	args   []Value
	call
}

func part[T Value | int | float64](g *Graph, parts []T, i int) (value T) {
	if i < 0 || i >= len(parts) {
		g.Errorf("%w", errDamagedTrace)
		return value
	}
	return parts[i]
}

func (r replaying) arg(i int) Value     { return part(r.g, r.args, i) }
func (r replaying) int(i int) int       { return part(r.g, r.Ints, i) }
func (r replaying) float(i int) float64 { return part(r.g, r.Floats, i) }

func replayUnary(op func(Value) Value) func(replaying) Value {
	return func(r replaying) Value { return op(r.arg(0)) }
}

func replayBinary(op func(Value, Value) Value) func(replaying) Value {
	return func(r replaying) Value { return op(r.arg(0), r.arg(1)) }
}

func replayAxes(op func(Value, ...int) Value) func(replaying) Value {
	return func(r replaying) Value { return op(r.arg(0), r.Ints...) }
}

// argumentAxis is an axis of a call's argument, along which the items of a batch lie.
// A rule for it gives the axis of the result that it becomes, and sound, if the op works
// along it index by index. Otherwise it gives mixed, or lost if that depends on the values.
type argumentAxis struct {
	call
	place, axis int
	from, to    ir.Shape // of the argument and of the result
}

// isAmong reports whether a list of axes, which may count from the end, has this one.
func (a argumentAxis) isAmong(axes []int) bool { return namesAxis(axes, a.axis, a.from) }

func namesAxis(axes []int, axis int, shape ir.Shape) bool {
	return slices.Contains(axes, axis) || slices.Contains(axes, axis-len(shape))
}

func soundIf(ok bool, otherwise stride) stride {
	if ok {
		return sound
	}
	return otherwise
}

// alongRows is the rule of an op that works on each row, along the last axis.
func alongRows(a argumentAxis) (int, stride) { return a.axis, soundIf(a.axis < len(a.from)-1, mixed) }

// alongFirstAxis is the rule of an op that has an item at each index of the first axis of every argument.
func alongFirstAxis(a argumentAxis) (int, stride) { return 0, soundIf(a.axis == 0, lost) }
