package onnx

func init() {
	translations["LayerNorm"] = translation{emit: (*translator).layerNorm}
	translations["RMSNorm"] = translation{emit: (*translator).rmsNorm}
}

func (t *translator) layerNorm(c *Call) value {
	var inputs []string
	for i, arg := range c.Args {
		inputs = append(inputs, t.natural(t.value(arg)))
		if i == 0 && c.int(0) == 0 {
			// The operator must have a weight.
			inputs = append(inputs, t.op("Expand", t.scalar(1), t.sizes(c.width())))
		}
	}
	return result(c, t.node("LayerNormalization", inputs, floatAttribute("epsilon", c.Floats[0])))
}

func (t *translator) rmsNorm(c *Call) value {
	x := t.natural(t.value(c.Args[0]))
	meanSquare := t.node("ReduceMean", []string{t.op("Mul", x, x)}, intsAttribute("axes", -1))
	y := t.op("Div", x, t.op("Sqrt", t.op("Add", meanSquare, t.scalar(c.Floats[0]))))
	if len(c.Args) > 1 {
		y = t.op("Mul", y, t.natural(t.value(c.Args[1])))
	}
	return result(c, y)
}
