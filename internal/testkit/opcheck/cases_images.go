package opcheck

import (
	"fmt"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/ir"
)

func init() { families = append(families, imageCases) }

func imageCases() []Case {
	conv := func(image []int, outputs, height, width int, o engine.ConvOptions) Case {
		return convCase(image, outputs, []int{height, width}, o)
	}
	pool := func(image []int, size int, o engine.PoolOptions) Case {
		return single(fmt.Sprintf("max pool %v by %d %+v", image, size, o),
			func(in values) value { return in[0].MaxPool(size, o) }, normal(image...))
	}
	lrn := func(shape []int, size int, beta float64) Case {
		return single(fmt.Sprintf("lrn %v over %d", shape, size),
			func(in values) value { return in[0].LRN(size, 2, 0.3, beta) }, scaled(2, shape...))
	}
	lrnPool := func(image []int, size int, o engine.PoolOptions) Case {
		return single(fmt.Sprintf("relu, lrn and max pool %v over %d %+v", image, size, o), func(in values) value {
			x := in[0].Shift(1).Mul(in[0].Graph().State("ranks", ranks(image[2], image[3]), image...))
			return x.ReLU().LRN(size, 1, 0.02, 0.75).MaxPool(3, o)
		}, scaled(0.02, image...))
	}
	norm := func(shape ...int) Case {
		return single(fmt.Sprintf("batch norm %v", shape), func(in values) value {
			y, _, _ := in[0].Shift(5).BatchNorm(in[1], in[2], 1e-5)
			return y
		}, normal(shape...), normal(shape[len(shape)-1]), normal(shape[len(shape)-1]))
	}
	return []Case{
		conv([]int{3, 9, 7, 1}, 6, 5, 5, engine.ConvOptions{Pad: 2}),
		conv([]int{2, 7, 6, 5}, 19, 3, 2, engine.ConvOptions{}),
		conv([]int{2, 24, 21, 3}, 7, 11, 11, engine.ConvOptions{Stride: 4}),
		conv([]int{2, 8, 7, 6}, 10, 3, 3, engine.ConvOptions{Stride: 2, Pad: 1, Groups: 2}),
		conv([]int{3, 5, 5, 24}, 40, 3, 3, engine.ConvOptions{Pad: 1, Groups: 2}),
		conv([]int{1, 5, 4, 3}, 3, 3, 3, engine.ConvOptions{Pad: 1, Groups: 3}),
		conv([]int{2, 5, 6, 20}, 68, 1, 1, engine.ConvOptions{Stride: 2}),
		conv([]int{1, 4, 3, 2}, 3, 2, 2, engine.ConvOptions{Stride: 3, Pad: 3}),
		conv([]int{5, 31, 29, 2}, 6, 3, 3, engine.ConvOptions{Pad: 1, Groups: 2}),
		conv([]int{2, 11, 3, 4}, 5, 5, 4, engine.ConvOptions{Stride: 4, Pad: 1}),
		conv([]int{11, 9, 8, 26}, 42, 4, 6, engine.ConvOptions{Groups: 2}),
		// The CPU makes adjacent pixels of these at once.
		conv([]int{3, 7, 12, 2}, 4, 5, 5, engine.ConvOptions{Pad: 2}),
		conv([]int{2, 6, 13, 3}, 2, 2, 3, engine.ConvOptions{Stride: 2}),
		// These have the tiles and the channels for Winograd's method on the CPU.
		conv([]int{8, 7, 6, 11}, 19, 3, 3, engine.ConvOptions{Pad: 1}),
		conv([]int{3, 10, 17, 18}, 16, 3, 3, engine.ConvOptions{Groups: 2}),
		conv([]int{8, 5, 6, 67}, 8, 3, 3, engine.ConvOptions{Pad: 2}),
		conv([]int{8, 5, 7, 8}, 83, 3, 3, engine.ConvOptions{Pad: 1}),
		conv([]int{1, 31, 131, 8}, 8, 3, 3, engine.ConvOptions{Pad: 1}),
		conv([]int{6, 10, 13, 9}, 17, 3, 3, engine.ConvOptions{Pad: 1}),
		conv([]int{8, 7, 6, 18}, 20, 5, 5, engine.ConvOptions{Pad: 2, Groups: 2}),
		conv([]int{8, 5, 5, 33}, 32, 5, 5, engine.ConvOptions{Pad: 2}),
		single("conv by tiles and by lattices, with epilogues", func(in values) value {
			y := in[0].Tanh().Conv(in[1], engine.ConvOptions{Pad: 1}).Add(in[2]).Tanh()
			return y.Conv(in[3], engine.ConvOptions{Stride: 2})
		}, normal(8, 8, 7, 9), scaled(0.1, 16, 9, 3, 3), normal(16), normal(3, 16, 1, 3)),
		forward("conv, relu and pool with ties", func(g graph, in values) values {
			first := in[0].Conv(in[1], engine.ConvOptions{Pad: 1}).Add(in[2]).ReLU()
			y := first.Conv(in[3], engine.ConvOptions{}).Add(in[2]).ReLU().MaxPool(3, engine.PoolOptions{Stride: 2})
			return append(engine.Grad(weigh(g, values{y}), in...), y)
		}, coarse(2, 9, 9, 3), coarse(5, 3, 3, 3), coarse(5), coarse(5, 5, 1, 1)),
		forward("square and pool", func(g graph, in values) values {
			y := in[0].Square().MaxPool(2, engine.PoolOptions{})
			return append(engine.Grad(weigh(g, values{y}), in...), y)
		}, coarse(2, 7, 6, 5)),
		pool([]int{3, 9, 8, 6}, 2, engine.PoolOptions{}),
		pool([]int{2, 13, 12, 19}, 3, engine.PoolOptions{Stride: 2}),
		pool([]int{2, 6, 7, 33}, 3, engine.PoolOptions{Stride: 2, Pad: 1}),
		pool([]int{1, 7, 8, 3}, 2, engine.PoolOptions{Stride: 3}),
		lrn([]int{3, 5, 7, 48}, 5, 0.75), lrn([]int{37, 3}, 7, 0.6), lrn([]int{2, 1100}, 1, 1),
		single("relu and lrn", func(in values) value { return in[0].ReLU().LRN(3, 1, 0.2, 0.75) }, normal(71, 21)),
		lrnPool([]int{3, 9, 11, 20}, 5, engine.PoolOptions{Stride: 2}), lrnPool([]int{2, 7, 5, 4}, 9, engine.PoolOptions{Stride: 1, Pad: 1}),
		norm(3, 7, 5, 16), norm(37, 3), norm(2, 131, 150), norm(9001, 24),
		forward("warp", func(_ graph, in values) values { return values{in[0].Warp(in[1].Shift(3)), in[0].Warp(in[1].Floor())} },
			normal(3, 7, 9, 3), scaled(4, 3, 11, 13, 2)),
		forward("crop", func(_ graph, in values) values {
			return values{in[0].Crop(engine.Concat(1, in[1], in[2]).Scale(1), 5, 6)}
		}, normal(23, 7, 9, 3), whole(ir.Int32, -7, 10, 23, 2), whole(ir.Int32, 0, 2, 23, 1)),
	}
}
