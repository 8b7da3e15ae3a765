package finetune

import (
	"strings"
	"testing"

	"github.com/origo/origo/onnx"
)

func TestTheHeadIsFound(t *testing.T) {
	// A node is "output Op inputs...". The model's input is x, and its output y.
	for name, c := range map[string]struct {
		nodes string
		want  head
	}{
		"PyTorch's":            {"f Relu x; y Gemm f w b", head{"f", "y"}},
		"weights on the left":  {"f Relu x; y MatMul w f", head{"f", "y"}},
		"reshaped weights":     {"f Relu x; v Reshape w s; m MatMul f v; y Add m b", head{"f", "y"}},
		"a softmax":            {"f Relu x; m Gemm f w; p Softmax m; y Identity p", head{"f", "m"}},
		"a softmax in parts":   {"f Relu x; m Gemm f w; t ReduceMax m; d Sub m t; e Exp d; z ReduceSum e; y Div e z", head{"f", "d"}},
		"a convolution":        {"f Relu x; c Conv f w; s Shape x; y Reshape c s", head{"f", "y"}},
		"a hidden layer":       {"c Conv x w; r Relu c; y GlobalAveragePool r", head{"y", "y"}},
		"SiLU":                 {"c Conv x w; s Sigmoid c; m Mul c s; y GlobalAveragePool m", head{"y", "y"}},
		"SqueezeNet's":         {"c Conv x w; r Relu c; p GlobalAveragePool r; y Softmax p", head{"p", "p"}},
		"a residual block":     {"f Relu x; m MatMul f w; y Add m f", head{"y", "y"}},
		"a product of two":     {"f Relu x; y MatMul f x", head{"y", "y"}},
		"another output first": {"f Relu x; y Gemm f w; z Gemm y v", head{"f", "y"}},
	} {
		var nodes []onnx.Node
		for text := range strings.SplitSeq(c.nodes, ";") {
			words := strings.Fields(text)
			nodes = append(nodes, onnx.Node{Outputs: words[:1], Op: words[1], Inputs: words[2:]})
		}
		if got := headOf("y", []onnx.Port{{Name: "x"}}, nodes); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
