// Package convnet is a small convolutional net with batch norm, sized to the
// images: the one to try first on images of your own.
package convnet

import (
	"fmt"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/compete"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/kit/vision"
)

// Config shapes the net and its training. Start from [Default].
type Config struct {
	Widths    []int   `set:"widths" help:"channels in each stage, which ends by halving the image; more stages by default for larger images"`
	Pooling   string  `set:"pooling" help:"max, average or stochastic"`
	Dropout   float64 `set:"dropout" help:"fraction of the last stage's outputs dropped"`
	Distort   float64 `set:"distort" help:"strength of the affine and elastic distortions of training images; 0 for none"`
	Shift     int     `set:"shift" help:"most pixels that a training image is moved by"`
	Mirror    bool    `set:"mirror" help:"flip half of the training images; by default if they are in colour"`
	Smoothing float64 `set:"smoothing" help:"share of each label that is spread over all classes"`
	Pretrain  bool    `set:"pretrain" help:"first learn the filters of the first layer without labels"`
}

// Default is a configuration that works for set.
func Default(set *data.Set) Config {
	side := vision.Side(set)
	widths := []int{32, 48, 96, 128, 192}
	stages := 1
	for stages < len(widths) && side/firstStride(side)>>stages > 4 {
		stages++
	}
	return Config{Widths: widths[:stages], Pooling: "max", Dropout: 0.1, Distort: 1, Shift: side / 16, Mirror: vision.Photos(set), Smoothing: 0.1}
}

// firstStride brings a large image to under 128 a side in the first convolution.
func firstStride(side int) int { return max(1, side/64) }

var poolings = map[string]func(engine.Value, int, engine.PoolOptions) engine.Value{
	"max": engine.Value.MaxPool, "average": layers.AvgPool, "stochastic": layers.StochasticPool,
}

// New is a net that predicts the targets of images, with the layers conv1, bn1, conv2, bn2, ... and fc.
func New(set *data.Set, c Config) engine.Model {
	predict := func(x engine.Value) engine.Value {
		x = c.features(vision.Augmentation{Distort: c.Distort, Shift: c.Shift, Mirror: c.Mirror}.Apply(x))
		// Batch norm lets the convolutions learn at a high rate. Smaller inputs let the last layer bear it too.
		return recipe.Head(layers.Dropout(layers.Flatten(x), c.Dropout).Scale(0.125), "fc", set)
	}
	model := engine.Model{
		Name: "convnet", Predict: predict,
		Phases: []engine.Phase{vision.KeepBest(set, engine.Phase{
			Name: "train", Batch: 64, Epochs: min(recipe.Epochs(set, 64, 9, 3000), 100), Rule: vision.LabelSmoothing(set, c.Smoothing, predict),
			Optimizer: engine.Optimizer{Method: "sgd", Rate: 0.1, Momentum: 0.9, WeightDecay: vision.WeightDecay(set), RateSchedule: recipe.WarmCosine},
		})},
	}
	if c.Pretrain {
		model.Phases = slices.Insert(model.Phases, 0, compete.Phase("pretrain", c.pretrain))
	}
	return model
}

// pretrain has the first layer's filters compete for the contrasts of the images.
func (c Config) pretrain(s *engine.Step) []engine.Update {
	const name = "conv1.weight"
	stride := firstStride(min(s.Inputs.Dim(1), s.Inputs.Dim(2)))
	return compete.Learn(s, compete.Contrast(s.Inputs), s.Param(name, nil, s.Store().Shape(name)...), engine.ConvOptions{Stride: stride, Pad: stride})
}

// features has one convolution in its first stage, where the image is largest, and two in each other.
func (c Config) features(x engine.Value) engine.Value {
	pool, known := poolings[c.Pooling]
	if !known {
		return x.Graph().Errorf("unknown pooling %q: use max, average or stochastic", c.Pooling)
	}
	if len(c.Widths) == 0 || slices.Min(c.Widths) < 1 {
		return x.Graph().Errorf("widths is %v, and must be one or more numbers from 1", c.Widths)
	}
	count := 0
	unit := func(x engine.Value, width, stride int) engine.Value {
		count++
		x = layers.ConvWithoutBias(x, fmt.Sprint("conv", count), width, 2*stride+1, engine.ConvOptions{Stride: stride, Pad: stride})
		return layers.BatchNorm(x, fmt.Sprint("bn", count)).ReLU()
	}
	for stage, width := range c.Widths {
		if stage == 0 {
			x = unit(x, width, firstStride(min(x.Dim(1), x.Dim(2))))
		} else {
			x = unit(unit(x, width, 1), width, 1)
		}
		if min(x.Dim(1), x.Dim(2)) > 1 {
			x = pool(x, 2, engine.PoolOptions{})
		}
	}
	return x
}
