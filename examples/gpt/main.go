// Gpt defines a small GPT outside origo's module, trains it on a text, loads what
// it saved, and continues a prompt. The run folder also works with the command:
//
//	go run . book.txt RUN
//	origo sample RUN --prompt "The "
//	origo predict RUN opening.txt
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
	"github.com/origo/origo/models/kit/language"
)

const (
	window = 64
	width  = 64
	heads  = 4
	depth  = 2
)

// gpt is a model of a text with so many different symbols.
func gpt(symbols, steps int) engine.Model {
	// features gives a vector for each step of x [B,T]. The cache is nil, except in sampling.
	features := func(x engine.Value, cache *layers.Cache) engine.Value {
		small := layers.WeightInit(engine.Normal(0.05))
		h := layers.Embedding(x, "symbols", symbols, width, small)
		h = h.Add(layers.Embedding(layers.Positions(x, cache), "positions", window, width, small))
		for i := range depth {
			h = layers.TransformerBlock(h, fmt.Sprint("block", i), heads, layers.TransformerOptions{Causal: true, Cache: cache}, small)
		}
		return layers.LayerNorm(h, "norm")
	}
	head := func(h engine.Value) engine.Value { return layers.Dense(h, "head", symbols, layers.NoBias()) }

	return engine.Model{
		Name:       "my-gpt",
		Predict:    func(x engine.Value) engine.Value { return head(features(x, nil)) },
		Functions:  map[string]engine.Function{"step": layers.CachedStep(depth, width, window, features, head)},
		Illustrate: language.Illustrate,
		Phases: []engine.Phase{{
			Steps: steps, Batch: 12, Order: engine.Sliding,
			Optimizer: engine.Optimizer{
				Method: "adamw", Rate: 0.005, Beta2: 0.99, WeightDecay: 0.1, ClipNorm: 1,
				RateSchedule: engine.WarmUp(0.05).Times(engine.Cosine),
				Groups:       []engine.Group{{Params: []string{"*.bias", "*_bias", "*norm*"}, NoDecay: true}},
			},
		}},
	}
}

// train fills a run folder, and gives the loss on the last tenth of the text.
func train(ctx context.Context, d *device.Device, path, dir string, steps int) (float64, error) {
	set, test, err := data.Load(ctx, path, data.Options{Kinds: []data.Kind{data.Text}, Window: window, HoldOut: true})
	if err != nil {
		return 0, err
	}
	net, err := engine.Train(ctx, d, gpt(len(set.Classes), steps), set, engine.Options{Dir: dir})
	if err != nil {
		return 0, err
	}
	defer net.Close()
	measures, err := net.Evaluate(ctx, test)
	return measures["loss"], err
}

// sample needs only the run folder, and none of the code above.
func sample(d *device.Device, dir string, opts language.Options) (string, error) {
	net, err := engine.Load(d, dir)
	if err != nil {
		return "", err
	}
	defer net.Close()
	return language.Sample(net, opts)
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: gpt TEXT RUN")
	}
	d, err := device.Open("auto", device.Options{})
	if err != nil {
		log.Fatal(err)
	}
	loss, err := train(context.Background(), d, os.Args[1], os.Args[2], 1000)
	if err != nil {
		log.Fatal(err)
	}
	text, err := sample(d, os.Args[2], language.Options{Count: 300, Temperature: 0.8, TopK: 20})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("test loss %.3f nats a character\n%s\n", loss, text)
}
