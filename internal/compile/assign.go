package compile

import (
	"slices"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// bindAssignments makes each assigned value live in its variable. Where the op
// that computes it cannot safely write there, a copy does.
func (g *Graph) bindAssignments(nodes []*Node) []*Node {
	copyOf := func(v Value) Value {
		flat := ir.Type{DType: v.Type().DType, Shape: ir.Shape{v.Shape.Len()}}
		op := ir.Op{Kind: ir.Copy, Shape: flat.Shape, View: ir.View{Strides: []int{1}}}
		c := g.Add(op, v.Node.lane, []Value{v}, flat)[0]
		nodes = append(nodes, c.Node)
		return c
	}
	// A variable assigned to another is read by a copy, which the loop below
	// must already see among that variable's readers.
	for i, a := range g.assignments {
		if a.value.Node.isRead {
			g.assignments[i].value = copyOf(a.value)
		}
	}
	for _, a := range g.assignments {
		if !writeInPlace(a.value, a.variable, nodes) {
			// Nothing waits for a new copy, so it can follow every reader.
			last := copyOf(a.value)
			writeInPlace(last, a.variable, nodes)
		}
	}
	return nodes
}

// writeInPlace stores v in variable if v's node can run after every other
// reader of the old value, and orders it so.
func writeInPlace(v Value, variable backend.Buffer, nodes []*Node) bool {
	writer := v.Node
	if v.storage().alias() != nil {
		return false
	}
	var readers []*Node
	for _, n := range nodes {
		for i, in := range n.inputs {
			switch {
			case !in.Node.isRead || in.storage().alias().Memory != variable.Memory:
			case n != writer:
				readers = append(readers, n)
			case !n.readsInPlace(i):
				return false
			}
		}
	}
	if ancestry(readers...)[writer] {
		return false
	}
	writer.after = append(writer.after, readers...)
	writer.aliases[v.Result] = &variable
	return true
}

// schedule orders the nodes as they were written, as far as their dependencies
// allow. An update fused with its gradient so runs in the backward pass, and
// the gradients are not all alive at once. Whatever waits for other ranks goes last.
func schedule(nodes []*Node) []*Node {
	waiting := map[*Node]int{}
	followers := map[*Node][]*Node{}
	var ready, ordered []*Node
	for _, n := range nodes {
		for _, p := range n.predecessors() {
			if !p.isRead {
				waiting[n]++
				followers[p] = append(followers[p], n)
			}
		}
		if waiting[n] == 0 {
			ready = append(ready, n)
		}
	}
	for len(ready) > 0 {
		next := slices.MinFunc(ready, byRound)
		ready = slices.DeleteFunc(ready, func(n *Node) bool { return n == next })
		ordered = append(ordered, next)
		for _, n := range followers[next] {
			n.round = max(n.round, next.round)
			if next.Kind == ir.AllReduce && n.Kind != ir.AllReduce {
				n.round = max(n.round, next.round+1)
			}
			waiting[n]--
			if waiting[n] == 0 {
				ready = append(ready, n)
			}
		}
	}
	return ordered
}
