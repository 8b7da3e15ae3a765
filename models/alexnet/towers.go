package alexnet

import (
	"fmt"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
)

// plan gives the first convolution's geometry, and the widths of one tower.
type plan struct {
	size, stride, pad int
	conv              [5]int
	dense             int
}

// planFor is the published net, or for small crops a narrower one with the same
// crossings, whose first convolution keeps more of the image.
func planFor(crop int) plan {
	if crop >= 128 {
		return plan{size: 11, stride: 4, conv: [5]int{48, 128, 192, 192, 128}, dense: 2048}
	}
	return plan{size: 5, stride: max(1, crop/28), pad: 2, conv: [5]int{32, 64, 96, 96, 64}, dense: 256}
}

// tower is one of the two halves or, in the grouped form, both side by side.
type tower struct {
	lane, halves int
}

func (t tower) name(layer string) string {
	if t.halves == 2 {
		return layer
	}
	return fmt.Sprintf("%s.%d", layer, t.lane)
}

// across convolves the output of both towers.
func (t tower) across(x engine.Value, layer string, width, size, stride, pad int) engine.Value {
	return layers.Conv(x, t.name(layer), t.halves*width, size, engine.ConvOptions{Stride: stride, Pad: pad}).ReLU()
}

// within convolves the tower's own output, and keeps its size.
func (t tower) within(x engine.Value, layer string, width, size int) engine.Value {
	return layers.Conv(x, t.name(layer), t.halves*width, size, engine.ConvOptions{Pad: size / 2, Groups: t.halves}).ReLU()
}

func (t tower) dense(x engine.Value, layer string, width int) engine.Value {
	return layers.Dense(x, t.name(layer), t.halves*width).ReLU()
}

func (t tower) normalize(x engine.Value) engine.Value {
	return x.Reshape(-1, x.Dim(-1)/t.halves).LRN(5, 2, 1e-4, 0.75).Reshape(x.Shape()...)
}

func pool(x engine.Value) engine.Value { return x.MaxPool(3, engine.PoolOptions{Stride: 2}) }

// scores is the net itself. The towers meet after conv2, conv5, fc6 and fc7.
func (c Config) scores(images engine.Value, classes int) engine.Value {
	p := planFor(c.Crop)
	g := images.Graph()
	both := func(half func(t tower) engine.Value) engine.Value {
		if c.Grouped {
			return half(tower{halves: 2})
		}
		var halves [2]engine.Value
		for lane := range halves {
			g.OnLane(lane, func() { halves[lane] = half(tower{lane: lane, halves: 1}) })
		}
		return engine.Concat(-1, halves[:]...)
	}

	pool2 := both(func(t tower) engine.Value {
		x := pool(t.normalize(t.across(images, "conv1", p.conv[0], p.size, p.stride, p.pad)))
		return pool(t.normalize(t.within(x, "conv2", p.conv[1], 5)))
	})
	pool5 := layers.Flatten(both(func(t tower) engine.Value {
		x := t.across(pool2, "conv3", p.conv[2], 3, 1, 1)
		x = t.within(x, "conv4", p.conv[3], 3)
		return pool(t.within(x, "conv5", p.conv[4], 3))
	}))
	fc6 := layers.Dropout(both(func(t tower) engine.Value { return t.dense(pool5, "fc6", p.dense) }), c.Dropout)
	fc7 := layers.Dropout(both(func(t tower) engine.Value { return t.dense(fc6, "fc7", p.dense) }), c.Dropout)
	return layers.Dense(fc7, "fc8", classes)
}
