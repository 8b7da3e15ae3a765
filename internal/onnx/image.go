package onnx

import (
	"math"
	"slices"
)

func init() {
	translations["MaxPool"] = translation{emit: (*translator).maxPool}
	translations["LRN"] = translation{emit: (*translator).lrn}
	translations["Crop"] = translation{emit: (*translator).crop}
}

func (t *translator) maxPool(c *Call) value {
	x := t.in(t.value(c.Args[0]), nchw)
	pooled := t.node("MaxPool", []string{x},
		intsAttribute("kernel_shape", c.int(0), c.int(1)),
		intsAttribute("strides", c.int(2), c.int(3)),
		intsAttribute("pads", c.int(4), c.int(5), c.int(4), c.int(5)))
	return held(pooled, c.Shape, nchw)
}

// lrn normalises along the last axis of any array, where ONNX takes only the channels of images.
func (t *translator) lrn(c *Call) value {
	x, length := t.value(c.Args[0]), c.width()
	if length.grows() {
		return t.refuse(c, "runs across the batch")
	}
	// The rows are usually the pixels of images, or equal groups of their channels.
	images := x.stored
	if len(images) != 4 || slices.ContainsFunc(images[1:], Dim.grows) || images[3].Fixed%length.Fixed != 0 {
		images = []Dim{rows(c.Shape), unit, unit, length}
	}
	planes := pick(images, nchw)
	groups := images[3].Fixed / length.Fixed
	grouped := []Dim{{images[0].Fixed * groups, images[0].PerItem * groups}, length, images[1], images[2]}

	size, k, alpha, beta := c.int(0), c.Floats[0], c.Floats[1], c.Floats[2]
	input := t.shaped(held(t.in(x.as(images...), nchw), images, nchw), grouped)
	// ONNX averages the squares, and the engine adds them.
	output := t.node("LRN", []string{input}, intAttribute("size", size),
		floatAttribute("bias", k), floatAttribute("alpha", alpha*float64(size)), floatAttribute("beta", beta))
	return held(t.shaped(held(output, grouped, natural(4)), planes), images, nchw).as(c.Shape...)
}

// rows counts the rows along the last axis of a shape.
func rows(shape []Dim) Dim {
	count := unit
	for _, d := range shape[:len(shape)-1] {
		count = Dim{count.Fixed * d.Fixed, count.Fixed*d.PerItem + count.PerItem*d.Fixed}
	}
	return count
}

func (t *translator) crop(c *Call) value {
	place := c.Args[1]
	if place.Op == "Broadcast" {
		place = place.Args[0]
	}
	if place.Op != Constant || len(place.Shape) > 0 && rows(place.Shape) != unit {
		return t.refuse(c, "cuts each image at a place of its own")
	}
	x, images := t.in(t.value(c.Args[0]), nchw), c.Args[0].Shape
	at := func(i int) int { return int(place.Values[i%len(place.Values)]) }
	top, left, mirror, height, width := at(0), at(1), at(2) == 1, c.int(0), c.int(1)
	above, below := max(0, -top), max(0, top+height-images[1].Fixed)
	before, after := max(0, -left), max(0, left+width-images[2].Fixed)
	if max(above, below, before, after) > 0 {
		x = t.op("Pad", x, t.ints(0, 0, above, before, 0, 0, below, after))
		top += above
		left += before
	}
	from, to, step := left, left+width, 1
	if mirror {
		from, to, step = to-1, from-1, -1
	}
	if to < 0 {
		// To ONNX, -1 is the last column and not the one before the first.
		to = math.MinInt32
	}
	return held(t.op("Slice", x, t.ints(top, from), t.ints(top+height, to), t.ints(2, 3), t.ints(1, step)), c.Shape, nchw)
}
