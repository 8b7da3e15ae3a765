// Ganscore has a classifier read 10,000 samples of a generative model. It prints, as JSON, the share
// that falls in each class, and the mean probability of the class that the classifier chooses.
//
//	go run ./bench/ganscore GENERATOR CLASSIFIER
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/scores"
	"github.com/origo/origo/models"
)

const samples = 10_000

type result struct {
	Shares     map[string]float64 `json:"shares"`
	LeastShare float64            `json:"least_share"`
	Confidence float64            `json:"confidence"`
}

func score(generator, classifier *engine.Net) (r result, err error) {
	info := classifier.Info()
	if !info.Classifier {
		return r, fmt.Errorf("%s is no classifier", info.Name)
	}
	drawn, err := models.Sample(generator, models.SampleOptions{Count: samples, Seed: 1})
	if err != nil {
		return r, err
	}
	if drawn.Images == nil {
		return r, fmt.Errorf("%s draws no images", generator.Info().Name)
	}
	pixels := make([]uint8, drawn.Images.Size())
	for i, v := range drawn.Images.Float32s() {
		pixels[i] = uint8(255*v + 0.5)
	}
	outputs, err := classifier.Predict(tensor.New(tensor.WithShape(drawn.Images.Shape()...), tensor.WithBacking(pixels)))
	if err != nil {
		return r, err
	}
	counts := make([]float64, len(info.Schema.Classes))
	for row := range slices.Chunk(outputs.Float32s(), len(counts)) {
		scores.Softmax(row)
		counts[scores.Best(row)]++
		r.Confidence += float64(slices.Max(row)) / samples
	}
	r.Shares = map[string]float64{}
	for i, class := range info.Schema.Classes {
		r.Shares[class] = counts[i] / samples
	}
	r.LeastShare = slices.Min(counts) / samples
	return r, nil
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: ganscore GENERATOR CLASSIFIER")
	}
	d, err := device.Open("cpu", device.Options{Threads: 1})
	if err != nil {
		log.Fatal(err)
	}
	var nets [2]*engine.Net
	for i, path := range os.Args[1:] {
		nets[i], err = engine.Load(d, path)
		if err != nil {
			log.Fatal(err)
		}
	}
	r, err := score(nets[0], nets[1])
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(r)
	}
	if err != nil {
		log.Fatal(err)
	}
}
