package onnx

import (
	"math"
	"slices"
)

func init() {
	first, second := []int{0}, []int{1}
	operators["Constant"] = operator{attributes: "value value_float value_floats value_int value_ints", folds: true}
	operators["Shape"] = operator{build: shapeOf, attributes: "start end", shapeOnly: first, folds: true}
	operators["Size"] = operator{
		build:     func(c *call) *value { return c.scalar(int64Type, float64(c.input(0).size())) },
		shapeOnly: first, folds: true,
	}
	operators["ConstantOfShape"] = operator{build: constantOfShape, attributes: "value", known: first, folds: true}
	operators["Range"] = operator{build: rangeOf, attributes: "stash_type", known: []int{0, 1, 2}, folds: true}
	operators["EyeLike"] = operator{build: eyeLike, attributes: "dtype k", shapeOnly: first, folds: true}

	operators["Reshape"] = operator{build: reshape, attributes: "allowzero", known: second, folds: true}
	operators["Flatten"] = operator{build: flatten, attributes: "axis", folds: true}
	operators["Squeeze"] = operator{build: squeeze, attributes: "axes", known: second, folds: true}
	operators["Unsqueeze"] = operator{build: unsqueeze, attributes: "axes", known: second, folds: true}
	operators["Transpose"] = operator{build: transpose, attributes: "perm", folds: true}
	operators["Expand"] = operator{build: expand, known: second, folds: true}
	operators["Tile"] = operator{build: tile, known: second, folds: true}
	operators["DepthToSpace"] = operator{build: depthToSpace, attributes: "blocksize mode"}
	operators["SpaceToDepth"] = operator{build: spaceToDepth, attributes: "blocksize"}
}

// position counts a negative index from the end, and then keeps it within some bounds.
func position(index, length, low, high int) int {
	if index < 0 {
		index += length
	}
	return max(low, min(index, high))
}

func shapeOf(c *call) *value {
	shape := c.input(0).shape
	rank := len(shape)
	start := position(c.int("start", 0), rank, 0, rank)
	end := position(c.int("end", rank), rank, start, rank)
	return c.integers(int64Type, shape[start:end])
}

func constantOfShape(c *call) *value {
	fill := c.scalar(float32Type, 0)
	if given := c.n.tensors["value"]; given != nil {
		fill = c.constant(given).only()
	}
	return fill.unfolded().broadcast(c.input(0).ints()...)
}

func rangeOf(c *call) *value {
	start, limit, delta := c.input(0).only(), c.input(1).only(), c.input(2).only()
	t := sameType(start, limit, delta)
	count := math.Ceil((limit.number() - start.number()) / delta.number())
	if delta.number() == 0 || !(count < math.MaxInt32) {
		refuse("the range from %v to %v by %v is too long", start.number(), limit.number(), delta.number())
	}
	return c.iota(int(max(0, count))).cast(t).mul(delta).add(start)
}

// diagonals gives each element of a matrix its column less its row.
func (b *builder) diagonals(rows, columns int) *value {
	return b.iota(columns).sub(b.iota(rows).along(0, 2))
}

func eyeLike(c *call) *value {
	x := c.input(0)
	if x.rank() != 2 {
		refuse("%v is not a matrix", x)
	}
	t := x.dtype
	if c.has("dtype") {
		t = dtypeOf(c.int("dtype", 0))
	}
	return c.diagonals(x.shape[0], x.shape[1]).equal(c.scalar(int32Type, float64(c.int("k", 0)))).cast(t)
}

func reshape(c *call) *value {
	x, shape := c.input(0), c.input(1).ints()
	for axis, d := range shape {
		if d == 0 && !c.flag("allowzero") {
			shape[axis] = x.dim(axis)
		}
	}
	if c.hasStandInBatch(x) && len(shape) > 0 && shape[0] == 1 {
		shape[0] = c.batch
	}
	if free := slices.Index(shape, -1); free >= 0 {
		shape[free] = x.size() / max(1, sizeOf(replaced(shape, free)))
	}
	return x.reshape(shape...)
}

func flatten(c *call) *value {
	x, axis := c.input(0), c.int("axis", 1)
	if axis != x.rank() {
		axis = x.axis(axis)
	}
	return x.flatten(axis)
}

func squeeze(c *call) *value {
	x := c.input(0)
	axes := axesOf(c.list("axes", 1), x.rank())
	if axes == nil {
		axes = slices.DeleteFunc(upTo(x.rank()), func(axis int) bool { return x.shape[axis] != 1 })
	}
	return x.squeeze(axes...)
}

func unsqueeze(c *call) *value {
	x, axes := c.input(0), c.list("axes", 1)
	if len(axes) > maxRank {
		refuse("it adds more than %d axes", maxRank)
	}
	return x.unsqueeze(axesOf(axes, x.rank()+len(axes))...)
}

func transpose(c *call) *value {
	x := c.input(0)
	if c.has("perm") {
		return x.transpose(c.ints("perm")...)
	}
	return x.transpose(steps(x.rank()-1, -1, x.rank())...)
}

func expand(c *call) *value {
	x := c.input(0)
	return x.unfolded().broadcast(broadcastShape(x.shape, c.input(1).ints())...)
}

func tile(c *call) *value {
	x, repeats := c.input(0).unfolded(), c.input(1).ints()
	if len(repeats) != x.rank() {
		refuse("%v does not have a number for each axis of %v", repeats, x)
	}
	for axis, times := range repeats {
		// The first axis may be the batch, and the calls must not depend on its size.
		if times != 1 || axis == 0 {
			x = x.unsqueeze(axis)
			x = x.broadcast(replaced(x.shape, axis, times)...).mergeAxes(axis)
		}
	}
	return x
}

func depthToSpace(c *call) *value {
	x, block := c.input(0), c.count("blocksize")
	if x.rank() != 4 {
		refuse("%v is not images", x)
	}
	channels := x.shape[1] / (block * block)
	// Both become [N,C,H,block,W,block].
	if c.choice("mode", "DCR", "CRD") == "DCR" {
		x = x.splitAxis(1, block, block, channels).transpose(0, 3, 4, 1, 5, 2)
	} else {
		x = x.splitAxis(1, channels, block, block).transpose(0, 1, 4, 2, 5, 3)
	}
	return x.storedAs(channelsLast(6)).mergeAxes(4).mergeAxes(2)
}

func spaceToDepth(c *call) *value {
	x, block := c.input(0), c.count("blocksize")
	if x.rank() != 4 {
		refuse("%v is not images", x)
	}
	x = x.splitAxis(3, x.shape[3]/block, block).splitAxis(2, x.shape[2]/block, block).transpose(0, 3, 5, 1, 2, 4)
	return x.storedAs([]int{0, 4, 5, 1, 2, 3}).mergeAxes(2).mergeAxes(1)
}
