// Package layers holds the parts that networks are made of. A layer is one
// function: it declares its parameters under a name, so that the same call
// initialises them, shares them or finds them in a loaded model. Names and
// layouts are PyTorch's.
package layers

import "github.com/origo/origo/engine"

// Dense is x Wᵀ + b along the last axis, with the parameters name.weight
// [outputs, inputs] and name.bias. The result is [engine.Value.Named] name.
func Dense(x engine.Value, name string, outputs int, options ...Option) engine.Value {
	inputs := x.Dim(-1)
	p := paramsOf(name, scaled(inputs), options)
	rows := x.Reshape(-1, inputs).MatMul(p.weight(x.Graph(), outputs, inputs).T())
	return p.addBias(rows).Reshape(withLast(x, outputs)...).Named(name)
}

// linear is x Wᵀ, with no bias, along the last axis.
func linear(x, weight engine.Value) engine.Value {
	return x.Reshape(-1, x.Dim(-1)).MatMul(weight.T()).Reshape(withLast(x, weight.Dim(0))...)
}

// withLast is the shape of x with another last dimension.
func withLast(x engine.Value, last int) []int {
	shape := x.Shape()
	return append(shape[:max(0, len(shape)-1)], last)
}

// Flatten makes each item a row. Images are laid out channel by channel, as
// PyTorch flattens them, so that the next layer's weights mean the same in both.
func Flatten(x engine.Value) engine.Value {
	if len(x.Shape()) == 4 && x.Dim(3) > 1 {
		x = x.Transpose(0, 3, 1, 2)
	}
	return x.Reshape(x.Dim(0), -1)
}

// Dropout zeroes a fraction of x in training, and scales up the rest to keep the mean.
func Dropout(x engine.Value, rate float64) engine.Value {
	g := x.Graph()
	if !(rate >= 0 && rate < 1) {
		return g.Errorf("Dropout: the rate is %v, and must be at least 0 and below 1", rate)
	}
	if rate == 0 || !g.Training() {
		return x
	}
	kept := g.Uniform("dropout", x.Shape()...).Less(g.Const(1 - rate))
	return x.Mul(kept.Scale(1 / (1 - rate)))
}

// Embedding looks up Int32 symbols in the parameter name.weight [count, size].
func Embedding(symbols engine.Value, name string, count, size int, options ...Option) engine.Value {
	return paramsOf(name, engine.Normal(1), options).weight(symbols.Graph(), count, size).Gather(symbols)
}
