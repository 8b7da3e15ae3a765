// Package perceptron is one layer of threshold units, a unit for each class, that
// learns by Rosenblatt's rule or by Widrow and Hoff's.
package perceptron

import (
	"context"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/recipe"
)

// New is a perceptron for the classes of set. It learns only from its mistakes, and
// given enough epochs makes none if a plane parts each class from the rest.
func New(set *data.Set) engine.Model {
	return model("perceptron", set, recipe.Sign, engine.Phase{
		Batch: 1, Epochs: recipe.Epochs(set, 1, 3, 20_000), Optimizer: engine.Optimizer{Method: "sgd", Rate: 0.01, RateSchedule: engine.Cosine},
	})
}

// NewAdaline is an Adaline for the classes of set. It brings the units' sums,
// before the threshold, towards 1 and -1 by least squares. That can miss a plane that parts the classes.
func NewAdaline(set *data.Set) engine.Model {
	return model("adaline", set, func(sums engine.Value) engine.Value { return sums }, engine.Phase{
		Batch: 16, Epochs: recipe.Epochs(set, 16, 10, 5000),
		// The rule is stable below two over an input's squared length.
		Optimizer: engine.Optimizer{Method: "sgd", Rate: 0.5 / float64(1+tensor.Shape(set.Shape).TotalSize()), RateSchedule: engine.Cosine},
	})
}

// model moves the weights by (target - output) times the input. It ends by finding
// whether the training set has been separated.
func model(name string, set *data.Set, output func(sums engine.Value) engine.Value, phase engine.Phase) engine.Model {
	layer := func(x engine.Value) (sums, weight, bias engine.Value) {
		g := x.Graph()
		classes := recipe.Classes(g, set)
		weight = g.Param("fc.weight", nil, classes, recipe.Rows(x).Dim(1))
		bias = g.Param("fc.bias", nil, classes)
		return recipe.Rows(x).MatMul(weight.T()).Add(bias), weight, bias
	}
	predict := func(x engine.Value) engine.Value {
		sums, _, _ := layer(x)
		return sums
	}
	phase.Name, phase.Rule = "train", func(s *engine.Step) []engine.Update {
		sums, weight, bias := layer(s.Inputs)
		shortfall := recipe.Sign(recipe.Labels(s, set)).Sub(output(sums))
		s.Report("error", s.Const(1).Sub(sums.ArgMax().Equal(s.Targets)))
		return []engine.Update{
			{Param: weight, Direction: shortfall.T().MatMul(recipe.Rows(s.Inputs)).Scale(1 / float64(sums.Dim(0)))},
			{Param: bias, Direction: shortfall.Mean(0)},
		}
	}
	phase.Then = func(ctx context.Context, p *engine.Pause) error {
		_, err := recipe.Separated(ctx, p, set)
		return err
	}
	return engine.Model{Name: name, Predict: predict, Measure: recipe.Errors(predict), Phases: []engine.Phase{phase}}
}
