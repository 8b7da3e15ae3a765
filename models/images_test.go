package models_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
)

// drawn makes images of two classes, from the value of each pixel in a row.
func drawn(count, side, channels int, pixel func(class, row int) int) *data.Set {
	var pix []uint8
	var classes []int32
	for item := range count {
		classes = append(classes, int32(item%2))
		for i := range side * side * channels {
			pix = append(pix, uint8(pixel(item%2, i/channels/side)))
		}
	}
	return &data.Set{
		Schema:  data.Schema{Kind: data.Images, Shape: []int{side, side, channels}, Classes: []string{"a", "b"}},
		Inputs:  tensor.New(tensor.WithShape(count, side, side, channels), tensor.WithBacking(pix)),
		Targets: tensor.New(tensor.WithShape(count), tensor.WithBacking(classes)),
	}
}

func TestBrightImagesDoNotKillANet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	stripes := func(class, row int) int { return 160 + class*(row/2%2*80-40) + random.IntN(50) }
	set, test := drawn(64, 16, 3, stripes), drawn(40, 16, 3, stripes)
	for _, name := range []string{"lenet", "mlp hidden=64,32"} {
		for seed := range uint64(3) {
			net, err := engine.Train(t.Context(), testdevice.CPU(t, 1), variant(t, name+" steps=80 batch=8", set), set, engine.Options{Seed: seed})
			if err != nil {
				t.Fatal(err)
			}
			metrics, err := net.Evaluate(t.Context(), test)
			net.Close()
			if got, ok := metrics["error"]; err != nil || !ok || got > 0.1 {
				t.Errorf("%s at seed %d: got %v, %v", name, seed, metrics, err)
			}
		}
	}
}

func TestImageRecipesEndAtTheirBestEpoch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	noise := func(int, int) int { return random.IntN(2) * 255 }
	set, validation := drawn(200, 12, 1, noise), drawn(100, 12, 1, noise)
	for _, description := range []string{"mlp hidden=32", "lenet shift=0", "convnet widths=4 distort=0"} {
		var losses []float64
		net, err := engine.Train(t.Context(), testdevice.CPU(t, 1), variant(t, description+" epochs=12 batch=20", set), set, engine.Options{
			Validation: validation,
			Progress: func(p engine.Progress) {
				if p.Metrics != nil {
					losses = append(losses, p.Metrics["validation_loss"])
				}
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		metrics, err := net.Evaluate(t.Context(), validation)
		net.Close()
		best := slices.Min(losses)
		if err != nil || len(losses) != 12 || best == losses[11] || !(math.Abs(metrics["loss"]-best) < 1e-5) {
			t.Errorf("%s: ends at %v, %v, after %v", description, metrics["loss"], err, losses)
		}
	}
}

func TestManyFiguresOnBlackKeepThePlainRecipe(t *testing.T) {
	set := drawn(20_000, 2, 1, func(class, row int) int { return row * (100 + class) })
	for name, want := range map[string]string{"mlp": "0.05 0 0", "lenet": "0.04 0 0", "convnet": "0.1 0 0"} {
		phase := variant(t, name, set).Phases[0]
		if got := fmt.Sprint(phase.Optimizer.Rate, phase.Optimizer.ClipNorm, phase.Patience); got != want {
			t.Errorf("%s: the rate, the clip and the patience are %s, want %s", name, got, want)
		}
	}
}
