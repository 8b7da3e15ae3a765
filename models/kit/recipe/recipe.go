// Package recipe holds what the models' default recipes share.
package recipe

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
)

// Epochs is the usual number of epochs, or for a small set as many as make minSteps.
func Epochs(set *data.Set, batch, usual, minSteps int) int {
	perEpoch := max(1, (set.Len()+batch-1)/batch)
	return max(usual, (minSteps+perEpoch-1)/perEpoch)
}

// Tabular reports whether the items of set are rows of features.
func Tabular(set *data.Set) bool { return set.Kind != data.Images && len(set.Shape) == 1 }

// WarmCosine climbs for the first twentieth of a phase and then falls as a
// cosine. The climb keeps a fresh ReLU net from dying in its first steps.
var WarmCosine = engine.WarmUp(0.05).Times(engine.Cosine)

// Classes is the number of outputs that a classifier of set needs.
func Classes(g *engine.Graph, set *data.Set) int {
	if len(set.Classes) == 0 {
		g.Errorf("this model learns from labels, and the data has no classes (for a table, name their column with --target)")
	}
	return len(set.Classes)
}

// sampleItems are enough to place a mean within a fiftieth of a deviation.
const sampleItems = 4096

// Sample is set itself if that is in memory, and otherwise enough of its items to take statistics from.
func Sample(set *data.Set) (*data.Set, error) { return set.Sample(context.Background(), sampleItems) }

// Head is the last layer of a net: a score for each class of set, or its numeric
// targets. Those come out in their own units, from a layer that works in standard ones.
func Head(x engine.Value, name string, set *data.Set, options ...layers.Option) engine.Value {
	g := x.Graph()
	target, _ := set.TargetField()
	switch target.DType {
	case "uint8":
		return g.Errorf("the targets are uint8, and this model learns int32 classes or float32 numbers")
	case "int32", "":
		return layers.Dense(x, name, Classes(g, set), options...)
	}
	outputs := target.Len()
	var means, deviations engine.Init
	if g.Store().Shape("target.mean") == nil { // every later graph finds them there
		sample := set
		if set.Targets == nil {
			var err error
			sample, err = Sample(set)
			if err != nil {
				return g.Errorf("%w", err)
			}
		}
		means, deviations = targetMoments(sample)
	}
	y := layers.Dense(x, name, outputs, options...)
	return y.Mul(g.State("target.deviation", deviations, outputs)).Add(g.State("target.mean", means, outputs))
}

func targetMoments(set *data.Set) (mean, deviation engine.Init) {
	targets := set.Targets.Float32s()
	outputs := len(targets) / set.Len()
	means := make([]float32, outputs)
	deviations := make([]float32, outputs)
	column := make([]float64, set.Len())
	for j := range outputs {
		for i := range column {
			column[i] = float64(targets[i*outputs+j])
		}
		mean, deviation := stat.PopMeanStdDev(column, nil)
		means[j], deviations[j] = float32(mean), float32(deviation)
	}
	return engine.Exactly(means...), engine.Exactly(deviations...)
}

// Probabilities brings a batch into the [0,1] that binary units need. If the
// training set has numbers outside it, each feature's range there is mapped to
// [0,1], and what lies beyond is clipped.
func Probabilities(set *data.Set) func(engine.Value) engine.Value {
	if fields := set.Fields(); len(fields) == 0 || fields[0].DType != "float32" || set.Kind == data.Records {
		return unchanged
	}
	set, err := Sample(set)
	if err != nil {
		return func(x engine.Value) engine.Value { return x.Graph().Errorf("%w", err) }
	}
	values := set.Inputs.Float32s()
	if len(values) == 0 || slices.Min(values) >= 0 && slices.Max(values) <= 1 {
		return unchanged
	}
	features := len(values) / set.Len()
	low := slices.Clone(values[:features])
	high := slices.Clone(values[:features])
	for i, v := range values {
		low[i%features] = min(low[i%features], v)
		high[i%features] = max(high[i%features], v)
	}
	spans := make([]float32, features)
	for i := range spans {
		spans[i] = cmp.Or(high[i]-low[i], 1)
	}
	return func(x engine.Value) engine.Value {
		g, item := x.Graph(), set.Inputs.Shape()[1:]
		x = x.Sub(g.State("input.low", engine.Exactly(low...), item...)).Div(g.State("input.span", engine.Exactly(spans...), item...))
		return x.ReLU().Sub(x.Shift(-1).ReLU())
	}
}

func unchanged(x engine.Value) engine.Value { return x }

// RBMPhase is Hinton's recipe for one restricted Boltzmann machine: rate 0.1,
// and momentum 0.5 for five epochs and then 0.9.
func RBMPhase(set *data.Set, name string, rule func(*engine.Step) []engine.Update) engine.Phase {
	return engine.Phase{
		Name: name, Batch: 100, Epochs: Epochs(set, 100, 20, 500), Rule: rule,
		Optimizer: engine.Optimizer{Method: "sgd", Rate: 0.1, Momentum: 0.9, MomentumSchedule: func(t engine.Time) float64 {
			if t.Epoch < 5 {
				return 0.5 / 0.9
			}
			return 1
		}},
	}
}
