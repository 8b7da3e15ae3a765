package onnx

import (
	"cmp"
	"slices"

	"github.com/origo/origo/engine"
)

func init() {
	const argAttributes = "axis keepdims select_last_index"
	operators["ArgMax"] = operator{build: func(c *call) *value { return argBest(c, true) }, attributes: argAttributes, folds: true}
	operators["ArgMin"] = operator{build: func(c *call) *value { return argBest(c, false) }, attributes: argAttributes, folds: true}
	operators["TopK"] = operator{build: topK, attributes: "axis k largest sorted", known: []int{1}, folds: true}
	operators["Softmax"] = rowOperator(engine.Value.Softmax)
	operators["LogSoftmax"] = rowOperator(engine.Value.LogSoftmax)
	operators["Hardmax"] = rowOperator(func(x engine.Value) engine.Value { return x.ArgMax().OneHot(x.Dim(-1)) })
}

// rowOperator works along one axis. Before opset 13, that is all the axes from one on.
func rowOperator(f func(engine.Value) engine.Value) operator {
	alongAxis := func(x *value, axis int) *value {
		order := x.orderEndingIn(axis)
		return x.derive(f(x.in(order)), order)
	}
	return operator{attributes: "axis", build: func(c *call) *value {
		x := c.floats(0)
		if c.opset() >= 13 {
			return alongAxis(x, x.axis(c.int("axis", -1)))
		}
		return alongAxis(x.flatten(x.axis(c.int("axis", 1))), 1).reshape(x.shape...)
	}}
}

// best gives the k largest or smallest elements along an axis, and their indices. Of equal ones the earlier comes first.
func (x *value) best(axis, k int, isLargest bool) (values, indices *value) {
	if k < 0 || k > x.shape[axis] {
		refuse("%v does not have %d elements along axis %d", x, k, axis)
	}
	shape := replaced(x.shape, axis, k)
	switch {
	case sizeOf(shape) == 0:
		return x.b.known(x.dtype, shape, nil), x.b.known(int64Type, shape, nil)
	case x.isKnown():
		return x.bestOnHost(axis, k, isLargest)
	}
	order := x.orderEndingIn(axis)
	keys := x.in(order).ToFloat32()
	if x.dtype.isInteger() {
		x.b.forbidOnDevice(x.b.g.Const(maxExactFloat-1).Less(keys.Abs()), "it ranks integers of 2^24 or more, which float32 does not tell apart")
	}
	if !isLargest {
		keys = keys.Scale(-1)
	}
	_, places := keys.TopK(k)
	return x.derive(x.in(order).GatherLast(places), order), x.b.fromDevice(int64Type, places, order).dependingOn(x)
}

func (x *value) bestOnHost(axis, k int, isLargest bool) (values, indices *value) {
	last := x.rank() - 1
	rows := x.moveAxis(axis, last)
	x.b.spend(rows.size())
	var kept, places []word
	for row := range slices.Chunk(rows.words, x.shape[axis]) {
		ranking := upTo(len(row))
		slices.SortStableFunc(ranking, func(i, j int) int {
			if isLargest {
				i, j = j, i
			}
			if x.dtype.isFloat {
				return cmp.Compare(row[i].float(), row[j].float())
			}
			return cmp.Compare(row[i], row[j])
		})
		for _, i := range ranking[:k] {
			kept = append(kept, row[i])
			places = append(places, word(i))
		}
	}
	shape := replaced(rows.shape, last, k)
	return x.b.known(x.dtype, shape, kept).moveAxis(last, axis), x.b.known(int64Type, shape, places).moveAxis(last, axis)
}

func argBest(c *call, isLargest bool) *value {
	x := c.input(0)
	axis := x.axis(c.int("axis", 0))
	if !c.flag("select_last_index") {
		_, first := x.best(axis, 1, isLargest)
		return c.dropReduced(first, axis)
	}
	_, fromEnd := x.reverse(axis).best(axis, 1, isLargest)
	return c.dropReduced(fromEnd.like(float64(x.shape[axis]-1)).sub(fromEnd), axis)
}

func topK(c *call) *value {
	x, k := c.input(0), c.int("k", -1)
	if c.opset() >= 10 {
		k = c.input(1).int()
	}
	values, indices := x.best(x.axis(c.int("axis", -1)), k, c.int("largest", 1) != 0)
	c.give(1, indices)
	return values
}
