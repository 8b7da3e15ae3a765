package onnx

import "slices"

func init() {
	operators["Slice"] = operator{build: slice, attributes: "starts ends axes", known: []int{1, 2, 3, 4}, folds: true}
	operators["Split"] = operator{build: split, attributes: "axis split num_outputs", known: []int{1}, folds: true}
	operators["Concat"] = operator{
		build:      func(c *call) *value { return concat(c.input(0).axis(c.int("axis", maxRank)), c.all()...) },
		attributes: "axis", folds: true,
	}
	operators["Pad"] = operator{build: pad, attributes: "mode pads value", known: []int{1, 3}, folds: true}
	operators["Trilu"] = operator{build: trilu, attributes: "upper", known: []int{1}, folds: true}
}

// axesOrFirst resolves a list of axes, which by default is the first so many.
func axesOrFirst(axes []int, count, rank int) []int {
	if len(axes) == 0 {
		axes = upTo(count)
	}
	return axesOf(axes, rank)
}

func slice(c *call) *value {
	x, starts, ends, strides := c.input(0), c.list("starts", 1), c.list("ends", 2), c.list("steps", 4)
	axes := axesOrFirst(c.list("axes", 3), len(starts), x.rank())
	if len(strides) == 0 {
		strides = ones(len(axes))
	}
	if len(starts) != len(axes) || len(ends) != len(axes) || len(strides) != len(axes) || slices.Contains(strides, 0) {
		refuse("it needs a start, an end and a step other than 0 for each axis")
	}
	for i, axis := range axes {
		length, step := x.shape[axis], strides[i]
		if step > 0 {
			first := position(starts[i], length, 0, length)
			x = x.stride(axis, first, step, ceilDiv(position(ends[i], length, first, length)-first, step))
		} else if length > 0 {
			first := position(starts[i], length, 0, length-1)
			x = x.stride(axis, first, step, ceilDiv(first-position(ends[i], length, -1, first), -step))
		}
	}
	return x
}

func split(c *call) *value {
	x, lengths, parts := c.input(0), c.list("split", 1), len(c.outputs)
	axis := x.axis(c.int("axis", 0))
	total := x.shape[axis]
	if len(lengths) == 0 {
		each := ceilDiv(total, parts)
		lengths = append(slices.Repeat([]int{each}, parts-1), total-each*(parts-1))
	}
	from := 0
	for i, length := range lengths {
		c.give(i, x.slice(axis, from, from+length))
		from += length
	}
	if from != total || len(lengths) != parts || c.int("num_outputs", parts) != parts {
		refuse("it cannot make %d parts of %v with the lengths %v", parts, x, lengths)
	}
	return c.outputs[0]
}

func pad(c *call) *value {
	x, pads := c.input(0), c.list("pads", 1)
	axes := axesOrFirst(c.list("axes", 3), x.rank(), x.rank())
	if len(pads) != 2*len(axes) {
		refuse("%v is not two numbers for each of %d axes", pads, len(axes))
	}
	fill := x.like(c.float("value", 0))
	if given := c.optional(2); given != nil && given.size() > 0 {
		fill = given.only()
	}
	mode := c.choice("mode", "constant", "reflect", "edge", "wrap")
	for i, axis := range axes {
		before, after := pads[i], pads[i+len(axes)]
		if mode == "constant" {
			x = x.pad(axis, before, after, fill)
			continue
		}
		x = x.pad(axis, min(0, before), min(0, after), fill)
		length := x.shape[axis]
		margin := func(first, count int) *value {
			return x.take(axis, mapSlice(steps(first, 1, c.spend(max(0, count))), func(i int) int { return paddingSource(mode, i, length) }))
		}
		x = concat(axis, margin(-before, before), x, margin(length, after))
	}
	return x
}

// paddingSource is the index that one outside an axis copies.
func paddingSource(mode string, i, length int) int {
	switch {
	case length == 0:
		refuse("an empty axis has nothing to pad it with")
	case mode == "edge" || length == 1:
		return max(0, min(i, length-1))
	case mode == "wrap":
		return (i%length + length) % length
	}
	period := 2 * (length - 1)
	i = max(i, -i) % period
	return min(i, period-i)
}

func trilu(c *call) *value {
	x, k := c.input(0), c.scalar(int32Type, 0)
	if given := c.optional(1); given != nil {
		k = k.like(float64(given.int()))
	}
	diagonals := c.diagonals(x.dim(-2), x.dim(-1))
	if c.int("upper", 1) != 0 {
		return where(diagonals.less(k), x.like(0), x)
	}
	return where(k.less(diagonals), x.like(0), x)
}
