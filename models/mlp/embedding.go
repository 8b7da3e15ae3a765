package mlp

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/recipe"
)

const (
	// clipAt bounds a feature, in deviations.
	clipAt = 2
	// numberSize and categorySize are the lengths of embeddings.
	numberSize, categorySize = 2, 8
	// categoryGain makes up for how seldom a rare category's embedding is updated.
	categoryGain = 3
)

// An embedding turns a row's features into the inputs of the first layer.
type embedding struct {
	set  *data.Set
	bins int
	// numbers are the indices of the features that are quantities.
	numbers []int
	rarer   []rarerCategories
}

// rarerCategories share a feature, which tells them apart by multiples of unit.
type rarerCategories struct {
	feature, count int
	unit           float64
}

func newEmbedding(set *data.Set, bins int) func(engine.Value) engine.Value {
	if !isEmbeddable(set) {
		return func(x engine.Value) engine.Value {
			return x.Graph().Errorf("bins is for labelled rows of numbers, such as a table's, and must be 0 for this data")
		}
	}
	sample, err := recipe.Sample(set)
	if err != nil {
		return func(x engine.Value) engine.Value { return x.Graph().Errorf("%w", err) }
	}
	e := findFeatures(sample)
	e.bins = bins
	return e.apply
}

func isEmbeddable(set *data.Set) bool {
	fields := set.Fields()
	return len(fields) == 2 && len(fields[0].Shape) == 1 && fields[0].DType == "float32" && fields[1].Target
}

func hasNumericTargets(set *data.Set) bool {
	target, _ := set.TargetField()
	return target.DType == "float32"
}

// findFeatures takes every feature as a number if the columns do not account for them,
// as in arrays, or where a program has added some.
func findFeatures(set *data.Set) embedding {
	e, next := embedding{set: set}, 0
	for _, c := range set.Columns {
		if c.As == "number" || c.As == "date" {
			e.numbers = append(e.numbers, next)
		}
		next += c.Features()
		if len(c.Rarer) > 0 {
			e.rarer = append(e.rarer, rarerCategories{next - 1, len(c.Rarer), float64(c.RarerFeature(0))})
		}
	}
	if width := set.Inputs.Shape()[1]; next != width {
		e = embedding{set: set, numbers: make([]int, width)}
		for i := range e.numbers {
			e.numbers[i] = i
		}
	}
	return e
}

// width is the length of an embedded row.
func (e embedding) width() int {
	return e.set.Inputs.Shape()[1] + numberSize*len(e.numbers) + categorySize*len(e.rarer)
}

// apply gives the features, clipped smoothly as in RealMLP (Holzmüller and others, 2024),
// then the embeddings of the numbers, and then those of the rarer categories.
func (e embedding) apply(x engine.Value) engine.Value {
	g := x.Graph()
	parts := []engine.Value{x.Div(x.Scale(1.0 / clipAt).Square().Shift(1).Sqrt())}
	if len(e.numbers) > 0 {
		parts = append(parts, e.embedNumbers(pick(x, e.numbers)))
	}
	for i, r := range e.rarer {
		// Any other value gives the index -1, and so zeros.
		index := x.Slice(1, r.feature, r.feature+1).Scale(1 / r.unit).Shift(-1).Reshape(-1).ToInt32()
		table := g.Param(fmt.Sprint("rarer", i+1, ".weight"), engine.Normal(0.1), r.count, categorySize)
		parts = append(parts, table.Gather(index).Scale(categoryGain))
	}
	return engine.Concat(1, parts...).Mul(g.State("input.relevance", e.fitRelevance, e.width()))
}

// pick gathers some columns of x, given in rising order.
func pick(x engine.Value, columns []int) engine.Value {
	var runs []engine.Value
	for len(columns) > 0 {
		length := 1
		for length < len(columns) && columns[length] == columns[0]+length {
			length++
		}
		runs = append(runs, x.Slice(1, columns[0], columns[0]+length))
		columns = columns[length:]
	}
	return engine.Concat(1, runs...)
}

// embedNumbers learns functions of each number that are linear between its quantiles, and
// flat beyond its range (Gorishniy and others, 2022). They sum ramps from 0 to 1, one a bin.
func (e embedding) embedNumbers(x engine.Value) engine.Value {
	g, count := x.Graph(), len(e.numbers)
	fitted := g.State("bins.ramps", e.fitRamps, 3, count, e.bins)
	start := fitted.Slice(0, 0, 1)
	slope := fitted.Slice(0, 1, 2)
	mean := fitted.Slice(0, 2, 3)
	ramps := x.Reshape(-1, count, 1).Sub(start).Mul(slope).ReLU()
	ramps = ramps.Min(g.Const(1)).Sub(mean)
	weight := g.Param("bins.weight", engine.Normal(0.1), count, numberSize, e.bins)
	return ramps.Transpose(1, 0, 2).MatMul(weight.Transpose(0, 2, 1)).Transpose(1, 0, 2).Reshape(-1, count*numberSize)
}

// fitRamps is an Init: the start of every ramp, then their slopes, and then their means.
// A number with too few values for its bins leaves the rest at zero.
func (e embedding) fitRamps(_ *rand.Rand, fitted []float32) {
	third := len(fitted) / 3
	start, slope, mean := fitted[:third], fitted[third:2*third], fitted[2*third:]
	for i, feature := range e.numbers {
		values := sampleOf(e.set, feature)
		slices.Sort(values)
		edges := edgesOf(values, e.bins)
		for bin := range len(edges) - 1 {
			at := i*e.bins + bin
			start[at], slope[at] = edges[bin], 1/max(edges[bin+1]-edges[bin], 1e-20)
			for _, x := range values {
				mean[at] += min(1, max(0, (x-start[at])*slope[at]))
			}
			mean[at] /= float32(len(values))
		}
	}
}

// edgesOf divides sorted values into at most so many bins: at every value, or else at quantiles.
func edgesOf(sorted []float32, bins int) []float32 {
	distinct := slices.Compact(slices.Clone(sorted))
	if len(distinct) <= bins+1 {
		return distinct
	}
	edges := make([]float32, bins+1)
	for i := range edges {
		edges[i] = sorted[i*(len(sorted)-1)/bins]
	}
	return slices.Compact(edges)
}

// maxSample limits the rows that statistics are taken from.
const maxSample = 10_000

// sampleOf copies a feature from rows at even intervals.
func sampleOf(set *data.Set, feature int) []float32 {
	inputs := set.Inputs.Float32s()
	width := set.Inputs.Shape()[1]
	values := make([]float32, min(set.Len(), maxSample))
	for i := range values {
		values[i] = inputs[sampledRow(set, i)*width+feature]
	}
	return values
}

func sampledRow(set *data.Set, i int) int { return i * set.Len() / min(set.Len(), maxSample) }
