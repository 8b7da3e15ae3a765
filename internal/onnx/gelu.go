package onnx

func init() {
	translations["GELUTanh"] = translation{emit: func(t *translator, c *Call) value {
		return t.pointwise(c, func(args ...string) string { return t.node("Gelu", args, stringAttribute("approximate", "tanh")) })
	}}
}
