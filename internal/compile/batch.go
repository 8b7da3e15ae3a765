package compile

import (
	"slices"

	"github.com/origo/origo/internal/ir"
)

// batchLaunches moves to the start the light ops that need only variables, such as casts and
// transposes of weights, and to the end those that only variables need, such as
// updates. Each batch is one moment to planMemory, so nothing but the flow of data
// keeps its ops from sharing a launch.
func batchLaunches(nodes []*Node) []*Node {
	early := map[*Node]bool{}
	awaited := map[*Node]bool{}
	for _, n := range nodes {
		early[n] = n.Kind.IsLight() && !slices.ContainsFunc(n.predecessors(), func(p *Node) bool { return !p.isRead && !early[p] })
	}
	for _, n := range slices.Backward(nodes) {
		switch {
		case !awaited[n] && n.canWait():
			n.moment = len(nodes)
			continue
		case early[n]:
			n.moment = -1
		}
		for _, p := range n.predecessors() {
			awaited[p] = true
		}
	}
	slices.SortStableFunc(nodes, func(a, b *Node) int { return a.moment - b.moment })
	return nodes
}

// A Sum of more elements runs at once, while its terms are in the cache, and frees their memory.
const maxWaitingSum = 1 << 22

func (n *Node) canWait() bool {
	return n.Kind.IsLight() && (n.Kind != ir.Sum || n.Terms.Shape.Len() <= maxWaitingSum)
}
