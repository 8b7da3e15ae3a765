package compile

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// MarkWeight says that a variable, as Read gave it, is not assigned by the graph and seldom
// changes between its runs. What depends on weights alone is then not computed at every run.
func (g *Graph) MarkWeight(read Value) {
	read.Node.isWeight = true
	g.hasWeights = true
}

// constancy remembers which nodes give the same results as long as the weights stay the same.
type constancy map[*Node]bool

// of leaves out a node whose result is larger than its inputs, such as a bias that
// is broadcast over images. That is cheaper to compute again than to fetch.
func (c constancy) of(n *Node) bool {
	if n.isRead {
		return n.isWeight
	}
	if known, ok := c[n]; ok {
		return known
	}
	draws := slices.ContainsFunc(n.Expr.Instrs, func(in ir.Instr) bool { return in.Opcode == ir.Uniform })
	isConstant := !draws && !n.isShare && !n.perRank
	size := 0
	for _, in := range n.inputs {
		isConstant = isConstant && c.of(in.Node)
		size += in.Shape.Len()
	}
	c[n] = isConstant && (len(n.inputs) == 0 || n.results[0].Shape.Len() <= size)
	return c[n]
}

// hoist takes the ops on weights alone out of the step. Each of their values that the
// rest reads becomes a [backend.Constant], which the device computes when it needs to.
func (g *Graph) hoist(device *backend.Handle) {
	constants := constancy{}
	g.foldScales(constants)

	// The readers are the ops that vary, and those that must run to assign a variable.
	readers := slices.DeleteFunc(g.prune(), constants.of)
	for _, a := range g.assignments {
		readers = append(readers, a.value.Node)
	}
	hoisted := map[storage]*Node{}
	for _, n := range readers {
		for _, in := range n.inputs {
			if _, seen := hoisted[in.storage()]; !seen && constants.of(in.Node) {
				hoisted[in.storage()] = g.readConstant(in, device)
			}
		}
	}
	// Only now may the readers change, since one that assigns can be a part of a constant too.
	for _, n := range readers {
		for i, in := range n.inputs {
			if read := hoisted[in.storage()]; read != nil {
				n.inputs[i] = Value{read, 0, in.Shape}
			}
		}
	}
}

// readConstant adds the read that stands for v. It gives nil for a value that
// depends on no weight, such as a literal, which fusion makes free.
func (g *Graph) readConstant(v Value, device *backend.Handle) *Node {
	recipe, result := extract(v)
	constant := &backend.Constant{Whole: v.Node.results[v.Result]}
	var text []byte
	for _, n := range recipe.nodes {
		if n.isRead {
			constant.Weights = append(constant.Weights, n.aliases[0].Memory)
			text = fmt.Appendf(text, "weight %d;", n.aliases[0].Memory)
			continue
		}
		text = fmt.Appendf(text, "%#v %v", n.Op, n.results)
		for _, in := range n.inputs {
			text = fmt.Appendf(text, " %d.%d %v;", in.Node.order, in.Result, in.Shape)
		}
	}
	if constant.Weights == nil {
		return nil
	}
	constant.Key = fmt.Sprintf("%x.%d", sha256.Sum256(text), v.Result)
	if v.Node.isRead {
		weight := *v.storage().alias()
		weight.Constant = constant
		return g.Read(weight).Node
	}
	constant.Compute = func(dst backend.Buffer) error { return compute(dst, result, device) }
	return g.Read(backend.Buffer{Type: constant.Whole, Constant: constant}).Node
}

// extract copies the ops that make v into a graph of their own, on one lane.
func extract(v Value) (*Graph, Value) {
	g := new(Graph)
	copies := map[*Node]*Node{}
	var copyOf func(Value) Value
	copyOf = func(v Value) Value {
		n := v.Node
		switch {
		case copies[n] != nil:
		case n.isRead:
			copies[n] = g.Read(*n.aliases[0]).Node
		default:
			var inputs []Value
			for _, in := range n.inputs {
				inputs = append(inputs, copyOf(in))
			}
			copies[n] = g.Add(n.Op, 0, inputs, n.results...)[0].Node
		}
		return Value{copies[n], v.Result, v.Shape}
	}
	result := copyOf(v)
	return g, result
}

// compute runs the ops that make v. Compiling consumes a graph, so it takes a copy.
func compute(dst backend.Buffer, v Value, device *backend.Handle) error {
	g, result := extract(v)
	g.Assign(dst, result)
	p, err := g.Compile(device)
	if err != nil {
		return err
	}
	defer p.Close()
	return p.Launch()
}
