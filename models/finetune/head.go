package finetune

import (
	"slices"
	"strings"

	"github.com/origo/origo/onnx"
)

// A head is the last layer of a model's first output, by the names of the values around it.
type head struct {
	// features is its input, or the scores if the model has no head.
	features string
	// scores is the output, or what a softmax or a sigmoid made that of.
	scores string
}

var (
	linearOps = strings.Fields("Conv Gemm MatMul")
	// Exp is for a softmax that is written out.
	squashingOps = strings.Fields("Exp LogSoftmax Sigmoid Softmax")
	// trailingOps may stand between a head and the output. After any other, such as a ReLU, the layer is a hidden one.
	trailingOps = slices.Concat(squashingOps, strings.Fields(
		"Add Cast Div Dropout Expand Flatten GlobalAveragePool Identity Log Max Mul ReduceMax ReduceMean ReduceSum Reshape Squeeze Sub Transpose Unsqueeze"))
)

func findHead(body *onnx.Model) head { return headOf(body.Outputs()[0], body.Inputs(), body.Nodes()) }

// headOf walks back from an output. There is a head if every path ends at one linear layer.
func headOf(output string, inputs []onnx.Port, nodes []onnx.Node) head {
	varies := varying(inputs, nodes)
	varyingOf := func(n onnx.Node) []string {
		return slices.DeleteFunc(slices.Clone(n.Inputs), func(name string) bool { return !varies[name] })
	}
	scores := output
	reached := map[string]bool{output: true}
	var ends []onnx.Node
	for _, n := range slices.Backward(nodes) {
		if !slices.ContainsFunc(n.Outputs, func(name string) bool { return reached[name] && varies[name] }) {
			continue
		}
		isGate := n.Op == "Mul" && len(varyingOf(n)) > 1 // as in SiLU
		if isGate || !slices.Contains(trailingOps, n.Op) {
			ends = append(ends, n)
			continue
		}
		for _, name := range n.Inputs {
			reached[name] = true
		}
		if slices.Contains(squashingOps, n.Op) && len(n.Inputs) > 0 {
			scores = n.Inputs[0]
		}
	}
	if len(ends) == 1 && slices.Contains(linearOps, ends[0].Op) && len(varyingOf(ends[0])) == 1 {
		return head{features: varyingOf(ends[0])[0], scores: scores}
	}
	return head{features: scores, scores: scores}
}

// varying marks the values that depend on the inputs' elements, and not only on their shapes.
func varying(inputs []onnx.Port, nodes []onnx.Node) map[string]bool {
	varies := map[string]bool{}
	for _, input := range inputs {
		varies[input.Name] = true
	}
	for _, n := range nodes {
		isVarying := n.Op != "Shape" && slices.ContainsFunc(n.Inputs, func(name string) bool { return varies[name] })
		for _, name := range n.Outputs {
			varies[name] = isVarying && name != ""
		}
	}
	return varies
}

// unusedName gives a layer a name that none of the model's has.
func unusedName(body *onnx.Model, name string) string {
	isInLayer := func(input string) bool { return input == name || strings.HasPrefix(input, name+".") }
	nodes := body.Nodes()
	for slices.ContainsFunc(nodes, func(n onnx.Node) bool { return slices.ContainsFunc(n.Inputs, isInLayer) }) {
		name = "new_" + name
	}
	return name
}
