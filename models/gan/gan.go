// Package gan is the generative adversarial network, with a convolutional generator and
// discriminator and the non-saturating loss.
package gan

import (
	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/kit/vision"
)

// Config shapes the discriminator, and the generator, which mirrors it. Start from [Default].
type Config struct {
	Channels []int   `set:"channels" help:"of each convolution that halves an image"`
	Code     int     `set:"code" help:"units of noise that an image is made from"`
	Dropout  float64 `set:"dropout" help:"after each of the discriminator's convolutions"`
}

// Default is a configuration that works for set.
func Default(set *data.Set) Config {
	return Config{Channels: vision.PyramidChannels(set, 16), Code: 64, Dropout: 0.25}
}

type net struct {
	Config
	shape []int // of an image
}

// New is a model of the images of set. It predicts the discriminator's logit that an image is real.
// It has the functions "decode", from a "code" to its image, and "sample", which draws the code.
// Outside training, the discriminator's norms use statistics that mix real and fake batches, so the
// logit and the measured losses are only rough.
func New(set *data.Set, c Config) engine.Model {
	n := net{c, set.Shape}
	const batch = 64
	// Each net's loss rises as the other learns, so no measure says how good the images are.
	undirected := metric.Metric{Better: metric.Neither, Unit: metric.Nats}
	return engine.Model{
		Name: "gan", Predict: n.discriminate,
		Measure: func(x, _ engine.Value) map[string]engine.Value { return n.losses(x, n.noise(x.Graph(), x.Dim(0))) },
		Metrics: metric.Table{discriminatorLoss: undirected, generatorLoss: undirected},
		Functions: map[string]engine.Function{
			"decode": {
				Inputs: map[string]engine.Port{"code": {DType: engine.Float32, Shape: []int{engine.Batch, c.Code}}},
				Body:   func(in engine.Value) engine.Value { return n.generate(in.Field("code")) },
			},
			"sample": {Body: func(in engine.Value) engine.Value {
				g := in.Graph()
				return n.generate(n.noise(g, g.BatchSize()))
			}},
		},
		Illustrate: recipe.Samples(set),
		Phases: []engine.Phase{{
			Name: "train", Batch: batch, Epochs: recipe.Epochs(set, batch, 20, 5000), Rule: n.rule,
			// Adam keeps its moments for each parameter, so this is an Adam for each net.
			Optimizer: engine.Optimizer{Method: "adam", Rate: 0.002, Beta1: 0.5, RateSchedule: recipe.WarmCosine},
		}},
	}
}

func (n net) noise(g *engine.Graph, count int) engine.Value { return g.Normal("code", count, n.Code) }

// small is DCGAN's start. Under a batch norm, smaller weights turn faster at the same rate.
var small = layers.WeightInit(engine.Normal(0.02))

// pyramid is the body of either net. The discriminator normalises real and fake batches apart,
// and without its norms the generator draws some kinds of image far too often.
func (n net) pyramid() vision.Pyramid {
	return vision.Pyramid{Channels: n.Channels, BatchNorm: true, Dropout: n.Dropout, Options: []layers.Option{small}}
}

func (n net) generate(code engine.Value) engine.Value {
	return n.pyramid().Up(code, "generator", n.shape).Sigmoid()
}

func (n net) discriminate(images engine.Value) engine.Value {
	features := n.pyramid().Down(images.Scale(2).Shift(-1), "discriminator")
	return layers.Dense(recipe.Rows(features), "discriminator.logit", 1, small)
}

const discriminatorLoss, generatorLoss = "discriminator_loss", "generator_loss"

func (n net) losses(images, code engine.Value) map[string]engine.Value {
	g := images.Graph()
	ofReal := n.discriminate(images)
	ofFake := n.discriminate(n.generate(code))
	return map[string]engine.Value{
		discriminatorLoss: layers.BinaryCrossEntropy(ofReal, g.Const(1)).Add(layers.BinaryCrossEntropy(ofFake, g.Const(0))),
		// Minus the discriminator's loss would have no slope where the fakes are poor.
		generatorLoss: layers.BinaryCrossEntropy(ofFake, g.Const(1)),
	}
}

// rule moves both nets at once, each down its own loss.
func (n net) rule(s *engine.Step) []engine.Update {
	losses := n.losses(s.Inputs, s.Share(n.noise(s.Graph, s.Inputs.Dim(0))))
	s.Report(discriminatorLoss, losses[discriminatorLoss])
	s.Report(generatorLoss, losses[generatorLoss])
	return append(
		engine.Descend(losses[discriminatorLoss].Mean(), "discriminator.*"),
		engine.Descend(losses[generatorLoss].Mean(), "generator.*")...)
}
