// Package pixelcnn models an image a value at a time: row by row, from the left, and a pixel's
// channels in turn. Masked convolutions see only what comes before, so the likelihood is exact.
package pixelcnn

import (
	"fmt"
	"math"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/kit/vision"
)

// Config shapes the net. Start from [Default].
type Config struct {
	Levels    int   `set:"levels" help:"even levels of intensity, up to 256; with 2, pixels are drawn as 0 or 1. By default 16 unless the images are nearly black and white"`
	Width     int   `set:"width" help:"channels of each layer"`
	Dilations []int `set:"dilations" help:"of the masked 3 by 3 convolution in each residual block"`
}

// Default is a configuration that works for set.
func Default(set *data.Set) Config {
	c := Config{Levels: 16, Width: 32, Dilations: []int{1, 2, 4, 1, 2}}
	if recipe.NearlyBinary(set) {
		c.Levels = 2
	}
	return c
}

// maxPixels bounds the time to draw an image, which takes a step for each pixel. Each step goes
// over the caches and the image so far, so the time grows faster than the pixels.
const maxPixels = 128 * 128

// maxDilation bounds the rows that sampling caches for a layer.
const maxDilation = 64

type net struct {
	Config
	rows, columns, channels int
}

// New is a model of the images of set. It predicts the log-likelihood of an image, with each value at its
// nearest level. Its function "sample" draws a pixel at each call, below the upper "rows" of some "images".
func New(set *data.Set, c Config) engine.Model {
	n := net{Config: c, rows: 1, columns: 1, channels: 1}
	if len(set.Shape) == 3 {
		n.rows, n.columns, n.channels = set.Shape[0], set.Shape[1], set.Shape[2]
	}
	// Each pixel is an example, so larger images need fewer to a batch.
	batch := min(max(16*28*28/(n.rows*n.columns), 2), 16)
	phase := engine.Phase{
		Name: "train", Batch: batch, Epochs: recipe.Epochs(set, batch, 2, 3000), Monitor: "log_likelihood",
		Optimizer: engine.Optimizer{Method: "adam", Rate: 0.005, RateSchedule: recipe.WarmCosine},
		Rule: func(s *engine.Step) []engine.Update {
			logLikelihood := n.logLikelihood(n.observe(s.Inputs))
			s.Report("log_likelihood", logLikelihood)
			return engine.Descend(logLikelihood.Mean().Scale(-1))
		},
	}
	return engine.Model{
		Name:    "pixelcnn",
		Predict: func(x engine.Value) engine.Value { return n.logLikelihood(n.round(x)).Reshape(-1, 1) },
		Measure: func(x, _ engine.Value) map[string]engine.Value {
			logLikelihood := n.logLikelihood(n.observe(x))
			values := float64(n.rows * n.columns * n.channels)
			return map[string]engine.Value{"log_likelihood": logLikelihood, "bits_per_dimension": logLikelihood.Scale(-1 / (values * math.Ln2))}
		},
		Functions:  map[string]engine.Function{"sample": n.sampleFunction()},
		Illustrate: illustrate(set),
		Phases:     []engine.Phase{vision.KeepBest(set, phase)},
	}
}

// round gives the number of the level nearest to each intensity.
func (n net) round(x engine.Value) engine.Value {
	return x.ReLU().Min(x.Graph().Const(1)).Scale(float64(n.Levels - 1)).Shift(0.5).Floor()
}

// observe gives the levels that the model learns and is measured by.
func (n net) observe(x engine.Value) engine.Value {
	if n.Levels == 2 {
		return x.Bernoulli("data")
	}
	return n.round(x)
}

// centred spreads levels over [-1,1], so that black differs from the padding.
func (n net) centred(levels engine.Value) engine.Value {
	return levels.Scale(2 / float64(n.Levels-1)).Shift(-1)
}

// logLikelihood is that of each image of levels, in nats.
func (n net) logLikelihood(levels engine.Value) engine.Value {
	g := levels.Graph()
	switch {
	case len(levels.Shape()) != 4:
		return g.Errorf("pixelcnn takes items of height, width and channels, and a batch of these is %v", levels)
	case n.Levels < 2 || n.Levels > 256:
		return g.Errorf("levels is %d, and must be from 2 to 256", n.Levels)
	case slices.ContainsFunc(n.Dilations, func(d int) bool { return d < 1 || d > maxDilation }):
		return g.Errorf("dilations is %v, and each must be from 1 to %d", n.Dilations, maxDilation)
	case n.rows*n.columns > maxPixels:
		return g.Errorf("pixelcnn takes at most %d pixels, and the images are %d by %d: set image-size to 128 or less", maxPixels, n.rows, n.columns)
	}
	x := n.centred(levels)
	features := n.features(x, g.IotaInt(n.rows).Reshape(-1, 1), g.IotaInt(n.columns), convolve)
	total := g.Const(0)
	for channel := range n.channels {
		targets := levels.Slice(3, channel, channel+1).Reshape(-1, n.rows, n.columns).ToInt32()
		total = total.Sub(engine.CrossEntropy(n.scores(features, x, channel), targets).Sum(1, 2))
	}
	return total
}

// features are what the net knows of the pixels before each one, whose row and column are given.
// conv computes a masked convolution: over whole images in training, and at one pixel in sampling.
func (n net) features(x, row, column engine.Value, conv func(masked, engine.Value) engine.Value) engine.Value {
	small := layers.WeightInit(engine.Normal(0.02))
	position := layers.Embedding(row, "row", n.rows, n.Width, small).Add(layers.Embedding(column, "column", n.columns, n.Width, small))
	convolutions := n.convolutions()
	h := conv(convolutions[0], x).Add(position)
	for _, m := range convolutions[1:] {
		h = h.Add(layers.Dense(conv(m, h.ReLU()).ReLU(), m.name+".mix", n.Width, small))
	}
	return h.ReLU()
}

// scores are those of each level of one channel. Of x, only the channels before it are read.
func (n net) scores(features, x engine.Value, channel int) engine.Value {
	name := fmt.Sprint("head", channel+1)
	h := layers.Dense(features, name+".hidden", n.Width)
	if channel > 0 {
		h = h.Add(layers.Dense(x.Slice(-1, 0, channel), name+".earlier", n.Width, layers.NoBias()))
	}
	return layers.Dense(h.ReLU(), name+".scores", n.Levels)
}
