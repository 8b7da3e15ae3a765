package onnx

import "slices"

func init() {
	operators["Gather"] = operator{build: gather, attributes: "axis", folds: true}
	operators["GatherElements"] = operator{build: gatherElements, attributes: "axis", folds: true}
	operators["GatherND"] = operator{build: gatherND, attributes: "batch_dims", folds: true}
	operators["Scatter"] = operator{build: scatterElements, attributes: "axis", folds: true}
	operators["ScatterElements"] = operator{build: scatterElements, attributes: "axis reduction", folds: true}
	operators["ScatterND"] = operator{build: scatterND, attributes: "reduction", folds: true}
	operators["OneHot"] = operator{build: oneHot, attributes: "axis", known: []int{1}, folds: true}
}

// within gives int32 indices from 0 into an axis of some length, and forbids those outside it.
func (x *value) within(length int) *value {
	if !x.dtype.isInteger() || x.dtype.low == 0 {
		refuse("its indices %v must be signed integers", x)
	}
	if x.dtype.bytes < 4 {
		x = x.cast(int32Type)
	}
	x.b.forbid(x.less(x.like(float64(-length))).or(x.like(float64(length-1)).less(x)), "an index is out of range")
	x = x.cast(int32Type)
	return where(x.less(x.like(0)), x.shift(float64(length)), x)
}

func gather(c *call) *value {
	x := c.input(0)
	axis := x.axis(c.int("axis", 0))
	index := c.input(1).within(x.shape[axis])
	if index.isKnown() && index.rank() == 0 {
		return x.at(axis, index.int())
	}
	y := x.moveAxis(axis, 0).gather(index)
	r := index.rank()
	return y.transpose(slices.Concat(steps(r, 1, axis), upTo(r), steps(r+axis, 1, x.rank()-axis-1))...)
}

// elementOffsets gives the place in x of the element that each index names along an axis.
func elementOffsets(x, index *value, axis int) *value {
	if index.rank() != x.rank() {
		refuse("%v and its indices %v must have one rank", x, index)
	}
	strides := x.strides()
	offsets := index.within(x.shape[axis]).scale(float64(strides[axis]))
	for _, other := range without(upTo(x.rank()), axis) {
		if index.shape[other] > x.shape[other] {
			refuse("the indices %v reach outside %v", index, x)
		}
		offsets = offsets.add(x.b.iota(index.shape[other]).scale(float64(strides[other])).along(other, x.rank()))
	}
	return offsets
}

func gatherElements(c *call) *value {
	x, index := c.input(0), c.input(1)
	axis := x.axis(c.int("axis", 0))
	if x.isKnown() || index.rank() != x.rank() || !slices.Equal(replaced(x.shape, axis), replaced(index.shape, axis)) {
		return x.reshape(x.size()).gather(elementOffsets(x, index, axis))
	}
	order := x.orderEndingIn(axis)
	return x.derive(x.in(order).GatherLast(index.within(x.shape[axis]).in(order)), order)
}

// sliceRows sees x as a table, and gives the row that each tuple along the last axis of index names.
// The two have their first shared axes in common.
func sliceRows(x, index *value, shared int) (table, rows *value) {
	depth := index.dim(-1)
	if shared < 0 || shared >= index.rank() || depth < 1 || shared+depth > x.rank() || !slices.Equal(x.shape[:shared], index.shape[:shared]) {
		refuse("%v are not indices of %v", index, x)
	}
	rows = x.b.scalar(int32Type, 0)
	if shared > 0 {
		rows = x.b.iota(sizeOf(x.shape[:shared])).reshape(slices.Concat(x.shape[:shared], ones(index.rank()-1-shared))...)
	}
	for i, length := range x.shape[shared:][:depth] {
		rows = rows.scale(float64(length)).add(index.at(index.rank()-1, i).within(length))
	}
	return x.reshape(append([]int{sizeOf(x.shape[:shared+depth])}, x.shape[shared+depth:]...)...), rows
}

func gatherND(c *call) *value {
	table, rows := sliceRows(c.input(0), c.input(1), c.int("batch_dims", 0))
	return table.gather(rows)
}

func scatterElements(c *call) *value {
	x := c.input(0)
	offsets := elementOffsets(x, c.input(1), x.axis(c.int("axis", 0)))
	return scatter(c, x.reshape(x.size()), offsets).reshape(x.shape...)
}

func scatterND(c *call) *value {
	table, rows := sliceRows(c.input(0), c.input(1), 0)
	return scatter(c, table, rows).reshape(c.input(0).shape...)
}

// maxExactFloat is how far float32 counts.
const maxExactFloat = 1 << 24

// scatter puts the node's updates in some rows of a table.
func scatter(c *call, table, rows *value) *value {
	updates, count := c.input(2), rows.size()
	if !slices.Equal(updates.shape, slices.Concat(rows.shape, table.shape[1:])) || count > maxExactFloat {
		refuse("the updates %v do not fit the indices, or are over %d", updates, maxExactFloat)
	}
	if count == 0 {
		return table
	}
	updates = updates.reshape(replaced(table.shape, 0, count)...)
	rows = rows.reshape(count)
	if c.choice("reduction", "none", "add") == "add" {
		return table.add(updates.scatterAdd(rows, table.shape[0]))
	}
	// Each row finds the number of its update, so that a table of any type is served.
	hits := c.filled(float32Type, 1, count).scatterAdd(rows, table.shape[0])
	c.forbid(hits.like(1).less(hits), "two indices name one element, whose value is then undefined")
	sources := c.iota(count).cast(float32Type).scatterAdd(rows, table.shape[0]).cast(int32Type)
	return where(hits.cast(boolType).along(0, table.rank()), updates.gather(sources), table)
}

// scatterAdd adds each row of x to one of so many rows of zeros.
func (x *value) scatterAdd(index *value, rows int) *value {
	if !x.dtype.isFloat {
		refuse("it adds only floats")
	}
	shape := replaced(x.shape, 0, rows)
	if !x.b.folds(shape, x, index) {
		return x.derive(x.plain().ScatterAdd(index.plain(), rows), nil)
	}
	sums := make([]float64, x.b.spend(sizeOf(shape)))
	width := sizeOf(shape[1:])
	for i, row := range index.ints() {
		for j, w := range x.words[i*width:][:width] {
			sums[row*width+j] += w.float()
		}
	}
	return x.b.numbers(x.dtype, sums).reshape(shape...)
}

func oneHot(c *call) *value {
	index, depth, values := c.input(0).cast(int64Type), c.input(1).cast(int64Type).int(), c.input(2).reshape(2)
	axis := axisOf(c.int("axis", -1), index.rank()+1)
	if c.opset() >= 11 {
		index = where(index.less(index.like(0)), index.min(index.like(0)).shift(float64(depth)), index)
	}
	isOn := index.unsqueeze(axis).equal(c.iota(depth).cast(int64Type).along(axis, index.rank()+1))
	return where(isOn, values.at(0, 1), values.at(0, 0))
}
