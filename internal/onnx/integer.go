package onnx

// The engine's Int32 is int64 here, which is what ONNX indexes with.

func init() {
	translations["ConstInt"] = translation{mayGrow: true, emit: func(t *translator, c *Call) value {
		return result(c, t.size(c.Ints[0]))
	}}
	translations["IotaInt"] = translation{mayGrow: true, emit: func(t *translator, c *Call) value {
		return result(c, t.iota(c.Shape[0]))
	}}
	translations["BroadcastInt"] = translation{mayGrow: true, emit: func(t *translator, c *Call) value {
		return result(c, t.op("Expand", t.natural(t.value(c.Args[0])), t.sizes(c.Shape...)))
	}}
	translations["ToInt32"] = translation{emit: (*translator).toInt}
	translations["ToFloat32"] = translation{emit: func(t *translator, c *Call) value { return t.floats(c.Args[0]) }}
	translations["AddInt"] = wrapping(func(t *translator, a, b string) string { return t.op("Add", a, b) })
	translations["SubInt"] = wrapping(func(t *translator, a, b string) string { return t.op("Sub", a, b) })
	translations["MulInt"] = wrapping(func(t *translator, a, b string) string { return t.op("Mul", a, b) })
	translations["DivInt"] = wrapping((*translator).floorDiv)
	translations["ModInt"] = wrapping(func(t *translator, a, b string) string {
		return t.op("Sub", a, t.op("Mul", b, t.floorDiv(a, b)))
	})
}

func (t *translator) iota(n Dim) string { return t.op("Range", t.int(0), t.size(n), t.int(1)) }

// wrapping is arithmetic that keeps the low 32 bits of its result.
func wrapping(emit func(t *translator, a, b string) string) translation {
	return translation{emit: func(t *translator, c *Call) value {
		return t.broadcasting(c, t.operands(c.Args), func(args ...string) string {
			fromLeast := t.op("Add", emit(t, args[0], args[1]), t.int(1<<31))
			return t.op("Sub", t.op("Mod", fromLeast, t.int(1<<32)), t.int(1<<31))
		})
	}}
}

// floorDiv rounds down, where Div rounds towards zero, and gives 0 where Div would fail.
func (t *translator) floorDiv(a, b string) string {
	isZero := t.op("Equal", b, t.int(0))
	divisor := t.op("Where", isZero, t.int(1), b)
	multiple := t.op("Sub", a, t.op("Mod", a, divisor))
	return t.op("Where", isZero, t.int(0), t.op("Div", multiple, divisor))
}

// toInt gives -1 where a cast would be undefined.
func (t *translator) toInt(c *Call) value {
	x := t.value(c.Args[0])
	if c.Args[0].Integer {
		return x
	}
	fits := t.op("Less", t.op("Abs", t.own(x)), t.toFloat(t.int(1<<31)))
	whole := t.node("Cast", []string{t.own(x)}, intAttribute("to", int64Type))
	return held(t.op("Where", fits, whole, t.int(-1)), c.Shape, x.ownOrder())
}
