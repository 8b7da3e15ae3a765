package onnx

import "slices"

func init() {
	translations["Iota"] = translation{mayGrow: true, emit: func(t *translator, c *Call) value {
		return result(c, t.toFloat(t.op("Range", t.int(0), t.size(c.Shape[0]), t.int(1))))
	}}
	translations["Uniform"] = translation{mayGrow: true, emit: func(t *translator, c *Call) value {
		return t.refuse(c, "draws random numbers, which an ONNX runtime would not reproduce")
	}}
	translations["Less"] = translation{emit: func(t *translator, c *Call) value {
		return t.pointwise(c, func(args ...string) string { return t.toFloat(t.op(c.Op, args...)) })
	}}
	translations["Equal"] = translations["Less"]
	translations["Gate"] = translation{emit: func(t *translator, c *Call) value {
		return t.pointwise(c, func(args ...string) string {
			return t.op("Where", t.op("Greater", args[1], t.zero()), args[0], t.zero())
		})
	}}
	translations["Detach"] = translation{emit: func(t *translator, c *Call) value {
		return t.value(c.Args[0])
	}}
	translations["Broadcast"] = translation{mayGrow: true, emit: func(t *translator, c *Call) value {
		return result(c, t.op("Expand", t.natural(t.floats(c.Args[0])), t.sizes(c.Shape...)))
	}}
	translations["ToInt32"] = translation{emit: (*translator).toInt}
}

// pointwise reads all arguments in the order of the first that fills the result.
func (t *translator) pointwise(c *Call, emit func(args ...string) string) value {
	var args []value
	for _, arg := range c.Args {
		args = append(args, t.floats(arg))
	}
	order := natural(len(c.Shape))
	if i := slices.IndexFunc(args, func(v value) bool { return v.constant == nil && slices.Equal(v.shape, c.Shape) }); i >= 0 {
		order = args[i].ownOrder()
	}
	var tensors []string
	for _, v := range args {
		if len(v.shape) == 0 || slices.IsSorted(order) {
			tensors = append(tensors, t.natural(v))
			continue
		}
		// Broadcasting lines up the last axes, and in this order they are not last.
		leading := slices.Repeat([]Dim{unit}, len(order)-len(v.shape))
		tensors = append(tensors, t.in(v.as(append(leading, v.shape...)...), order))
	}
	return held(emit(tensors...), c.Shape, order)
}

// toInt gives -1 where a cast would be undefined.
func (t *translator) toInt(c *Call) value {
	x := t.value(c.Args[0])
	fits := t.op("Less", t.op("Abs", t.own(x)), t.toFloat(t.int(1<<31)))
	whole := t.node("Cast", []string{t.own(x)}, intAttribute("to", int64Type))
	return held(t.op("Where", fits, whole, t.int(-1)), c.Shape, x.ownOrder())
}
