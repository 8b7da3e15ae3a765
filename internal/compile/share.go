package compile

import (
	"slices"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// Share has each rank of a team go on with its own part of the first axis of v.
func (g *Graph) Share(v Value, lane int) Value {
	shared := g.ShareLike(v, v, lane)
	shared.Node.split = split{v.Shape[0], v.Shape[1:].Len()}
	return shared
}

// ShareLike has each rank go on with the part of v that it has of another value of that length.
func (g *Graph) ShareLike(v, other Value, lane int) Value {
	shared := g.Add(ir.Op{}, lane, []Value{v, other}, v.Type())[0]
	shared.Node.isShare = true
	return shared
}

// ReadShare is the value of some items, of which each rank's variable holds its own part.
func (g *Graph) ReadShare(variable backend.Buffer, items int) Value {
	v := g.Read(variable)
	v.Node.split = split{items, variable.Shape[1:].Len()}
	return v.as(append(ir.Shape{items}, variable.Shape[1:]...))
}

// PerRank has the ops that build adds estimate each sum over the items from a rank's
// own. Other ops see the ranks' average of what comes of such estimates.
func (g *Graph) PerRank(build func()) {
	first := len(g.nodes)
	build()
	for _, n := range g.nodes[first:] {
		n.perRank = true
	}
}

// A form is what one rank has of a value.
type form struct {
	kind  formKind
	own   Value
	split split // of a part; of a guess, that of the items behind it

	// These are made from own as they are asked for.
	whole  Value
	others map[split]Value
}

type formKind int

const (
	whole formKind = iota // the value itself, the same on every rank
	part                  // its elements for this rank's items
	term                  // the sum of the ranks' terms is the value
	guess                 // the ranks' average is the value, weighted by their items
)

// sharer turns the graph of a team's step into that of one rank. It shards each op
// that has a part among its inputs, or where it cannot, gathers them whole. Variables
// stay whole, so the ranks compute what one process would.
type sharer struct {
	team  backend.Team
	graph *Graph
	forms map[storage]*form
	users map[*Node][]*Node
}

func (g *Graph) share(team backend.Team) {
	nodes := g.prune()
	s := sharer{team, new(Graph), map[storage]*form{}, g.usersOf(nodes)}
	for _, n := range g.nodes {
		if n.isRead {
			f := &form{own: s.graph.Read(*n.aliases[0]), split: n.split}
			s.forms[storage{n, 0}] = f
			if n.split != unsplit {
				f.kind = part
			}
		}
	}
	for _, n := range nodes {
		s.translate(n)
	}
	for _, a := range g.assignments {
		s.graph.Assign(a.variable, s.whole(a.value))
	}
	*g = *s.graph
	g.bucket()
}

func (s *sharer) translate(n *Node) {
	if n.isShare {
		s.forms[storage{n, 0}] = s.shared(n)
		return
	}
	for i, in := range n.inputs {
		if f := s.forms[in.storage()]; f.kind == part {
			if c, ok := n.shardFrom(s.team, i, f.split); ok {
				for j, result := range s.emit(n, c) {
					s.forms[storage{n, j}] = s.formOf(n, result, c.results[j].split, f.split)
				}
				return
			}
		}
	}

	// Terms that nothing else needs go through linear ops first, so that fewer are added up.
	linear := n.isLinear() && !slices.ContainsFunc(n.inputs, func(in Value) bool {
		return s.forms[in.storage()].kind != term || len(s.users[in.Node]) > 1
	})
	var made form
	var inputs []Value
	for _, in := range n.inputs {
		if f := s.forms[in.storage()]; linear || n.perRank && f.kind == guess {
			made.kind = f.kind
			made.split = f.split
			inputs = append(inputs, f.own.as(in.Shape))
		} else {
			inputs = append(inputs, s.whole(in))
		}
	}
	like := n
	if linear {
		// It runs as soon as it can, or the sum would start no sooner than its user.
		like = slices.MaxFunc(inputs, func(a, b Value) int { return byOrder(a.Node, b.Node) }).Node
	}
	for j, result := range s.add(like, n.Op, inputs, n.results...) {
		s.forms[storage{n, j}] = &form{kind: made.kind, own: result, split: made.split}
	}
}

func (s *sharer) shared(n *Node) *form {
	v, to := n.inputs[0], n.split
	if other := s.forms[n.inputs[1].storage()]; to == unsplit && other.kind == part {
		to = other.split
	}
	if to == unsplit {
		return s.forms[v.storage()]
	}
	return &form{kind: part, own: s.part(v, to), split: to}
}

// formOf classes the result of a sharded op, whose input had some split.
func (s *sharer) formOf(n *Node, result Value, own, input split) *form {
	switch {
	case own != unsplit:
		return &form{kind: part, own: result, split: own}
	case n.perRank:
		return &form{kind: guess, own: s.scale(n, result, 1/s.fraction(input)), split: input}
	default:
		return &form{kind: term, own: result}
	}
}

func (s *sharer) emit(n *Node, c shard) []Value {
	var inputs []Value
	for i, in := range n.inputs {
		f := s.forms[in.storage()]
		wanted := c.inputs[i]
		switch {
		case wanted.split != unsplit:
			inputs = append(inputs, s.part(in, wanted.split).as(wanted.shape))
		case n.perRank && f.kind == guess:
			inputs = append(inputs, f.own.as(in.Shape))
		default:
			inputs = append(inputs, s.whole(in))
		}
	}
	var results []ir.Type
	for j, result := range c.results {
		results = append(results, ir.Type{DType: n.results[j].DType, Shape: result.shape})
	}
	return s.add(n, c.Op, inputs, results...)
}

// add makes an op that has the lane of one of the team's, and its position in the schedule.
func (s *sharer) add(like *Node, op ir.Op, inputs []Value, results ...ir.Type) []Value {
	values := s.graph.Add(op, like.lane, inputs, results...)
	values[0].Node.order = like.order
	return values
}

func (s *sharer) part(v Value, to split) Value {
	f := s.forms[v.storage()]
	if f.kind == part && f.split == to {
		return f.own
	}
	if f.others == nil {
		f.others = map[split]Value{}
	}
	if _, made := f.others[to]; !made {
		// A mask or a broadcast is better made for a rank's items alone, than whole and then sliced.
		if c, ok := v.Node.shardTo(s.team, to); ok && f.kind == whole && !v.Node.isShare {
			f.others[to] = s.emit(v.Node, c)[0]
		} else {
			f.others[to] = s.slice(v, to)
		}
	}
	return f.others[to]
}

func (s *sharer) slice(v Value, to split) Value {
	from, _ := backend.Share(s.team, to.items)
	t := ir.Type{DType: v.Type().DType, Shape: ir.Shape{v.Shape.Len() / to.period(), to.shrink(s.team, to.period())}}
	view := ir.View{Offset: from * to.inner, Strides: []int{to.period(), 1}}
	return s.add(v.Node, ir.Op{Kind: ir.Copy, Shape: t.Shape, View: view}, []Value{s.whole(v)}, t)[0]
}

func (s *sharer) whole(v Value) Value {
	f := s.forms[v.storage()]
	if f.kind == whole {
		return f.own.as(v.Shape)
	}
	if f.whole.Node == nil {
		own := f.own
		switch f.kind {
		case part:
			own = s.pad(v, f)
		case guess:
			own = s.scale(v.Node, own, s.fraction(f.split))
		}
		f.whole = s.add(own.Node, ir.Op{Kind: ir.AllReduce, Shape: own.Shape}, []Value{own}, own.Type())[0]
	}
	return f.whole.as(v.Shape)
}

// pad puts zeros in place of the other ranks' items, which makes a part a term.
func (s *sharer) pad(v Value, f *form) Value {
	from, to := backend.Share(s.team, f.split.items)
	matrix := func(items int) ir.Type {
		return ir.Type{DType: v.Type().DType, Shape: ir.Shape{v.Shape.Len() / f.split.period(), items * f.split.inner}}
	}
	zeros := func(items int) []Value {
		if items == 0 {
			return nil
		}
		return s.add(v.Node, ir.Op{Kind: ir.Map, Shape: matrix(items).Shape, Expr: ir.Zero()}, nil, matrix(items))
	}
	all := matrix(f.split.items)
	parts := slices.Concat(zeros(from), []Value{f.own.as(matrix(to - from).Shape)}, zeros(f.split.items-to))
	return s.add(v.Node, ir.Op{Kind: ir.Concat, Shape: all.Shape}, parts, all)[0]
}

// fraction is how much of the items this rank has.
func (s *sharer) fraction(of split) float32 {
	return float32(of.shrink(s.team, of.items)) / float32(of.items)
}

func (s *sharer) scale(like *Node, v Value, factor float32) Value {
	e := ir.Identity(v.Shape.Len())
	e.Instrs = append(e.Instrs, ir.Instr{Opcode: ir.Const, Const: factor}, ir.Instr{Opcode: ir.Mul, B: 1})
	e.Results = []int{2}
	return s.add(like, ir.Op{Kind: ir.Map, Shape: v.Shape, Expr: e}, []Value{v}, v.Type())[0]
}
