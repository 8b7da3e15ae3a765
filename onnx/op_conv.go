package onnx

import "github.com/origo/origo/engine"

func init() {
	const attributes = "auto_pad dilations group kernel_shape pads strides"
	operators["Conv"] = operator{build: conv, attributes: attributes}
	operators["ConvTranspose"] = operator{build: convTranspose, attributes: attributes + " output_padding output_shape"}
}

func convOptions(slides []slide, groups int) engine.ConvOptions {
	opts := engine.ConvOptions{Groups: groups}
	for _, s := range slides {
		opts.Strides = append(opts.Strides, s.stride)
		opts.Dilations = append(opts.Dilations, s.dilation)
		opts.PadBefore = append(opts.PadBefore, s.before)
		opts.PadAfter = append(opts.PadAfter, s.after)
	}
	return opts
}

func (c *call) groups() int {
	if c.has("group") {
		return c.count("group")
	}
	return 1
}

func (c *call) withBias(y *value) *value {
	if c.optional(2) == nil {
		return y
	}
	return y.add(c.perChannel(2, y))
}

func conv(c *call) *value {
	x := c.floats(0, 3, 4, 5)
	filter := c.floats(1, x.rank())
	return c.withBias(x.convolve(filter, c.slides(x, filter.shape[2:]), c.groups()))
}

func (x *value) convolve(filter *value, slides []slide, groups int) *value {
	order := channelsLast(x.rank())
	switch len(slides) {
	case 1:
		return x.derive(x.in(order).Conv1D(filter.plain(), convOptions(slides, groups)), order)
	case 2:
		return x.derive(x.in(order).Conv(filter.plain(), convOptions(slides, groups)), order)
	}
	// A volume is a batch of planes, and each plane of the filter adds its share.
	var shares []*value
	for tap, seen := range slides[0].tapsOf(x.storedAs(order), 2, x.like(0)) {
		planes := seen.moveAxis(2, 1).mergeAxes(0).convolve(filter.at(2, tap), slides[1:], groups)
		shares = append(shares, planes.splitAxis(0, x.shape[0], seen.shape[2]).moveAxis(1, 2))
	}
	return combine((*value).add, shares)
}

func convTranspose(c *call) *value {
	x := c.floats(0, 3, 4)
	filter := c.floats(1, x.rank())
	slides := c.statedSlides(x, filter.shape[2:])
	n := len(slides)
	extra, wanted := c.perAxis("output_padding", n, 0), c.ints("output_shape")
	if len(wanted) != 0 && len(wanted) != n && len(wanted) != x.rank() {
		refuse("the output_shape %v does not fit %v", wanted, x)
	}
	// No input reaches what lies beyond the whole result, so that is zeros.
	beyond := make([]int, n)
	for i := range slides {
		s := &slides[i]
		whole := (s.length-1)*s.stride + s.span()
		length := whole + extra[i] - s.before - s.after
		switch {
		case len(wanted) > 0:
			length = wanted[len(wanted)-n+i]
			s.share(max(0, whole+extra[i]-length), c.autoPad())
		case c.padsToSame() && whole+extra[i] < s.length*s.stride:
			refuse("runtimes disagree on auto_pad where the stride exceeds the kernel: give the pads")
		case c.padsToSame():
			length = s.length * s.stride
			s.share(whole+extra[i]-length, c.autoPad())
		}
		s.after = max(0, whole-s.before-length)
		beyond[i] = max(0, s.before+length-whole)
	}
	transposed := engine.Value.ConvTranspose
	if n == 1 {
		transposed = engine.Value.ConvTranspose1D
	}
	order := channelsLast(x.rank())
	y := x.derive(transposed(x.in(order), filter.plain(), convOptions(slides, c.groups())), order)
	for i, count := range beyond {
		y = y.pad(2+i, 0, count, y.like(0))
	}
	return c.withBias(y)
}
