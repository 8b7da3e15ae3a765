package compile

import (
	"slices"

	"github.com/origo/origo/internal/ir"
)

// minLookups is how many times each row of a table must be looked up, on average, to repay the extra passes.
const minLookups = 4

// multiplyTables does the matmuls of a small embedding, such as one of characters, once for
// each row of its table, and not once for each lookup. Those are the projection and both its gradients.
func (g *Graph) multiplyTables() {
	nodes := g.prune()
	j := joiner{g.usersOf(nodes)}
	before := len(g.nodes)
	// Both gradients begin with the same sum.
	sums := map[[2]storage]Value{}
	sumByRow := func(like *Node, dy, rows Value, count int) Value {
		key := [2]storage{dy.storage(), rows.storage()}
		shape := ir.Shape{count, dy.Shape[1]}
		if !slices.Equal(sums[key].Shape, shape) {
			sums[key] = g.addLike(like, ir.Op{Kind: ir.ScatterAdd, Shape: shape}, dy, rows)
		}
		return sums[key]
	}
	for _, n := range nodes {
		isMatMul := n.Kind == ir.MatMul && len(n.Shape) == 2
		switch {
		case isMatMul && !n.TransA && n.inputs[0].isLookup():
			table, rows := n.inputs[0].lookup()
			op := n.Op
			op.Shape = ir.Shape{table.Shape[0], n.Shape[1]}
			n.inputs = []Value{g.addLike(n, op, table, n.inputs[1]), rows}
			n.Op = ir.Op{Kind: ir.Gather, Shape: n.Shape}
		case isMatMul && n.TransA && !n.TransB:
			if i := slices.IndexFunc(n.inputs, Value.isLookup); i >= 0 {
				table, rows := n.inputs[i].lookup()
				n.inputs = slices.Clone(n.inputs)
				n.inputs[1-i] = sumByRow(n, n.inputs[1-i], rows, table.Shape[0])
				n.inputs[i] = table
			}
		case n.Kind == ir.ScatterAdd && n.inputs[0].Shape[0] >= minLookups*n.Shape[0]:
			dx := j.private(n, 0, ir.MatMul)
			if dx != nil && !dx.TransA && slices.Equal(dx.Shape, n.inputs[0].Shape) {
				n.inputs = []Value{sumByRow(n, dx.inputs[0], n.inputs[1], n.Shape[0]), dx.inputs[1]}
				n.Op = ir.Op{Kind: ir.MatMul, Shape: n.Shape, TransB: dx.TransB, Expr: dx.Expr}
			}
		}
	}
	if len(g.nodes) > before {
		g.renumber()
	}
}

// isLookup reports whether v is the rows that a Gather takes, many times over, from a table.
func (v Value) isLookup() bool {
	return v.Node.Kind == ir.Gather && slices.Equal(v.Shape, v.Node.Shape) && v.Shape[0] >= minLookups*v.Node.inputs[0].Shape[0]
}

func (v Value) lookup() (table, rows Value) { return v.Node.inputs[0], v.Node.inputs[1] }
