package onnx

// A scope holds the values of a graph, or of one pass through a loop's body.
type scope struct {
	*builder
	parent  *scope
	owner   *graph
	values  map[*symbol]*value
	started map[*node]bool
}

func (b *builder) newScope(g *graph, parent *scope) *scope {
	return &scope{builder: b, parent: parent, owner: g, values: map[*symbol]*value{}, started: map[*node]bool{}}
}

// evaluate builds only what a symbol needs, so a branch that is not taken costs nothing.
func (s *scope) evaluate(target *symbol) *value {
	if target == nil {
		return nil
	}
	if target.owner != s.owner {
		return s.parent.evaluate(target)
	}
	_, isDone := s.values[target]
	switch {
	case isDone:
	case target.constant != nil:
		s.values[target] = s.constant(target.constant)
	case target.producer != nil:
		s.run(target.producer)
	default:
		refuse("the input %q is not given", target.name)
	}
	if s.values[target] == nil {
		refuse("%q is an output of %v that is not imported", target.name, target.producer)
	}
	return s.values[target]
}

func (s *scope) run(n *node) {
	outer := s.node
	s.node = n
	s.advance(len(n.inputs) + len(n.outputs))
	s.depth++
	switch {
	case s.started[n]:
		refuse("it depends on its own result")
	case s.depth > maxDepth:
		refuse("the model has more than %d nodes in a row", maxDepth)
	}
	s.started[n] = true
	c := &call{scope: s, n: n, inputs: mapSlice(n.inputs, s.evaluate), outputs: make([]*value, len(n.outputs))}
	c.outputs[0] = n.build(c)
	for i, output := range n.outputs {
		s.values[output] = c.outputs[i]
	}
	s.depth--
	s.node = outer
}
