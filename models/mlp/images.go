package mlp

import (
	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/kit/vision"
)

func defaultForImages(*data.Set) Config {
	return Config{Hidden: []int{512, 256}, Activation: "relu", Dropout: 0.2}
}

func imagePhase(set *data.Set) engine.Phase {
	optimizer := engine.Optimizer{
		Method: "sgd", Rate: 0.05, Momentum: 0.9, WeightDecay: 1e-4, ClipNorm: vision.ClipNorm(set), RateSchedule: recipe.WarmCosine,
	}
	if !vision.Sparse(set) {
		// Every pixel then moves each unit of the first layer.
		optimizer.Rate = 0.03
	}
	return vision.KeepBest(set, engine.Phase{Name: "train", Batch: 100, Epochs: recipe.Epochs(set, 100, 30, 1000), Optimizer: optimizer})
}
