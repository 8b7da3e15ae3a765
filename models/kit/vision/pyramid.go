package vision

import (
	"fmt"
	"slices"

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

// halving is for a filter of 4 by 4. It rounds an odd side down, and still reads all of it.
var halving = engine.ConvOptions{Stride: 2, Pad: 1}

// Downsample halves images once for each of channels, by the convolutions name.conv1,
// name.conv2 and so on, with a leaky ReLU after each.
func Downsample(x engine.Value, name string, channels []int) engine.Value {
	shape := x.Shape()
	if len(shape) == 0 || !canHalve(x.Graph(), shape[1:], len(channels)) {
		return x
	}
	for i, outputs := range channels {
		x = layers.LeakyReLU(layers.Conv(x, fmt.Sprint(name, ".conv", i+1), outputs, 4, halving), 0.2)
	}
	return x
}

// Upsample mirrors [Downsample]. From rows, the dense layer name.project makes the smallest
// images, and transposed convolutions down to name.conv1 double them to items of a shape.
// Ahead of each convolution is a ReLU, and with batchNorm also name.norm1 and so on.
func Upsample(rows engine.Value, name string, channels, shape []int, batchNorm bool) engine.Value {
	if !canHalve(rows.Graph(), shape, len(channels)) {
		return rows
	}
	shapes := [][]int{shape}
	for i, count := range channels {
		shapes = append(shapes, []int{shapes[i][0] / 2, shapes[i][1] / 2, count})
	}
	smallest, size := shapes[len(channels)], 1
	for _, length := range smallest {
		size *= length
	}
	// A norm would take away the bias of the layer before it.
	bias := func(normFollows bool) []layers.Option {
		if batchNorm && normFollows {
			return []layers.Option{layers.NoBias()}
		}
		return nil
	}
	x := layers.Dense(rows, name+".project", size, bias(len(channels) > 0)...).Reshape(append([]int{rows.Dim(0)}, smallest...)...)
	for i, to := range slices.Backward(shapes[:len(channels)]) {
		if batchNorm {
			x = layers.BatchNorm(x, fmt.Sprint(name, ".norm", i+1))
		}
		opts := halving
		opts.OutputPads = []int{to[0] % 2, to[1] % 2}
		x = layers.ConvTranspose(x.ReLU(), fmt.Sprint(name, ".conv", i+1), to[2], 4, opts, bias(i > 0)...)
	}
	return x
}

func canHalve(g *engine.Graph, shape []int, times int) bool {
	if times > 0 && (len(shape) != 3 || min(shape[0], shape[1])>>times == 0) {
		g.Errorf("channels has %d layers, and items of shape %v are not images that can be halved so often", times, shape)
		return false
	}
	return true
}
