// Package compete learns filters without labels, by winner-take-all.
package compete

import (
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
)

// Normalize scales each filter [O,C,KH,KW] to length 1.
func Normalize(filters engine.Value) engine.Value {
	return filters.Div(filters.Square().Sum(1, 2, 3).Shift(1e-12).Sqrt().Reshape(-1, 1, 1, 1))
}

// Contrast is each pixel of some images less the mean of those around it.
func Contrast(x engine.Value) engine.Value {
	return x.Sub(layers.AvgPool(x, 5, engine.PoolOptions{Stride: 1, Pad: 2}))
}

// Learn moves each filter towards the patches of x at which it answers most, weighted by
// that answer. Answers count as shares of the filter's usual one, so that all get to win.
func Learn(s *engine.Step, x, filters engine.Value, opts engine.ConvOptions) []engine.Update {
	unit := Normalize(filters)
	excitation := x.Conv(unit, opts)
	answers := excitation.ReLU().Detach()
	won := answers.Div(answers.Mean(0, 1, 2).Shift(1e-12)).ArgMax().OneHot(filters.Dim(0)).Mul(answers)
	s.Report("response", won.Sum(3))
	// The gradient of a convolution by its filter is the sum of its patches.
	patches := engine.Grad(excitation.Mul(won).Sum(), unit)[0]
	return []engine.Update{{Param: filters, Direction: Normalize(patches).Sub(filters)}}
}

// Phase is the recipe for such a rule.
func Phase(name string, rule func(*engine.Step) []engine.Update) engine.Phase {
	return engine.Phase{Name: name, Batch: 64, Steps: 300, Rule: rule, Optimizer: engine.Optimizer{Method: "sgd", Rate: 0.2, RateSchedule: engine.Cosine}}
}
