package onnx

import (
	"math"
	"slices"

	"github.com/origo/origo/engine"
)

func init() {
	reduction := func(name string, f func(x *value, axes []int) *value) {
		operators[name] = operator{
			build:      func(c *call) *value { return reduce(c, f) },
			attributes: "axes keepdims noop_with_empty_axes", known: []int{1}, folds: true,
		}
	}
	reduction("ReduceSum", (*value).sum)
	reduction("ReduceMean", (*value).mean)
	reduction("ReduceMax", (*value).largest)
	reduction("ReduceMin", (*value).smallest)
	reduction("ReduceProd", func(x *value, axes []int) *value { return x.reduceInPairs(axes, (*value).mul, 1) })
	reduction("ReduceL1", func(x *value, axes []int) *value { return x.abs().sum(axes) })
	reduction("ReduceL2", func(x *value, axes []int) *value { return x.mul(x).sum(axes).sqrt() })
	reduction("ReduceSumSquare", func(x *value, axes []int) *value { return x.mul(x).sum(axes) })
	reduction("ReduceLogSum", func(x *value, axes []int) *value { return x.sum(axes).log() })
	reduction("ReduceLogSumExp", logSumExp)

	cumulative := func(name string, f func(x, z *value) *value, identity float64) {
		operators[name] = operator{
			build:      func(c *call) *value { return accumulate(c, f, identity) },
			attributes: "exclusive reverse", known: []int{1}, folds: true,
		}
	}
	cumulative("CumSum", (*value).add, 0)
	cumulative("CumProd", (*value).mul, 1)
}

// reduce applies a reduction, which leaves its axes with a length of 1.
func reduce(c *call, f func(x *value, axes []int) *value) *value {
	x := c.input(0)
	axes := axesOf(c.list("axes", 1), x.rank())
	if axes == nil && !c.flag("noop_with_empty_axes") {
		axes = upTo(x.rank())
	}
	return c.dropReduced(f(x, axes), axes...)
}

func (c *call) dropReduced(y *value, axes ...int) *value {
	if c.int("keepdims", 1) == 0 {
		return y.squeeze(axes...)
	}
	return y
}

func reducedShape(shape, axes []int) []int {
	shape = slices.Clone(shape)
	for _, axis := range axes {
		shape[axis] = 1
	}
	return shape
}

// reduceInPairs halves each axis until one element is left. It serves the host, and keeps integers exact.
func (x *value) reduceInPairs(axes []int, f func(x, z *value) *value, identity float64) *value {
	if x.size() == 0 {
		return x.like(identity).broadcast(reducedShape(x.shape, axes)...)
	}
	for _, axis := range axes {
		for length := x.shape[axis]; length > 1; length = x.shape[axis] {
			half := length / 2
			x = concat(axis, f(x.slice(axis, 0, half), x.slice(axis, half, 2*half)), x.slice(axis, 2*half, length))
		}
	}
	return x
}

// reduceOnDevice takes one of the engine's reductions, if it can serve.
func (x *value) reduceOnDevice(axes []int, f func(x engine.Value, axes ...int) engine.Value) (*value, bool) {
	if x.isKnown() || !x.dtype.isFloat || len(axes) == 0 {
		return nil, false
	}
	stored := mapSlice(axes, func(axis int) int { return slices.Index(x.order, axis) })
	return x.derive(f(x.array, stored...).Reshape(pick(reducedShape(x.shape, axes), x.order)...), x.order), true
}

func (x *value) sum(axes []int) *value {
	if y, ok := x.reduceOnDevice(axes, engine.Value.Sum); ok {
		return y
	}
	return x.reduceInPairs(axes, (*value).add, 0)
}

func (x *value) mean(axes []int) *value {
	count := float64(sizeOf(pick(x.shape, axes)))
	if x.dtype.isFloat {
		return x.sum(axes).scale(1 / count)
	}
	return x.cast(int64Type).sum(axes).div(x.b.scalar(int64Type, count)).cast(x.dtype)
}

func (x *value) largest(axes []int) *value {
	if y, ok := x.reduceOnDevice(axes, engine.Value.ReduceMax); ok {
		return y
	}
	if x.dtype.isFloat {
		return x.reduceInPairs(axes, (*value).max, math.Inf(-1))
	}
	return x.reduceInPairs(axes, (*value).max, float64(x.dtype.low))
}

func (x *value) smallest(axes []int) *value {
	if x.dtype.isFloat {
		return x.neg().largest(axes).neg()
	}
	return x.reduceInPairs(axes, (*value).min, float64(x.dtype.high))
}

func logSumExp(x *value, axes []int) *value {
	// An infinite peak would be subtracted from itself.
	peak := x.largest(axes).max(x.like(-math.MaxFloat32)).min(x.like(math.MaxFloat32))
	return x.sub(peak).exp().sum(axes).log().add(peak)
}

// accumulate is Hillis and Steele's scan: after each pass, an element has taken in twice as many.
func accumulate(c *call, f func(x, z *value) *value, identity float64) *value {
	x := c.input(0)
	axis := x.axis(c.input(1).int())
	fill := x.like(identity)
	delayed := func(x *value, distance int) *value {
		if c.flag("reverse") {
			distance = -distance
		}
		return x.pad(axis, distance, -distance, fill)
	}
	if c.flag("exclusive") && x.size() > 0 {
		x = delayed(x, 1)
	}
	for distance := 1; distance < x.shape[axis]; distance *= 2 {
		x = f(x, delayed(x, distance))
	}
	return x
}
