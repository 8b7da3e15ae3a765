// Package seq2seq turns one sequence of symbols into another: a bidirectional
// LSTM reads the source, and an LSTM with attention writes the target.
package seq2seq

import (
	"math"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/recipe"
)

// Attention is the way in which the decoder looks at the source.
type Attention string

// The kinds of attention.
const (
	// Soft reads a weighted mean of all positions.
	Soft Attention = "soft"
	// Hard reads one position: drawn by its weight in training, and otherwise the heaviest.
	Hard Attention = "hard"
	// None leaves the decoder only the encoder's final state.
	None Attention = "none"
)

// Config shapes the network. Start from [Default].
type Config struct {
	Embedding      int       `set:"embedding" help:"length of a symbol's vector"`
	Hidden         int       `set:"hidden" help:"units in each direction of the encoder; the decoder has twice as many"`
	Layers         int       `set:"layers" help:"depth of the encoder; less by default for a small set"`
	Dropout        float64   `set:"dropout" help:"fraction of each layer's outputs dropped; more by default for a small set"`
	Attention      Attention `set:"attention" help:"soft, hard or none"`
	AttentionWidth int       `set:"attention-width" help:"units in the layer that scores a position"`
	Entropy        float64   `set:"entropy" help:"reward for the entropy of hard attention, which keeps it exploring"`
	Beam           int       `set:"beam" help:"hypotheses kept in decoding; 1 is greedy"`
}

// Default is a configuration that works for set.
func Default(set *data.Set) Config {
	c := Config{Embedding: 48, Hidden: 80, Layers: 2, Attention: Soft, AttentionWidth: 64, Entropy: 0.05, Beam: 1}
	if set.Len() < 20_000 {
		c.Layers, c.Dropout = 1, 0.2
	}
	return c
}

// New is a model of [data.Pairs]. It predicts symbols in the form of the targets.
// Its "error" is the fraction of pairs that it does not get exactly right, and its
// "loss" is the nats of a whole target, end mark included. With hard attention, training reports
// the loss of its draws, and evaluation that of the heaviest position.
// Its layers are source, encoder, target, decoder, attention, combine and output.
func New(set *data.Set, c Config) engine.Model {
	n := network{Config: c, sources: len(set.Symbols), targets: len(set.Classes)}
	if set.Targets != nil && set.Targets.Dims() == 2 {
		n.longest = set.Targets.Shape()[1]
	}
	batch := batchSize(set, n.longest)
	// The noise of a smaller batch calls for smaller steps.
	rate := math.Round(10*math.Sqrt(float64(batch)/fullBatch)) / 1000
	model := engine.Model{
		Name:    "seq2seq",
		Predict: func(sources engine.Value) engine.Value { return n.encode(sources).search() },
		Measure: func(sources, targets engine.Value) map[string]engine.Value {
			d := n.encode(sources)
			wrong := d.search().Sub(targets).Square().Sum(1)
			return map[string]engine.Value{
				"loss":  d.loss(targets).Sum(0),
				"error": wrong.Graph().Const(0).Less(wrong),
			}
		},
		Phases: []engine.Phase{{
			Name: "train", Batch: batch, Epochs: recipe.Epochs(set, batch, 6, 1500), Rule: n.learn, Order: engine.ByLength,
			Optimizer: engine.Optimizer{Method: "adam", Rate: rate, ClipNorm: 5, RateSchedule: recipe.WarmCosine},
		}},
	}
	if c.Attention != None {
		model.Alignment = func(sources, outputs engine.Value) engine.Value {
			d := n.encode(sources)
			return d.look(d.follow(outputs)).Transpose(1, 0, 2)
		}
	}
	return model
}

const fullBatch = 128

// batchSize is smaller for a small set, and where sequences are so long that
// attention, which stores a vector for each two symbols, would take gigabytes.
func batchSize(set *data.Set, longest int) int {
	const symbolPairs = 1 << 18
	fits := symbolPairs
	for _, length := range append([]int{longest}, set.Shape...) {
		fits /= max(1, length)
	}
	return max(1, min(fullBatch, fits, max(16, set.Len()/100)))
}
