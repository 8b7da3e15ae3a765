// Package helmholtz is the Helmholtz machine: a sigmoid belief net, trained by wake-sleep.
package helmholtz

import (
	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/models/kit/host"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/kit/wakesleep"
)

// Config shapes the machine. Start from [Default].
type Config struct {
	Hidden []int `set:"hidden" help:"units in each hidden layer"`
}

// Default is a configuration that works for set.
func Default(*data.Set) Config { return Config{Hidden: []int{200, 200}} }

// machine has a bias on its top layer for a prior.
type machine struct {
	wakesleep.Stack
	prior engine.Value
}

func declare(g *engine.Graph, visible int, hidden []int) machine {
	if len(hidden) == 0 {
		return machine{prior: g.Errorf("hidden needs at least one layer")}
	}
	return machine{wakesleep.Declare(g, visible, hidden), g.Param("prior", nil, hidden[len(hidden)-1])}
}

// bound is an unbiased estimate of a lower bound on each row's log-likelihood.
func (m machine) bound(wake []engine.Value) engine.Value {
	return m.LogRatio(wake).Add(wakesleep.LogProbability(wake[len(wake)-1], m.prior))
}

func (m machine) generate(count int, site string) []engine.Value {
	return m.Generate(m.prior.Sigmoid().Broadcast(count, m.prior.Dim(0)).Bernoulli(site), site)
}

// New is a machine over the inputs of set, drawn as binary. It predicts the top
// layer's probabilities, and is measured by its bound on the log-likelihood.
func New(set *data.Set, c Config) engine.Model {
	probabilities := recipe.Probabilities(set)
	over := func(x engine.Value) (machine, engine.Value) {
		v := recipe.Rows(probabilities(x))
		return declare(x.Graph(), v.Dim(1), c.Hidden), v
	}
	rule := func(s *engine.Step) []engine.Update {
		m, v := over(s.Inputs)
		wake := m.Wake(v.Bernoulli("data"))
		sleep := m.generate(v.Dim(0), "sleep")
		sleep[0] = sleep[0].Bernoulli("sleep")
		s.Report("bound", m.bound(wake))
		return append(m.Learn(wake, sleep), engine.Update{Param: m.prior, Direction: wake[len(wake)-1].Mean(0).Sub(m.prior.Sigmoid())})
	}
	return engine.Model{
		Name:    "helmholtz",
		Predict: func(x engine.Value) engine.Value { return machine.Features(over(x)) },
		Metrics: metric.Table{"bound": {Better: metric.Higher, Unit: metric.Nats}},
		Measure: func(x, _ engine.Value) map[string]engine.Value {
			m, v := over(x)
			return map[string]engine.Value{"bound": m.bound(m.Wake(v.Bernoulli("data")))}
		},
		Functions:  map[string]engine.Function{"sample": sampleFunction(set.Shape)},
		Illustrate: recipe.Samples(set),
		Phases: []engine.Phase{{
			Name: "train", Batch: 100, Epochs: recipe.Epochs(set, 100, 20, 2000), Rule: rule,
			Optimizer: engine.Optimizer{Method: "adam", Rate: 0.003, RateSchedule: engine.Cosine},
		}},
	}
}

// Sample gives the visible units' probabilities in count dreams of a trained machine.
func Sample(net *engine.Net, count int, seed uint64) (*tensor.Dense, error) {
	if err := DefineSample(net); err != nil {
		return nil, err
	}
	return host.Sample(net, nil, count, 0, seed)
}

// DefineSample adds the function "sample" to a machine that was saved without it.
func DefineSample(net *engine.Net) error {
	return host.DefineSample(net, sampleFunction(net.Info().Schema.Shape))
}

func sampleFunction(shape []int) engine.Function {
	return engine.Function{Body: func(in engine.Value) engine.Value {
		g := in.Graph()
		visible, hidden := wakesleep.Sizes(g.Store())
		return recipe.Items(declare(g, visible, hidden).generate(g.BatchSize(), "sample")[0], shape)
	}}
}
