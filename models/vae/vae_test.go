package vae_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/models/kit/host"
	"github.com/origo/origo/models/vae"
)

// With no hidden layer the model is factor analysis, whose posterior the encoder can match. So the
// bound must reach the true log-density of such data, in the data's own units.
func TestTheBoundOfALinearModelIsTight(t *testing.T) {
	const items = 4000
	random := rand.New(rand.NewPCG(1, 2))
	var values []float32
	truth := 0.
	for range items {
		first := distuv.Normal{Mu: 500, Sigma: 100, Src: random}
		a := first.Rand()
		second := distuv.Normal{Mu: a / 1000, Sigma: 0.05, Src: random}
		b := second.Rand()
		values = append(values, float32(a), float32(b))
		truth += (first.LogProb(a) + second.LogProb(b)) / items
	}
	set := &data.Set{Schema: data.Schema{Kind: data.Arrays, Shape: []int{2}}, Inputs: host.Pictures(values, 2)}
	config := vae.Default(set)
	config.Hidden = nil
	config.Code = 1
	model := vae.New(set, config)
	model.Phases[0].Steps = 1500
	model.Phases[0].Optimizer.Rate = 0.01
	net, err := engine.Train(t.Context(), testdevice.CPU(t, 1), model, set, engine.Options{Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer net.Close()
	// Independent features would lose 0.8 nats.
	measures, err := net.Evaluate(t.Context(), set)
	if err != nil || !(math.Abs(measures["bound"]-truth) < 0.05) {
		t.Errorf("got %v, %v; the true log-density is %.3f", measures, err, truth)
	}

	drawn, err := host.Sample(net, nil, items, 0, 1)
	if err != nil {
		t.Fatal(err)
	}
	var firsts []float64
	for row := range slices.Chunk(drawn.Float32s(), 2) {
		firsts = append(firsts, float64(row[0]))
	}
	// Samples are means, which lack the noise, and so spread a little less than the data.
	if mean, deviation := stat.MeanStdDev(firsts, nil); !(math.Abs(mean-500) < 10 && deviation > 80 && deviation < 105) {
		t.Errorf("the first feature is drawn with a mean of %.0f and a deviation of %.0f", mean, deviation)
	}
}
