package gpt

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/origo/origo/engine"
)

// deviation is that of the initial weights. At GPT-2's width of 768 it is GPT-2's 0.02,
// which would leave a narrow model's attention uniform for much of a short run.
func (c Config) deviation() float64 { return 0.02 * math.Sqrt(768/float64(c.Width)) }

// outputInit starts the projections whose results are added up, so that their sum has one size at any depth.
func (c Config) outputInit() engine.Init {
	return engine.Normal(c.deviation() / math.Sqrt(float64(4*c.Layers)))
}

// positionInit is an [engine.Init] of the positions' vectors: waves, so that neighbours start
// alike. From noise, the model would have to learn which positions are neighbours.
func (c Config) positionInit(_ *rand.Rand, values []float32) {
	// The slowest wave turns by a radian in about so many steps.
	const slowest = 100
	for i := range values {
		position := float64(i / c.Width)
		pair := float64(i % c.Width / 2)
		angle := position * math.Pow(slowest, -2*pair/float64(c.Width))
		values[i] = float32(c.deviation() * math.Sin(angle+float64(i%2)*math.Pi/2))
	}
}

// attentionInit is an [engine.Init] of the weight [Width, 3·Width] that makes queries, keys and values.
// The keys' part is correlated with the queries', so a step first attends to those like it: its neighbours.
func (c Config) attentionInit(random *rand.Rand, values []float32) {
	const correlation = 0.7
	own := float32(math.Sqrt(1 - correlation*correlation))
	engine.Normal(c.deviation())(random, values)
	for row := range slices.Chunk(values, 3*c.Width) {
		keys := row[c.Width:]
		for i, query := range row[:c.Width] {
			keys[i] = correlation*query + own*keys[i]
		}
	}
}
