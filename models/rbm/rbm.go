// Package rbm is the restricted Boltzmann machine, trained by contrastive divergence.
package rbm

import (
	"context"
	"fmt"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/host"
	"github.com/origo/origo/models/kit/recipe"
)

// Config shapes the machine. Start from [Default].
type Config struct {
	Hidden        int     `set:"hidden" help:"hidden units"`
	Visible       string  `set:"visible" help:"the kind of visible unit: binary, gaussian or softmax"`
	Levels        int     `set:"levels" help:"how many even levels softmax units round an input to"`
	Binarize      bool    `set:"binarize" help:"draw binary units' training data, and do not take its probabilities"`
	K             int     `set:"k" help:"Gibbs steps in contrastive divergence"`
	Rising        bool    `set:"rising" help:"climb from 1 Gibbs step to k as training goes"`
	Chains        int     `set:"chains" help:"persistent chains; with 0, a chain starts at each item"`
	SampleVisible bool    `set:"sample-visible" help:"draw visible states in a chain that starts at an item"`
	WeightCost    float64 `set:"weight-cost" help:"L2 penalty on the weights"`
	Temperatures  int     `set:"temperatures" help:"of the annealing that estimates the likelihood; 0 for none"`
}

// Default is a configuration that works for set.
func Default(*data.Set) Config {
	return Config{Hidden: 500, Visible: "binary", Levels: 4, Binarize: true, K: 1, Chains: 100, WeightCost: 0.0002, Temperatures: 14_500}
}

const layerName = "rbm"

// New is a machine over the inputs of set. It predicts the hidden units' probabilities,
// and is measured by the squared error of one pass up and down, and by its log-likelihood.
func New(set *data.Set, c Config) engine.Model {
	encode := c.encoder(set)
	machine := func(x engine.Value) (Machine, engine.Value) {
		v := encode(x)
		m := Declare(x.Graph(), layerName, v.Dim(1), c.Hidden)
		m.Visible = c.units(x.Graph())
		return m, v
	}
	phase := recipe.RBMPhase(set, "train", func(s *engine.Step) []engine.Update {
		m, v := machine(s.Inputs)
		if c.Temperatures > 0 {
			rates := baseRates(m)
			s.Assign(rates, rates.Add(v.Mean(0).Sub(rates).Scale(0.02)))
		}
		if c.Binarize {
			v = c.observed(v)
		}
		return CD{K: c.K, Rising: c.Rising, Chains: c.Chains, SampleVisible: c.SampleVisible, WeightCost: c.WeightCost}.Learn(s, m, v)
	})
	if c.Chains > 0 {
		// Persistent chains keep up only with weights that change slowly.
		phase.Epochs = 2 * phase.Epochs
		phase.Optimizer = engine.Optimizer{Method: "sgd", Rate: 0.05, Momentum: 0.5, RateSchedule: engine.Cosine}
	}
	if c.Visible == "gaussian" {
		// Units with no bound diverge at the rate of the others.
		phase.Optimizer.Rate /= 10
	}
	if c.Temperatures > 0 {
		phase.Then = c.estimateLikelihood
	}
	return engine.Model{
		Name: "rbm", Settings: map[string]string{"visible": c.Visible, "levels": fmt.Sprint(c.Levels)},
		Predict: func(x engine.Value) engine.Value { return Machine.Up(machine(x)) },
		Measure: func(x, _ engine.Value) map[string]engine.Value {
			m, v := machine(x)
			measures := map[string]engine.Value{"reconstruction_error": m.Down(m.Up(v)).Sub(v).Square().Sum(1)}
			g := x.Graph()
			if g.Store().Shape(logZName) != nil {
				measures["log_likelihood"] = m.FreeEnergy(c.observed(v)).Add(g.State(logZName, nil, 1)).Scale(-1)
			}
			return measures
		},
		Functions:  map[string]engine.Function{"sample": c.sampleFunction(set.Shape)},
		Illustrate: recipe.Samples(set),
		Phases:     []engine.Phase{phase},
	}
}

const logZName = layerName + ".log_z"

// baseRates is a running mean of the data, where annealing starts.
func baseRates(m Machine) engine.Value {
	return m.Weight.Graph().State(layerName+".rates", engine.Exactly(0.5), m.Weight.Dim(1))
}

func (c Config) estimateLikelihood(ctx context.Context, p *engine.Pause) error {
	g := p.Net.Store().Graph()
	m := Find(g, layerName)
	m.Visible = c.units(g)
	logZ, margin, err := m.LogPartition(ctx, baseRates(m), c.Temperatures)
	if err != nil {
		return err
	}
	p.Findings["log_z"], p.Findings["log_z_margin"] = logZ, margin
	return host.Put(g.Store(), logZName, []float32{float32(logZ)}, 1)
}
