package onnx

import "math"

func init() {
	translations["GELUTanh"] = translation{emit: func(t *translator, c *Call) value {
		return t.pointwise(c, func(args ...string) string {
			x := args[0]
			cubic := t.op("Mul", t.op("Mul", t.op("Mul", x, x), x), t.scalar(0.044715))
			tanh := t.op("Tanh", t.op("Mul", t.op("Add", x, cubic), t.scalar(math.Sqrt(2/math.Pi))))
			return t.op("Mul", t.op("Mul", x, t.scalar(0.5)), t.op("Add", tanh, t.scalar(1)))
		})
	}}
}
