package onnx

import "slices"

// maxLinks bounds the pairs of a node's inputs and outputs, which a small file can make billions.
const maxLinks = 1 << 23

// analyse finds which values must be known while the graph is built, and which only after the device has run.
func analyse(main *graph, symbols []*symbol) {
	nodes := nodesOf(symbols)
	links := 0
	for _, n := range nodes {
		links += len(n.inputs) * len(n.outputs)
	}
	if links > maxLinks {
		refuse("the nodes have more than %d pairs of an input and an output", maxLinks)
	}
	for _, n := range nodes {
		n.linkSources()
	}
	markLate(main, symbols)
	var deciding []*symbol
	for _, s := range symbols {
		if s.decides { // as a link has it
			deciding = append(deciding, s)
		}
	}
	for _, n := range nodes {
		for i, input := range n.inputs {
			if input != nil && !n.isLate() && (n.isDynamic || slices.Contains(n.known, i)) {
				deciding = append(deciding, input)
			}
		}
	}
	for s := range reachable(deciding, func(s *symbol) []*symbol { return s.sources }) {
		s.decides = true
	}
	for _, n := range nodes {
		n.checkFolds()
	}
}

func nodesOf(symbols []*symbol) (nodes []*node) {
	for _, s := range symbols {
		if s.producer != nil {
			nodes = append(nodes, s.producer)
		}
	}
	return slices.Compact(nodes)
}

func present(symbols []*symbol) []*symbol {
	return slices.DeleteFunc(slices.Clone(symbols), func(s *symbol) bool { return s == nil })
}

func (n *node) linkSources() {
	if n.link != nil {
		n.link(n)
		return
	}
	var sources []*symbol
	for i, input := range n.inputs {
		if input != nil && !slices.Contains(n.shapeOnly, i) {
			sources = append(sources, input)
		}
	}
	for _, output := range present(n.outputs) {
		output.sources = sources
	}
}

func reachable(from []*symbol, next func(*symbol) []*symbol) map[*symbol]bool {
	seen := map[*symbol]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		if s := queue[0]; !seen[s] {
			seen[s] = true
			queue = append(queue, next(s)...)
		}
	}
	return seen
}

// markLate marks what follows a dynamic op, such as NonMaxSuppression, on values that depend on the inputs.
func markLate(main *graph, symbols []*symbol) {
	dependants := map[*symbol][]*symbol{}
	for _, s := range symbols {
		for _, source := range s.sources {
			dependants[source] = append(dependants[source], s)
		}
	}
	varies := reachable(main.inputs, func(s *symbol) []*symbol { return dependants[s] })
	var first []*symbol
	for _, s := range symbols {
		if varies[s] && s.owner == main && s.producer != nil && s.producer.isDynamic {
			first = append(first, s)
		}
	}
	late := reachable(first, func(s *symbol) []*symbol {
		after := slices.Clone(dependants[s])
		for _, reader := range s.readers {
			after = append(after, present(reader.outputs)...)
		}
		return after
	})
	for s := range late {
		s.isLate = true
	}
}

func (n *node) isLate() bool {
	return slices.ContainsFunc(n.outputs, func(s *symbol) bool { return s != nil && s.isLate })
}

// mustFold reports whether the node has to be computed on the host.
func (n *node) mustFold() bool {
	return slices.ContainsFunc(n.outputs, func(s *symbol) bool { return s != nil && (s.decides || s.isLate) })
}

func (n *node) checkFolds() {
	switch {
	case n.isLate() && (!n.folds || n.link != nil):
		refuse("%v follows an op whose shape depends on the data, such as NonMaxSuppression, where only arithmetic, selection and reshaping are imported", n)
	case n.mustFold() && !n.folds:
		refuse("a shape or a branch depends on the values that %v computes, and origo builds a graph before it runs", n)
	}
}
