// Package autoencoder is the deep autoencoder: sigmoid layers down to a linear code and
// back, pretrained a layer at a time.
package autoencoder

import (
	"fmt"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/kit/wakesleep"
	"github.com/origo/origo/models/rbm"
)

// Config shapes the net. Start from [Default].
type Config struct {
	Hidden   []int   `set:"hidden" help:"units in each layer between the input and the code"`
	Code     int     `set:"code" help:"units in the code"`
	Pretrain string  `set:"pretrain" help:"each layer as an rbm, or as an autoencoder of its own"`
	Noise    float64 `set:"noise" help:"fraction of an autoencoder's inputs set to zero in training, which makes it denoising"`
}

// Default is a configuration that works for set.
func Default(set *data.Set) Config {
	if recipe.Tabular(set) && set.Shape[0] < 100 {
		return Config{Hidden: []int{64}, Code: 2, Pretrain: "rbm"}
	}
	return Config{Hidden: []int{1000, 500, 250}, Code: 30, Pretrain: "rbm"}
}

type net struct {
	Config
	probabilities func(engine.Value) engine.Value
}

// New is a net over the inputs of set. It predicts the code, and is measured by the squared
// error of what it makes of that. Its phases are pretrain1, pretrain2 and so on, and finetune.
func New(set *data.Set, c Config) engine.Model {
	n := net{c, recipe.Probabilities(set)}
	model := engine.Model{
		Name:    "autoencoder",
		Predict: func(x engine.Value) engine.Value { return wakesleep.Stack.Features(n.over(x)) },
		Measure: func(x, _ engine.Value) map[string]engine.Value {
			stack, v := n.over(x)
			return map[string]engine.Value{"reconstruction_error": rebuild(stack, v).Sigmoid().Sub(v).Square().Sum(1)}
		},
		Illustrate: recipe.Stages(set, 16, "Reconstructions", "Training images, and under them what the net makes of their codes.", func(x engine.Value) []engine.Value {
			return []engine.Value{x, rebuild(n.over(x)).Sigmoid()}
		}),
	}
	for layer := range len(c.Hidden) + 1 {
		phase := recipe.RBMPhase(set, fmt.Sprint("pretrain", layer+1), n.pretrain(layer))
		phase.Epochs = recipe.Epochs(set, 100, 10, 500)
		if layer == len(c.Hidden) || c.Pretrain != "rbm" {
			// Linear units diverge at the rate of binary ones.
			phase.Optimizer = engine.Optimizer{Method: "adam", Rate: 0.001}
		}
		model.Phases = append(model.Phases, phase)
	}
	model.Phases[len(c.Hidden)].Then = wakesleep.Untie
	model.Phases = append(model.Phases, engine.Phase{
		Name: "finetune", Batch: 100, Epochs: recipe.Epochs(set, 100, 15, 2000),
		Optimizer: engine.Optimizer{Method: "adam", Rate: 0.002, RateSchedule: recipe.WarmCosine},
		Rule: func(s *engine.Step) []engine.Update {
			stack, v := n.over(s.Inputs)
			return n.denoise(s, stack, v)
		},
	})
	return model
}

// over gives the encoder and the decoder, as the two halves of a stack.
func (n net) over(x engine.Value) (wakesleep.Stack, engine.Value) {
	if n.Pretrain != "rbm" && n.Pretrain != "autoencoder" || !(n.Noise < 1) {
		x.Graph().Errorf("pretrain must be rbm or autoencoder, and noise under 1")
	}
	v := recipe.Rows(n.probabilities(x))
	stack := wakesleep.Declare(x.Graph(), v.Dim(1), append(slices.Clone(n.Hidden), n.Code))
	stack.Up[len(n.Hidden)].Hidden = rbm.Gaussian{}
	return stack, v
}

// rebuild gives the input of the decoder's last units.
func rebuild(stack wakesleep.Stack, v engine.Value) engine.Value {
	h := stack.Features(v)
	for _, layer := range slices.Backward(stack.Down[1:]) {
		h = layer.Down(h)
	}
	return stack.Down[0].VisibleInput(h)
}

// denoise descends the cross-entropy between v and what is rebuilt from a damaged copy.
func (n net) denoise(s *engine.Step, stack wakesleep.Stack, v engine.Value) []engine.Update {
	damaged := v
	if n.Noise > 0 {
		damaged = v.Mul(s.Uniform("noise", v.Shape()...).Less(s.Const(1 - n.Noise)))
	}
	input := rebuild(stack, damaged)
	s.Report("reconstruction_error", input.Sigmoid().Sub(v).Square().Sum(1))
	return engine.Descend(wakesleep.LogProbability(v, input).Mean().Scale(-1))
}

// pretrain trains one layer, with its decoder tied to it.
func (n net) pretrain(layer int) func(*engine.Step) []engine.Update {
	return func(s *engine.Step) []engine.Update {
		stack, v := n.over(s.Inputs)
		v = wakesleep.Stack{Up: stack.Up[:layer]}.Features(v).Detach()
		own := stack.Up[layer : layer+1]
		if n.Pretrain == "rbm" {
			return rbm.CD{WeightCost: 0.0002}.Learn(s, own[0], v)
		}
		return n.denoise(s, wakesleep.Stack{Up: own, Down: own}, v)
	}
}
