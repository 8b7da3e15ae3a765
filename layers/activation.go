package layers

import (
	"math"

	"github.com/origo/origo/engine"
)

// GELU is the Gaussian error linear unit: x (1 + erf(x/√2)) / 2.
func GELU(x engine.Value) engine.Value {
	return x.Mul(x.Scale(1 / math.Sqrt2).Erf().Shift(1).Scale(0.5))
}

// GELUTanh is the approximation of [GELU] that GPT-2 uses:
// x (1 + tanh(√(2/π) (x + 0.044715 x³))) / 2.
func GELUTanh(x engine.Value) engine.Value { return x.GELUTanh() }

// SiLU is x sigmoid(x), also called swish.
func SiLU(x engine.Value) engine.Value { return x.Mul(x.Sigmoid()) }

// LeakyReLU is x where that is positive, and slope x elsewhere.
func LeakyReLU(x engine.Value, slope float64) engine.Value {
	return engine.Select(x, x, x.Scale(slope))
}
