package compile

import "slices"

// Postpone has the op that makes v run as if it had been added only now, and so too whatever
// waits for it. A large result then need not be kept while unrelated ops run.
func (g *Graph) Postpone(v Value) { v.Node.order = len(g.nodes) }

// movePostponed puts the nodes in their order again, as the other passes expect.
func (g *Graph) movePostponed() {
	if !slices.IsSortedFunc(g.nodes, byOrder) {
		g.renumber()
	}
}
