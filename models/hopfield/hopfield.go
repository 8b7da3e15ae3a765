// Package hopfield is the Hopfield net: a memory that restores a pattern from a damaged copy.
package hopfield

import (
	"cmp"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/models/kit/recipe"
)

// Config shapes the net. Start from [Default].
type Config struct {
	Patterns     int     `set:"patterns" help:"how many items to store, at even intervals; by default all, or one for 50 units if they outnumber the units"`
	Rule         string  `set:"rule" help:"hebb, or storkey, which holds more and bears patterns that are alike"`
	Asynchronous bool    `set:"asynchronous" help:"recall by flipping one unit at a time, the least stable, and not all at once"`
	Recall       int     `set:"recall" help:"steps of recall; 0 means 20, or a third of the units if asynchronous"`
	Noise        float64 `set:"noise" help:"fraction of the units flipped before recall is measured"`
}

// Default is a configuration that works for set.
func Default(set *data.Set) Config {
	c := Config{Patterns: set.Len(), Rule: "storkey", Noise: 0.1}
	if units := tensor.Shape(set.Shape).TotalSize(); set.Len() > units {
		c.Patterns = max(1, units/50)
	}
	return c
}

// New is a net with a unit for each input of set, which is on above the middle of its range.
// It predicts the pattern that it recalls, as 0 and 1, and is measured by the share of
// the units that are wrong after recall from noise.
func New(set *data.Set, c Config) engine.Model {
	probabilities := recipe.Probabilities(set)
	pattern := func(x engine.Value) engine.Value { return recipe.Sign(recipe.Rows(probabilities(x)).Shift(-0.5)) }
	bits := func(states engine.Value) engine.Value { return states.Shift(1).Scale(0.5) }
	return engine.Model{
		Name:    "hopfield",
		Predict: func(x engine.Value) engine.Value { return bits(c.recall(pattern(x))) },
		Metrics: metric.Table{"recall_error": {Unit: metric.Fraction}},
		Measure: func(x, _ engine.Value) map[string]engine.Value {
			whole := pattern(x)
			return map[string]engine.Value{"recall_error": bits(c.recall(c.damage(whole)).Mul(whole).Scale(-1)).Mean(1)}
		},
		Illustrate: recipe.Stages(set, max(1, c.Patterns), "Recall from noise", "Stored patterns; under them, damaged copies; and then what the net recalls from those.",
			func(x engine.Value) []engine.Value {
				damaged := c.damage(pattern(x))
				return []engine.Value{bits(pattern(x)), bits(damaged), bits(c.recall(damaged))}
			}),
		Phases: []engine.Phase{{
			Name: "store", Batch: 1, Epochs: 1, Items: c.Patterns, Optimizer: engine.Optimizer{Method: "sgd", Rate: 1},
			Rule: func(s *engine.Step) []engine.Update { return c.store(s, pattern(s.Inputs)) },
		}},
	}
}

func weights(states engine.Value) engine.Value {
	return states.Graph().Param("weight", nil, states.Dim(1), states.Dim(1))
}

func (c Config) damage(states engine.Value) engine.Value {
	return states.Mul(recipe.Sign(states.Graph().Uniform("noise", states.Shape()...).Shift(-c.Noise)))
}

// store adds x xᵀ / N for each pattern. Storkey's rule takes from it what the other
// units' fields predict already: with h = W x, it adds (2W - x hᵀ - h xᵀ) / N.
func (c Config) store(s *engine.Step, x engine.Value) []engine.Update {
	w := weights(x)
	units := x.Dim(1)
	change := x.T().MatMul(x)
	field := x.MatMul(w)
	s.Report("novelty", field.Mul(x).Less(s.Const(1e-6)).Mean(1))
	switch c.Rule {
	case "storkey":
		change = change.Add(w.Scale(2 * float64(x.Dim(0)))).Sub(x.T().MatMul(field).Add(field.T().MatMul(x)))
	case "hebb":
	default:
		s.Errorf("unknown rule %q: use hebb or storkey", c.Rule)
	}
	return []engine.Update{{Param: w, Direction: change.Mul(recipe.OffDiagonal(s.Graph, units)).Scale(1 / float64(units))}}
}

// recall flips units that oppose their fields. One at a time, that never raises the energy.
func (c Config) recall(states engine.Value) engine.Value {
	w := weights(states)
	zero := states.Graph().Const(0)
	if !c.Asynchronous {
		for range cmp.Or(c.Recall, 20) {
			states = engine.Select(states.MatMul(w).Mul(states).Less(zero), states.Scale(-1), states)
		}
		return states
	}
	field := states.MatMul(w)
	for range cmp.Or(c.Recall, 1+states.Dim(1)/3) {
		instability := field.Mul(states).Scale(-1)
		unit := instability.ArgMax()
		change := unit.OneHot(states.Dim(1)).Mul(zero.Less(instability)).Mul(states).Scale(-2)
		states = states.Add(change)
		field = field.Add(w.Gather(unit).Mul(change.Sum(1).Reshape(-1, 1)))
	}
	return states
}
