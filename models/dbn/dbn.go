// Package dbn is the deep belief net: a stack of restricted Boltzmann machines,
// trained one at a time without labels, and then fine-tuned as a classifier.
package dbn

import (
	"fmt"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/rbm"
)

// Config shapes the net. Start from [Default].
type Config struct {
	Hidden       []int   `set:"hidden" help:"units in each hidden layer"`
	K            int     `set:"k" help:"Gibbs steps in contrastive divergence"`
	WeightCost   float64 `set:"weight-cost" help:"L2 penalty on the weights in pretraining"`
	Dropout      float64 `set:"dropout" help:"fraction of hidden units dropped in fine-tuning"`
	InputDropout float64 `set:"input-dropout" help:"fraction of inputs dropped in fine-tuning"`
	Adversarial  float64 `set:"adversarial" help:"root mean square of the worst change to an item in fine-tuning; by default 0, with more dropout, except for many nearly binary images"`
}

// Default is a configuration that works for set.
func Default(set *data.Set) Config {
	c := Config{Hidden: []int{500, 500, 2000}, K: 1, WeightCost: 0.0002, Dropout: 0.2, InputDropout: 0.3}
	if recipe.ManyStrokes(set) {
		c.Dropout, c.InputDropout, c.Adversarial = 0.1, 0.1, 0.06
	}
	return c
}

// New is a net that predicts the targets of set. Its phases are pretrain1, pretrain2
// and so on, and then finetune; its layers are fc1, fc2 and so on.
func New(set *data.Set, c Config) engine.Model {
	probabilities := recipe.Probabilities(set)
	machine := func(below engine.Value, layer int) rbm.Machine {
		return rbm.Declare(below.Graph(), fmt.Sprint("fc", layer+1), below.Dim(1), c.Hidden[layer])
	}
	visible := func(x engine.Value) engine.Value {
		return layers.Dropout(layers.Flatten(probabilities(x)), c.InputDropout)
	}
	forward := func(x engine.Value) engine.Value {
		for layer := range c.Hidden {
			x = layers.Dropout(machine(x, layer).Up(x), c.Dropout)
		}
		return recipe.Head(x, fmt.Sprint("fc", len(c.Hidden)+1), set)
	}
	model := engine.Model{Name: "dbn", Predict: func(x engine.Value) engine.Value { return forward(visible(x)) }}
	for top := range c.Hidden {
		model.Phases = append(model.Phases, recipe.RBMPhase(set, fmt.Sprint("pretrain", top+1), func(s *engine.Step) []engine.Update {
			v := layers.Flatten(probabilities(s.Inputs))
			for layer := range top {
				v = machine(v, layer).Up(v)
			}
			return rbm.CD{K: c.K, WeightCost: c.WeightCost}.Learn(s, machine(v, top), v)
		}))
	}
	finetune := engine.Phase{
		Name: "finetune", Batch: 100, Epochs: recipe.Epochs(set, 100, 40, 1000),
		Optimizer: engine.Optimizer{Method: "sgd", Rate: 0.2, Momentum: 0.9, RateSchedule: recipe.WarmCosine},
		Rule: func(s *engine.Step) []engine.Update {
			return recipe.Adversarial(s, visible(s.Inputs), c.Adversarial, forward)
		},
	}
	switch {
	case c.Adversarial > 0:
		// SGD takes three times as many epochs to fit such inputs.
		finetune.Optimizer = engine.Optimizer{Method: "adam", Rate: 0.002, RateSchedule: recipe.WarmCosine}
	case set.Len() >= 20_000:
		// A large set repays a longer fine-tuning.
		finetune.Epochs = 70
	}
	model.Phases = append(model.Phases, finetune)
	return model
}
