package engine

func init() {
	operations["Softmax"] = operation{replay: replayUnary(Value.Softmax), follow: alongRows}
}

// Softmax is e^x / Σ e^x along the last axis, computed without overflow.
func (x Value) Softmax() Value {
	if _, err := x.rows(); err != nil && x.valid() {
		return x.graph.Errorf("Softmax of [%v]: %w", x, err)
	}
	return x.composite("Softmax",
		func() Value { return x.LogSoftmax().Exp() },
		func(y, dy Value) Value {
			total := dy.Mul(y).Sum(-1)
			return y.Mul(dy.Sub(total.Reshape(append(total.Shape(), 1)...)))
		})
}
