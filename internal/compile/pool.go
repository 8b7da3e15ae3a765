package compile

import (
	"slices"

	"github.com/origo/origo/internal/ir"
)

// bypassPoolGrads has the users of a max pooling's gradient, which is mostly zeros, read the
// small gradient that it spreads out. Where all can, the large one is never made.
func (g *Graph) bypassPoolGrads(nodes []*Node, repays func(filter ir.Shape, pool ir.Window) bool) []*Node {
	j := joiner{g.usersOf(nodes)}
	for _, n := range nodes {
		switch {
		case n.isGate():
			j.gateBeforePool(n)
		case n.Kind == ir.Sum:
			// Each element of the small gradient goes to one pixel of its own channel.
			x := n.inputs[0]
			if pool := x.Node; pool.Kind == ir.MaxPoolGrad && x.Shape[0] == 1 && x.Shape[2] == pool.Shape[3] {
				dy := pool.inputs[0]
				n.inputs = []Value{dy.as(ir.Shape{1, dy.Shape[:3].Len(), dy.Shape[3]})}
			}
		case n.Kind == ir.ConvFilterGrad && n.Groups == 1 && n.Window.Dilation.X == 1:
			dy := n.inputs[1]
			if pool := dy.Node; pool.Kind == ir.MaxPoolGrad && slices.Equal(dy.Shape, pool.Shape) && repays(n.Shape, pool.Window) {
				n.Pool = pool.Window
				n.inputs = append([]Value{n.inputs[0]}, pool.inputs...)
			}
		}
	}
	return g.prune()
}

// isGate reports whether n gates all of its first input by all of its second, as a ReLU's derivative does.
func (n *Node) isGate() bool {
	return n.Kind == ir.Map && len(n.inputs) == 2 && slices.Equal(n.Expr.Instrs, binaryMap(ir.Gate, n.Shape, n.Shape.Len()).Expr.Instrs)
}

// gateBeforePool gates by the pooled values in place of those that were pooled. Only
// a window's winner gets a gradient, and the two are equal there.
func (j joiner) gateBeforePool(gate *Node) {
	pool := j.private(gate, 0, ir.MaxPoolGrad)
	if pool == nil {
		return
	}
	dy := pool.inputs[0]
	taps := pool.inputs[1]
	if taps.Node.Kind != ir.MaxPool || taps.Node.inputs[0].storage() != gate.inputs[1].storage() {
		return
	}
	// The two nodes trade jobs, which keeps them in order.
	gate.Op = pool.Op
	gate.inputs = []Value{{pool, 0, dy.Shape}, taps}
	gate.results = pool.results
	pool.Op = binaryMap(ir.Gate, dy.Shape, dy.Shape.Len())
	pool.inputs = []Value{dy, {taps.Node, 0, dy.Shape}}
	pool.results = []ir.Type{{Shape: dy.Shape}}
}
