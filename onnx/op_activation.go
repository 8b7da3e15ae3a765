package onnx

import (
	"math"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
)

func init() {
	operators["Relu"] = unaryOperator(relu)
	operators["Sigmoid"] = unaryOperator((*value).sigmoid)
	operators["Tanh"] = unaryOperator((*value).tanh)
	operators["PRelu"] = binaryOperator(leaky)
	operators["Dropout"] = operator{build: dropout, attributes: "ratio seed", known: []int{1, 2}}

	activation := func(name, attributes string, f func(c *call, x engine.Value) engine.Value) {
		operators[name] = operator{attributes: attributes, build: func(c *call) *value {
			return c.input(0).apply(nil, func(x engine.Value) engine.Value { return f(c, x) })
		}}
	}
	activation("LeakyRelu", "alpha", func(c *call, x engine.Value) engine.Value {
		return engine.Select(x, x, x.Scale(c.float("alpha", 0.01)))
	})
	activation("Elu", "alpha", func(c *call, x engine.Value) engine.Value { return elu(x, c.float("alpha", 1), 1) })
	activation("Celu", "alpha", func(c *call, x engine.Value) engine.Value {
		return elu(x, c.float("alpha", 1), 1/c.float("alpha", 1))
	})
	activation("Selu", "alpha gamma", func(c *call, x engine.Value) engine.Value {
		return elu(x, c.float("alpha", 1.6732632423543772), 1).Scale(c.float("gamma", 1.0507009873554805))
	})
	activation("HardSigmoid", "alpha beta", func(c *call, x engine.Value) engine.Value {
		return hardSigmoid(x, c.float("alpha", 0.2), c.float("beta", 0.5))
	})
	activation("HardSwish", "", func(_ *call, x engine.Value) engine.Value { return x.Mul(hardSigmoid(x, 1./6, 0.5)) })
	activation("Swish", "alpha", func(c *call, x engine.Value) engine.Value { return x.Mul(x.Scale(c.float("alpha", 1)).Sigmoid()) })
	activation("Softplus", "", func(_ *call, x engine.Value) engine.Value { return x.Softplus() })
	activation("Softsign", "", func(_ *call, x engine.Value) engine.Value { return x.Div(x.Abs().Shift(1)) })
	activation("Mish", "", func(_ *call, x engine.Value) engine.Value { return x.Mul(x.Softplus().Tanh()) })
	activation("Gelu", "approximate", func(c *call, x engine.Value) engine.Value {
		if c.choice("approximate", "none", "tanh") == "tanh" {
			return x.GELUTanh()
		}
		return x.Mul(x.Scale(1 / math.Sqrt2).Erf().Shift(1)).Scale(0.5)
	})
	activation("ThresholdedRelu", "alpha", func(c *call, x engine.Value) engine.Value {
		return engine.Select(c.g.Const(c.float("alpha", 1)).Less(x), x, c.g.Const(0))
	})
	activation("Shrink", "bias lambd", func(c *call, x engine.Value) engine.Value {
		bias, limit := c.float("bias", 0), c.float("lambd", 0.5)
		above := engine.Select(c.g.Const(limit).Less(x), x.Shift(-bias), c.g.Const(0))
		return engine.Select(x.Less(c.g.Const(-limit)), x.Shift(bias), above)
	})
}

func relu(x *value) *value {
	if x.dtype.isFloat {
		return x.apply(func(a float64) float64 { return max(a, 0) }, engine.Value.ReLU)
	}
	return x.max(x.like(0))
}

func leaky(x, slope *value) *value { return where(x.like(0).less(x), x, x.mul(slope)) }

// elu bounds the exponent, so that the branch that is not taken has a finite derivative.
func elu(x engine.Value, alpha, rate float64) engine.Value {
	return engine.Select(x, x, x.Min(x.Graph().Const(0)).Scale(rate).Exp().Shift(-1).Scale(alpha))
}

func hardSigmoid(x engine.Value, slope, offset float64) engine.Value {
	return x.Scale(slope).Shift(offset).ReLU().Min(x.Graph().Const(1))
}

// dropout follows the graph's mode. A model whose own mode draws while it predicts has no one right answer.
func dropout(c *call) *value {
	x, rate := c.floats(0), c.setting("ratio", 1, 0.5)
	if c.graph().Training() && rate != 0 {
		return x.apply(nil, func(x engine.Value) engine.Value { return layers.Dropout(x, rate) })
	}
	if mode := c.optional(2); mode != nil && mode.number() != 0 && rate != 0 && c.isForNet {
		refuse("it drops at random, as in training: export the model for inference")
	}
	c.give(1, c.filled(boolType, 1, x.shape...))
	return x
}
