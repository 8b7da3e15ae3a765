// Package lenet is LeNet-5: in its modern form, with ReLU and max pooling, or as it was published.
package lenet

import (
	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/kit/vision"
)

// Config shapes the net and its augmentation. Start from [Default].
type Config struct {
	Classic bool    `set:"classic" help:"the net of 1998: scaled tanh, trainable average pooling and RBF outputs"`
	Distort float64 `set:"distort" help:"strength of the affine and elastic distortions of training images; 1 suits digits"`
	Shift   int     `set:"shift" help:"most pixels that a training image is moved by; by default 1, or an eighth of the side in colour"`
	Mirror  bool    `set:"mirror" help:"flip half of the training images; by default if they are in colour"`
}

// Default is a configuration that works for set.
func Default(set *data.Set) Config {
	if vision.Photos(set) {
		return Config{Shift: vision.Side(set) / 8, Mirror: true}
	}
	return Config{Shift: 1}
}

// New is a net that predicts the targets of images, with the layers conv1, conv2,
// fc1, fc2 and fc3. The classic one predicts only classes, and has pool1, pool2
// and, in place of fc3, rbf.
func New(set *data.Set, c Config) engine.Model {
	optimizer := engine.Optimizer{
		Method: "sgd", Rate: 0.04, Momentum: 0.9, WeightDecay: 5e-4, ClipNorm: vision.ClipNorm(set), RateSchedule: recipe.WarmCosine,
	}
	if c.Classic {
		// Squared distances make steep scores, and there is no ReLU to lose.
		optimizer.Rate = 0.003
		optimizer.WeightDecay = 1e-3
		optimizer.ClipNorm = 0
	}
	phase := engine.Phase{Name: "train", Batch: 128, Epochs: recipe.Epochs(set, 128, 30, 2000), Optimizer: optimizer}
	return engine.Model{
		Name: "lenet",
		Predict: func(x engine.Value) engine.Value {
			x = vision.Augmentation{Distort: c.Distort, Shift: c.Shift, Mirror: c.Mirror}.Apply(x)
			if c.Classic {
				return classic(x, recipe.Classes(x.Graph(), set))
			}
			x = layers.Conv(x, "conv1", 6, 5, engine.ConvOptions{Pad: 2}).ReLU().MaxPool(2, engine.PoolOptions{})
			x = layers.Conv(x, "conv2", 16, 5, engine.ConvOptions{}).ReLU().MaxPool(2, engine.PoolOptions{})
			x = layers.Dense(layers.Flatten(x), "fc1", 120).ReLU()
			x = layers.Dense(x, "fc2", 84).ReLU()
			return recipe.Head(x, "fc3", set)
		},
		Phases: []engine.Phase{vision.KeepBest(set, phase)},
	}
}
