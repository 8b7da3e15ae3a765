package gpt

import (
	"math"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/recipe"
)

// UsualWindow is the length of the windows that the recipe was tuned on.
const UsualWindow = 128

// A size is the default for texts of up to so many symbols.
type size struct {
	symbols       int
	layers, width int
	dropout       float64
	// epochs falls as texts grow, so that the time grows slowly until one pass is all that is needed.
	epochs int
	// batch is in symbols, so that it does not depend on the window.
	batch int
}

// The first two sizes were tuned on Shakespeare, and the others are extrapolated.
var sizes = []size{
	{symbols: 300_000, layers: 2, width: 96, dropout: 0.1, epochs: 30, batch: 512},
	{symbols: 2_000_000, layers: 4, width: 128, dropout: 0.05, epochs: 12, batch: 2048},
	{symbols: 6_000_000, layers: 4, width: 128, epochs: 5, batch: 2048},
	{symbols: 30_000_000, layers: 4, width: 192, epochs: 2, batch: 4096},
	{symbols: 300_000_000, layers: 6, width: 256, epochs: 1, batch: 8192},
	{symbols: math.MaxInt, layers: 6, width: 384, epochs: 1, batch: 16384},
}

func sizeFor(set *data.Set) size {
	for _, s := range sizes {
		if set.Len()*window(set) <= s.symbols {
			return s
		}
	}
	return sizes[len(sizes)-1]
}

func window(set *data.Set) int {
	if len(set.Shape) == 0 {
		return 1
	}
	return set.Shape[0]
}

// Default is a configuration that works for set. It grows with the length of the text.
func Default(set *data.Set) Config {
	s := sizeFor(set)
	return Config{Layers: s.layers, Width: s.width, Heads: 4, Context: window(set), Dropout: s.dropout}
}

func (c Config) phase(set *data.Set) engine.Phase {
	s := sizeFor(set)
	p := engine.Phase{Name: "train", Order: engine.Sliding, Batch: max(1, s.batch/window(set))}
	p.Epochs = recipe.Epochs(set, p.Batch, s.epochs, 300)
	// The best epoch is kept. A text so short that it needs more epochs is soon learnt by heart, so that run may stop.
	p.Patience = p.Epochs
	if p.Epochs > s.epochs {
		p.Patience = recipe.Epochs(set, p.Batch, 4, 40)
	}
	p.Optimizer = engine.Optimizer{
		Method: "adamw", Beta2: 0.99, WeightDecay: 0.1, ClipNorm: 1,
		// Adam moves each of a unit's weights by about the rate, so a wider layer needs a lower one.
		Rate:         0.64 / float64(max(96, c.Width)),
		RateSchedule: engine.WarmUp(0.05).Times(linearDecay),
		Groups:       []engine.Group{{Params: []string{"*.bias", "*.ln_*"}, NoDecay: true}},
	}
	return p
}

func linearDecay(t engine.Time) float64 { return 1 - t.Fraction }
