package onnx

import (
	"slices"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/ir"
)

// This file has the ways to move elements, each for the host and for the device.

// view reads a known value with any strides.
func (x *value) view(shape []int, offset int, strides []int) *value {
	words := make([]word, x.b.spend(sizeOf(shape)))
	index := make([]int, len(shape))
	for i := range words {
		words[i] = x.words[offset]
		for axis := len(shape) - 1; axis >= 0; axis-- {
			index[axis]++
			offset += strides[axis]
			if index[axis] < shape[axis] {
				break
			}
			index[axis] = 0
			offset -= shape[axis] * strides[axis]
		}
	}
	return x.b.known(x.dtype, shape, words)
}

func (x *value) strides() []int { return ir.Shape(x.shape).Strides() }

// reshape takes no -1.
func (x *value) reshape(shape ...int) *value {
	if sizeOf(shape) != x.size() {
		refuse("%v does not fit the shape %v", x, shape)
	}
	if x.isKnown() {
		return x.b.known(x.dtype, shape, x.words)
	}
	return x.derive(x.plain().Reshape(shape...), nil)
}

// flatten makes a matrix whose rows are the axes before some one.
func (x *value) flatten(axis int) *value {
	return x.reshape(sizeOf(x.shape[:axis]), sizeOf(x.shape[axis:]))
}

// transpose makes axis i of the result of axis perm[i].
func (x *value) transpose(perm ...int) *value {
	if !slices.Equal(slices.Sorted(slices.Values(perm)), upTo(x.rank())) {
		refuse("%v is not an order of the axes of %v", perm, x)
	}
	switch {
	case slices.IsSorted(perm):
		return x
	case x.isKnown():
		return x.view(pick(x.shape, perm), 0, pick(x.strides(), perm))
	}
	return x.derive(x.array, mapSlice(x.order, func(axis int) int { return slices.Index(perm, axis) }))
}

// moveAxis keeps the other axes in their order.
func (x *value) moveAxis(from, to int) *value {
	return x.transpose(slices.Insert(without(upTo(x.rank()), from), to, from)...)
}

// splitAxis puts some axes in the place of one, and moves nothing.
func (x *value) splitAxis(axis int, lengths ...int) *value {
	shape := replaced(x.shape, axis, lengths...)
	if x.isKnown() || sizeOf(shape) != x.size() {
		return x.reshape(shape...)
	}
	order := []int{}
	for _, old := range x.order {
		switch {
		case old < axis:
			order = append(order, old)
		case old > axis:
			order = append(order, old+len(lengths)-1)
		default:
			order = append(order, steps(axis, 1, len(lengths))...)
		}
	}
	return x.derive(x.array.Reshape(pick(shape, order)...), order)
}

// mergeAxes makes one axis of an axis and the next.
func (x *value) mergeAxes(axis int) *value {
	shape := slices.Concat(x.shape[:axis], []int{x.shape[axis] * x.shape[axis+1]}, x.shape[axis+2:])
	if x.isKnown() {
		return x.reshape(shape...)
	}
	others := without(x.order, axis+1)
	array := x.in(slices.Insert(slices.Clone(others), slices.Index(others, axis)+1, axis+1))
	for i, old := range others {
		if old > axis {
			others[i]--
		}
	}
	return x.derive(array.Reshape(pick(shape, others)...), others)
}

// squeeze removes some axes of length 1.
func (x *value) squeeze(axes ...int) *value {
	for _, axis := range slices.Backward(slices.Sorted(slices.Values(axes))) {
		if x.shape[axis] != 1 {
			refuse("axis %d of %v is not of length 1", axis, x)
		}
		x = x.splitAxis(axis)
	}
	return x
}

// unsqueeze gives the result axes of length 1 at some places.
func (x *value) unsqueeze(axes ...int) *value {
	for _, axis := range slices.Sorted(slices.Values(axes)) {
		switch {
		case x.rank() == 0:
			x = x.reshape(1)
		case axis == 0:
			x = x.splitAxis(0, 1, x.shape[0])
		default:
			x = x.splitAxis(axis-1, x.shape[axis-1], 1)
		}
	}
	return x
}

// raised has leading axes of length 1, up to some rank.
func (x *value) raised(rank int) *value { return x.unsqueeze(upTo(max(0, rank-x.rank()))...) }

// along shapes a vector so that it broadcasts along one axis of so many.
func (x *value) along(axis, rank int) *value {
	return x.reshape(replaced(ones(rank), axis, x.size())...)
}

// broadcast repeats x to fill a shape.
func (x *value) broadcast(shape ...int) *value {
	if !slices.Equal(broadcastShape(x.shape, shape), shape) {
		refuse("%v does not broadcast to %v", x, shape)
	}
	if sizeOf(shape) == 0 {
		return x.b.known(x.dtype, shape, nil)
	}
	x = x.raised(len(shape))
	switch {
	case x.isKnown() && slices.Equal(x.shape, shape):
		return x
	case x.b.folds(shape, x):
		strides := x.strides()
		for axis, d := range x.shape {
			strides[axis] *= min(1, d-1)
		}
		return x.view(shape, 0, strides)
	case x.dtype.isInteger():
		return x.derive(x.in(x.order).BroadcastInt(pick(shape, x.order)...), x.order)
	}
	return x.derive(x.in(x.order).Broadcast(pick(shape, x.order)...), x.order)
}

// filled is an array of one number.
func (b *builder) filled(t *dtype, number float64, shape ...int) *value {
	if sizeOf(shape) == 0 {
		return b.known(t, shape, nil)
	}
	return b.scalar(t, number).unfolded().broadcast(shape...)
}

