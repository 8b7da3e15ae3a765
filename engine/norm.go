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
