package engine

import "slices"

// Grad adds to the graph the gradient of a scalar y with respect to each of some
// values. Each derivative runs on the lane of its forward op.
// No gradient flows through comparisons, [Value.Floor], indices or integers.
func Grad(y Value, of ...Value) []Value {
	g := y.Graph()
	gradients := backpropagate(y, of)
	for i, x := range of {
		if gradients[i].node == nil {
			gradients[i] = g.Const(0).Broadcast(x.shape()...)
		}
	}
	return gradients
}

// Update is a direction in which an optimizer should move a parameter.
type Update struct{ Param, Direction Value }

// Descend is the learning rule of backpropagation: minus the gradient of a scalar
// loss, for every parameter that the loss depends on and that is not frozen.
// Patterns, like those of [Group.Params], keep it to the parameters that they match.
func Descend(loss Value, patterns ...string) []Update {
	g := loss.Graph()
	chosen := newSelector(patterns)
	var names []string
	var params []Value
	for _, n := range g.nodes {
		if n.variable == nil || !n.variable.trainable {
			continue
		}
		names = append(names, n.variable.name)
		if param := (Value{n}); chosen.selects(n.variable.name) && !param.Frozen() {
			params = append(params, param)
		}
	}
	if err := chosen.check(names); err != nil {
		g.Errorf("Descend: %w", err)
	}
	var updates []Update
	for i, direction := range backpropagate(loss.Scale(-1), params) {
		if direction.node != nil {
			updates = append(updates, Update{params[i], direction})
		}
	}
	return updates
}

// backpropagate gives the gradient of each target, or the zero Value if y does
// not depend on it.
func backpropagate(y Value, targets []Value) []Value {
	g := y.Graph()
	result := make([]Value, len(targets))
	if !g.accepts("Grad", append(slices.Clone(targets), y)...) {
		return result
	}
	if y.shape().Len() != 1 {
		g.Errorf("Grad: %v is not a scalar", y)
		return result
	}

	g.passes++
	tape := g.nodes
	varies := make([]bool, len(tape))
	for _, target := range targets {
		varies[target.id] = true
	}
	argVaries := func(arg Value) bool { return varies[arg.id] }
	for _, n := range tape {
		varies[n.id] = varies[n.id] || slices.ContainsFunc(n.args, argVaries)
	}

	terms := make([][]Value, len(tape))
	terms[y.id] = []Value{g.Const(1).Broadcast(y.shape()...)}
	for _, n := range slices.Backward(tape) {
		if len(terms[n.id]) == 0 || g.err != nil {
			continue
		}
		g.differentiating = n
		g.OnLane(n.call.Lane, func() {
			total := addTerms(terms[n.id])
			terms[n.id] = []Value{total}
			if !slices.ContainsFunc(n.args, argVaries) {
				return
			}
			if n.backward == nil {
				g.Errorf("Grad: %s has no derivative", n.call.Op)
				return
			}
			for i, term := range n.backward(total) {
				if arg := n.args[i]; term.node != nil && varies[arg.id] {
					terms[arg.id] = append(terms[arg.id], term)
				}
			}
		})
	}
	g.differentiating = nil
	for i, target := range targets {
		if len(terms[target.id]) > 0 {
			result[i] = terms[target.id][0]
		}
	}
	return result
}

// addTerms adds up a gradient. Slices that lie apart are joined, not each padded
// and added, or a sequence taken step by step would cost the square of its length.
func addTerms(terms []Value) Value {
	var whole []Value
	var pieces []piece
	for _, term := range terms {
		p := term.piece
		if p == nil || slices.ContainsFunc(pieces, func(q piece) bool { return q.axis != p.axis || q.from < p.to && p.from < q.to }) {
			whole = append(whole, term)
		} else {
			pieces = append(pieces, *p)
		}
	}
	if len(pieces) > 1 {
		slices.SortFunc(pieces, func(a, b piece) int { return a.from - b.from })
		terms = append(whole, assemble(terms[0].shape(), pieces))
	}
	total := terms[0]
	for _, term := range terms[1:] {
		total = total.Add(term)
	}
	return total
}
