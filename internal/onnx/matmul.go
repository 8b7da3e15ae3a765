package onnx

import "slices"

// linearOps can each take a bias in ONNX, unless they are a batched MatMul.
var linearOps = []string{"MatMul", "Conv", "ConvTranspose"}

func init() {
	for _, op := range linearOps {
		translations[op] = translation{emit: func(t *translator, c *Call) value { return t.linear(c, nil) }}
	}
}

func (c *Call) isBatchedMatMul() bool { return c.Op == "MatMul" && len(c.Shape) > 2 }

// biased sees a call as a linear op plus a constant for each of its outputs, or gives nil.
func biased(c *Call) (linear, bias *Call) {
	if c.Op != "Add" {
		return nil, nil
	}
	linear = c.Args[0].byRows()
	bias = c.Args[1]
	isBias := bias.Op == Constant && slices.Equal(bias.Shape, []Dim{linear.width()})
	if !isBias || !slices.Contains(linearOps, linear.Op) || linear.isBatchedMatMul() {
		return nil, nil
	}
	return linear, bias
}

// linear translates one of linearOps, and adds a bias unless that is nil.
func (t *translator) linear(c, bias *Call) value {
	if c.isBatchedMatMul() {
		return result(c, t.op("MatMul", t.factor(c, 0), t.factor(c, 1)))
	}
	x := t.value(c.Args[0])
	rest := []string{t.natural(t.value(c.Args[1]))}
	if bias != nil {
		rest = append(rest, t.natural(t.floats(bias)))
	}
	if c.Op != "MatMul" {
		return t.conv(c, x, rest)
	}
	inputs := append([]string{t.natural(x)}, rest...)
	return result(c, t.node("Gemm", inputs, intAttribute("transA", c.int(0)), intAttribute("transB", c.int(1))))
}

// factor is an argument of a MatMul, with its last axes swapped if its flag says so.
func (t *translator) factor(c *Call, i int) string {
	order := natural(len(c.Args[i].Shape))
	if c.int(i) == 1 {
		slices.Reverse(order[len(order)-2:])
	}
	return t.in(t.value(c.Args[i]), order)
}

// conv translates a Conv or a ConvTranspose of x with weights: a filter, and perhaps a bias.
func (t *translator) conv(c *Call, x value, weights []string) value {
	filter := c.Args[1].Shape
	attributes := []attribute{
		intsAttribute("kernel_shape", filter[2].Fixed, filter[3].Fixed),
		intsAttribute("strides", c.int(0), c.int(1)),
		intsAttribute("dilations", c.int(2), c.int(3)),
		intsAttribute("pads", c.int(4), c.int(5), c.int(6), c.int(7)),
		intAttribute("group", c.int(8)),
	}
	images := t.in(x, nchw)
	if c.Op == "ConvTranspose" {
		// onnxruntime is wrong where the output's padding reaches the stride. Each whole
		// stride of it is the same as one more row or column of zeros in the input.
		rows, columns := c.int(9)/c.int(0), c.int(10)/c.int(1)
		if rows+columns > 0 {
			images = t.op("Pad", images, t.ints(0, 0, 0, 0, 0, 0, rows, columns))
		}
		attributes = append(attributes, intsAttribute("output_padding", c.int(9)%c.int(0), c.int(10)%c.int(1)))
	}
	return held(t.node(c.Op, append([]string{images}, weights...), attributes...), c.Shape, nchw)
}
