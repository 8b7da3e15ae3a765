package bench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// describe gives an op, with no time, for each step of a plan.
func describe(p *backend.Plan) []Op {
	variables := variablesOf(p)
	ops := make([]Op, len(p.Steps))
	for i, s := range p.Steps {
		ops[i] = Op{
			Kind: s.Kind.String(), Shapes: shapesOf(s), Fused: fusedInto(s), Variables: variables[i],
			Count: 1, FLOPs: 2 * float64(multiplyAdds(s)),
		}
	}
	return ops
}

// shapesOf shows at most two operands, since those that follow have shapes that go with them.
func shapesOf(s backend.Step) string {
	switch s.Kind {
	case ir.Map, ir.Copy, ir.Concat:
		return dimensions(s.Shape)
	case ir.Sum:
		return dimensions(s.JoinedSum().Terms.Shape) + " -> " + dimensions(s.Shape)
	}
	var operands []string
	for i, in := range s.In[:min(2, len(s.In))] {
		operand := dimensions(in.Shape)
		if i == 0 && s.TransA || i == 1 && s.TransB {
			operand += "'"
		}
		operands = append(operands, operand)
	}
	return strings.Join(operands, " ") + " -> " + dimensions(s.Shape)
}

func dimensions(shape ir.Shape) string {
	if len(shape) == 0 {
		return "1"
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint([]int(shape)), "[]"), " ", "x")
}

func fusedInto(s backend.Step) (names []string) {
	if s.Kind == ir.MaxPool && s.Norm.Size > 0 {
		names = append(names, ir.LRN.String())
	}
	if s.Kind == ir.LRNGrad && s.Window.Height > 0 || s.Pool.Height > 0 {
		names = append(names, ir.MaxPoolGrad.String())
	}
	for _, in := range slices.Concat(s.Terms.Instrs, s.Expr.Instrs) {
		if in.Opcode.Operands() > 0 || in.Opcode == ir.Uniform {
			names = union(names, in.Opcode.Name())
		}
	}
	return names
}

// multiplyAdds counts a convolution as a direct one. Attention's leave out the keys that
// are hidden because it is causal, and the scores that its backward pass computes again.
func multiplyAdds(s backend.Step) int {
	switch s.Kind {
	case ir.MatMul:
		_, _, k := s.MatMulSize(s.In[0].Shape)
		return s.Shape.Len() * k
	case ir.Conv:
		return s.Shape.Len() * s.In[1].Shape[:3].Len()
	case ir.ConvInputGrad:
		return s.In[0].Shape.Len() * s.In[1].Shape[:3].Len()
	case ir.ConvFilterGrad:
		outputs := s.In[1].Shape[:3].Len()
		if s.Pool.Height > 0 {
			// Its operand is the gradient of the pooled outputs.
			x := s.In[0].Shape
			height, width := s.Window.Output(x[1], x[2])
			outputs = x[0] * height * width
		}
		return outputs * s.Shape.Len()
	case ir.Attention:
		return 2 * scoreMultiplyAdds(s)
	case ir.AttentionGrad:
		return 4 * scoreMultiplyAdds(s)
	case ir.LSTM, ir.GRU:
		return s.In[0].Shape[:2].Len() * s.In[1].Shape.Len()
	// The first state's gradient is a matmul of its own.
	case ir.LSTMGrad:
		return (s.In[0].Shape[0] - 1) * s.In[0].Shape[1] * s.In[2].Shape.Len()
	case ir.GRUGrad:
		return (s.In[0].Shape[0] - 1) * s.In[0].Shape[1] * s.In[1].Shape.Len()
	}
	return 0
}

func scoreMultiplyAdds(s backend.Step) int {
	queries := s.In[0].Shape[1]
	keys := s.In[1].Shape[1]
	pairs := queries * keys
	if s.Causal {
		// The last query sees every key, and each before it one fewer.
		seeing := min(queries, keys)
		pairs = seeing*keys - seeing*(seeing-1)/2
	}
	return pairs * s.In[0].Shape.Len() / queries
}

// variablesOf names the variables of each step. Between a variable and the op
// that it belongs to there may be a copy or a cast, as of a convolution's filter.
func variablesOf(p *backend.Plan) [][]string {
	type place struct {
		memory backend.Memory
		offset int
	}
	names := make([][]string, len(p.Steps))
	writers := map[place]int{}
	sources := make([][]int, len(p.Steps)) // the steps that make a step's inputs
	isRelay := make([]bool, len(p.Steps))  // the step only passes a variable on
	for i, s := range p.Steps {
		for _, in := range s.In {
			names[i] = union(names[i], namesIn(p, in)...)
			writer, isComputed := writers[place{in.Memory, in.Offset}]
			if !isComputed {
				continue
			}
			sources[i] = append(sources[i], writer)
			if isRelay[writer] {
				names[i] = union(names[i], names[writer]...)
			}
		}
		isRelay[i] = isMove(s) && names[i] != nil
		for _, out := range s.Out {
			writers[place{out.Memory, out.Offset}] = i
		}
	}
	updated := make([][]string, len(p.Steps))
	for i, s := range slices.Backward(p.Steps) {
		var written []string
		for _, out := range s.Out {
			written = union(written, namesIn(p, out)...)
		}
		if names[i] == nil {
			names[i] = updated[i]
		}
		names[i] = union(slices.Clip(names[i]), written...)
		if isMove(s) {
			written = union(written, updated[i]...)
		}
		for _, source := range sources[i] {
			// A gradient has the size of its variable, and the learning rate has not.
			if isMove(s) || s.Kind == ir.Map && p.Steps[source].Shape.Len() == s.Shape.Len() {
				updated[source] = union(updated[source], written...)
			}
		}
	}
	return names
}

// isMove reports whether a step copies, casts or scales one array.
func isMove(s backend.Step) bool {
	return s.Kind == ir.Copy || s.Kind == ir.Map && len(s.In) == 1 && s.In[0].Shape.Len() == s.Shape.Len()
}

// namesIn lists the variable that a buffer is, or those that a constant is computed from.
func namesIn(p *backend.Plan, b backend.Buffer) (names []string) {
	memories := []backend.Memory{b.Memory}
	if b.Constant != nil {
		memories = b.Constant.Weights
	}
	for _, m := range memories {
		if name, ok := p.Variables[m]; ok {
			names = append(names, name)
		}
	}
	return names
}
