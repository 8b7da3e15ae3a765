// Package resnet is the residual nets of He, Zhang, Ren and Sun, with
// torchvision's names and shapes. Depth 20 is the form for images of 32 by 32;
// 18, 34, 50 and 152 are those for ImageNet.
package resnet

import (
	"fmt"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/kit/vision"
)

// Config shapes the net and its training. Start from [Default]; a Width alone
// gives the plain net, with no augmentation.
type Config struct {
	Width         int     `set:"width" help:"channels in the first stage, which each later one doubles"`
	PreActivation bool    `set:"pre-activation" help:"put batch norm and ReLU ahead of each convolution"`
	Normalize     bool    `set:"normalize" help:"standardise by ImageNet's colours, as torchvision's weights need"`
	Shift         int     `set:"shift" help:"most pixels that a training image is moved by; by default an eighth of its side"`
	Mirror        bool    `set:"mirror" help:"flip half of the training images; by default if they are in colour"`
	Smoothing     float64 `set:"smoothing" help:"share of each label that is spread over all classes"`
}

// Default is a configuration that works for set.
func Default(set *data.Set, depth int) Config {
	c := Config{Width: 64, Normalize: set.Kind == data.Images, Shift: vision.Side(set) / 8, Mirror: vision.Photos(set), Smoothing: 0.1}
	if plans[depth].small {
		c.Width = 16
	}
	return c
}

// New is a net that predicts the targets of images, with the layers conv1, bn1,
// layer1.0.conv1, layer1.0.bn1, ..., layer2.0.downsample.0 and .1, ..., and fc.
func New(set *data.Set, depth int, c Config) engine.Model {
	p, known := plans[depth]
	predict := func(x engine.Value) engine.Value {
		if !known {
			return x.Graph().Errorf("there is no ResNet of depth %d: use 18, 20, 34, 50 or 152", depth)
		}
		if c.Width < 1 {
			return x.Graph().Errorf("width is %d, and must be at least 1", c.Width)
		}
		x = vision.Augmentation{Shift: c.Shift, Mirror: c.Mirror}.Apply(x)
		if c.Normalize {
			x = vision.ImageNet(x)
		}
		return recipe.Head(p.features(x, c), "fc", set)
	}
	// The large nets mostly start from trained weights, which a high rate would wipe out.
	phase := engine.Phase{
		Name: "train", Batch: 64, Epochs: recipe.Epochs(set, 64, 30, 300), Rule: vision.LabelSmoothing(set, c.Smoothing, predict),
		Optimizer: engine.Optimizer{Method: "sgd", Rate: 0.01, Momentum: 0.9, WeightDecay: 5e-4, RateSchedule: recipe.WarmCosine},
	}
	if p.small {
		phase.Epochs = recipe.Epochs(set, 64, 50, 500)
		phase.Optimizer.Rate = 0.1
		phase.Optimizer.WeightDecay = vision.WeightDecay(set)
	}
	return engine.Model{Name: fmt.Sprint("resnet", depth), Predict: predict, Phases: []engine.Phase{vision.KeepBest(set, phase)}}
}
