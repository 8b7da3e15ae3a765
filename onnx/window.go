package onnx

import "slices"

// maxTaps bounds the window of a pooling, whose size costs a file nothing.
const maxTaps = 1 << 16

// A slide is how a window moves along one axis of a convolution's or a pooling's input.
type slide struct {
	length, taps, stride, dilation int
	before, after                  int // the padding
}

func (s slide) span() int { return (s.taps-1)*s.dilation + 1 }

// outputs counts the windows that fit.
func (s slide) outputs() int {
	room := s.before + s.length + s.after - s.span()
	if room < 0 {
		refuse("a window that spans %d does not fit an axis of %d with its padding", s.span(), s.length)
	}
	return room/s.stride + 1
}

// share divides some padding between the two ends. Only SAME_UPPER has the odd one after.
func (s *slide) share(padding int, autoPad string) {
	s.after = padding / 2
	if autoPad == "SAME_UPPER" {
		s.after = padding - padding/2
	}
	s.before = padding - s.after
}

// perAxis is an attribute that has so many numbers, none of them under its default.
func (c *call) perAxis(name string, count, least int) []int {
	list := c.ints(name)
	if len(list) == 0 {
		return slices.Repeat([]int{least}, count)
	}
	if len(list) != count || slices.Min(list) < least {
		refuse("its %s are %v, and must be %d numbers of at least %d", name, list, count, least)
	}
	return list
}

func (c *call) autoPad() string {
	return c.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
}

func (c *call) padsToSame() bool { return c.autoPad() == "SAME_UPPER" || c.autoPad() == "SAME_LOWER" }

// statedSlides reads a node's window, with only the padding that it lists.
func (c *call) statedSlides(x *value, kernel []int) []slide {
	n := x.rank() - 2
	if len(kernel) != n || slices.Min(kernel) < 1 || c.has("kernel_shape") && !slices.Equal(c.ints("kernel_shape"), kernel) {
		refuse("a kernel of %v does not fit %v, or is not the kernel_shape", kernel, x)
	}
	strides, dilations, pads := c.perAxis("strides", n, 1), c.perAxis("dilations", n, 1), c.perAxis("pads", 2*n, 0)
	if c.autoPad() != "NOTSET" && slices.Max(pads) > 0 {
		refuse("it has both pads and auto_pad")
	}
	slides := make([]slide, n)
	for i := range slides {
		slides[i] = slide{x.shape[2+i], kernel[i], strides[i], dilations[i], pads[i], pads[n+i]}
	}
	return slides
}

// slides reads a node's window, and works out the padding that auto_pad asks for.
func (c *call) slides(x *value, kernel []int) []slide {
	slides := c.statedSlides(x, kernel)
	for i, s := range slides {
		if c.padsToSame() {
			slides[i].share(max(0, (ceilDiv(s.length, s.stride)-1)*s.stride+s.span()-s.length), c.autoPad())
		}
	}
	return slides
}

// tapsOf lists, for each tap, what all the windows along an axis see through it.
func (s slide) tapsOf(x *value, axis int, fill *value) (seen []*value) {
	count := s.outputs()
	x = x.pad(axis, s.before, s.after, fill)
	for tap := range s.taps {
		seen = append(seen, x.stride(axis, tap*s.dilation, s.stride, count))
	}
	return seen
}
