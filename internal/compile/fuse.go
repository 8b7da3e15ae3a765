package compile

import (
	"slices"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// A group is a set of nodes that will run as one step: any number of Maps, and
// at most one op whose epilogue they become.
type group struct {
	nodes  []*Node // in order
	head   *Node
	instrs int
	seenIn int // the last search that reached it
}

// fuser's lists go by Node.order. An unrolled recurrence has tens of thousands of
// nodes, and searches them often.
type fuser struct {
	groups    []*group
	consumers [][]*Node
	searches  int
}

// fuse merges pointwise ops with each other and into epilogues, and rewrites
// the assignments to match.
func (g *Graph) fuse(nodes []*Node) []*Node {
	f := fuser{groups: make([]*group, len(g.nodes)), consumers: make([][]*Node, len(g.nodes))}
	for _, n := range nodes {
		f.groups[n.order] = &group{nodes: []*Node{n}, instrs: len(n.Expr.Instrs)}
		if n.Kind != ir.Map {
			f.groups[n.order].head = n
		}
		for _, in := range n.inputs {
			f.consumers[in.Node.order] = append(f.consumers[in.Node.order], n)
		}
	}
	// A value used by one group alone moves into it first, and is never stored.
	// Were producers to choose first, a forward op would take in the part of its
	// derivative that depends on it alone, and store that for the backward pass.
	for _, n := range slices.Backward(nodes) {
		users := f.consumers[n.order]
		if len(users) > 0 && !slices.ContainsFunc(users, func(u *Node) bool { return f.groups[u.order] != f.groups[users[0].order] }) {
			f.merge(f.groups[n.order], f.groups[users[0].order])
		}
	}
	// A value that must be stored anyway still saves its next user a pass.
	for _, n := range nodes {
		for _, user := range f.consumers[n.order] {
			f.merge(f.groups[n.order], f.groups[user.order])
		}
	}
	return f.rewrite(g, nodes)
}

// merge joins a group with one that uses its results, if that is possible.
func (f *fuser) merge(producer, consumer *group) {
	if producer == consumer || !f.canMerge(producer, consumer) {
		return
	}
	consumer.nodes = append(consumer.nodes, producer.nodes...)
	slices.SortFunc(consumer.nodes, func(a, b *Node) int { return a.order - b.order })
	consumer.instrs += producer.instrs
	if producer.head != nil {
		consumer.head = producer.head
	}
	for _, n := range producer.nodes {
		f.groups[n.order] = consumer
	}
}

func (f *fuser) canMerge(producer, consumer *group) bool {
	if producer.instrs == 0 || consumer.instrs == 0 || producer.instrs+consumer.instrs > ir.MaxInstrs ||
		producer.head != nil && consumer.head != nil || producer.nodes[0].lane != consumer.nodes[0].lane {
		return false
	}
	for _, n := range consumer.nodes {
		for i, in := range n.inputs {
			if f.groups[in.Node.order] == producer && !n.readsInPlace(i) {
				return false
			}
		}
	}
	return !f.hasDetour(producer, consumer)
}

// hasDetour reports whether a third group lies on a path between two, so that
// joining them would make a cycle.
func (f *fuser) hasDetour(from, to *group) bool {
	f.searches++
	from.seenIn = f.searches
	var reaches func(*group) bool
	reaches = func(g *group) bool {
		for _, n := range g.nodes {
			for _, user := range f.consumers[n.order] {
				next := f.groups[user.order]
				if next == to && g != from {
					return true
				}
				if next != to && next.seenIn != f.searches {
					next.seenIn = f.searches
					if reaches(next) {
						return true
					}
				}
			}
		}
		return false
	}
	return reaches(from)
}

// rewrite replaces each group of several nodes with one node.
func (f *fuser) rewrite(g *Graph, nodes []*Node) []*Node {
	stored := map[*Node]bool{}
	for _, a := range g.assignments {
		stored[a.value.Node] = true
	}
	for _, n := range nodes {
		if slices.ContainsFunc(f.consumers[n.order], func(u *Node) bool { return f.groups[u.order] != f.groups[n.order] }) {
			stored[n] = true
		}
	}

	var fused []*Node
	moved := map[*Node]storage{}
	for _, n := range nodes {
		group := f.groups[n.order]
		switch {
		case len(group.nodes) == 1:
			fused = append(fused, n)
		case group.nodes[0] == n:
			fused = append(fused, group.combine(stored, moved))
		}
	}
	redirect := func(v *Value) {
		if to, ok := moved[v.Node]; ok {
			v.Node, v.Result = to.node, to.result
		}
	}
	for _, n := range fused {
		for i := range n.inputs {
			redirect(&n.inputs[i])
		}
	}
	for i := range g.assignments {
		redirect(&g.assignments[i].value)
	}
	return fused
}

// combine builds the group's one node, and records in moved where each stored
// value now comes from.
func (g *group) combine(stored map[*Node]bool, moved map[*Node]storage) *Node {
	first := g.nodes[0]
	out := &Node{Op: ir.Op{Kind: ir.Map, Shape: first.Shape}, lane: first.lane, order: first.order}
	if g.head != nil {
		out.Op = g.head.Op
		out.inputs = slices.Clone(g.head.inputs)
		out.order = g.head.order
		out.Expr = ir.Expr{}
	}
	ownInputs := len(out.inputs)
	input := func(v Value) int {
		for i := ownInputs; i < len(out.inputs); i++ {
			if out.inputs[i].storage() == v.storage() {
				return i
			}
		}
		out.inputs = append(out.inputs, v)
		return len(out.inputs) - 1
	}
	emit := func(in ir.Instr) int {
		if i := slices.Index(out.Expr.Instrs, in); i >= 0 {
			return i
		}
		out.Expr.Instrs = append(out.Expr.Instrs, in)
		return len(out.Expr.Instrs) - 1
	}

	computedBy := map[*Node]int{}
	for _, n := range g.nodes {
		renumbered := make([]int, len(n.Expr.Instrs))
		for i, in := range n.Expr.Instrs {
			if in.ReadsInput() {
				source := n.inputs[in.Input]
				if at, inside := computedBy[source.Node]; inside {
					if out.Expr.Instrs[at].IsInt && !in.IsInt {
						at = emit(ir.Instr{Opcode: ir.IntToFloat, A: at}) // as the Load would have
					}
					renumbered[i] = at
					continue
				}
				in.Input = input(source)
			}
			renumbered[i] = emit(in.Renumbered(renumbered))
		}
		computedBy[n] = renumbered[n.Expr.Results[0]]
		if stored[n] {
			moved[n] = storage{out, len(out.results)}
			out.results = append(out.results, n.results[0])
			out.Expr.Results = append(out.Expr.Results, computedBy[n])
		}
	}
	out.aliases = make([]*backend.Buffer, len(out.results))
	return out
}
