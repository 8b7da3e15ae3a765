// Package readout turns a net's outputs into what they stand for: classes and their
// probabilities, targets in their own units, or text.
package readout

import (
	"math"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/scores"
)

// A Reading is the prediction for one item.
type Reading struct {
	// Classes are a classifier's likeliest: one, or one for each pixel or step that it classifies.
	Classes []string
	// Text is what a model of pairs decodes.
	Text string
	// Numbers are a regressor's targets, in their own units.
	Numbers []float64
	// Values are the probabilities of the classes, Numbers rounded, or else the outputs as they were.
	Values []float32
}

// Item reads item i of what [engine.Net.Predict] gave, and overwrites it with the reading's Values.
// A prediction that is not finite is an input error: finite weights overflow only on extreme inputs.
func Item(info engine.Info, outputs *tensor.Dense, i int) (Reading, error) {
	shape := outputs.Shape()
	size := outputs.Size() / shape[0]
	r := Reading{Values: outputs.Float32s()[i*size:][:size]}
	switch info.Task {
	case engine.Transduce:
		r.Text = info.Schema.SpellTarget(scores.Symbols(r.Values))
	case engine.Classify:
		for row := range slices.Chunk(r.Values, shape[len(shape)-1]) {
			r.Classes = append(r.Classes, info.Schema.Classes[scores.Best(row)])
			scores.Softmax(row)
		}
	case engine.Regress:
		r.Numbers = info.Schema.TargetScales.Decode(r.Values)
		for j, number := range r.Numbers {
			r.Values[j] = float32(number)
		}
	}
	if !slices.ContainsFunc(r.Values, isNotFinite) {
		return r, nil
	}
	return Reading{}, fault.Inputf("the prediction is not finite, since the input lies too far from the training data; check its numbers and their units")
}

func isNotFinite(v float32) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) }
