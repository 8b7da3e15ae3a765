package main

import (
	"slices"
	"testing"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestItDrawsBothKindsOfImageWithoutItsSource(t *testing.T) {
	const side, half = 8, 32
	black, white := make([]uint8, half), slices.Repeat([]uint8{255}, half)
	images := &data.Set{
		Schema:  data.Schema{Kind: data.Images, Shape: []int{side, side, 1}, Classes: []string{"upper", "lower"}},
		Targets: tensor.New(tensor.WithShape(256), tensor.WithBacking(slices.Repeat([]int32{0, 1}, 128))),
		Inputs:  tensor.New(tensor.WithShape(256, side, side, 1), tensor.WithBacking(slices.Repeat(slices.Concat(white, black, black, white), 128))),
	}
	dir := t.TempDir()
	cpu, err := device.Open("cpu", device.Options{Threads: 1})
	check(t, err)
	defer func() { check(t, cpu.Close()) }()
	check(t, train(t.Context(), cpu, images, 1000, dir))

	net, err := engine.Load(cpu, dir)
	check(t, err)
	defer net.Close()
	drawn, err := models.Sample(net, models.SampleOptions{Count: 100}) // as origo sample does
	check(t, err)
	upper, lower := 0, 0
	for image := range slices.Chunk(drawn.Images.Float32s(), 2*half) {
		var contrast float32
		for i := range half {
			contrast += (image[i] - image[half+i]) / half
		}
		if contrast > 0.8 {
			upper++
		}
		if contrast < -0.8 {
			lower++
		}
	}
	if min(upper, lower) < 20 || upper+lower < 75 {
		t.Errorf("of 100 samples, %d are white above and %d below", upper, lower)
	}
}
