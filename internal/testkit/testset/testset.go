// Package testset makes small data sets for tests.
package testset

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
)

// Images is n noisy squares in three classes. The class says which third of the rows is bright.
func Images(n, side, channels int) *data.Set {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	pixels, classes := make([]uint8, n*side*side*channels), make([]int32, n)
	for i := range pixels {
		item, row := i/(side*side*channels), i/(side*channels)%side
		classes[item], pixels[i] = int32(item%3), uint8(random.IntN(100))
		if 3*row/side == item%3 {
			pixels[i] += 150
		}
	}
	return &data.Set{
		Schema:  data.Schema{Kind: data.Images, Shape: []int{side, side, channels}, Classes: []string{"top", "middle", "bottom"}},
		Inputs:  tensor.New(tensor.WithShape(n, side, side, channels), tensor.WithBacking(pixels)),
		Targets: tensor.New(tensor.WithShape(n), tensor.WithBacking(classes)),
	}
}

// Text is n windows of "aabaac" repeated, which takes memory to predict.
func Text(n, window int) *data.Set {
	cycle := []int32{0, 0, 1, 0, 0, 2}
	inputs, targets := make([]int32, n*window), make([]int32, n*window)
	for i := range inputs {
		inputs[i], targets[i] = cycle[i%len(cycle)], cycle[(i+1)%len(cycle)]
	}
	return &data.Set{
		Schema:  data.Schema{Kind: data.Text, Shape: []int{window}, Classes: []string{"a", "b", "c"}},
		Inputs:  tensor.New(tensor.WithShape(n, window), tensor.WithBacking(inputs)),
		Targets: tensor.New(tensor.WithShape(n, window), tensor.WithBacking(targets)),
	}
}

// Table is a CSV file of n parcels. The price is 3 for each kilogram and 20 more
// by air, and a parcel is "heavy" from 10 kilograms.
func Table(n int) string {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	var text strings.Builder
	text.WriteString("weight,route,size,price\n")
	for i := range n {
		weight, air := float64(i%2)*12+8*random.Float64(), random.IntN(2)
		fmt.Fprintf(&text, "%.2f,%s,%s,%.2f\n", weight, []string{"sea", "air"}[air], []string{"light", "heavy"}[i%2], 3*weight+20*float64(air))
	}
	return text.String()
}

// Points is a set of rows of numbers, with a class for each if any are given.
func Points(values []float32, width int, classes ...int32) *data.Set {
	set := &data.Set{
		Schema: data.Schema{Kind: data.Arrays, Shape: []int{width}},
		Inputs: tensor.New(tensor.WithShape(len(values)/width, width), tensor.WithBacking(values)),
	}
	if len(classes) > 0 {
		for class := range slices.Max(classes) + 1 {
			set.Classes = append(set.Classes, fmt.Sprint(class))
		}
		set.Targets = tensor.New(tensor.WithShape(len(classes)), tensor.WithBacking(classes))
	}
	return set
}

// Logic is every pattern of some bits, in the class that f makes of the number that are on.
func Logic(bits int, f func(on int) int) *data.Set {
	values, classes := make([]float32, bits<<bits), make([]int32, 1<<bits)
	for pattern := range classes {
		on := 0
		for bit := range bits {
			values[pattern*bits+bit], on = float32(pattern>>bit&1), on+pattern>>bit&1
		}
		classes[pattern] = int32(f(on))
	}
	return Points(values, bits, classes...)
}

// Ratings is a CSV file in which n users rate most of 12 films. Even users give even films 5
// and odd films 1, and odd users do the reverse.
func Ratings(n int) string {
	var text strings.Builder
	text.WriteString("user,film,rating\n")
	for user := range n {
		for film := range 12 {
			if (user/2+film/2)%3 > 0 {
				fmt.Fprintf(&text, "u%d,f%02d,%d\n", user, film, 5-(user+film)%2*4)
			}
		}
	}
	return text.String()
}
