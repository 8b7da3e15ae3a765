package main

import (
	"math"
	"math/rand/v2"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
)

const side = 24

const ground, disc, square = 0, 1, 2

var classes = []string{"ground", "disc", "square"}

// shapes is count pictures of two shapes each, which may overlap, with the class of each pixel.
func shapes(count int, seed uint64) *data.Set {
	random := rand.New(rand.NewPCG(seed, 0))
	masks := make([]int32, count*side*side)
	for item := range count {
		for range 2 {
			paint(masks[item*side*side:][:side*side], disc+random.Int32N(2), random)
		}
	}
	pixels := make([]float32, len(masks))
	for i, class := range masks {
		pixels[i] = float32(0.15 * random.NormFloat64())
		if class != ground {
			pixels[i]++
		}
	}
	return &data.Set{
		Schema:  data.Schema{Classes: classes},
		Inputs:  tensor.New(tensor.WithShape(count, side, side, 1), tensor.WithBacking(pixels)),
		Targets: tensor.New(tensor.WithShape(count, side, side), tensor.WithBacking(masks)),
	}
}

func paint(mask []int32, class int32, random *rand.Rand) {
	radius := 3 + 2*random.Float64()
	centreX := radius + (side-2*radius)*random.Float64()
	centreY := radius + (side-2*radius)*random.Float64()
	for i := range mask {
		dx := math.Abs(float64(i%side) + 0.5 - centreX)
		dy := math.Abs(float64(i/side) + 0.5 - centreY)
		if class == disc && math.Hypot(dx, dy) < radius || class == square && max(dx, dy) < radius {
			mask[i] = class
		}
	}
}
