package layers

import (
	"math"
	"slices"

	"github.com/origo/origo/engine"
)

// The losses here are not reduced, as with PyTorch's reduction="none". Take their
// Mean, or their [WeightedMean].

// SquaredError is (y - targets)², element by element.
func SquaredError(y, targets engine.Value) engine.Value {
	return y.Sub(shapedLike(y, targets, "SquaredError")).Square()
}

// AbsoluteError is |y - targets|, element by element.
func AbsoluteError(y, targets engine.Value) engine.Value {
	return y.Sub(shapedLike(y, targets, "AbsoluteError")).Abs()
}

// Huber is e²/2 for an error e of up to delta, and delta (|e| - delta/2) for a larger one.
func Huber(y, targets engine.Value, delta float64) engine.Value {
	g := y.Graph()
	if !(delta > 0) {
		return g.Errorf("Huber: delta is %v, and must be positive", delta)
	}
	size := y.Sub(shapedLike(y, targets, "Huber")).Abs()
	clipped := size.Min(g.Const(delta))
	return clipped.Mul(size.Sub(clipped.Scale(0.5)))
}

// BinaryCrossEntropy is the loss, in nats, of each logit given its target in [0,1]. It is
// finite for any finite logit. positiveWeights multiply the term of a target of 1: give
// none, one for all, or one for each index of the last axis.
func BinaryCrossEntropy(logits, targets engine.Value, positiveWeights ...float64) engine.Value {
	targets = shapedLike(logits, targets, "BinaryCrossEntropy")
	positive := logits.Scale(-1).Softplus()
	if len(positiveWeights) > 0 {
		count := logits.Dim(-1)
		if len(positiveWeights) == 1 {
			count = 1
		}
		weights := weightVector(logits.Graph(), positiveWeights, count, "BinaryCrossEntropy")
		positive = positive.Mul(weights.Shift(-1).Mul(targets).Shift(1))
	}
	// -log(1 - sigmoid(x)) is x - log sigmoid(x), so one softplus serves both terms.
	return positive.Sub(targets.Shift(-1).Mul(logits))
}

// CrossEntropyOptions adjust [CrossEntropy] and [MeanCrossEntropy].
type CrossEntropyOptions struct {
	// Weights has one for each class; nil means 1 for all.
	Weights []float64
	// Smoothing is the share of each target that is spread evenly over all classes.
	Smoothing float64
	// Ignore lists the targets that cost nothing. A negative one, such as padding, never does.
	Ignore []int
}

// CrossEntropy is the loss, in nats, of each row of scores along the last axis, given its Int32 class.
func CrossEntropy(scores, classes engine.Value, opts CrossEntropyOptions) engine.Value {
	g := scores.Graph()
	if !(opts.Smoothing >= 0 && opts.Smoothing <= 1) {
		return g.Errorf("CrossEntropy: the smoothing is %v, and must be from 0 to 1", opts.Smoothing)
	}
	losses := engine.CrossEntropy(scores, classes)
	if opts.Weights != nil {
		losses = losses.Mul(opts.classWeights(scores).Gather(classes))
	}
	if opts.Smoothing > 0 {
		terms := scores.LogSoftmax()
		if opts.Weights != nil {
			terms = terms.Mul(opts.classWeights(scores))
		}
		losses = losses.Scale(1 - opts.Smoothing).Sub(terms.Mean(-1).Scale(opts.Smoothing))
	}
	return engine.Select(opts.counted(classes), losses, g.Const(0))
}

// MeanCrossEntropy is the sum of [CrossEntropy] over the total weight of the targets that
// are not ignored, as in PyTorch. If all are ignored it is 0.
func MeanCrossEntropy(scores, classes engine.Value, opts CrossEntropyOptions) engine.Value {
	weights := opts.counted(classes)
	if opts.Weights != nil {
		weights = weights.Mul(opts.classWeights(scores).Gather(classes))
	}
	return ratio(CrossEntropy(scores, classes, opts).Sum(), weights.Sum())
}

