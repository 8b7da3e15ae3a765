package onnx

func init() {
	translations["CrossEntropy"] = translation{emit: func(t *translator, c *Call) value {
		return t.crossEntropy(c, t.natural(t.value(c.Args[0])), c.Args[0].width())
	}}
	translations["LinearCrossEntropy"] = translation{emit: func(t *translator, c *Call) value {
		weight := c.Args[2]
		scores := t.op("MatMul", t.natural(t.value(c.Args[0])), t.in(t.value(weight), []int{1, 0}))
		if len(c.Args) > 3 {
			scores = t.op("Add", scores, t.natural(t.value(c.Args[3])))
		}
		return t.crossEntropy(c, scores, weight.Shape[0])
	}}
}

// crossEntropy picks by comparing, so that a number that is no class gives 0, where a gather would fail.
func (t *translator) crossEntropy(c *Call, scores string, count Dim) value {
	classes := t.node("Cast", []string{t.natural(t.value(c.Args[1]))}, intAttribute("to", int64Type))
	isClass := t.op("Equal", t.op("Unsqueeze", classes, t.ints(-1)), t.op("Range", t.int(0), t.size(count), t.int(1)))
	picked := t.op("Where", isClass, t.op("Neg", t.op("LogSoftmax", scores)), t.zero())
	return result(c, t.node("ReduceSum", []string{picked, t.ints(-1)}, intAttribute("keepdims", 0)))
}
