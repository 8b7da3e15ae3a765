package compile

import (
	"slices"

	"github.com/origo/origo/internal/ir"
)

func (n *Node) inputConstraint(i int) ir.Constraint {
	own := n.Kind.Descriptor().Inputs
	switch {
	case slices.Contains(n.Expr.Inputs(), i) || n.Kind.IsLight():
		return ir.BF16Allowed
	case own != nil:
		return own(n.Op, i, n.inputs[i].Shape)
	default:
		return ir.FP32Only
	}
}

func (n *Node) resultConstraint(i int) ir.Constraint {
	own := n.Kind.Descriptor().Results
	switch {
	case n.isRead || n.results[i].DType != ir.Float32:
		return ir.FP32Only
	case own != nil:
		return own(n.Op, i, n.results[i].Shape)
	case n.Kind.IsLight() || n.Kind.HasEpilogue():
		return ir.BF16Allowed
	default:
		return ir.FP32Only
	}
}

// castToBF16 stores the operands of matmuls, and images, as bf16. An operand that must
// also exist in fp32, as a weight must, is cast once a step.
func (g *Graph) castToBF16(nodes []*Node) []*Node {
	exact := g.exactValues()
	wanted := map[storage]bool{}
	note := func(s storage, c ir.Constraint) {
		exact[s] = exact[s] || c == ir.FP32Only
		wanted[s] = wanted[s] || c >= ir.BF16Preferred
	}
	for _, n := range nodes {
		for i, in := range n.inputs {
			note(in.storage(), n.inputConstraint(i))
			note(in.storage(), in.Node.resultConstraint(in.Result))
		}
	}
	for s := range wanted {
		if wanted[s] && !exact[s] {
			s.node.results = slices.Clone(s.node.results)
			s.node.results[s.result].DType = ir.BFloat16
		}
	}

	casts := map[storage]*Node{}
	for _, n := range nodes {
		for i, in := range n.inputs {
			if n.inputConstraint(i) != ir.BF16Required || in.Type().DType == ir.BFloat16 {
				continue
			}
			if casts[in.storage()] == nil {
				op := ir.Op{Kind: ir.Map, Shape: in.Shape, Expr: ir.Identity(in.Shape.Len())}
				cast := g.Add(op, n.lane, []Value{in}, ir.Type{DType: ir.BFloat16, Shape: in.Shape})[0].Node
				cast.order = in.Node.order // straight after its source, while that is in the cache
				casts[in.storage()] = cast
				nodes = append(nodes, cast)
			}
			n.inputs[i] = Value{casts[in.storage()], 0, in.Shape}
		}
	}
	return nodes
}

// exactValues are those that reach a variable element for element, so that rounding
// them would round it.
func (g *Graph) exactValues() map[storage]bool {
	exact := map[storage]bool{}
	visited := map[*Node]bool{}
	var visit func(Value)
	visit = func(v Value) {
		n := v.Node
		exact[v.storage()] = true
		if visited[n] {
			return
		}
		visited[n] = true
		for i, in := range n.inputs {
			if n.Kind == ir.Copy || n.Kind == ir.Concat || n.Kind == ir.AllReduce || n.readsInPlace(i) {
				visit(in)
			}
		}
	}
	for _, a := range g.assignments {
		visit(a.value)
	}
	return exact
}
