package onnx

import (
	"fmt"
	"math"
)

func init() {
	translations["Attention"] = translation{emit: (*translator).attention}
}

func (t *translator) scalar(v float64) string {
	return t.store(request{text: fmt.Sprint("scalar ", v)}, "scalar", func() stored { return float32Tensor(nil, []float32{float32(v)}) })
}

// attention stores the scores, since opset 17 has no fused form.
func (t *translator) attention(c *Call) value {
	byHead := []int{0, 2, 1, 3}
	scale := c.Floats[0]
	if scale == 0 {
		if c.width().grows() {
			return t.refuse(c, "has heads whose size depends on the batch's")
		}
		scale = 1 / math.Sqrt(float64(c.width().Fixed))
	}
	q := t.op("Mul", t.in(t.value(c.Args[0]), byHead), t.scalar(scale))
	scores := t.op("MatMul", q, t.in(t.value(c.Args[1]), []int{0, 2, 3, 1}))
	var weights string
	sees := t.visibleKeys(c)
	if sees == "" {
		weights = t.op("Softmax", scores)
	} else {
		// The second Where gives zeros to a query that sees no key.
		weights = t.op("Softmax", t.op("Where", sees, scores, t.scalar(-math.MaxFloat32)))
		weights = t.op("Where", sees, weights, t.zero())
	}
	return held(t.op("MatMul", weights, t.in(t.value(c.Args[2]), byHead)), c.Shape, byHead)
}

// visibleKeys gives booleans that broadcast to [B,H,Tq,Tk], or "" if every query sees every key.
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
