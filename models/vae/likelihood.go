package vae

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/host"
)

// A likelihood is the distribution of each value of an item, given the decoder's output for it.
type likelihood interface {
	// normalize brings inputs to the scale at which the nets work.
	normalize(x engine.Value) engine.Value
	// observe gives the values whose probability is measured, from normalised inputs.
	observe(x engine.Value) engine.Value
	logProbability(observed, output engine.Value) engine.Value
	// mean is on the scale of the inputs.
	mean(output engine.Value) engine.Value
}

// bernoulli takes each input as the probability of a 1, and draws it afresh at each use.
type bernoulli struct{ outOfRange bool }

func newBernoulli(set *data.Set) bernoulli {
	// Training meets the same error, and reports it.
	values, _, _ := host.Items(set, 256)
	return bernoulli{slices.ContainsFunc(values, func(v float32) bool { return v < 0 || v > 1 })}
}

func (l bernoulli) normalize(x engine.Value) engine.Value {
	if l.outOfRange {
		return x.Graph().Errorf("bernoulli outputs need inputs in [0,1], and these are not: set outputs=gaussian")
	}
	return x
}

func (bernoulli) observe(x engine.Value) engine.Value   { return x.Bernoulli("data") }
func (bernoulli) mean(output engine.Value) engine.Value { return output.Sigmoid() }

func (bernoulli) logProbability(observed, output engine.Value) engine.Value {
	return layers.BinaryCrossEntropy(output, observed).Scale(-1)
}

// gaussian standardises the inputs and learns the noise: of each feature, or of all pixels as one.
type gaussian struct {
	shape   []int
	isImage bool
	moments func() (moments, error)
}

type moments struct{ means, deviations []float32 }

func newGaussian(set *data.Set) gaussian {
	return gaussian{set.Shape, set.Kind == data.Images, sync.OnceValues(func() (moments, error) { return measureMoments(set) })}
}

// momentValues bounds the memory that measuring takes.
const momentValues = 1 << 24

func measureMoments(set *data.Set) (moments, error) {
	values, shape, err := host.Items(set, max(16, momentValues/itemSize(set)))
	if err != nil {
		return moments{}, err
	}
	features := len(values) / shape[0]
	var m moments
	variances := make([]float64, features)
	column := make([]float64, shape[0])
	for j := range features {
		for i := range column {
			column[i] = float64(values[i*features+j])
		}
		mean, variance := stat.PopMeanVariance(column, nil)
		m.means = append(m.means, float32(mean))
		variances[j] = variance
	}
	if set.Kind == data.Images {
		variances = []float64{stat.Mean(variances, nil)}
	}
	for _, variance := range variances {
		m.deviations = append(m.deviations, float32(cmp.Or(math.Sqrt(variance), 1)))
	}
	return m, nil
}

func (l gaussian) noiseShape() []int {
	if l.isImage {
		return []int{1}
	}
	return l.shape
}

func (l gaussian) scale(g *engine.Graph) (mean, deviation engine.Value) {
	m, err := l.moments()
	if err != nil {
		return g.Errorf("%w", err), g.Const(1)
	}
	return g.State("input.mean", engine.Exactly(m.means...), l.shape...), g.State("input.deviation", engine.Exactly(m.deviations...), l.noiseShape()...)
}

func (l gaussian) normalize(x engine.Value) engine.Value {
	mean, deviation := l.scale(x.Graph())
	return x.Sub(mean).Div(deviation)
}

func (gaussian) observe(x engine.Value) engine.Value { return x }

const (
	// leastNoise, in deviations of the data, keeps a feature of few values from earning an unbounded density.
	leastNoise = 0.1
	// noiseGain lets the noise keep up with the weights, since Adam moves each parameter equally fast.
	noiseGain = 10
)

// logProbability is a density over the inputs as they were before normalize.
func (l gaussian) logProbability(observed, output engine.Value) engine.Value {
	g := output.Graph()
	_, deviation := l.scale(g)
	noise := g.Param("decoder.noise", nil, l.noiseShape()...).Scale(noiseGain).Softplus().Shift(leastNoise)
	normalizer := noise.Mul(deviation).Scale(math.Sqrt(2 * math.Pi)).Log()
	return observed.Sub(output).Div(noise).Square().Scale(-0.5).Sub(normalizer)
}

func (l gaussian) mean(output engine.Value) engine.Value {
	g := output.Graph()
	mean, deviation := l.scale(g)
	x := output.Mul(deviation).Add(mean)
	if l.isImage {
		return x.ReLU().Min(g.Const(1))
	}
	return x
}
