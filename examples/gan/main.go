// Gan trains a generative adversarial network with an optimizer for each net, from outside
// origo's module. It takes images of any kind whose sides are multiples of 4.
//
//	go run . mnist RUN
//	origo sample RUN
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
)

// With a filter of 4 by 4, a convolution halves an image, and a transposed one doubles it.
var byTwo = engine.ConvOptions{Stride: 2, Pad: 1}

// Under a batch norm, small weights learn faster.
var small = layers.WeightInit(engine.Normal(0.02))

// generate makes count images of a shape from noise.
func generate(g *engine.Graph, count int, shape []int) engine.Value {
	height, width, channels := shape[0], shape[1], shape[2]
	if height%4 != 0 || width%4 != 0 {
		return g.Errorf("the images are %d by %d, and their sides must be multiples of 4", height, width)
	}
	x := layers.Dense(g.Normal("code", count, 64), "generator.project", height/4*width/4*32, small)
	x = layers.BatchNorm(x.Reshape(count, height/4, width/4, 32), "generator.norm1").ReLU()
	x = layers.ConvTranspose(x, "generator.conv1", 16, 4, byTwo, small, layers.NoBias())
	x = layers.BatchNorm(x, "generator.norm2").ReLU()
	return layers.ConvTranspose(x, "generator.conv2", channels, 4, byTwo, small).Sigmoid()
}

// discriminate gives the logit that each image is real.
func discriminate(images engine.Value) engine.Value {
	x := layers.Conv(images.Scale(2).Shift(-1), "discriminator.conv1", 16, 4, byTwo, small)
	x = layers.Conv(layers.LeakyReLU(x, 0.2), "discriminator.conv2", 32, 4, byTwo, small, layers.NoBias())
	x = layers.LeakyReLU(layers.BatchNorm(x, "discriminator.norm"), 0.2)
	return layers.Dense(layers.Dropout(layers.Flatten(x), 0.25), "discriminator.logit", 1, small)
}

func newModel(shape []int, steps int) engine.Model {
	rule := func(s *engine.Step) []engine.Update {
		ofReal := discriminate(s.Inputs)
		ofFake := discriminate(generate(s.Graph, s.Inputs.Dim(0), shape))
		discriminatorLoss := layers.BinaryCrossEntropy(ofReal, s.Const(1)).Add(layers.BinaryCrossEntropy(ofFake, s.Const(0))).Mean()
		generatorLoss := layers.BinaryCrossEntropy(ofFake, s.Const(1)).Mean()
		s.Report("discriminator_loss", discriminatorLoss)
		s.Report("generator_loss", generatorLoss)
		return append(engine.Descend(discriminatorLoss, "discriminator.*"), engine.Descend(generatorLoss, "generator.*")...)
	}
	optimizer := engine.Optimizer{Method: "adam", Rate: 0.001, Beta1: 0.5, RateSchedule: engine.Cosine}
	forGenerator := engine.Optimizer{Method: "adam", Rate: 0.002, Beta1: 0.5, RateSchedule: engine.Cosine}
	optimizer.Groups = []engine.Group{{Params: []string{"generator.*"}, Optimizer: &forGenerator}}
	return engine.Model{
		Name:    "two optimizers",
		Predict: discriminate,
		// The default measure would take the logit for a classifier's scores.
		Measure: func(images, _ engine.Value) map[string]engine.Value {
			return map[string]engine.Value{"chance_of_real": discriminate(images).Sigmoid()}
		},
		// The function "sample" is saved with the model, and is what origo sample calls.
		Functions: map[string]engine.Function{"sample": {Body: func(in engine.Value) engine.Value {
			return generate(in.Graph(), in.Graph().BatchSize(), shape)
		}}},
		Phases: []engine.Phase{{Steps: steps, Batch: 64, Optimizer: optimizer, Rule: rule}},
	}
}

// train fills a run folder, or carries on with the run that is in it.
func train(ctx context.Context, d *device.Device, images *data.Set, steps int, dir string) error {
	net, err := engine.Train(ctx, d, newModel(images.Shape, steps), images, engine.Options{Dir: dir, Resume: true})
	if err != nil {
		return err
	}
	net.Close()
	return nil
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: gan IMAGES RUN")
	}
	ctx := context.Background()
	images, _, err := data.Load(ctx, os.Args[1], data.Options{Kinds: []data.Kind{data.Images}})
	if err != nil {
		log.Fatal(err)
	}
	d, err := device.Open("auto", device.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := train(ctx, d, images, 5000, os.Args[2]); err != nil {
		log.Fatal(err)
	}
	fmt.Println("draw from it with: origo sample", os.Args[2])
}
