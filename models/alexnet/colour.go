package alexnet

import (
	"cmp"
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
)

// colours describes the training set's pixels.
type colours struct {
	mean, scale []float32 // of each channel
	// components has a row for each eigenvector of the covariance, times its eigenvalue.
	components []float32
	err        error
}

// measureColours looks at evenly spaced pixels, in evenly spaced images. Inputs
// that are not images are taken to be standardized already.
func measureColours(set *data.Set) colours {
	if set.Kind != data.Images || set.Len() == 0 {
		return colours{scale: []float32{1}}
	}
	rows := make([]int32, min(set.Len(), 512))
	for i := range rows {
		rows[i] = int32(i * set.Len() / len(rows))
	}
	images, err := set.Items(context.Background(), rows)
	if err != nil || images.Dtype() != tensor.Uint8 || images.Dims() != 4 {
		return colours{err: cmp.Or(err, errors.New("images must be uint8 [N,H,W,C]"))}
	}
	bytes := images.Uint8s()
	channels := images.Shape()[3]
	const enough = 100_003
	total := len(bytes) / channels
	pixels := mat.NewDense(enough, channels, nil)
	pixels.Apply(func(i, c int, _ float64) float64 { return float64(bytes[i*total/enough*channels+c]) / 255 }, pixels)

	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, pixels, nil)
	var eigen mat.EigenSym
	var vectors mat.Dense
	eigen.Factorize(&covariance, true)
	eigen.VectorsTo(&vectors)

	var found colours
	for i, value := range eigen.Values(nil) {
		found.mean = append(found.mean, float32(stat.Mean(mat.Col(nil, i, pixels), nil)))
		found.scale = append(found.scale, float32(1/max(math.Sqrt(covariance.At(i, i)), 1./255)))
		for c := range channels {
			found.components = append(found.components, float32(value*vectors.At(c, i)))
		}
	}
	return found
}

// standardize gives each channel mean 0 and deviation 1. In training it first
// shifts each image's colour at random, most along the ways that colours vary most.
func (c colours) standardize(x engine.Value, jitter float64) engine.Value {
	g, count, channels := x.Graph(), x.Dim(0), x.Dim(-1)
	if c.err != nil {
		return g.Errorf("measuring the images' colours: %w", c.err)
	}
	offset := g.State("input.mean", engine.Exactly(c.mean...), channels)
	if g.Training() && jitter != 0 {
		components := g.State("input.components", engine.Exactly(c.components...), channels, channels)
		offset = offset.Sub(g.Normal("jitter", count, channels).Scale(jitter).MatMul(components)).Reshape(count, 1, 1, channels)
	}
	return x.Sub(offset).Mul(g.State("input.scale", engine.Exactly(c.scale...), channels))
}
