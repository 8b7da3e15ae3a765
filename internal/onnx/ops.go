package onnx

import "slices"

// A translation writes the nodes of one of the engine's ops.
type translation struct {
	emit func(*translator, *Call) value
	// mayGrow says that the op's Ints may depend on the batch's size.
	mayGrow bool
}

// translations go by the ops' names. Each file adds its own.
var translations = map[string]translation{}

func (t *translator) translate(c *Call) value {
	if c.Op == Constant {
		return constant(c)
	}
	linear, bias := biased(c)
	if linear != nil {
		return t.linear(linear, bias).as(c.Shape...)
	}
	if c.Elementwise != "" {
		return t.pointwise(c, func(args ...string) string { return t.op(c.Elementwise, args...) })
	}
	op, ok := translations[c.Op]
	switch {
	case !ok:
		return t.refuse(c, "has no counterpart in ONNX")
	case !op.mayGrow && slices.ContainsFunc(c.Ints, Dim.grows):
		return t.refuse(c, "depends on the batch's size")
	}
	return op.emit(t, c)
}

func axes(c *Call) []int {
	all := make([]int, len(c.Ints))
	for i := range all {
		all[i] = c.axis(i)
	}
	return all
}
