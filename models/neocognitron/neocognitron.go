// Package neocognitron is Fukushima's neocognitron: S-cells that learn features without
// labels, C-cells that blur where they occur, and a linear read-out.
package neocognitron

import (
	"fmt"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/compete"
	"github.com/origo/origo/models/kit/recipe"
)

// Config shapes the net. Start from [Default].
type Config struct {
	Planes      []int   `set:"planes" help:"of S-cells in each stage, which ends by halving the image"`
	Selectivity float64 `set:"selectivity" help:"the cosine between its weights and its patch above which an S-cell fires"`
}

// Default is a configuration that works for set.
func Default(*data.Set) Config { return Config{Planes: []int{16, 64, 128}, Selectivity: 0.5} }

const field = 5

var sameSize = engine.ConvOptions{Pad: field / 2}

// New is a net that predicts the targets of images. Its phases are stage1, stage2 and
// so on, which see no labels, and then readout.
func New(set *data.Set, c Config) engine.Model {
	model := engine.Model{Name: "neocognitron", Predict: func(x engine.Value) engine.Value {
		features := layers.Flatten(c.below(x, len(c.Planes))).Detach()
		return recipe.Head(features, "fc", set)
	}}
	for stage := range c.Planes {
		model.Phases = append(model.Phases, compete.Phase(fmt.Sprint("stage", stage+1), func(s *engine.Step) []engine.Update {
			x := c.below(s.Inputs, stage)
			return compete.Learn(s, x, c.filters(x, stage), sameSize)
		}))
	}
	model.Phases = append(model.Phases, engine.Phase{
		Name: "readout", Batch: 100, Epochs: recipe.Epochs(set, 100, 3, 1000),
		Optimizer: engine.Optimizer{Method: "adam", Rate: 0.01, RateSchedule: engine.Cosine},
	})
	return model
}

func (c Config) filters(x engine.Value, stage int) engine.Value {
	return x.Graph().Param(fmt.Sprint("s", stage+1, ".weight"), engine.Normal(0.01), c.Planes[stage], x.Dim(-1), field, field)
}

// below gives what a stage sees.
func (c Config) below(x engine.Value, stage int) engine.Value {
	if len(x.Shape()) != 4 || !(c.Selectivity < 1) {
		return x.Graph().Errorf("a neocognitron takes images, and a selectivity under 1")
	}
	x = compete.Contrast(x)
	for i := range stage {
		x = cCells(c.sCells(x, c.filters(x, i)))
	}
	return x
}

// sCells fire by how far their excitation exceeds that of an inhibitory cell, which measures the patch's length.
func (c Config) sCells(x, filters engine.Value) engine.Value {
	energy := x.Square().Sum(3).Reshape(x.Dim(0), x.Dim(1), x.Dim(2), 1)
	inhibition := energy.Conv(x.Graph().Const(1).Broadcast(1, 1, field, field), sameSize).ReLU().Sqrt()
	return x.Conv(compete.Normalize(filters), sameSize).Sub(inhibition.Scale(c.Selectivity)).ReLU().Scale(1 / (1 - c.Selectivity))
}

// cCells take the root mean square of the S-cells around them.
func cCells(x engine.Value) engine.Value {
	return layers.AvgPool(x.Square(), field, engine.PoolOptions{Stride: 2, Pad: field / 2}).ReLU().Sqrt()
}
