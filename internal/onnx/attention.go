package onnx

import "fmt"

func init() {
	translations["Attention"] = translation{emit: (*translator).attention}
}

func (t *translator) scalar(v float64) string {
	return t.store(request{text: fmt.Sprint("scalar ", v)}, "scalar", func() stored { return float32Tensor(nil, []float32{float32(v)}) })
}

func (t *translator) attention(c *Call) value {
	byHead := []int{0, 2, 1, 3}
	var inputs []string
	for _, arg := range c.Args[:3] {
		inputs = append(inputs, t.in(t.value(arg), byHead))
	}
	var attributes []attribute
	if scale := c.Floats[0]; scale > 0 {
		attributes = append(attributes, floatAttribute("scale", scale))
	} else if scale < 0 {
		// The operator takes the root of its scale.
		inputs[0] = t.op("Neg", inputs[0])
		attributes = append(attributes, floatAttribute("scale", -scale))
	}
	queries, keys := c.Shape[1], c.Args[1].Shape[1]
	isCausal := c.int(0) == 1
	// The operator's causal mask lines up the first query with the first key, and origo's the last with the last.
	if len(c.Args) == 3 && (!isCausal || queries == keys) {
		attributes = append(attributes, intAttribute("is_causal", c.int(0)))
		return held(t.node("Attention", inputs, attributes...), c.Shape, byHead)
	}
	sees := t.op("Expand", t.visibleKeys(c), t.sizes(unit, unit, queries, keys))
	y := t.node("Attention", append(inputs, sees), attributes...)
	// Runtimes differ on a query that sees no key, which must get zeros.
	seesAny := t.op("Greater", t.op("ReduceSum", t.toFloat(sees), t.ints(-1)), t.zero())
	return held(t.op("Where", seesAny, y, t.zero()), c.Shape, byHead)
}

// visibleKeys gives booleans that broadcast to [B,H,Tq,Tk], for a call that is causal or has a mask.
func (t *translator) visibleKeys(c *Call) string {
	var sees string
	if c.int(0) == 1 {
		queries := t.size(c.Shape[1])
		keys := t.size(c.Args[1].Shape[1])
		lastKeys := t.op("Range", t.op("Sub", keys, queries), keys, t.int(1))
		sees = t.op("LessOrEqual", t.op("Range", t.int(0), keys, t.int(1)), t.op("Unsqueeze", lastKeys, t.ints(1)))
	}
	if len(c.Args) < 4 {
		return sees
	}
	mask := t.op("Unsqueeze", t.op("Greater", t.natural(t.value(c.Args[3])), t.zero()), t.ints(1))
	if sees == "" {
		return mask
	}
	return t.op("And", sees, mask)
}
