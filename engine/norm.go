package engine

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

func init() {
	// The Ints say whether a weight, and a bias, follow x among the arguments.
	replay := func(r replaying) Value {
		var weight, bias Value
		if r.int(0) == 1 {
			weight = r.arg(1)
		}
		if r.int(1) == 1 {
			bias = r.arg(len(r.args) - 1)
		}
		return r.arg(0).rowNorm(r.Op, weight, bias, r.float(0))
	}
	operations["LayerNorm"] = operation{replay: replay, follow: alongRows}
	operations["RMSNorm"] = operation{replay: replay, follow: alongRows}
}

// LayerNorm is weight (x - mean) / √(variance + epsilon) + bias, where the mean and the
// variance, which is not corrected for bias, are taken along the last axis. The weight and
// the bias are as long as that axis, and either may be the zero Value.
func (x Value) LayerNorm(weight, bias Value, epsilon float64) Value {
	return x.rowNorm("LayerNorm", weight, bias, epsilon)
}

// RMSNorm is weight x / √(mean(x²) + epsilon), along the last axis. The weight is as long
// as that axis, or is the zero Value.
func (x Value) RMSNorm(weight Value, epsilon float64) Value {
	return x.rowNorm("RMSNorm", weight, Value{}, epsilon)
}

func (x Value) rowNorm(name string, weight, bias Value, epsilon float64) Value {
	args := []Value{x}
	c := call{Op: name, Ints: []int{0, 0}, Floats: []float64{epsilon}}
	for i, param := range []Value{weight, bias} {
		if param.node != nil {
			args = append(args, param)
			c.Ints[i] = 1
		}
	}
	return apply(c, args, func(*Graph) (*node, error) {
		matrix, err := x.rows()
		if err != nil {
			return nil, err
		}
		for _, param := range args[1:] {
			if param.DType() != Float32 || !slices.Equal(param.shape(), matrix[1:]) {
				return nil, errors.New("the weight and the bias must be float32, and as long as the last axis")
			}
		}
		if !(epsilon >= 0 && epsilon <= math.MaxFloat32) {
			return nil, fmt.Errorf("epsilon is %v, and must be finite and at least 0", epsilon)
		}
		n := &rowNorm{rows: x.Reshape(matrix...), weight: weight, bias: bias, isCentred: name == "LayerNorm"}
		return (&node{value: n.forward(epsilon).value}).reshaped(x.shape()).derivative(func(dy Value) []Value {
			gradients := n.backward(dy.Reshape(matrix...))
			gradients[0] = gradients[0].Reshape(x.shape()...)
			return gradients
		}), nil
	})
}

// rowNorm is what the two passes of a layer norm or an RMS norm share. Only two numbers for each
// row are kept between them. Those are functions of the rows, so the backward pass has a derivative too.
type rowNorm struct {
	rows, weight, bias Value
	isCentred          bool
	mean, gain         Value
}

func rowMeans(rows Value) Value { return rows.Mean(1).Reshape(-1, 1) }

// These three compute afresh for each use, which is cheaper than storing the result.

func (n *rowNorm) centred() Value {
	if n.isCentred {
		return n.rows.Sub(n.mean)
	}
	return n.rows
}

func (n *rowNorm) normalised() Value { return n.centred().Mul(n.gain) }

func (n *rowNorm) weighted(v Value) Value {
	if n.weight.node != nil {
		return v.Mul(n.weight)
	}
	return v
}

func (n *rowNorm) forward(epsilon float64) Value {
	if n.isCentred {
		n.mean = rowMeans(n.rows)
	}
	n.gain = n.rows.graph.Const(1).Div(rowMeans(n.centred().Square()).Shift(epsilon).Sqrt())
	y := n.weighted(n.normalised())
	if n.bias.node != nil {
		y = y.Add(n.bias)
	}
	return y
}

// backward gives the gradient of the rows, and then those of the parameters that there are.
func (n *rowNorm) backward(dy Value) []Value {
	gradients := make([]Value, 1)
	if n.weight.node != nil {
		gradients = append(gradients, dy.Mul(n.normalised()).Sum(0))
	}
	if n.bias.node != nil {
		gradients = append(gradients, dy.Sum(0))
	}
	along := rowMeans(n.weighted(dy).Mul(n.centred())).Mul(n.gain.Square())
	dx := n.weighted(dy).Sub(n.centred().Mul(along))
	if n.isCentred {
		dx = dx.Sub(rowMeans(n.weighted(dy)))
	}
	gradients[0] = dx.Mul(n.gain)
	return gradients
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
