package resnet

import (
	"fmt"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
)

// plan is the shape of the net of one depth.
type plan struct {
	blocks []int // in each stage
	branch func(width, stride int) []conv
	// small keeps the whole image for the first stage, which otherwise sees a quarter of its side.
	small bool
}

var plans = map[int]plan{
	20:  {blocks: []int{3, 3, 3}, branch: basic, small: true},
	18:  {blocks: []int{2, 2, 2, 2}, branch: basic},
	34:  {blocks: []int{3, 4, 6, 3}, branch: basic},
	50:  {blocks: []int{3, 4, 6, 3}, branch: bottleneck},
	152: {blocks: []int{3, 8, 36, 3}, branch: bottleneck},
}

type conv struct{ outputs, size, stride int }

func basic(width, stride int) []conv { return []conv{{width, 3, stride}, {width, 3, 1}} }

// bottleneck has its stride in the middle, as in torchvision; the paper has it first.
func bottleneck(width, stride int) []conv {
	return []conv{{width, 1, 1}, {width, 3, stride}, {4 * width, 1, 1}}
}

func (c conv) apply(x engine.Value, name string) engine.Value {
	return layers.ConvWithoutBias(x, name, c.outputs, c.size, engine.ConvOptions{Stride: c.stride, Pad: c.size / 2})
}

// features is the net up to its global average.
func (p plan) features(x engine.Value, c Config) engine.Value {
	if p.small {
		x = layers.BatchNorm(conv{c.Width, 3, 1}.apply(x, "conv1"), "bn1").ReLU()
	} else {
		x = layers.BatchNorm(conv{c.Width, 7, 2}.apply(x, "conv1"), "bn1").ReLU().MaxPool(3, engine.PoolOptions{Stride: 2, Pad: 1})
	}
	for stage, count := range p.blocks {
		for i := range count {
			b := block{name: fmt.Sprintf("layer%d.%d", stage+1, i), stride: 1}
			if stage > 0 && i == 0 {
				b.stride = 2
			}
			b.branch = p.branch(c.Width<<stage, b.stride)
			if c.PreActivation {
				x = b.preActivated(x)
			} else {
				x = b.original(x)
			}
		}
	}
	if c.PreActivation {
		x = layers.BatchNorm(x, "bn2").ReLU()
	}
	return x.Mean(1, 2)
}

// block adds a branch of convolutions to its input.
type block struct {
	name   string
	stride int
	branch []conv
}

// projection brings x to the shape of the branch's result, if it has another.
func (b block) projection(x engine.Value) (_ conv, needed bool) {
	outputs := b.branch[len(b.branch)-1].outputs
	return conv{outputs, 1, b.stride}, b.stride != 1 || outputs != x.Dim(-1)
}

func (b block) original(x engine.Value) engine.Value {
	y := x
	for i, c := range b.branch {
		if i > 0 {
			y = y.ReLU()
		}
		norm := fmt.Sprint(b.name, ".bn", i+1)
		if i == 2 {
			// A bottleneck starts switched off, or dozens of them would make the first gradients explode.
			x.Graph().Param(norm+".weight", nil, c.outputs)
		}
		y = layers.BatchNorm(c.apply(y, fmt.Sprint(b.name, ".conv", i+1)), norm)
	}
	if c, needed := b.projection(x); needed {
		x = layers.BatchNorm(c.apply(x, b.name+".downsample.0"), b.name+".downsample.1")
	}
	return y.Add(x).ReLU()
}

// preActivated leaves nothing on the path from block to block but a projection.
func (b block) preActivated(x engine.Value) engine.Value {
	y := x
	for i, c := range b.branch {
		y = layers.BatchNorm(y, fmt.Sprint(b.name, ".bn", i+1)).ReLU()
		if projection, needed := b.projection(x); needed && i == 0 {
			x = projection.apply(y, b.name+".downsample.0")
		}
		y = c.apply(y, fmt.Sprint(b.name, ".conv", i+1))
	}
	return y.Add(x)
}
