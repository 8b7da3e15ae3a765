// Package recurrent holds the recurrent nets. Each predicts the next symbol of a
// text, forecasts a series, or predicts the targets of lines of text or of arrays
// [N,T,F], as its data decides.
package recurrent

import (
	"fmt"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/recipe"
)

// Cell is a kind of recurrent unit, and the name of its model.
type Cell string

// The cells.
const (
	Elman  Cell = "elman"
	Jordan Cell = "jordan"
	LSTM   Cell = "lstm"
	GRU    Cell = "gru"
)

// Config shapes the network. Start from [Default].
type Config struct {
	Embedding      int     `set:"embedding" help:"length of a symbol's vector"`
	Hidden         int     `set:"hidden" help:"units in each layer"`
	Layers         int     `set:"layers" help:"depth of the stack"`
	Dropout        float64 `set:"dropout" help:"fraction of each layer's outputs dropped"`
	Bidirectional  bool    `set:"bidirectional" help:"also read each item backwards; not for a text"`
	Peepholes      bool    `set:"peepholes" help:"let an lstm's gates see its cell state"`
	LayerNorm      bool    `set:"layer-norm" help:"normalise the inputs of the gates"`
	DeepInput      int     `set:"deep-input" help:"dense layers before the stack"`
	DeepTransition int     `set:"deep-transition" help:"dense layers between one step and the next"`
	DeepOutput     int     `set:"deep-output" help:"dense layers after the stack"`
	Carry          bool    `set:"carry" help:"in training, start each window of a text from the state that the last one left"`
	Classifying
	Forecasting
}

// Default is a configuration that works for set.
func Default(set *data.Set, cell Cell) Config {
	c := Config{Embedding: 64, Hidden: 256, Layers: 2, Dropout: 0.2}
	switch set.Kind {
	case data.Lines:
		c = defaultForLines(set)
	case data.Series:
		c = defaultForSeries(set)
	case data.Arrays:
		c = Config{Hidden: 64, Layers: 1}
	}
	if cell == Jordan {
		c.Layers, c.Bidirectional = 1, false
	}
	return c
}

// New is a model of set, with the layers embedding, input1 and so on, one named
// after the cell, output1 and so on, and output.
func New(set *data.Set, cell Cell, c Config) engine.Model {
	n := net{Config: c, cell: cell, schema: set.Schema, outputs: len(set.Classes)}
	if target, ok := set.TargetField(); ok && n.outputs == 0 {
		n.outputs = target.Len()
	}
	model := engine.Model{Name: string(cell), Phases: []engine.Phase{cell.phase(set)}}
	switch set.Kind {
	case data.Lines:
		n.modelLines(&model, set)
	case data.Arrays:
		model.Predict = func(x engine.Value) engine.Value { return recipe.Head(n.summary(x), "output", set) }
	case data.Series:
		n.modelSeries(&model, set)
	default:
		n.modelLanguage(&model)
	}
	return model
}

func (cell Cell) phase(set *data.Set) engine.Phase {
	p := engine.Phase{
		Name: "train", Batch: 32,
		Optimizer: engine.Optimizer{Method: "adam", Rate: 0.005, ClipNorm: 1, RateSchedule: recipe.WarmCosine},
	}
	switch set.Kind {
	case data.Lines:
		p = linesPhase(set, p)
	case data.Series:
		p = seriesPhase(set, p)
	case data.Arrays:
		p.Optimizer.Rate = 0.003
		p.Epochs = recipe.Epochs(set, p.Batch, 20, 4000)
		p.Patience = recipe.Epochs(set, p.Batch, 8, 1500)
	default:
		p = languagePhase(set, p)
	}
	// With no gates to damp it, a state grows chaotic at a higher rate.
	if cell == Elman || cell == Jordan {
		p.Optimizer.Rate /= 2
	}
	return p
}

// net is a configuration, with what it needs to know of the data.
type net struct {
	Config
	cell    Cell
	schema  data.Schema
	outputs int
}

// recur runs the stack over vectors or symbols that are time-major.
func (n net) recur(x engine.Value, opts layers.RecurrentOptions) (engine.Value, []layers.State) {
	switch {
	case n.schema.Kind == data.Lines:
		x = n.embedLines(x)
	case x.DType() == engine.Int32:
		x = layers.Embedding(x, "embedding", len(n.schema.Classes), n.Embedding)
	}
	x = n.deepen(x, "input", n.DeepInput)
	opts.Layers = n.Layers
	opts.Dropout = n.Dropout
	opts.Bidirectional = n.Bidirectional
	opts.Peepholes = n.Peepholes
	opts.LayerNorm = n.LayerNorm
	opts.Transition = n.DeepTransition
	name := string(n.cell)
	switch n.cell {
	case LSTM:
		return layers.LSTM(x, name, n.Hidden, opts)
	case GRU:
		return layers.GRU(x, name, n.Hidden, opts)
	case Elman:
		return layers.Elman(x, name, n.Hidden, opts)
	case Jordan:
		return layers.Jordan(x, name, n.Hidden, n.feedback, opts)
	default:
		return layers.Elman(x.Graph().Errorf("there is no cell %q", name), name, n.Hidden, opts)
	}
}

func (n net) deepen(x engine.Value, name string, depth int) engine.Value {
	for i := range depth {
		x = layers.Dense(x, fmt.Sprint(name, i+1), n.Hidden).ReLU()
	}
	return x
}

// features is what the last layer reads of a hidden state.
func (n net) features(h engine.Value) engine.Value {
	return n.deepen(layers.Dropout(h, n.Dropout), "output", n.DeepOutput)
}

// feedback is the output as a Jordan net reads it: probabilities, or numbers in standard units.
func (n net) feedback(h engine.Value) engine.Value {
	y := layers.Dense(n.deepen(h, "output", n.DeepOutput), "output", n.outputs)
	if len(n.schema.Classes) > 0 {
		return y.Softmax()
	}
	return y
}

// summary reads whole items, and gives the features of the top layer's final states.
func (n net) summary(items engine.Value) engine.Value {
	g := items.Graph()
	var opts layers.RecurrentOptions
	switch {
	case n.Carry:
		return g.Errorf("carry is for a text, whose windows follow one another")
	case n.schema.Kind == data.Lines:
		opts.Lengths = g.Const(-1).Less(items).Sum(1)
		items = items.T()
	default:
		items = items.Reshape(items.Dim(0), items.Dim(1), -1).Transpose(1, 0, 2)
	}
	_, after := n.recur(items, opts)
	h := after[len(after)-1].H
	if n.Bidirectional {
		h = engine.Concat(1, after[len(after)-2].H, h)
	}
	return n.features(h)
}
