package onnx

import "slices"

func init() {
	translations["Sum"] = translation{emit: (*translator).sum}
	translations["ArgMax"] = translation{emit: func(t *translator, c *Call) value {
		x, last := t.value(c.Args[0]), len(c.Shape)
		return reduced(c, x, t.node("ArgMax", []string{t.own(x)}, intAttribute("axis", x.place(last))), last)
	}}
	translations["LogSoftmax"] = translation{emit: func(t *translator, c *Call) value {
		x, last := t.value(c.Args[0]), len(c.Shape)-1
		return held(t.node("LogSoftmax", []string{t.own(x)}, intAttribute("axis", x.place(last))), c.Shape, x.ownOrder())
	}}
}

func (t *translator) sum(c *Call) value {
	x, summed := t.floats(c.Args[0]), slices.Compact(slices.Sorted(slices.Values(axes(c))))
	if len(summed) == 0 {
		summed = natural(len(x.shape))
	}
	return reduced(c, x, t.op("ReduceSum", t.own(x), t.ints(places(x.ownOrder(), summed)...)), summed...)
}

// reduced is the result of a reduction of x, whose tensor keeps the given axes with length 1.
func reduced(c *Call, x value, tensor string, axes ...int) value {
	kept := slices.Clone(x.shape)
	for _, axis := range axes {
		kept[axis] = unit
	}
	return held(tensor, kept, x.ownOrder()).as(c.Shape...)
}
