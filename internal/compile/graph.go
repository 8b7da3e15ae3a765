// Package compile turns a graph of ops and assignments into steps bound to
// memory. docs/architecture.md lists its passes.
package compile

import (
	"slices"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// Graph is one step of a computation. Every read sees a variable as it was
// before the step, and assignments take effect at its end.
type Graph struct {
	nodes       []*Node
	assignments []assignment
	hasWeights  bool
}

// Node is an op applied to values, or the read of a variable.
type Node struct {
	ir.Op
	inputs  []Value
	results []ir.Type
	lane    int
	order   int // nodes are made after their inputs
	round   int // how many AllReduces in a row it waits for
	moment  int // when it runs, once it is scheduled

	// aliases holds, for each result, the variable that it lives in, if any.
	aliases []*backend.Buffer
	isRead  bool
	// isWeight is set by MarkWeight.
	isWeight bool
	// after lists nodes that must run first although no value flows from them.
	after []*Node

	// These mark where the ranks of a team may part ways.
	isShare, perRank bool
	split            split
}

// Value is one result of a node, seen in some shape of the same length.
type Value struct {
	Node   *Node
	Result int
	Shape  ir.Shape
}

// Type is the value's type as seen.
func (v Value) Type() ir.Type {
	return ir.Type{DType: v.Node.results[v.Result].DType, Shape: v.Shape}
}

// storage identifies a value whatever its shape.
type storage struct {
	node   *Node
	result int
}

func (v Value) storage() storage { return storage{v.Node, v.Result} }

func (s storage) alias() *backend.Buffer { return s.node.aliases[s.result] }

type assignment struct {
	variable backend.Buffer
	value    Value
}

// Add applies op to inputs and returns its results.
func (g *Graph) Add(op ir.Op, lane int, inputs []Value, results ...ir.Type) []Value {
	n := &Node{
		Op: op, inputs: inputs, results: results, lane: lane, order: len(g.nodes),
		aliases: make([]*backend.Buffer, len(results)),
	}
	g.nodes = append(g.nodes, n)
	values := make([]Value, len(results))
	for i, t := range results {
		values[i] = Value{n, i, t.Shape}
	}
	return values
}

// addLike adds an op that has the lane of another, and its position in the schedule. The pass must then renumber.
func (g *Graph) addLike(like *Node, op ir.Op, inputs ...Value) Value {
	v := g.Add(op, like.lane, inputs, ir.Type{Shape: op.Shape})[0]
	v.Node.order = like.order
	return v
}

// Read is the value of a variable, which must have an allocation to itself.
func (g *Graph) Read(variable backend.Buffer) Value {
	v := g.Add(ir.Op{}, 0, nil, variable.Type)[0]
	v.Node.isRead, v.Node.aliases[0] = true, &variable
	return v
}

// Assign gives a variable a new value of its own type. A graph assigns a
// variable at most once.
func (g *Graph) Assign(variable backend.Buffer, v Value) {
	g.assignments = append(g.assignments, assignment{variable, v})
}

// predecessors lists the nodes that must run before n.
func (n *Node) predecessors() []*Node {
	before := append([]*Node(nil), n.after...)
	for _, in := range n.inputs {
		before = append(before, in.Node)
	}
	return before
}

// ancestry is the set of nodes that roots wait for, and the roots themselves.
func ancestry(roots ...*Node) map[*Node]bool {
	seen := map[*Node]bool{}
	var visit func(*Node)
	visit = func(n *Node) {
		if !seen[n] {
			seen[n] = true
			for _, p := range n.predecessors() {
				visit(p)
			}
		}
	}
	for _, root := range roots {
		visit(root)
	}
	return seen
}

// prune lists, in order, the ops that some assignment needs.
func (g *Graph) prune() []*Node {
	var roots []*Node
	for _, a := range g.assignments {
		roots = append(roots, a.value.Node)
	}
	needed := ancestry(roots...)
	var live []*Node
	for _, n := range g.nodes {
		if needed[n] && !n.isRead {
			live = append(live, n)
		}
	}
	return live
}

// renumber gives each node an order of its own again, after a pass has put new ones among the old.
func (g *Graph) renumber() {
	reads := slices.DeleteFunc(slices.Clone(g.nodes), func(n *Node) bool { return !n.isRead })
	g.nodes = append(reads, schedule(g.prune())...)
	for i, n := range g.nodes {
		n.order = i
	}
}

// readsInPlace reports whether n uses its i-th input only element for element,
// which lets the input be fused into n, or be overwritten by it.
func (n *Node) readsInPlace(i int) bool {
	loaded := false
	for _, in := range n.Expr.Instrs {
		if in.ReadsInput() && in.Input == i {
			if in.Opcode != ir.Load || in.Access != ir.Whole(n.Shape.Len()) {
				return false
			}
			loaded = true
		}
	}
	return loaded
}
