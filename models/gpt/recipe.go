package gpt

import (
	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/recipe"
)

// Default is a configuration that works for set.
func Default(set *data.Set) Config {
	return Config{Layers: 4, Width: 128, Heads: 4, Context: set.Shape[0]}
}

func (c Config) phase(set *data.Set) engine.Phase {
	return engine.Phase{
		Name: "train", Batch: 16, Epochs: recipe.Epochs(set, 16, 10, 200),
		Optimizer: engine.Optimizer{
			Method: "adamw", Rate: 0.003, Beta2: 0.99, WeightDecay: 0.1, ClipNorm: 1, RateSchedule: engine.WarmUp(0.05).Times(linear),
			Groups: []engine.Group{{Params: []string{"*.bias", "*.ln_*"}, NoDecay: true}},
		},
	}
}

func linear(t engine.Time) float64 { return 1 - t.Fraction }
