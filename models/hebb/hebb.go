// Package hebb is linear units that learn by Hebb's rule, alone or with Oja's decay.
package hebb

import (
	"math"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/models/kit/host"
	"github.com/origo/origo/models/kit/recipe"
)

// Config shapes the layer. Start from [Default].
type Config struct {
	Components int `set:"components" help:"output units"`
}

// Default is a configuration that works for set.
func Default(set *data.Set) Config {
	return Config{Components: min(8, (tensor.Shape(set.Shape).TotalSize()+1)/2)}
}

// New learns by Hebb's rule, y xᵀ. Every unit turns towards the first principal
// component and grows without bound, so the recipe is short.
func New(set *data.Set, c Config) engine.Model {
	phase := engine.Phase{Steps: 200, Optimizer: engine.Optimizer{Method: "sgd", Rate: 0.1}}
	return c.model("hebb", set, phase, func(x, y, _ engine.Value) engine.Value { return y.T().MatMul(x) })
}

// NewOja learns by Oja's rule, with Sanger's extension: each unit also loses what
// it and those before it rebuild. They come to be the principal components, in order.
func NewOja(set *data.Set, c Config) engine.Model {
	phase := engine.Phase{Epochs: recipe.Epochs(set, batch, 20, 2000), Optimizer: engine.Optimizer{Method: "sgd", Rate: 0.5, RateSchedule: engine.Cosine}}
	return c.model("oja", set, phase, func(x, y, w engine.Value) engine.Value {
		units := x.Graph().Iota(c.Components)
		upToOwn := units.Less(units.Shift(1).Reshape(-1, 1))
		return y.T().MatMul(x).Sub(y.T().MatMul(y).Mul(upToOwn).MatMul(w))
	})
}

const batch = 100

// model predicts y = W x of the centred inputs. The change is divided by their
// total variance, so that one rate suits any units.
func (c Config) model(name string, set *data.Set, phase engine.Phase, change func(x, y, w engine.Value) engine.Value) engine.Model {
	moments := host.Moments(set)
	project := func(inputs engine.Value) (x, y, w engine.Value) {
		g := inputs.Graph()
		mean, _ := moments(g)
		x = recipe.Rows(inputs).Sub(mean)
		w = g.Param("weight", engine.Normal(0.5/math.Sqrt(float64(x.Dim(1)))), c.Components, x.Dim(1))
		return x, x.MatMul(w.T()), w
	}
	phase.Name, phase.Batch, phase.Rule = "train", batch, func(s *engine.Step) []engine.Update {
		x, y, w := project(s.Inputs)
		_, variance := moments(s.Graph)
		s.Report("norm", w.Square().Sum(1).Sqrt())
		return []engine.Update{{Param: w, Direction: change(x, y, w).Div(variance.Scale(float64(x.Dim(0) * x.Dim(1))))}}
	}
	return engine.Model{
		Name: name, Phases: []engine.Phase{phase},
		Predict: func(inputs engine.Value) engine.Value {
			_, y, _ := project(inputs)
			return y
		},
		Metrics: metric.Table{"norm": {Better: metric.Neither}},
		Measure: func(inputs, _ engine.Value) map[string]engine.Value {
			x, y, w := project(inputs)
			return map[string]engine.Value{
				"reconstruction_error": y.MatMul(w).Sub(x).Square().Sum(1), "norm": w.Square().Sum(1).Sqrt().Mean().Broadcast(x.Dim(0)),
			}
		},
	}
}
