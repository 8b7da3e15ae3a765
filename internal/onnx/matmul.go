package onnx

import "slices"

func init() {
	translations["MatMul"] = translation{emit: func(t *translator, c *Call) value {
		return t.product(c, nil)
	}}
	translations["Conv"] = translations["MatMul"]
	translations["ConvTranspose"] = translations["MatMul"]
}

// biased sees a call as a product plus a constant for each of its outputs, or gives nil.
func biased(c *Call) (product, bias *Call) {
	if c.Op != "Add" {
		return nil, nil
	}
	product, bias = c.Args[0].byRows(), c.Args[1]
	if !slices.Contains([]string{"MatMul", "Conv", "ConvTranspose"}, product.Op) || bias.Op != Constant || !slices.Equal(bias.Shape, []Dim{product.width()}) {
		return nil, nil
	}
	return product, bias
}

// product translates a MatMul or a Conv, and adds a bias unless that is nil.
func (t *translator) product(c, bias *Call) value {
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

// conv translates a Conv or a ConvTranspose of x with weights: a filter, and perhaps a bias.
func (t *translator) conv(c *Call, x value, weights []string) value {
	filter := c.Args[1].Shape
	attributes := []message{
		intsAttribute("kernel_shape", filter[2].Fixed, filter[3].Fixed),
		intsAttribute("strides", c.int(0), c.int(1)),
		intsAttribute("dilations", c.int(2), c.int(3)),
		intsAttribute("pads", c.int(4), c.int(5), c.int(6), c.int(7)),
		intAttribute("group", c.int(8)),
	}
	if c.Op == "ConvTranspose" {
		attributes = append(attributes, intsAttribute("output_padding", c.int(9), c.int(10)))
	}
	return held(t.node(c.Op, append([]string{t.in(x, nchw)}, weights...), attributes...), c.Shape, nchw)
}
