package onnx

import "slices"

func init() {
	translations["LayerNorm"] = translation{emit: rowNorm("LayerNormalization")}
	translations["RMSNorm"] = translation{emit: rowNorm("RMSNormalization")}
	translations["BatchNormInference"] = translation{emit: (*translator).batchNorm}
}

func rowNorm(operator string) func(*translator, *Call) value {
	return func(t *translator, c *Call) value {
		var inputs []string
		for i, arg := range c.Args {
			inputs = append(inputs, t.natural(t.floats(arg)))
			if i == 0 && c.int(0) == 0 {
				// The operator must have a weight.
				inputs = append(inputs, t.op("Expand", t.scalar(1), t.sizes(c.width())))
			}
		}
		return result(c, t.node(operator, inputs, floatAttribute("epsilon", c.Floats[0])))
	}
}

func (t *translator) batchNorm(c *Call) value {
	x := t.floats(c.Args[0])
	if len(x.shape) == 1 {
		x = x.as(unit, c.width())
	}
	// The operator has its channels second.
	last := len(x.shape) - 1
	order := slices.Insert(natural(last), 1, last)
	inputs := []string{t.in(x, order)}
	for _, vector := range c.Args[1:] {
		inputs = append(inputs, t.natural(t.value(vector)))
	}
	y := t.node("BatchNormalization", inputs, floatAttribute("epsilon", c.Floats[0]))
	return held(y, x.shape, order).as(c.Shape...)
}
