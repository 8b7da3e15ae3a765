package onnx

func init() {
	translations["Softmax"] = translation{emit: func(t *translator, c *Call) value {
		x := t.value(c.Args[0])
		axis := intAttribute("axis", x.place(len(c.Shape)-1))
		return held(t.node("Softmax", []string{t.own(x)}, axis), c.Shape, x.ownOrder())
	}}
}
