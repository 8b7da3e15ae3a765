package vision

import (
	"fmt"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
)

// PyramidChannels are those of the layers that halve the images of set to a shorter side of 3
// to 5, or of one layer for smaller ones. They double from first, up to 8 times that.
func PyramidChannels(set *data.Set, first int) []int {
	var channels []int
	for side := Side(set); side >= 6 || side >= 2 && channels == nil; side /= 2 {
		channels = append(channels, first<<min(len(channels), 3))
	}
	return channels
}

// Pyramid is a stack of convolutions that each halve an image, and its mirror, as in a DCGAN.
type Pyramid struct {
	// Channels are the outputs of each convolution on the way down. There may be none.
	Channels []int
	// BatchNorm follows every layer but the one beside the image with a batch norm.
	BatchNorm bool
	// Dropout is the rate at which training drops the outputs of each layer on the way down.
	Dropout float64
	// Options apply to each layer's parameters.
	Options []layers.Option
}

// halving is for a filter of 4 by 4. It rounds an odd side down, and still reads all of it.
var halving = engine.ConvOptions{Stride: 2, Pad: 1}

// Down halves images by the convolutions name.conv1, name.conv2 and so on, with a leaky ReLU after each.
func (p Pyramid) Down(x engine.Value, name string) engine.Value {
	shape := x.Shape()
	if len(shape) == 0 || !p.fits(x.Graph(), shape[1:]) {
		return x
	}
	for i, outputs := range p.Channels {
		normFollows := p.BatchNorm && i > 0
		x = layers.Conv(x, fmt.Sprint(name, ".conv", i+1), outputs, 4, halving, p.options(normFollows)...)
		if normFollows {
			x = layers.BatchNorm(x, fmt.Sprint(name, ".norm", i+1))
		}
		x = layers.Dropout(layers.LeakyReLU(x, 0.2), p.Dropout)
	}
	return x
}

// Up makes items of a shape from rows. The dense layer name.project gives the smallest images,
// and transposed convolutions down to name.conv1 double them, with a ReLU ahead of each.
func (p Pyramid) Up(rows engine.Value, name string, shape []int) engine.Value {
	if !p.fits(rows.Graph(), shape) {
		return rows
	}
	depth := len(p.Channels)
	shapes := [][]int{shape}
	for i, count := range p.Channels {
		shapes = append(shapes, []int{shapes[i][0] / 2, shapes[i][1] / 2, count})
	}
	x := layers.Dense(rows, name+".project", tensor.Shape(shapes[depth]).TotalSize(), p.options(p.BatchNorm && depth > 0)...)
	x = x.Reshape(append([]int{rows.Dim(0)}, shapes[depth]...)...)
	for i, to := range slices.Backward(shapes[:depth]) {
		if p.BatchNorm {
			x = layers.BatchNorm(x, fmt.Sprint(name, ".norm", i+1))
		}
		opts := halving
		opts.OutputPads = []int{to[0] % 2, to[1] % 2}
		x = layers.ConvTranspose(x.ReLU(), fmt.Sprint(name, ".conv", i+1), to[2], 4, opts, p.options(p.BatchNorm && i > 0)...)
	}
	return x
}

// options leave out a bias that a norm would take away.
func (p Pyramid) options(normFollows bool) []layers.Option {
	if normFollows {
		return append(slices.Clone(p.Options), layers.NoBias())
	}
	return p.Options
}

// fits reports whether items of a shape can be halved so often, and if not fails the graph.
func (p Pyramid) fits(g *engine.Graph, shape []int) bool {
	depth := len(p.Channels)
	if depth > 0 && (len(shape) != 3 || min(shape[0], shape[1])>>depth == 0) {
		g.Errorf("channels has %d layers, and items of shape %v are not images that can be halved so often", depth, shape)
		return false
	}
	return true
}
