package onnx

import "slices"

func init() {
	translations["Reshape"] = translation{mayGrow: true, emit: func(t *translator, c *Call) value {
		return t.value(c.Args[0]).as(c.Shape...)
	}}
	translations["Transpose"] = translation{emit: func(t *translator, c *Call) value {
		return t.transposed(t.value(c.Args[0]), axes(c))
	}}
	translations["Slice"] = translation{mayGrow: true, emit: func(t *translator, c *Call) value {
		x := t.value(c.Args[0])
		return held(t.op("Slice", t.own(x), t.sizes(c.Ints[1]), t.sizes(c.Ints[2]), t.ints(x.place(c.axis(0)))), c.Shape, x.ownOrder())
	}}
	translations["Concat"] = translation{emit: (*translator).concat}
	translations["Gather"] = translation{emit: (*translator).gather}
	translations["GatherLast"] = translation{emit: (*translator).gatherLast}
	translations["ScatterAdd"] = translation{mayGrow: true, emit: (*translator).scatterAdd}
}

func (t *translator) concat(c *Call) value {
	first := t.value(c.Args[0])
	var parts []string
	for _, arg := range c.Args {
		parts = append(parts, t.in(t.value(arg), first.ownOrder()))
	}
	return held(t.node("Concat", parts, intAttribute("axis", first.place(c.axis(0)))), c.Shape, first.ownOrder())
}

// gather gives zeros for an index outside the table, where ONNX would fail: the
// table gains a last row of zeros, which is both row -1 and the row past its end.
func (t *translator) gather(c *Call) value {
	table, index := t.value(c.Args[0]), t.value(c.Args[1])
	pads := make([]int, 2*len(table.shape))
	pads[len(table.shape)] = 1
	padded := t.op("Pad", t.natural(table), t.ints(pads...))
	return result(c, t.op("Gather", padded, t.op("Clip", t.natural(index), t.int(-1), t.size(table.shape[0]))))
}

// gatherLast ends the axis with zeros, as gather does the table.
func (t *translator) gatherLast(c *Call) value {
	x, index, axis := t.value(c.Args[0]), t.value(c.Args[1]), c.int(0)
	rank := len(c.Shape)
	pads := make([]int, 2*rank)
	pads[rank+axis] = 1
	padded := t.op("Pad", t.natural(x), t.ints(pads...))
	aligned := index.as(slices.Concat(index.shape, slices.Repeat([]Dim{unit}, rank-1-axis))...)
	indices := t.op("Clip", t.natural(aligned), t.int(-1), t.size(x.shape[axis]))
	if axis < rank-1 {
		indices = t.op("Expand", indices, t.sizes(c.Shape...))
	}
	return result(c, t.node("GatherElements", []string{padded, indices}, intAttribute("axis", axis)))
}

// scatterAdd sends an index outside the table to an extra last row, as gather does, and drops that row.
func (t *translator) scatterAdd(c *Call) value {
	x, index, rows := t.floats(c.Args[0]), t.value(c.Args[1]), c.Shape[0]
	pads := make([]int, 2*len(c.Shape))
	pads[len(c.Shape)] = 1
	zeros := t.op("Pad", t.op("Expand", t.zero(), t.sizes(c.Shape...)), t.ints(pads...))
	clipped := t.op("Clip", t.natural(index), t.int(-1), t.size(rows))
	inputs := []string{zeros, t.op("Unsqueeze", clipped, t.ints(-1)), t.natural(x)}
	sums := t.node("ScatterND", inputs, stringAttribute("reduction", "add"))
	return result(c, t.op("Slice", sums, t.ints(0), t.ints(-1), t.ints(0)))
}
