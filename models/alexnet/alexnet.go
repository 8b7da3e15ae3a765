// Package alexnet is the two-tower convolutional net of Krizhevsky, Sutskever
// and Hinton (2012). Each tower has a lane, so on a GPU they run on two streams.
package alexnet

import (
	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/kit/vision"
)

// Config shapes the net and its augmentation. Start from [Default].
type Config struct {
	Crop    int     `set:"crop" help:"side of the part of an image that the net sees; under 128 gives the reduced net"`
	Mirror  bool    `set:"mirror" help:"flip half of the training images"`
	Jitter  float64 `set:"jitter" help:"deviation of the colour noise along each principal component"`
	TenCrop bool    `set:"ten-crop" help:"predict from the corners and the centre, and their mirror images"`
	Dropout float64 `set:"dropout" help:"fraction of fc6 and fc7 dropped"`
	Grouped bool    `set:"grouped" help:"one lane of grouped convolutions in place of two towers"`
}

// Default is a configuration that works for set. Images of 256 a side give the
// published net, with crops of 227 and, for 1,000 classes, 60,965,224 parameters.
// The reduced net needs images of at least 17 a side. Grouped changes how the net is
// computed, and not what it computes.
func Default(set *data.Set) Config {
	side := 256
	if len(set.Shape) == 3 {
		side = min(set.Shape[0], set.Shape[1])
	}
	return Config{Crop: side * 227 / 256, Mirror: true, Jitter: 0.1, TenCrop: true, Dropout: 0.5}
}

// New is a classifier of images. Its layers are conv1 to conv5 and fc6 to fc8;
// all but the last have a part for each tower, such as conv1.0 and conv1.1.
func New(set *data.Set, c Config) engine.Model {
	colours := measureColours(set)
	return engine.Model{
		Name: "alexnet",
		Predict: func(x engine.Value) engine.Value {
			classes := recipe.Classes(x.Graph(), set)
			x = colours.standardize(x, c.Jitter)
			if c.TenCrop && !x.Graph().Training() {
				return c.tenCrop(x, classes)
			}
			return c.scores(layers.RandomCrop(x, c.Crop, c.Crop, layers.CropOptions{Mirror: c.Mirror}), classes)
		},
		Phases: []engine.Phase{vision.KeepBest(set, engine.Phase{
			Name: "train", Batch: 128, Epochs: recipe.Epochs(set, 128, 30, 500),
			Optimizer: engine.Optimizer{Method: "sgd", Rate: 0.02, Momentum: 0.9, WeightDecay: 5e-4, RateSchedule: recipe.WarmCosine},
		})},
	}
}

// tenCrop is the logarithm of the mean probability over ten views.
func (c Config) tenCrop(x engine.Value, classes int) engine.Value {
	bottom, right := x.Dim(1)-c.Crop, x.Dim(2)-c.Crop
	// A trace of probability keeps the logarithm finite where all ten underflow.
	total := x.Graph().Const(0x1p-120)
	for _, at := range [][2]int{{0, 0}, {0, right}, {bottom, 0}, {bottom, right}, {bottom / 2, right / 2}} {
		for _, mirror := range []bool{false, true} {
			total = total.Add(c.scores(layers.Crop(x, at[0], at[1], c.Crop, c.Crop, mirror), classes).Softmax())
		}
	}
	return total.Scale(0.1).Log()
}
