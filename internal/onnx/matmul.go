package onnx

import "slices"

func init() {
	translations["MatMul"] = translation{emit: func(t *translator, c *Call) value {
		return t.product(c, nil)
	}}
	translations["Conv"] = translations["MatMul"]
}

// biased sees a call as a product plus a constant for each of its outputs, or gives nil.
func biased(c *Call) (product, bias *Call) {
	if c.Op != "Add" {
		return nil, nil
	}
	product, bias = c.Args[0].byRows(), c.Args[1]
	if product.Op != "MatMul" && product.Op != "Conv" || bias.Op != Constant || !slices.Equal(bias.Shape, []Dim{product.width()}) {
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
	if c.Op == "Conv" {
		return t.conv(c, x, rest)
	}
	inputs := append([]string{t.natural(x)}, rest...)
	return result(c, t.node("Gemm", inputs, intAttribute("transA", c.int(0)), intAttribute("transB", c.int(1))))
}
