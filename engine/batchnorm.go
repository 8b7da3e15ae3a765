package engine

import (
	"errors"
	"slices"
)

func init() {
	operations["BatchNormInference"] = operation{isElementwise: true, replay: func(r replaying) Value {
		return r.arg(0).BatchNormInference(r.arg(1), r.arg(2), r.arg(3), r.arg(4), r.float(0))
	}}
}

// BatchNormInference is weight (x - mean) / √(variance + epsilon) + bias, with
// statistics that are given. All four are as long as the last axis.
func (x Value) BatchNormInference(weight, bias, mean, variance Value, epsilon float64) Value {
	args := []Value{x, weight, bias, mean, variance}
	return apply(call{Op: "BatchNormInference", Floats: []float64{epsilon}}, args, func(*Graph) (*node, error) {
		matrix, err := x.rows()
		if err != nil {
			return nil, err
		}
		for _, vector := range args[1:] {
			if vector.DType() != Float32 || !slices.Equal(vector.shape(), matrix[1:]) {
				return nil, errors.New("the weight, the bias and the statistics must be float32, and as long as the last axis")
			}
		}
		deviation := variance.Shift(epsilon).Sqrt()
		gain := weight.Div(deviation)
		y := x.Sub(mean).Mul(gain).Add(bias)
		return (&node{value: y.value}).derivative(func(dy Value) []Value {
			dBias := dy.Reshape(matrix...).Sum(0)
			dWeight := dy.Mul(x.Sub(mean)).Reshape(matrix...).Sum(0).Div(deviation)
			dMean := dBias.Mul(gain).Scale(-1)
			dVariance := dWeight.Mul(gain).Div(deviation).Scale(-0.5)
			return []Value{dy.Mul(gain), dWeight, dBias, dMean, dVariance}
		}), nil
	})
}

// minNormRows is the fewest rows whose statistics are worth normalising by. With fewer,
// a channel's variance is often near 0, and the gradient, which is divided by its root, is huge.
const minNormRows = 8

// BatchNorm is weight (x - mean) / √(variance + epsilon) + bias, where the mean
// and the variance, which is not corrected for bias, are taken over all axes but
// the last. It also returns those two, and no gradient flows back from them.
//
// Each rank of a team normalises by those of its own items, unless it has too few,
// but returns the whole batch's. There it has no second derivative.
// It mixes the items, so a saved prediction must use [Value.BatchNormInference].
func (x Value) BatchNorm(weight, bias Value, epsilon float64) (y, mean, variance Value) {
	args := []Value{x, weight, bias}
	y = apply(call{Op: "BatchNorm", Floats: []float64{epsilon}}, args, func(g *Graph) (*node, error) {
		matrix, err := x.rows()
		if err != nil {
			return nil, err
		}
		if needFloats(args[1:], 1, 1) != nil || weight.Dim(0) != matrix[1] || bias.Dim(0) != matrix[1] {
			return nil, errors.New("the weight and the bias must be as long as the last axis")
		}
		g.normalises = true
		n := &normalisation{rows: x.Reshape(matrix...)}
		if team := g.store.team; team != nil {
			n.perRank = x.Dim(0) >= 2*team.Size() && matrix[0] >= minNormRows*team.Size()
		}
		normalised := n.forward(weight, bias, epsilon)
		mean = n.mean.Detach()
		variance = n.batchVariance().Detach()
		return (&node{value: normalised.value}).reshaped(x.shape()).derivative(func(dy Value) []Value {
			dx, dWeight, dBias := n.backward(dy.Reshape(matrix...))
			return []Value{dx.Reshape(x.shape()...), dWeight, dBias}
		}), nil
	})
	if !y.valid() {
		return y, y, y
	}
	return y, mean, variance
}

// normalisation is what the two passes of a batch norm share. Its values are
// functions of the rows, so the backward pass can itself be differentiated.
type normalisation struct {
	rows, mean, variance, deviation, gain Value
	perRank                               bool
}

func (n *normalisation) build(ops func()) {
	if n.perRank {
		n.rows.graph.ops.PerRank(ops)
	} else {
		ops()
	}
}

// centred subtracts afresh for each use, which is cheaper than storing the difference.
func (n *normalisation) centred() Value { return n.rows.Sub(n.mean) }

func (n *normalisation) forward(weight, bias Value, epsilon float64) (y Value) {
	n.build(func() {
		n.mean = n.rows.Mean(0)
		n.variance = n.centred().Square().Mean(0)
		n.deviation = n.variance.Shift(epsilon).Sqrt()
		n.gain = weight.Div(n.deviation)
		y = n.centred().Mul(n.gain).Add(bias)
	})
	return y
}

// batchVariance is that of the rows of all ranks. Ops that are not per rank see the average
// of the ranks' variances, to which the variance of the ranks' means must be added.
func (n *normalisation) batchVariance() Value {
	if !n.perRank {
		return n.variance
	}
	var squares Value
	n.build(func() { squares = n.mean.Square() })
	return n.variance.Add(squares.Sub(n.mean.Square()).ReLU())
}

func (n *normalisation) backward(dy Value) (dx, dWeight, dBias Value) {
	share := 1 / float64(n.rows.Dim(0))
	dy = dy.sharedLike(n.rows)
	n.build(func() {
		dBias = dy.Sum(0)
		dWeight = dy.Mul(n.centred()).Sum(0).Div(n.deviation)
		dx = dy.Sub(dBias.Scale(share)).Sub(n.centred().Mul(dWeight.Div(n.deviation).Scale(share))).Mul(n.gain)
	})
	if !n.perRank {
		return dx, dWeight, dBias
	}
	// The derivatives of these ops would not be per rank, as they are.
	refuse := func(v Value) Value {
		return apply(call{Op: "BatchNorm's gradient on a team"}, []Value{v}, func(*Graph) (*node, error) {
			return &node{value: v.value}, nil
		})
	}
	return refuse(dx), refuse(dWeight), dBias
}
