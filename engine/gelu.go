package engine

import "math"

func init() {
	operations["GELUTanh"] = operation{replay: replayUnary(Value.GELUTanh), isElementwise: true}
}

// GELUTanh is GPT-2's approximation of GELU: x (1 + tanh(√(2/π) (x + 0.044715 x³))) / 2.
func (x Value) GELUTanh() Value {
	// (1 + tanh(u)) / 2 is sigmoid(2u), which takes fewer ops.
	linear := 2 * math.Sqrt(2/math.Pi)
	cubic := 0.044715 * linear
	gate := func(square Value) Value { return square.Scale(cubic).Shift(linear).Mul(x).Sigmoid() }
	return x.composite("GELUTanh",
		func() Value { return x.Mul(gate(x.Square())) },
		func(_, dy Value) Value {
			// Computing the gate again is cheaper than storing it.
			square := x.Square()
			s := gate(square)
			slope := square.Scale(3 * cubic).Shift(linear)
			return s.oneMinus().Mul(x).Mul(slope).Shift(1).Mul(s).Mul(dy)
		})
}
