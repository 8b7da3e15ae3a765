package onnx

func init() {
	translations["TopK"] = translation{emit: func(t *translator, c *Call) value {
		x := t.value(c.Args[0])
		axis := intAttribute("axis", x.place(len(c.Shape)-1))
		outputs := t.nodeWithOutputs("TopK", 2, []string{t.own(x), t.ints(c.int(0))}, axis)
		return held(outputs[1], c.Shape, x.ownOrder())
	}}
}
