// Package boltzmann is the general Boltzmann machine, in which any two units may be connected.
package boltzmann

import (
	"math"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/recipe"
)

// Config shapes the machine. Start from [Default].
type Config struct {
	Hidden      int     `set:"hidden" help:"hidden units"`
	Split       int     `set:"split" help:"if set, the first so many inputs reach the others only through hidden units"`
	Sweeps      int     `set:"sweeps" help:"over the units in a step, both with the data clamped and free"`
	Temperature float64 `set:"temperature" help:"where the sweeps of a step start; they cool to 1 by half-way"`
	Chains      int     `set:"chains" help:"persistent particles, for the free statistics"`
	WeightCost  float64 `set:"weight-cost" help:"L2 penalty on the weights at the start; it falls to 0"`
	MeanField   bool    `set:"mean-field" help:"take the clamped statistics from the mean field, and not from draws"`
}

// Default is a configuration that works for set.
func Default(*data.Set) Config {
	return Config{Hidden: 8, Sweeps: 3, Temperature: 1.5, Chains: 32, WeightCost: 0.035}
}

// New is a machine over the inputs of set, drawn as binary. It predicts the hidden units' mean
// field, and is measured by the log-probability of each input given all other units.
func New(set *data.Set, c Config) engine.Model {
	probabilities := recipe.Probabilities(set)
	over := func(x engine.Value) (machine, engine.Value) {
		v := recipe.Rows(probabilities(x))
		if !(c.Temperature >= 1) || math.IsInf(c.Temperature, 0) || c.Sweeps < 1 {
			x.Graph().Errorf("temperature and sweeps must be at least 1")
		}
		return c.declare(x.Graph(), v.Dim(1)), v
	}
	rule := func(s *engine.Step) []engine.Update {
		m, v := over(s.Inputs)
		settle := drawn
		if c.MeanField {
			settle = mean
		}
		clamped := c.relax(m, m.clamp(v.Bernoulli("data")), m.visible, settle)
		chains := s.State("chains", nil, c.Chains, m.units)
		free := c.relax(m, s.Share(chains), 0, drawn)
		s.Assign(chains, free)
		s.Report("pseudo_likelihood", m.pseudoLikelihood(clamped))
		// While the weights are small the chains mix, and hidden units can still change their meaning.
		cost := s.Schedule(func(t engine.Time) float64 { return c.WeightCost * (1 - t.Fraction) })
		return m.contrast(clamped, free, cost)
	}
	return engine.Model{
		Name: "boltzmann",
		Predict: func(x engine.Value) engine.Value {
			m, v := over(x)
			return c.relax(m, m.clamp(v), m.visible, mean).Slice(1, m.visible, m.units)
		},
		Measure: func(x, _ engine.Value) map[string]engine.Value {
			m, v := over(x)
			return map[string]engine.Value{"pseudo_likelihood": m.pseudoLikelihood(c.relax(m, m.clamp(v), m.visible, mean))}
		},
		Phases: []engine.Phase{{
			Name: "train", Batch: 100, Epochs: recipe.Epochs(set, 100, 10, 4000), Rule: rule,
			Optimizer: engine.Optimizer{
				Method: "sgd", Rate: min(1, 10/float64(c.Hidden+tensor.Shape(set.Shape).TotalSize())), Momentum: 0.5,
				RateSchedule: func(t engine.Time) float64 { return 1 - t.Fraction*t.Fraction*t.Fraction },
			},
		}},
	}
}

func (m machine) pseudoLikelihood(states engine.Value) engine.Value {
	input := states.MatMul(m.weight).Add(m.bias)
	return states.Mul(input).Sub(input.Softplus()).Slice(1, 0, m.visible).Sum(1)
}
