package onnx

import "slices"

func init() {
	translations["Iota"] = translation{mayGrow: true, emit: func(t *translator, c *Call) value {
		return result(c, t.toFloat(t.iota(c.Shape[0])))
	}}
	translations["Uniform"] = translation{mayGrow: true, emit: func(t *translator, c *Call) value {
		return t.refuse(c, "draws random numbers, which an ONNX runtime would not reproduce")
	}}
	translations["Less"] = translation{emit: func(t *translator, c *Call) value {
		return t.broadcasting(c, t.operands(c.Args), func(args ...string) string { return t.toFloat(t.op(c.Op, args...)) })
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
	translations["Select"] = translation{emit: func(t *translator, c *Call) value {
		args := append([]value{t.floats(c.Args[0])}, t.operands(c.Args[1:])...)
		return t.broadcasting(c, args, func(args ...string) string {
			return t.op("Where", t.op("Greater", args[0], t.zero()), args[1], args[2])
		})
	}}
}

// operands are integers if all the calls give integers, and otherwise floats.
func (t *translator) operands(calls []*Call) []value {
	read := t.value
	if slices.ContainsFunc(calls, func(c *Call) bool { return !c.Integer }) {
		read = t.floats
	}
	var values []value
	for _, c := range calls {
		values = append(values, read(c))
	}
	return values
}

// pointwise reads all arguments as floats.
func (t *translator) pointwise(c *Call, emit func(args ...string) string) value {
	var args []value
	for _, arg := range c.Args {
		args = append(args, t.floats(arg))
	}
	return t.broadcasting(c, args, emit)
}

// broadcasting reads all arguments in the order of the first that fills the result.
func (t *translator) broadcasting(c *Call, args []value, emit func(args ...string) string) value {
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
