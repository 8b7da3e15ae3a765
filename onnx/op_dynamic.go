package onnx

import (
	"cmp"
	"math"
	"slices"
)

// The shapes of these ops' results depend on their data. They run on the host, after the
// device if that data depends on the model's inputs.

func init() {
	operators["NonZero"] = operator{build: nonZero, isDynamic: true, folds: true}
	operators["Compress"] = operator{build: compress, attributes: "axis", isDynamic: true, folds: true}
	operators["NonMaxSuppression"] = operator{build: suppress, attributes: "center_point_box", isDynamic: true, folds: true}
}

// truePlaces lists where, in row-major order, x is not zero.
func (x *value) truePlaces() (places []int) {
	for i, w := range x.elements() {
		if x.dtype.number(w) != 0 {
			places = append(places, i)
		}
	}
	return places
}

func nonZero(c *call) *value {
	x := c.input(0)
	if x.rank() == 0 {
		refuse("it is not imported for a scalar")
	}
	places := x.truePlaces()
	var coordinates []*value
	for axis, stride := range x.strides() {
		coordinates = append(coordinates, c.integers(int64Type, mapSlice(places, func(i int) int { return i / stride % x.shape[axis] })))
	}
	return stack(0, coordinates...)
}

func compress(c *call) *value {
	x := c.input(0)
	if !c.has("axis") {
		x = x.reshape(x.size())
	}
	axis, places := x.axis(c.int("axis", 0)), c.input(1).truePlaces()
	if len(places) > 0 && slices.Max(places) >= x.shape[axis] {
		refuse("the condition is longer than axis %d of %v", axis, x)
	}
	return x.take(axis, places)
}

// A box has its least and greatest coordinate on each axis. It is in float32, as other
// runtimes have it, so that an overlap at the threshold falls the same way.
type box struct{ low, high [2]float32 }

func newBox(numbers []float64, isCentred bool) (b box) {
	for axis := range 2 {
		p, q := float32(numbers[axis]), float32(numbers[2+axis])
		if isCentred {
			p, q = p-q/2, p+q/2
		}
		b.low[axis] = min(p, q)
		b.high[axis] = max(p, q)
	}
	return b
}

func (b box) area() float32 {
	return float32(max(0, b.high[0]-b.low[0]) * max(0, b.high[1]-b.low[1]))
}

// overlap is the intersection over the union, and NaN for two boxes with no area.
func (b box) overlap(other box) float32 {
	var common box
	for axis := range 2 {
		common.low[axis] = max(b.low[axis], other.low[axis])
		common.high[axis] = min(b.high[axis], other.high[axis])
	}
	return common.area() / (b.area() + other.area() - common.area())
}

// maxOverlaps bounds the pairs of boxes that one node compares, to a few seconds.
const maxOverlaps = 1 << 30

func suppress(c *call) *value {
	scores := c.floats(1, 3)
	images, classes, count := scores.shape[0], scores.shape[1], scores.shape[2]
	var boxes []box
	for numbers := range slices.Chunk(c.shaped(0, images, count, 4).floats(), 4) {
		boxes = append(boxes, newBox(numbers, c.flag("center_point_box")))
	}
	most, maxOverlap, minScore := c.setting("", 2, 0), float32(c.setting("", 3, 0)), c.setting("", 4, math.Inf(-1))
	var selected []int
	all, overlaps := scores.floats(), 0
	for row := range min(len(all), images*classes) {
		image, score := row/classes, all[row*count:][:count]
		candidates := slices.DeleteFunc(upTo(count), func(i int) bool { return !(score[i] > minScore) })
		slices.SortStableFunc(candidates, func(i, j int) int { return cmp.Compare(score[j], score[i]) })
		var kept []box
		for _, i := range candidates {
			if float64(len(kept)) >= most {
				break
			}
			overlaps += len(kept)
			if overlaps > maxOverlaps {
				refuse("it compares more than %d pairs of boxes", maxOverlaps)
			}
			b := boxes[image*count+i]
			if !slices.ContainsFunc(kept, func(other box) bool { return b.overlap(other) > maxOverlap }) {
				kept = append(kept, b)
				selected = append(selected, image, row%classes, i)
			}
		}
	}
	return c.integers(int64Type, selected).reshape(len(selected)/3, 3)
}
