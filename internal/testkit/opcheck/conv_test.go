package opcheck

import (
	"flag"
	"math/rand/v2"
	"testing"

	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
)

// The CPU chooses among several methods by shape, so this tries shapes on every side of its rules.
func TestConvolutionsOfRandomShapes(t *testing.T) {
	testdevice.SkipUnlessCPU(t)
	d, random := testdevice.CPU(t, 3), rand.New(rand.NewPCG(7, 8))
	for i := range 40 {
		height, width := 1+random.IntN(6), 1+random.IntN(6)
		o := engine.ConvOptions{Stride: 1 + random.IntN(4), Pad: random.IntN(4), Groups: 1 + random.IntN(2)}
		if i%2 == 0 {
			height, width, o.Stride = 3, 3, 1
		}
		image := []int{1 + random.IntN(10), height + random.IntN(8), width + random.IntN(8), o.Groups * (1 + random.IntN(18))}
		outputs := o.Groups * (1 + random.IntN(18))
		checkConvolution(t, d, image, outputs, height, width, o)
	}
}

// A GPU copies as many channels at a time as divide a group's, and splits a strided input
// gradient into lattices. A stride may exceed the window or the image, and so may the padding.
func TestConvolutionsOfRandomAlignments(t *testing.T) {
	d, random := testdevice.Open(t), rand.New(rand.NewPCG(9, 10))
	channels := func(groups int) int { return groups * (1 + random.IntN(3)) << random.IntN(4) }
	for range 24 {
		height, width := 1+random.IntN(5), 1+random.IntN(5)
		o := engine.ConvOptions{Stride: 1 + random.IntN(4), Pad: random.IntN(4), Groups: 1 + random.IntN(3)}
		pixels := func(taps int) int { return max(1, taps-2*o.Pad) + random.IntN(8) }
		image := []int{1 + random.IntN(3), pixels(height), pixels(width), channels(o.Groups)}
		checkConvolution(t, d, image, channels(o.Groups), height, width, o)
	}
}

// The CPU takes these gradients from the winners' patches alone. Coarse values make sums exact, so ties fall alike.
func TestPooledConvolutionsOfRandomShapes(t *testing.T) {
	d, random := testdevice.CPU(t, 3), rand.New(rand.NewPCG(11, 12))
	for trial := range 40 {
		between := func(least, most int) int { return least + random.IntN(most-least+1) }
		channels, outputs := between(1, 7), between(1, 9)
		conv := engine.ConvOptions{Strides: []int{between(1, 2), between(1, 2)}, Pad: between(0, 2), Dilations: []int{between(1, 2), 1}}
		pool := engine.PoolOptions{Width: between(2, 3), Strides: []int{between(2, 3), between(2, 4)}, Pads: []int{between(0, 1), between(0, 1)}}
		size := between(2, 3)
		image := coarse(between(1, 5), between(14, 25), between(11, 20+100*(trial%2)), channels)
		c := forward("", func(g graph, in values) values {
			y := in[0].Conv(in[1], conv).Add(in[2])
			if trial%4 != 0 {
				y = y.ReLU()
			}
			y = y.MaxPool(size, pool)
			return append(engine.Grad(weigh(g, values{y}), in[trial%3/2:]...), y)
		}, image, coarse(outputs, channels, between(1, 5), between(1, 5)), coarse(outputs))
		if err := c.Check(d); err != nil {
			t.Errorf("trial %d, %+v and %+v: %v", trial, conv, pool, err)
		}
	}
}

var trials = flag.Int("trials", 16, "how many random forms of convolution and of batched matmul to check")

func TestConvolutionsOfRandomForms(t *testing.T) {
	d, random := testdevice.Open(t), rand.New(rand.NewPCG(13, 14))
	for trial := range *trials {
		c := randomConvolution(random, 1+trial%2, trial%4 >= 2)
		if err := c.Check(d); err != nil {
			t.Errorf("%s: %v", c.Name, err)
		}
	}
}

// randomConvolution slides along so many axes, with options of its own for each. One in three is depthwise.
func randomConvolution(random *rand.Rand, axes int, isTransposed bool) Case {
	o := engine.ConvOptions{Groups: 1 + random.IntN(2)}
	channels := o.Groups * (1 + random.IntN(9))
	outputs := o.Groups * (1 + random.IntN(9))
	if random.IntN(3) == 0 {
		o.Groups = channels
		outputs = channels * (1 + random.IntN(2))
	}
	x := []int{1 + random.IntN(3)}
	var taps []int
	for range axes {
		size, stride, dilation := 1+random.IntN(4), 1+random.IntN(3), 1+random.IntN(3)
		before, after := random.IntN(4), random.IntN(4)
		span := (size-1)*dilation + 1
		// At these lengths, some output is more than padding.
		shortest := span + stride
		if isTransposed {
			shortest = 1 + before + after
			o.OutputPads = append(o.OutputPads, random.IntN(max(stride, dilation)))
		}
		x = append(x, shortest+random.IntN(5))
		taps = append(taps, size)
		o.Strides = append(o.Strides, stride)
		o.Dilations = append(o.Dilations, dilation)
		o.PadBefore = append(o.PadBefore, before)
		o.PadAfter = append(o.PadAfter, after)
	}
	if isTransposed {
		return transposedCase(append(x, channels), outputs, taps, o)
	}
	return convCase(append(x, channels), outputs, taps, o)
}

// The CPU has methods of their own for depthwise convolutions, and for the input gradient of few channels.
func TestConvolutionsOfThinGroups(t *testing.T) {
	testdevice.SkipUnlessCPU(t)
	d := testdevice.CPU(t, 3)
	random := rand.New(rand.NewPCG(11, 12))
	pair := func(least, most int) []int {
		return []int{least + random.IntN(most-least+1), least + random.IntN(most-least+1)}
	}
	for i := range 40 {
		taps := pair(1, 5)
		o := engine.ConvOptions{Strides: pair(1, 3), Dilations: []int{1, 1}, PadBefore: pair(0, 5), PadAfter: pair(0, 5), Groups: 1 + random.IntN(2)}
		channels := o.Groups * (1 + random.IntN(2))
		outputs := o.Groups * (8 + random.IntN(12))
		if i%2 == 0 {
			o.Dilations = pair(1, 3)
			o.Groups = 2 + random.IntN(36)
			channels = o.Groups
			outputs = o.Groups
		}
		pixels := func(axis int) int {
			return max(1, (taps[axis]-1)*o.Dilations[axis]+1-o.PadBefore[axis]-o.PadAfter[axis]) + random.IntN(8)
		}
		checkConvolution(t, d, []int{1 + random.IntN(4), pixels(0), pixels(1), channels}, outputs, taps[0], taps[1], o)
	}
	// This filter's gradient is summed in parts.
	checkConvolution(t, d, []int{3, 19, 18, 17}, 17, 2, 2, engine.ConvOptions{Groups: 17})
}

func checkConvolution(t *testing.T, d *device.Device, image []int, outputs, height, width int, o engine.ConvOptions) {
	t.Helper()
	c := single("", func(in values) value { return in[0].Tanh().Conv(in[1], o).Add(in[2]) },
		normal(image...), normal(outputs, image[3]/o.Groups, height, width), normal(outputs))
	if err := c.Check(d); err != nil {
		t.Errorf("%v to %d by %dx%d %+v: %v", image, outputs, height, width, o, err)
	}
}
