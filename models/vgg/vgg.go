// Package vgg is the nets of Simonyan and Zisserman, of depth 11, 16 or 19, with
// torchvision's names and shapes.
package vgg

import (
	"fmt"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/kit/vision"
)

// Config shapes the net and its augmentation. Start from [Default].
type Config struct {
	Width     int     `set:"width" help:"channels in the first stage; the dense layers have 64 times as many units"`
	Dropout   float64 `set:"dropout" help:"fraction of the dense layers' units dropped"`
	Normalize bool    `set:"normalize" help:"standardise by ImageNet's colours, as torchvision's weights need"`
	Shift     int     `set:"shift" help:"most pixels that a training image is moved by; by default an eighth of its side"`
	Mirror    bool    `set:"mirror" help:"flip half of the training images; by default if they are in colour"`
}

// Default is a configuration that works for set, at any depth.
func Default(set *data.Set, depth int) Config {
	return Config{Width: 64, Dropout: 0.5, Normalize: set.Kind == data.Images, Shift: vision.Side(set) / 8, Mirror: vision.Photos(set)}
}

// convolutions counts those of each stage, for each depth.
var convolutions = map[int][]int{11: {1, 1, 2, 2, 2}, 16: {2, 2, 3, 3, 3}, 19: {2, 2, 4, 4, 4}}

// New is a net that predicts the targets of images, with the layers features.0
// and so on, and classifier.0, classifier.3 and classifier.6.
func New(set *data.Set, depth int, c Config) engine.Model {
	return engine.Model{
		Name: fmt.Sprint("vgg", depth),
		Predict: func(x engine.Value) engine.Value {
			stages, known := convolutions[depth]
			if !known {
				return x.Graph().Errorf("there is no VGG of depth %d: use 11, 16 or 19", depth)
			}
			if c.Width < 1 {
				return x.Graph().Errorf("width is %d, and must be at least 1", c.Width)
			}
			x = vision.Augmentation{Shift: c.Shift, Mirror: c.Mirror}.Apply(x)
			if c.Normalize {
				x = vision.ImageNet(x)
			}
			x = layers.Flatten(layers.AdaptiveAvgPool(features(x, stages, c.Width), 7, 7))
			x = layers.Dropout(layers.Dense(x, "classifier.0", 64*c.Width).ReLU(), c.Dropout)
			x = layers.Dropout(layers.Dense(x, "classifier.3", 64*c.Width).ReLU(), c.Dropout)
			return recipe.Head(x, "classifier.6", set)
		},
		Phases: []engine.Phase{vision.KeepBest(set, engine.Phase{
			Name: "train", Batch: 32, Epochs: recipe.Epochs(set, 32, 30, 300),
			Optimizer: engine.Optimizer{Method: "sgd", Rate: 0.002, Momentum: 0.9, WeightDecay: 5e-4, RateSchedule: recipe.WarmCosine},
		})},
	}
}

func features(x engine.Value, stages []int, width int) engine.Value {
	// PyTorch numbers the ReLUs and the poolings too.
	index := 0
	for stage, count := range stages {
		for range count {
			x = layers.Conv(x, fmt.Sprint("features.", index), width<<min(stage, 3), 3, engine.ConvOptions{Pad: 1}).ReLU()
			index += 2
		}
		// An image under 32 a side runs out of pixels before the stages end.
		if min(x.Dim(1), x.Dim(2)) > 1 {
			x = x.MaxPool(2, engine.PoolOptions{})
		}
		index++
	}
	return x
}