// iota is the int32 vector 0, 1, ... n-1.
func (b *builder) iota(n int) *value {
	if n == 0 || b.mustFold() {
		return b.integers(int32Type, upTo(b.spend(n)))
	}
	return b.fromDevice(int32Type, b.graph().IotaInt(n), nil)
}

// repeat has each element of an axis so many times in a row.
func (x *value) repeat(axis, times int) *value {
	x = x.unsqueeze(axis + 1)
	return x.broadcast(replaced(x.shape, axis+1, times)...).mergeAxes(axis)
}

// slice keeps the indices [from, to) of an axis.
func (x *value) slice(axis, from, to int) *value {
	if from < 0 || from > to || to > x.shape[axis] {
		refuse("[%d, %d) is not a part of axis %d of %v", from, to, axis, x)
	}
	shape := replaced(x.shape, axis, to-from)
	switch {
	case from == to:
		return x.b.known(x.dtype, shape, nil)
	case to-from == x.shape[axis]:
		return x
	case x.isKnown():
		return x.view(shape, from*x.strides()[axis], x.strides())
	}
	return x.derive(x.array.Slice(slices.Index(x.order, axis), from, to), x.order)
}

// at is one index of an axis, which it removes.
func (x *value) at(axis, index int) *value { return x.slice(axis, index, index+1).squeeze(axis) }

// stride keeps count indices of an axis, which lie a step apart.
func (x *value) stride(axis, first, step, count int) *value {
	switch {
	case count == 0:
		return x.slice(axis, 0, 0)
	case step == 1 || count == 1:
		return x.slice(axis, first, first+count)
	case step > 1 && x.shape[axis]%step == 0:
		return x.splitAxis(axis, x.shape[axis]/step, step).at(axis+1, first%step).slice(axis, first/step, first/step+count)
	}
	return x.take(axis, steps(first, step, x.b.spend(count)))
}

func (x *value) reverse(axis int) *value { return x.stride(axis, x.shape[axis]-1, -1, x.shape[axis]) }

// take keeps some indices of an axis, all of which must be in it.
func (x *value) take(axis int, indices []int) *value {
	return x.moveAxis(axis, 0).gather(x.b.integers(int32Type, indices)).moveAxis(0, axis).storedAs(x.order)
}

// gather looks up indices along the first axis. One that is outside it gives zeros.
func (x *value) gather(index *value) *value {
	rows := x.dim(0)
	shape := slices.Concat(index.shape, x.shape[1:])
	if sizeOf(shape) == 0 {
		return x.b.known(x.dtype, shape, nil)
	}
	if !x.b.folds(shape, x, index) {
		// Only the first axis need be in its place.
		stored := append([]int{0}, without(x.order, 0)...)
		order := append(upTo(index.rank()), mapSlice(stored[1:], func(axis int) int { return axis + index.rank() - 1 })...)
		return x.derive(x.in(stored).Gather(index.plain()), order).dependingOn(index)
	}
	words := make([]word, x.b.spend(sizeOf(shape)))
	width := sizeOf(x.shape[1:])
	for i, row := range index.ints() {
		if row >= 0 && row < rows {
			copy(words[i*width:], x.words[row*width:][:width])
		}
	}
	return x.b.known(x.dtype, shape, words)
}

// concat joins values along an axis.
func concat(axis int, parts ...*value) *value {
	first := parts[0]
	t := sameType(parts...)
	length := 0
	for _, part := range parts {
		if part.rank() != first.rank() || !slices.Equal(replaced(part.shape, axis), replaced(first.shape, axis)) {
			refuse("%v and %v may differ only in axis %d", first, part, axis)
		}
		length += part.shape[axis]
	}
	shape := replaced(first.shape, axis, length)
	if sizeOf(shape) == 0 {
		return first.b.known(t, shape, nil)
	}
	parts = slices.DeleteFunc(slices.Clone(parts), func(part *value) bool { return part.size() == 0 })
	if !first.b.folds(shape, parts...) {
		lead := leader(first.rank(), parts)
		arrays := mapSlice(parts, func(part *value) engine.Value { return part.in(lead.order) })
		y := lead.derive(engine.Concat(slices.Index(lead.order, axis), arrays...), lead.order)
		return y.dependingOn(parts...)
	}
	words := make([]word, 0, first.b.spend(sizeOf(shape)))
	rows := sizeOf(shape[:axis])
	for row := range rows {
		for _, part := range parts {
			width := len(part.words) / rows
			words = append(words, part.words[row*width:][:width]...)
		}
	}
	return first.b.known(t, shape, words)
}

// stack joins values along a new axis.
func stack(axis int, parts ...*value) *value {
	return concat(axis, mapSlice(parts, func(part *value) *value { return part.unsqueeze(axis) })...)
}

// pad lengthens an axis with copies of a scalar. A negative count shortens it.
func (x *value) pad(axis, before, after int, fill *value) *value {
	x = x.slice(axis, max(0, -before), x.shape[axis]-max(0, -after))
	if before <= 0 && after <= 0 {
		return x
	}
	if !x.isKnown() {
		fill = fill.unfolded()
	}
	margin := func(count int) *value {
		shape := replaced(x.shape, axis, max(0, count))
		if x.isKnown() || count <= 0 {
			return fill.broadcast(shape...)
		}
		// Filling it in x's order spares a transpose.
		return x.derive(fill.broadcast(pick(shape, x.order)...).plain(), x.order)
	}
	return concat(axis, margin(before), x, margin(after))
}