func (o CrossEntropyOptions) classWeights(scores engine.Value) engine.Value {
	return weightVector(scores.Graph(), o.Weights, scores.Dim(-1), "CrossEntropy")
}

// counted is 0 for a target that is ignored, and 1 for any other.
func (o CrossEntropyOptions) counted(classes engine.Value) engine.Value {
	g := classes.Graph()
	counted := g.Const(-1).Less(classes)
	for _, class := range o.Ignore {
		counted = engine.Select(classes.Equal(g.Const(float64(class))), g.Const(0), counted)
	}
	return counted
}

// KLDivergence is Σ p log(p/q) along the last axis, in nats, where p is the target
// probabilities and q is the softmax of scores. Log-probabilities serve as scores.
func KLDivergence(scores, probabilities engine.Value) engine.Value {
	g := scores.Graph()
	p := shapedLike(scores, probabilities, "KLDivergence")
	// A term with p = 0 is 0, though its logarithms may be infinite.
	possible := g.Const(0).Less(p)
	logP := engine.Select(possible, p, g.Const(1)).Log()
	logQ := engine.Select(possible, scores.LogSoftmax(), g.Const(0))
	return p.Mul(logP.Sub(logQ)).Sum(-1)
}

// GaussianKL is the divergence, in nats, of independent Gaussians along the last axis from standard ones.
func GaussianKL(mean, logVariance engine.Value) engine.Value {
	logVariance = shapedLike(mean, logVariance, "GaussianKL")
	return mean.Square().Add(logVariance.Exp()).Sub(logVariance).Shift(-1).Sum(-1).Scale(0.5)
}

// WeightedMean is Σ weight × loss / Σ weight over all elements of losses, or 0 if all weights
// are. The weights have the shape of the losses, or that of their first axes, as one for
// each item has. A weight of 0 masks even a loss that is not finite, but not what made it
// so: a NaN target still reaches the gradient, so replace it first, with [engine.Select].
func WeightedMean(losses, weights engine.Value) engine.Value {
	g, shape := losses.Graph(), weights.Shape()
	if len(shape) > len(losses.Shape()) {
		return g.Errorf("WeightedMean: the weights %v have more axes than the losses %v", weights, losses)
	}
	for len(shape) < len(losses.Shape()) {
		shape = append(shape, 1)
	}
	weights = weights.Reshape(shape...).Broadcast(losses.Shape()...)
	losses = engine.Select(weights.Equal(g.Const(0)), g.Const(0), losses)
	return ratio(losses.Mul(weights).Sum(), weights.Sum())
}

// ratio is sum / weight, for a sum that is 0 where its weight is.
func ratio(sum, weight engine.Value) engine.Value {
	return sum.Div(weight.Add(weight.Equal(sum.Graph().Const(0))))
}

// shapedLike gives targets the shape of y, from which theirs may differ only by a last axis
// of 1. Broadcasting [N,1] against [N] would silently compare every item with every target.
// A scalar stands for itself everywhere.
func shapedLike(y, targets engine.Value, loss string) engine.Value {
	want, got := y.Shape(), targets.Shape()
	switch {
	case len(got) == 0 || slices.Equal(want, got):
		return targets
	case slices.Equal(want, append(got, 1)) || slices.Equal(append(want, 1), got):
		return targets.Reshape(want...)
	}
	return y.Graph().Errorf("%s: %v does not match %v", loss, y, targets)
}

func weightVector(g *engine.Graph, weights []float64, count int, loss string) engine.Value {
	if len(weights) != count {
		return g.Errorf("%s: there are %d weights for %d classes", loss, len(weights), count)
	}
	values := make([]float32, count)
	for i, weight := range weights {
		if !(weight >= 0 && weight <= math.MaxFloat32) {
			return g.Errorf("%s: a weight is %v, and must be finite and not negative", loss, weight)
		}
		values[i] = float32(weight)
	}
	return g.ConstArray(values, count)
}
