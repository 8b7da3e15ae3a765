package mlp

import (
	"math"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/recipe"
)

// usualUnits is the width of the hidden layers.
const usualUnits = 128

func defaultForTables(set *data.Set) Config {
	c := Config{Hidden: []int{usualUnits, usualUnits}, Activation: "relu", Dropout: 0.1}
	if isEmbeddable(set) {
		c.Bins = min(max(set.Len()/30, 4), 24)
		c.Members = min(max(affordablePasses(set)/40, 2), 8)
	}
	return c
}

// affordablePasses is how often one member can go over the set in the work that a default
// run is given. That is 10 to 16 seconds of a core up to 7,000 rows, and then grows
// with the square root of their number.
func affordablePasses(set *data.Set) int {
	const multiplyAdds, usualRows = 9e10, 7000 // of the forward passes
	width := set.Shape[0]
	if isEmbeddable(set) {
		// A set that cannot be read fails again, with its cause, when the model is made.
		sample, err := recipe.Sample(set)
		if err == nil {
			width = findFeatures(sample).width()
		}
	}
	rows := float64(max(1, set.Len()))
	// The pointwise ops take about as long as a further hidden layer of half the width.
	perRow := float64((width + usualUnits + usualUnits/2 + len(set.Classes)) * usualUnits)
	return int(multiplyAdds * math.Sqrt(max(1, rows/usualRows)) / (rows * perRow))
}

// tablePhase keeps the epoch that does best on validation data, since noisy tables
// overfit within a few, and others gain to the end.
func tablePhase(set *data.Set, c Config) engine.Phase {
	if c.Members == 0 {
		batch := min(max(set.Len()/200, 32), 512)
		return engine.Phase{
			Name: "train", Batch: batch, Epochs: recipe.Epochs(set, batch, 30, 10_000), Patience: recipe.Epochs(set, batch, 8, 1000),
			Optimizer: engine.Optimizer{Method: "adam", Rate: 0.001, WeightDecay: 1e-4, RateSchedule: engine.Cosine},
		}
	}
	batch := min(max(set.Len()/50, 32), 256)
	epochs := min(recipe.Epochs(set, batch, 60, 1200), max(10, affordablePasses(set)/c.Members))
	// As a prior does, the decay weighs less against more rows.
	decay := min(1, 100/float64(max(1, set.Len())))
	// A few rows of classes are soon learnt by heart, and smaller steps leave better epochs to choose from.
	rate := 0.007
	if !hasNumericTargets(set) {
		rate = min(rate, 0.002*math.Sqrt(max(1, float64(set.Len())/1000)))
	}
	return engine.Phase{
		Name: "train", Batch: batch, Epochs: epochs, Patience: max(1, 2*epochs/5),
		Optimizer: engine.Optimizer{Method: "adamw", Rate: rate, WeightDecay: decay, RateSchedule: recipe.WarmCosine},
	}
}
