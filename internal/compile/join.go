package compile

import (
	"slices"

	"github.com/origo/origo/internal/ir"
)

// joiner makes the joined forms of ir.Op. The nodes that it absorbs are left for prune.
type joiner struct {
	// users has nil for an assignment.
	users map[*Node][]*Node
}

func (g *Graph) usersOf(nodes []*Node) map[*Node][]*Node {
	users := map[*Node][]*Node{}
	for _, n := range nodes {
		for _, in := range n.inputs {
			users[in.Node] = append(users[in.Node], n)
		}
	}
	for _, a := range g.assignments {
		users[a.value.Node] = append(users[a.value.Node], nil)
	}
	return users
}

// join comes before fuse, which would store the terms of a sum from whichever op
// makes their operands.
func (g *Graph) join(nodes []*Node, normsToo bool) []*Node {
	j := joiner{g.usersOf(nodes)}
	for _, n := range nodes {
		switch {
		case n.Kind == ir.Sum:
			j.takeTerms(n)
		case n.Kind == ir.MaxPool && normsToo:
			if lrn := j.private(n, 0, ir.LRN); lrn != nil && joinsPooling(lrn, n) {
				n.Norm = lrn.Norm
				n.inputs = []Value{lrn.inputs[0].as(n.inputs[0].Shape)}
			}
		case n.Kind == ir.LRNGrad && normsToo:
			if pool := j.private(n, 1, ir.MaxPoolGrad); pool != nil && joinsPooling(n, pool) {
				n.Window = pool.Window
				n.inputs = append([]Value{n.inputs[0].as(pool.Shape)}, pool.inputs...)
			}
		}
	}
	return g.prune()
}

func (v Value) as(shape ir.Shape) Value { return Value{v.Node, v.Result, shape} }

// private is the op of some kind that makes n's i-th input for n alone, or nil.
func (j joiner) private(n *Node, i int, kind ir.Kind) *Node {
	if source := n.inputs[i].Node; source.Kind == kind && source.lane == n.lane && len(j.users[source]) == 1 {
		return source
	}
	return nil
}

func joinsPooling(norm, pool *Node) bool {
	channels := pool.Shape[3]
	return norm.Shape[1] == channels && channels%4 == 0 && norm.Norm.Size <= ir.MaxJoinedNorm &&
		pool.Window.Height*pool.Window.Width <= ir.MaxJoinedTaps
}

// takeTerms gives a Sum the Maps that serve nothing else, and room for an epilogue.
func (j joiner) takeTerms(sum *Node) {
	x := sum.inputs[0]
	terms := new(group)
	usesElsewhere := func(source *Node) bool {
		return slices.ContainsFunc(j.users[source], func(user *Node) bool {
			return user != sum && (!slices.Contains(terms.nodes, user) || !user.readsOnlyInPlace(source))
		})
	}
	var take func(*Node)
	take = func(n *Node) {
		if n.isRead || n.Kind != ir.Map || n.lane != sum.lane || terms.instrs+len(n.Expr.Instrs) > ir.MaxInstrs ||
			slices.Contains(terms.nodes, n) || usesElsewhere(n) {
			return
		}
		terms.nodes = append(terms.nodes, n)
		terms.instrs = terms.instrs + len(n.Expr.Instrs)
		for _, in := range n.inputs {
			take(in.Node)
		}
	}
	take(x.Node)

	sum.Expr = ir.Passthrough()
	sum.Terms.Expr, sum.Terms.Shape = ir.Identity(x.Shape.Len()), x.Shape
	if len(terms.nodes) > 0 {
		slices.SortFunc(terms.nodes, byOrder)
		combined := terms.combine(map[*Node]bool{x.Node: true}, map[*Node]storage{})
		sum.Terms.Expr, sum.inputs = combined.Expr, combined.inputs
	}
}

func (n *Node) readsOnlyInPlace(source *Node) bool {
	for i, in := range n.inputs {
		if in.Node == source && !n.readsInPlace(i) {
			return false
		}
	}
	return true
}

func byOrder(a, b *Node) int { return a.order - b.order }
