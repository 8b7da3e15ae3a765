package compile

import (
	"slices"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// A split shares an array among the ranks: element i belongs to item i/inner%items, and
// each rank has a run of the items. Like ir.Access it names no shape, so it holds through
// reshapes, and for time-major sequences. The zero split leaves an array whole.
type split struct{ items, inner int }

var unsplit split

// period is the number of elements after which the items start again.
func (s split) period() int { return s.items * s.inner }

// shrink gives a rank's part of a length that the items divide.
func (s split) shrink(team backend.Team, length int) int {
	from, to := backend.Share(team, s.items)
	return length / s.items * (to - from)
}

// within restates a split for an axis of some size and stride, if all its items lie along that.
func (s split) within(size, stride int) (split, bool) {
	if stride == 0 || s.inner%stride != 0 || size*stride%s.period() != 0 {
		return unsplit, false
	}
	return split{s.items, s.inner / stride}, true
}

func (s split) strided(stride int) split { return split{s.items, s.inner * stride} }

// A shard is an op on one rank's items. An unsplit result is that rank's term of a sum.
type shard struct {
	ir.Op
	inputs, results []operand
}

type operand struct {
	split split
	shape ir.Shape // on this rank
}

// shardFrom shards an op so that it can take its i-th input with a given split.
func (n *Node) shardFrom(team backend.Team, i int, s split) (shard, bool) {
	switch n.Kind {
	case ir.Map:
		load := slices.IndexFunc(n.Expr.Instrs, func(in ir.Instr) bool { return in.Opcode == ir.Load && in.Input == i })
		return n.shardMap(team, s.strided(n.Expr.Instrs[load].Access.Div))
	case ir.Copy:
		for axis, size := range n.Shape {
			if along, ok := s.within(size, n.View.Strides[axis]); ok {
				return n.shardCopy(team, axis, along)
			}
		}
	default:
		shape := n.inputs[i].Shape
		for _, axes := range n.independentAxes() {
			if axis := axes[i]; axis != ir.Absent {
				if along, ok := s.within(shape[axis], shape.Strides()[axis]); ok {
					return n.shardAxes(team, axes, along)
				}
			}
		}
	}
	return shard{}, false
}

// shardTo shards a Map or a Copy so that it gives its result with a given split.
func (n *Node) shardTo(team backend.Team, s split) (shard, bool) {
	if n.Kind == ir.Map && !n.isRead {
		return n.shardMap(team, s)
	}
	for axis, size := range n.Shape {
		if along, ok := s.within(size, n.Shape.Strides()[axis]); ok && n.Kind == ir.Copy {
			return n.shardCopy(team, axis, along)
		}
	}
	return shard{}, false
}

// independentAxes lists the ways to shard an op.
func (n *Node) independentAxes() [][]int {
	axes := n.Kind.Descriptor().Axes
	if axes == nil {
		return nil
	}
	return axes(n.Op, len(n.inputs)+len(n.results))
}

func (n *Node) shardAxes(team backend.Team, axes []int, along split) (shard, bool) {
	var operands []operand
	for _, in := range n.inputs {
		operands = append(operands, operand{shape: slices.Clone(in.Shape)})
	}
	for _, result := range n.results {
		operands = append(operands, operand{shape: slices.Clone(result.Shape)})
	}
	for i, axis := range axes {
		if axis == ir.Absent {
			continue
		}
		o := &operands[i]
		if o.shape[axis]%along.period() != 0 {
			return shard{}, false
		}
		o.split = along.strided(o.shape.Strides()[axis])
		o.shape[axis] = along.shrink(team, o.shape[axis])
	}
	c := shard{n.Op, operands[:len(n.inputs)], operands[len(n.inputs):]}
	c.Shape = c.results[0].shape
	return c, true
}

func (n *Node) shardMap(team backend.Team, s split) (shard, bool) {
	c := shard{Op: n.Op}
	c.Shape = ir.Shape{s.shrink(team, n.Shape.Len())}
	c.Expr.Instrs = slices.Clone(n.Expr.Instrs)
	c.results = []operand{{s, c.Shape}}
	for _, in := range n.inputs {
		c.inputs = append(c.inputs, operand{shape: in.Shape})
	}
	for i := range c.Expr.Instrs {
		in := &c.Expr.Instrs[i]
		switch {
		case in.Opcode == ir.Uniform:
			if n.Shape.Len() != s.period() {
				return shard{}, false // a rank's draws would not be one run
			}
			from, _ := backend.Share(team, s.items)
			in.First = from * s.inner
		case in.Opcode != ir.Load && in.Opcode != ir.Index:
		case s.inner%(in.Access.Div*in.Access.Mod) == 0: // the same for every item
		case in.Access.Div%s.period() == 0:
			in.Access.Div = s.shrink(team, in.Access.Div)
		default:
			along, ok := s.within(in.Access.Mod, in.Access.Div)
			if !ok || in.Opcode == ir.Index {
				return shard{}, false
			}
			in.Access.Mod = s.shrink(team, in.Access.Mod)
			c.inputs[in.Input] = operand{along, ir.Shape{in.Access.Mod}}
		}
	}
	return c, true
}

// shardCopy shards one axis of a view. The others must step over all the items, or stay within one.
func (n *Node) shardCopy(team backend.Team, axis int, along split) (shard, bool) {
	x := n.inputs[0].Shape
	c := shard{Op: n.Op, inputs: []operand{{shape: x}}}
	c.Shape = slices.Clone(n.Shape)
	c.View.Strides = slices.Clone(n.View.Strides)
	c.Shape[axis] = along.shrink(team, n.Shape[axis])
	c.results = []operand{{along.strided(n.Shape.Strides()[axis]), c.Shape}}
	if n.View.Strides[axis] == 0 {
		return c, true
	}
	s := along.strided(n.View.Strides[axis])
	start := n.View.Offset % s.period()
	reach := start + s.inner - n.View.Strides[axis]
	for other, stride := range n.View.Strides {
		switch {
		case other == axis:
		case stride%s.period() == 0:
			c.View.Strides[other] = s.shrink(team, stride)
		default:
			reach += (n.Shape[other] - 1) * stride
		}
	}
	c.View.Offset = s.shrink(team, n.View.Offset-start) + start
	c.inputs[0] = operand{s, ir.Shape{s.shrink(team, x.Len())}}
	return c, reach < s.inner && x.Len()%s.period() == 0
}

// isLinear reports whether an op may come before the sum of its inputs' terms, and leaves no more to add.
func (n *Node) isLinear() bool {
	if n.Kind == ir.Copy {
		return n.Shape.Len() <= n.inputs[0].Shape.Len()
	}
	instrs := n.Expr.Instrs
	if n.Kind != ir.Map || len(instrs) != 3 || instrs[0].Opcode != ir.Load || !n.readsInPlace(0) {
		return false
	}
	if opcode := instrs[2].Opcode; opcode == ir.Add || opcode == ir.Sub {
		return len(n.inputs) == 2 && n.readsInPlace(1)
	}
	return instrs[2].Opcode == ir.Mul && instrs[1].Opcode == ir.Const
}
