// Package dbm is the deep Boltzmann machine of two hidden layers: pretrained a layer
// at a time, trained whole, and then fine-tuned as a feed-forward net.
package dbm

import (
	"cmp"
	"context"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/host"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/rbm"
)

// Config shapes the machine. Start from [Default].
type Config struct {
	Middle       int     `set:"middle" help:"units in the first hidden layer"`
	Top          int     `set:"top" help:"units in the second"`
	MeanField    int     `set:"mean-field" help:"steps that settle the hidden layers under an input"`
	Chains       int     `set:"chains" help:"persistent chains in joint training"`
	K            int     `set:"k" help:"Gibbs sweeps of the chains in a step"`
	WeightCost   float64 `set:"weight-cost" help:"L2 penalty on the weights before fine-tuning"`
	Dropout      float64 `set:"dropout" help:"fraction of hidden units dropped in fine-tuning"`
	InputDropout float64 `set:"input-dropout" help:"fraction of inputs dropped in fine-tuning"`
	Adversarial  float64 `set:"adversarial" help:"root mean square of the worst change to an item in fine-tuning; by default 0, with more dropout, except for many nearly binary images"`
	Unrolled     int     `set:"unrolled" help:"if set, the classifier's steps of mean field, in place of mean-field; 1 by default for such images"`
}

// Default is a configuration that works for set.
func Default(set *data.Set) Config {
	c := Config{Middle: 500, Top: 1000, MeanField: 10, Chains: 100, K: 3, WeightCost: 0.0002, Dropout: 0.2, InputDropout: 0.3}
	if recipe.ManyStrokes(set) {
		c.Dropout, c.InputDropout, c.Adversarial, c.Unrolled = 0.1, 0.1, 0.06, 1
	}
	return c
}

type net struct {
	Config
	set           *data.Set
	probabilities func(engine.Value) engine.Value
}

// New is a net that predicts the targets of set. Its phases are pretrain1, pretrain2, joint and finetune.
func New(set *data.Set, c Config) engine.Model {
	n := net{c, set, recipe.Probabilities(set)}
	unsupervised := func(name string, epochs int, rate float64, rule func(*engine.Step) []engine.Update) engine.Phase {
		return engine.Phase{
			Name: name, Batch: 100, Epochs: recipe.Epochs(set, 100, epochs, 500), Rule: rule,
			Optimizer: engine.Optimizer{Method: "sgd", Rate: rate, Momentum: 0.9, RateSchedule: recipe.WarmCosine},
		}
	}
	joint := unsupervised("joint", 3, 0.001, n.joint)
	joint.Then = unroll
	return engine.Model{
		Name: "dbm", Keep: []string{chainsName}, Predict: n.predict, Illustrate: recipe.Samples(set),
		Functions: map[string]engine.Function{"sample": sampleFunction(c.Middle, set.Shape)},
		Measure: func(x, targets engine.Value) map[string]engine.Value {
			m, v := n.over(x)
			middle, _ := m.meanField(v, c.MeanField)
			measures := recipe.Errors(n.predict)(x, targets)
			measures["reconstruction_error"] = m.lower.Down(middle).Sub(v).Square().Sum(1)
			return measures
		},
		Phases: []engine.Phase{
			unsupervised("pretrain1", 15, 0.05, func(s *engine.Step) []engine.Update {
				m, v := n.over(s.Inputs)
				return pretrain(s, m.lower, v.Bernoulli("data"), 2, 1, c.WeightCost)
			}),
			unsupervised("pretrain2", 15, 0.05, func(s *engine.Step) []engine.Update {
				m, v := n.over(s.Inputs)
				middle, _ := m.meanField(v, 0)
				return pretrain(s, m.upper, middle.Bernoulli("data"), 1, 2, c.WeightCost)
			}),
			joint,
			n.finetune(),
		},
	}
}

func (n net) over(x engine.Value) (machine, engine.Value) {
	v := recipe.Rows(n.probabilities(x))
	return n.machineFor(v), v
}

func (n net) machineFor(v engine.Value) machine {
	g := v.Graph()
	return machine{rbm.Declare(g, lowerName, v.Dim(1), n.Middle), rbm.Declare(g, upperName, n.Middle, n.Top)}
}

const chainsName = "chains"

// joint takes the data's statistics from the mean field, and the model's from persistent chains.
func (n net) joint(s *engine.Step) []engine.Update {
	m, v0 := n.over(s.Inputs)
	v0 = v0.Bernoulli("data")
	middle0, top0 := m.meanField(v0, n.MeanField)
	chains := s.State(chainsName, engine.Exactly(0.1), n.Chains, n.Middle)
	v, middle, top := m.sweep(s.Share(chains), "chains")
	for range n.K - 1 {
		v, middle, top = m.sweep(middle, "chains")
	}
	s.Assign(chains, middle)
	s.Report("reconstruction_error", m.lower.Down(middle0).Sub(v0).Square().Sum(1))
	return append(m.lower.Contrast(v0, middle0, v, middle, n.WeightCost), m.upper.Contrast(middle0, top0, middle, top, n.WeightCost)...)
}

func (n net) finetune() engine.Phase {
	phase := engine.Phase{
		Name: "finetune", Batch: 100, Epochs: recipe.Epochs(n.set, 100, 25, 1000),
		Optimizer: engine.Optimizer{Method: "sgd", Rate: 0.2, Momentum: 0.9, RateSchedule: recipe.WarmCosine},
		Rule: func(s *engine.Step) []engine.Update {
			return recipe.Adversarial(s, n.visible(s.Inputs), n.Adversarial, n.forward)
		},
	}
	if n.Adversarial > 0 {
		// SGD is slow to fit such inputs.
		phase.Epochs = recipe.Epochs(n.set, 100, 40, 1000)
		phase.Optimizer = engine.Optimizer{Method: "adam", Rate: 0.003, RateSchedule: recipe.WarmCosine}
	}
	return phase
}

func (n net) predict(x engine.Value) engine.Value { return n.forward(n.visible(x)) }

func (n net) visible(x engine.Value) engine.Value {
	return layers.Dropout(recipe.Rows(n.probabilities(x)), n.InputDropout)
}

// forward is one more pass up, with weights of its own, from v and the top layer's mean field.
func (n net) forward(v engine.Value) engine.Value {
	_, top := n.machineFor(v).meanField(v, cmp.Or(n.Unrolled, n.MeanField))
	feedback := rbm.Declare(v.Graph(), "feedback", n.Middle, n.Top).VisibleInput(top.Detach())
	h := layers.Dropout(layers.Dense(v, "fc1", n.Middle).Add(feedback).Sigmoid(), n.Dropout)
	h = layers.Dropout(layers.Dense(h, "fc2", n.Top).Sigmoid(), n.Dropout)
	return layers.Dense(h, "fc3", recipe.Classes(v.Graph(), n.set))
}

// unroll starts the feed-forward net at the machine's weights.
func unroll(_ context.Context, p *engine.Pause) (err error) {
	for to, from := range map[string]string{
		"fc1.weight": lowerName + ".weight", "fc1.bias": lowerName + ".bias",
		"fc2.weight": upperName + ".weight", "fc2.bias": upperName + ".bias",
		"feedback.weight": upperName + ".weight", "feedback.visible_bias": upperName + ".visible_bias",
	} {
		err = cmp.Or(err, host.Copy(p.Net.Store(), from, to))
	}
	return err
}
