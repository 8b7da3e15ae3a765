package onnx

import (
	"math"
	"slices"

	"github.com/origo/origo/engine"
)

func init() {
	const attributes = "auto_pad ceil_mode dilations kernel_shape pads strides"
	operators["MaxPool"] = operator{build: maxPool, attributes: attributes + " storage_order"}
	operators["AveragePool"] = operator{build: averagePool, attributes: attributes + " count_include_pad"}
	operators["LpPool"] = operator{build: lpPool, attributes: attributes + " p"}
	global := func(f func(x *value, axes []int) *value) operator {
		return operator{build: func(c *call) *value { return f(c.floats(0, 3, 4, 5), spatialAxes(c.input(0))) }}
	}
	operators["GlobalMaxPool"] = global((*value).largest)
	operators["GlobalAveragePool"] = global((*value).mean)
}

// poolSlides gives a pooling's window as it is stated, and with the further padding of ceil_mode.
func (c *call) poolSlides(x *value) (stated, slides []slide) {
	kernel := c.ints("kernel_shape")
	if sizeOf(kernel) > maxTaps {
		refuse("its window has more than %d elements", maxTaps)
	}
	stated = c.slides(x, kernel)
	slides = slices.Clone(stated)
	for i, s := range stated {
		if max(s.before, s.after) >= s.span() {
			refuse("a window lies wholly in the padding")
		}
		if !c.flag("ceil_mode") {
			continue
		}
		// The last window must start before the padding at the end does.
		last := min(ceilDiv(s.before+s.length+s.after-s.span(), s.stride), (s.before+s.length-1)/s.stride)
		slides[i].after = max(s.after, last*s.stride+s.span()-s.before-s.length)
	}
	return stated, slides
}

func maxPool(c *call) *value {
	x := c.floats(0, 3, 4, 5)
	_, slides := c.poolSlides(x)
	x = x.storedAs(channelsLast(x.rank()))
	never := x.like(math.Inf(-1))
	if len(slides) > 2 || slices.ContainsFunc(slides, func(s slide) bool { return s.dilation > 1 }) {
		for i, s := range slides {
			x = combine((*value).max, s.tapsOf(x, 2+i, never))
		}
		return x
	}
	if len(slides) == 1 {
		return x.unsqueeze(2).maxPool(slide{length: 1, taps: 1, stride: 1, dilation: 1}, slides[0]).squeeze(2)
	}
	return x.maxPool(slides[0], slides[1])
}

// maxPool pads by itself where the engine cannot, which pads both ends alike and by at most half a window.
func (x *value) maxPool(down, across slide) *value {
	opts := engine.PoolOptions{Width: across.taps}
	for i, s := range []slide{down, across} {
		even := s
		even.after = s.before
		if 2*s.before > s.taps || s.length+2*s.before < s.taps || even.outputs() != s.outputs() {
			x = x.pad(2+i, s.before, s.after, x.like(math.Inf(-1)))
			even.before = 0
		}
		opts.Strides = append(opts.Strides, s.stride)
		opts.Pads = append(opts.Pads, even.before)
	}
	order := channelsLast(4)
	return x.derive(x.in(order).MaxPool(down.taps, opts), order)
}

// windowSums adds up each window.
func (x *value) windowSums(slides []slide) *value {
	if slices.ContainsFunc(slides, func(s slide) bool { return s.stride != s.taps || s.dilation > 1 }) {
		channels := x.shape[1]
		shape := append([]int{channels, 1}, mapSlice(slides, func(s slide) int { return s.taps })...)
		return x.convolve(x.b.filled(x.dtype, 1, shape...), slides, channels)
	}
	for i, s := range slides {
		axis, count := 2+i, s.outputs()
		tiles := x.pad(axis, s.before, count*s.taps-s.before-s.length, x.like(0)).splitAxis(axis, count, s.taps)
		x = tiles.sum([]int{axis + 1}).squeeze(axis + 1)
	}
	return x
}

func averagePool(c *call) *value {
	x := c.floats(0, 3, 4, 5)
	stated, slides := c.poolSlides(x)
	shares := x.like(1)
	for i, s := range slides {
		from, to := 0, s.length
		if c.flag("count_include_pad") {
			from, to = -stated[i].before, s.length+stated[i].after
		}
		share := make([]float64, c.spend(s.outputs()))
		for output := range share {
			start := output*s.stride - s.before
			first := ceilDiv(max(0, from-start), s.dilation)
			end := min(s.taps, ceilDiv(to-start, s.dilation))
			share[output] = 1 / float64(max(1, end-first))
		}
		if slices.Min(share) == slices.Max(share) {
			share = share[:1]
		}
		shares = shares.mul(c.numbers(x.dtype, share).along(2+i, x.rank()))
	}
	return x.windowSums(slides).mul(shares)
}

func lpPool(c *call) *value {
	x, p := c.floats(0, 3, 4, 5), float64(c.int("p", 2))
	_, slides := c.poolSlides(x)
	return x.abs().pow(x.like(p)).windowSums(slides).pow(x.like(1 / p))
}
