// Package vae is the variational autoencoder: an encoder gives a Gaussian over codes, a
// decoder gives a distribution over items, and both climb a bound on the likelihood.
package vae

import (
	"fmt"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/kit/vision"
)

// Config shapes the encoder, and the decoder, which mirrors it. Start from [Default].
type Config struct {
	Channels []int  `set:"channels" help:"of each convolution that halves an image, ahead of the dense layers; by default none for small grey images"`
	Hidden   []int  `set:"hidden" help:"units in each dense layer"`
	Code     int    `set:"code" help:"units in the code"`
	Outputs  string `set:"outputs" help:"bernoulli, for inputs that are drawn as 0 or 1, or gaussian; by default as suits the data"`
}

// Default is a configuration that works for set.
func Default(set *data.Set) Config {
	c := Config{Hidden: []int{512, 256}, Code: 32, Outputs: "gaussian"}
	if recipe.NearlyBinary(set) {
		c.Outputs = "bernoulli"
	}
	size := itemSize(set)
	switch {
	case size < 100:
		c.Hidden = []int{64, 64}
		c.Code = max(1, min(size, 8))
	case size > 32*32 && set.Kind == data.Images:
		c.Channels = vision.PyramidChannels(set, 16)
		c.Hidden = []int{256}
		c.Code = 64
	}
	return c
}

func itemSize(set *data.Set) int { return tensor.Shape(set.Shape).TotalSize() }

type net struct {
	Config
	shape []int // of an item
	likelihood
}

// New is a model of the inputs of set. It predicts the mean of the code, and is measured by its
// bound on the log-likelihood. It has the functions "decode", from a "code" to the mean of its
// item, and "sample", which decodes a draw from the prior.
func New(set *data.Set, c Config) engine.Model {
	n := net{Config: c, shape: set.Shape, likelihood: newGaussian(set)}
	if c.Outputs == "bernoulli" {
		n.likelihood = newBernoulli(set)
	}
	batch := 100
	epochs := recipe.Epochs(set, 100, 40, 3000)
	if len(c.Channels) > 0 {
		batch = 32
		epochs = recipe.Epochs(set, batch, 10, 3000)
	}
	phase := engine.Phase{
		Name: "train", Batch: batch, Epochs: epochs, Monitor: "bound",
		Optimizer: engine.Optimizer{Method: "adam", Rate: 0.002, RateSchedule: recipe.WarmCosine},
		Rule: func(s *engine.Step) []engine.Update {
			bound := n.measure(s.Inputs, s.Targets)["bound"]
			s.Report("bound", bound)
			return engine.Descend(bound.Mean().Scale(-1))
		},
	}
	return engine.Model{
		Name: "vae",
		Predict: func(x engine.Value) engine.Value {
			mean, _ := n.encode(n.normalize(x))
			return mean
		},
		Measure: n.measure,
		Metrics: metric.Table{"bound": {Better: metric.Higher, Unit: metric.Nats}, "kl": {Better: metric.Neither, Unit: metric.Nats}},
		Functions: map[string]engine.Function{
			"decode": {
				Inputs: map[string]engine.Port{"code": {DType: engine.Float32, Shape: []int{engine.Batch, c.Code}}},
				Body:   func(in engine.Value) engine.Value { return n.mean(n.decode(in.Field("code"))) },
			},
			"sample": {Body: func(in engine.Value) engine.Value {
				g := in.Graph()
				return n.mean(n.decode(g.Normal("prior", g.BatchSize(), c.Code)))
			}},
		},
		Illustrate: recipe.Stages(set, 16, "Reconstructions and samples",
			"Training images; what the decoder makes of their codes; and what it makes of codes from the prior.", n.stages),
		Phases: []engine.Phase{vision.KeepBest(set, phase)},
	}
}

// encode gives the Gaussian over the code of each normalised item.
func (n net) encode(x engine.Value) (mean, logVariance engine.Value) {
	if n.Outputs != "bernoulli" && n.Outputs != "gaussian" {
		x.Graph().Errorf("outputs is %q: use bernoulli or gaussian", n.Outputs)
	}
	h := recipe.Rows(vision.Pyramid{Channels: n.Channels}.Down(x, "encoder"))
	for i, units := range n.Hidden {
		h = layers.SiLU(layers.Dense(h, fmt.Sprint("encoder.fc", i+1), units))
	}
	// Small weights start every code at the prior, where the exponential is tame.
	small := layers.WeightInit(engine.Normal(0.01))
	return layers.Dense(h, "encoder.mean", n.Code, small), layers.Dense(h, "encoder.log_variance", n.Code, small)
}

// decode gives the parameter of each value of an item: a logit, or a normalised mean.
func (n net) decode(h engine.Value) engine.Value {
	for i, units := range slices.Backward(n.Hidden) {
		h = layers.SiLU(layers.Dense(h, fmt.Sprint("decoder.fc", i+1), units))
	}
	return vision.Pyramid{Channels: n.Channels}.Up(h, "decoder", n.shape)
}

// measure estimates the bound from one draw of the code.
func (n net) measure(x, _ engine.Value) map[string]engine.Value {
	x = n.observe(n.normalize(x))
	mean, logVariance := n.encode(x)
	// The noise enters from outside, so that the gradient reaches the mean and the variance.
	noise := x.Graph().Normal("code", mean.Shape()...)
	code := mean.Add(logVariance.Scale(0.5).Exp().Mul(noise))
	kl := layers.GaussianKL(mean, logVariance)
	return map[string]engine.Value{"bound": recipe.Rows(n.logProbability(x, n.decode(code))).Sum(1).Sub(kl), "kl": kl}
}

func (n net) stages(x engine.Value) []engine.Value {
	code, _ := n.encode(n.normalize(x))
	prior := x.Graph().Normal("prior", code.Shape()...)
	return []engine.Value{x, n.mean(n.decode(code)), n.mean(n.decode(prior))}
}
