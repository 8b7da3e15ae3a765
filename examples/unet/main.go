// Unet trains a U-Net to say of each pixel of a noisy picture whether it is ground, disc or
// square. The shapes are equally bright, so only a pixel's surroundings tell them apart.
//
//	go run ./examples/unet RUN
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
)

func block(x engine.Value, name string, channels int) engine.Value {
	x = layers.Conv(x, name+".conv", channels, 3, engine.ConvOptions{Pad: 1}, layers.NoBias())
	return layers.BatchNorm(x, name+".norm").ReLU()
}

// unet halves images depth times and doubles them again. Each level's features skip past
// those below it, and bring back the detail that pooling lost.
func unet(x engine.Value, channels, depth int) engine.Value {
	name := fmt.Sprint("level", depth)
	x = block(x, name+".down", channels)
	if depth > 0 {
		below := unet(x.MaxPool(2, engine.PoolOptions{}), 2*channels, depth-1)
		x = engine.Concat(3, x, layers.ConvTranspose(below, name+".double", channels, 2, engine.ConvOptions{Stride: 2}))
	}
	return block(x, name+".up", channels)
}

// train fills a run folder, and measures the net on fresh pictures.
func train(ctx context.Context, d *device.Device, steps int, dir string) (map[string]float64, error) {
	model := engine.Model{
		Name: "unet",
		// The targets are a class for each pixel, so the default loss is each pixel's cross-entropy.
		Predict: func(x engine.Value) engine.Value { return layers.Dense(unet(x, 8, 2), "scores", len(classes)) },
		Phases: []engine.Phase{{
			Steps: steps, Batch: 8, Optimizer: engine.Optimizer{Method: "adam", Rate: 0.01, RateSchedule: engine.Cosine},
		}},
	}
	test := shapes(200, 2)
	net, err := engine.Train(ctx, d, model, shapes(2000, 1), engine.Options{Dir: dir, Test: test})
	if err != nil {
		return nil, err
	}
	defer net.Close()
	return net.Evaluate(ctx, test)
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: unet RUN")
	}
	d, err := device.Open("auto", device.Options{})
	if err != nil {
		log.Fatal(err)
	}
	measures, err := train(context.Background(), d, 1500, os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f%% of pixels are wrong\n", 100*measures["error"])
}
