package onnx

import (
	"fmt"
	"slices"

	"github.com/origo/origo/engine"
)

// A value is an array as ONNX sees it. It is known on the host, or computed on the device,
// where its axes may lie in any order. So a Transpose costs nothing until an op needs another
// order, and a chain of convolutions stays in the engine's NHWC.
type value struct {
	b     *builder
	dtype *dtype
	shape []int
	// words are the elements of a known value, in row-major order. An empty value is always known.
	words []word
	// Axis i of array is axis order[i] of the value.
	array engine.Value
	order []int
	// varies says that it depends on the model's inputs.
	varies bool
	// copies holds what has been made for the device, by its order of axes.
	copies map[string]engine.Value
}

func (b *builder) known(t *dtype, shape []int, words []word) *value {
	if words == nil {
		words = []word{}
	}
	return &value{b: b, dtype: t, shape: shape, words: words, order: upTo(len(shape))}
}

func (b *builder) integers(t *dtype, list []int) *value {
	b.spend(len(list))
	return b.known(t, []int{len(list)}, mapSlice(list, func(i int) word { return word(i) }))
}

func (b *builder) numbers(t *dtype, list []float64) *value {
	b.spend(len(list))
	return b.known(t, []int{len(list)}, mapSlice(list, t.fromFloat))
}

func (b *builder) scalar(t *dtype, x float64) *value {
	return b.known(t, nil, []word{t.fromFloat(x)})
}

// like is a scalar of x's type.
func (x *value) like(number float64) *value { return x.b.scalar(x.dtype, number) }

// fromDevice wraps an array whose axes lie in some order, where nil is the value's own.
func (b *builder) fromDevice(t *dtype, array engine.Value, order []int) *value {
	b.stopOnError()
	if array.DType() != t.onDevice() {
		refuse("it is not imported for %v", t)
	}
	stored := array.Shape()
	if order == nil {
		order = upTo(len(stored))
	}
	shape := make([]int, len(stored))
	for i, axis := range order {
		shape[axis] = stored[i]
	}
	return &value{b: b, dtype: t, shape: shape, array: array, order: order}
}

// derive wraps the result of an op on x, which has x's type.
func (x *value) derive(array engine.Value, order []int) *value {
	return x.b.fromDevice(x.dtype, array, order).dependingOn(x)
}

// dependingOn notes that a new value varies if any of some operands does.
func (x *value) dependingOn(operands ...*value) *value {
	x.varies = x.varies || slices.ContainsFunc(operands, func(operand *value) bool { return operand.varies })
	return x
}

func (x *value) isKnown() bool { return x.words != nil }

func (x *value) rank() int { return len(x.shape) }

func (x *value) size() int { return sizeOf(x.shape) }

func (x *value) axis(axis int) int { return axisOf(axis, x.rank()) }

func (x *value) dim(axis int) int { return x.shape[x.axis(axis)] }

func (x *value) String() string { return fmt.Sprintf("%v%v", x.dtype, x.shape) }

// in gives x on the device, with its axes in some order.
func (x *value) in(order []int) engine.Value {
	if !x.isKnown() && slices.Equal(order, x.order) {
		return x.array
	}
	key := fmt.Sprint(order)
	if made, ok := x.copies[key]; ok {
		return made
	}
	var array engine.Value
	if x.isKnown() {
		array = x.transpose(order...).upload()
	} else {
		array = x.array.Transpose(mapSlice(order, func(axis int) int { return slices.Index(x.order, axis) })...)
	}
	x.b.stopOnError()
	if x.copies == nil {
		x.copies = map[string]engine.Value{}
	}
	x.copies[key] = array
	return array
}

// plain gives x on the device, laid out as ONNX has it.
func (x *value) plain() engine.Value { return x.in(upTo(x.rank())) }

// storedAs moves the axes of a value on the device into some order.
func (x *value) storedAs(order []int) *value {
	if x.isKnown() {
		return x
	}
	return x.derive(x.in(order), order)
}

// orderEndingIn is the order nearest to x's own that has some axes last.
func (x *value) orderEndingIn(axes ...int) []int { return append(without(x.order, axes...), axes...) }

func (x *value) upload() engine.Value {
	g := x.b.graph()
	x.b.spend(len(x.words))
	switch {
	case len(x.words) == 0:
		refuse("it is not imported for an empty array, such as %v", x)
	case len(x.words) > 1 && x.dtype.isInteger():
		return g.ConstArrayInt(mapSlice(x.words, int32Of), x.shape...)
	case len(x.words) > 1:
		return g.ConstArray(mapSlice(x.words, x.dtype.float32Of), x.shape...)
	case x.dtype.isInteger():
		return g.ConstInt(int(int32Of(x.words[0]))).Reshape(x.shape...)
	}
	return g.Const(float64(x.dtype.float32Of(x.words[0]))).Reshape(x.shape...)
}

// unfolded moves a known value to the device, unless the node's result is needed on the host.
// An op that makes a large array of a small one starts so: then it makes the same calls
// for every size of batch, which a saved model must.
func (x *value) unfolded() *value {
	if !x.isKnown() || x.size() == 0 || x.b.mustFold() {
		return x
	}
	return x.derive(x.plain(), nil)
}

// maxFoldedElements bounds what is computed on the host without need.
const maxFoldedElements = 1 << 16

// folds reports whether a result of some shape is to be computed on the host.
func (b *builder) folds(shape []int, operands ...*value) bool {
	if slices.ContainsFunc(operands, func(x *value) bool { return !x.isKnown() }) {
		return false
	}
	return sizeOf(shape) <= maxFoldedElements || b.mustFold()
}

// elements are those of a value that decides a shape.
func (x *value) elements() []word {
	if !x.isKnown() {
		refuse("it needs the values of its input %v while the graph is built, and they are computed on the device", x)
	}
	x.b.spend(len(x.words))
	return x.words
}

func (x *value) ints() []int {
	if x.dtype.isFloat {
		refuse("its input %v must be integers", x)
	}
	return mapSlice(x.elements(), func(w word) int { return clamped(int64(w)) })
}

func (x *value) floats() []float64 { return mapSlice(x.elements(), x.dtype.number) }

// only makes a scalar of a value that has one element.
func (x *value) only() *value {
	if x.size() != 1 {
		refuse("its input %v must have one element", x)
	}
	return x.reshape()
}

func (x *value) number() float64 { return x.only().floats()[0] }

func (x *value) int() int { return x.only().ints()[0] }

func sameType(values ...*value) *dtype {
	for _, x := range values {
		if x.dtype != values[0].dtype {
			refuse("its inputs %v and %v must have one type", values[0], x)
		}
	}
	return values[0].dtype
}

// leader is the operand whose order of axes the result takes, so that the least is moved.
// The first axis is left out of the comparison, which must not depend on the batch.
func leader(rank int, operands []*value) *value {
	best, most := operands[0], -1
	for _, x := range operands {
		if x.rank() != rank || rank == 0 || x.isKnown() {
			continue
		}
		weight := 2 * sizeOf(x.shape[1:])
		if x.varies {
			weight++
		}
		if weight > most {
			best, most = x, weight
		}
	}
	return best.raised(rank)
}
