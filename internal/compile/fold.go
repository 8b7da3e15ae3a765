package compile

import (
	"slices"

	"github.com/origo/origo/internal/ir"
)

// foldScales moves a constant scale for each channel, as of a batch norm that
// predicts, into the filter of the convolution before it. The shifts around it become one.
func (g *Graph) foldScales(constants constancy) {
	nodes := g.prune()
	users := g.usersOf(nodes)
	before := len(g.nodes)
	for _, conv := range nodes {
		if conv.Kind != ir.Conv || !constants.of(conv.inputs[1].Node) || constants.of(conv) {
			continue
		}
		var chain []channelOp
		for last := conv; len(users[last]) == 1; {
			next, ok := asChannelOp(users[last][0], last, conv.Shape[3])
			if !ok || !constants.of(next.operand.Node) {
				break
			}
			chain = append(chain, next)
			last = next.Node
		}
		// A lone scale takes no longer than the shift that would replace it.
		if len(chain) > 1 && slices.ContainsFunc(chain, func(op channelOp) bool { return op.opcode == ir.Mul }) {
			g.fold(conv, chain)
		}
	}
	if len(g.nodes) > before {
		g.renumber()
	}
}

// A channelOp is a Map that adds, subtracts or multiplies by a number for each channel.
type channelOp struct {
	*Node
	opcode  ir.Opcode
	operand Value
}

// asChannelOp recognises n as such an op on the result of source. n is nil for an assignment.
func asChannelOp(n, source *Node, channels int) (channelOp, bool) {
	if n == nil || n.Kind != ir.Map || len(n.inputs) != 2 || len(n.Expr.Instrs) != 3 || n.Shape.Len() != source.Shape.Len() {
		return channelOp{}, false
	}
	op := n.Expr.Instrs[2]
	if op.Opcode != ir.Add && op.Opcode != ir.Sub && op.Opcode != ir.Mul {
		return channelOp{}, false
	}
	images := n.Expr.Instrs[op.A]
	vector := n.Expr.Instrs[op.B]
	if images.Opcode != ir.Load || vector.Opcode != ir.Load {
		return channelOp{}, false
	}
	if op.Opcode != ir.Sub && n.inputs[vector.Input].Node == source {
		images, vector = vector, images
	}
	operand := n.inputs[vector.Input]
	fits := n.inputs[images.Input].Node == source && images.Access == ir.Whole(n.Shape.Len()) &&
		vector.Access == ir.Whole(channels) && operand.Shape.Len() == channels
	return channelOp{n, op.Opcode, operand}, fits
}

// fold rewrites a chain of ops on a convolution as one sum, in the place of the last.
func (g *Graph) fold(conv *Node, chain []channelOp) {
	channels := ir.Shape{conv.Shape[3]}
	shift := g.Add(ir.Op{Kind: ir.Map, Shape: channels, Expr: ir.Zero()}, conv.lane, nil, ir.Type{Shape: channels})[0]
	apply := func(op channelOp, v Value) Value {
		return g.Add(binaryMap(op.opcode, v.Shape, channels[0]), conv.lane, []Value{v, op.operand}, ir.Type{Shape: v.Shape})[0]
	}
	for _, op := range chain {
		shift = apply(op, shift)
		if op.opcode == ir.Mul {
			conv.inputs[1] = apply(op, conv.inputs[1])
		}
	}
	last := chain[len(chain)-1]
	last.Op = binaryMap(ir.Add, last.Shape, channels[0])
	last.inputs = []Value{{conv, 0, last.Shape}, shift}
}

// binaryMap is the Map of an array and an operand of some length that repeats along it.
func binaryMap(opcode ir.Opcode, shape ir.Shape, period int) ir.Op {
	return ir.Op{Kind: ir.Map, Shape: shape, Expr: ir.Expr{Results: []int{2}, Instrs: []ir.Instr{
		{Opcode: ir.Load, Input: 0, Access: ir.Whole(shape.Len())},
		{Opcode: ir.Load, Input: 1, Access: ir.Whole(period)},
		{Opcode: opcode, A: 0, B: 1},
	}}}
}
