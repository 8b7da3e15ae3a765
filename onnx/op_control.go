package onnx

import (
	"math"
	"slices"
)

// A branch is chosen, and a loop unrolled, while the graph is built.

func init() {
	operators["If"] = operator{build: branch, link: linkBranches, attributes: "then_branch else_branch", known: []int{0}, folds: true}
	operators["Loop"] = operator{build: loop, link: linkLoop, attributes: "body", known: []int{0, 1}, folds: true}
	operators["Scan"] = operator{
		build: scan, link: linkScan, folds: true,
		attributes: "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes scan_output_directions",
	}
}

// subgraph is an attribute that must take and give so many values.
func (n *node) subgraph(name string, inputs, outputs int) *graph {
	g := n.subgraphs[name]
	if g == nil || len(g.inputs) != inputs || len(g.outputs) != outputs {
		refuse("%v: its %s must be a graph of %d inputs and %d outputs", n, name, inputs, outputs)
	}
	return g
}

func (s *symbol) dependOn(sources ...*symbol) {
	if s != nil {
		s.sources = append(s.sources, present(sources)...)
	}
}

// enter evaluates a subgraph.
func (c *call) enter(g *graph, inputs ...*value) []*value {
	c.advance(len(inputs) + len(g.outputs))
	inner := c.newScope(g, c.scope)
	for i, input := range g.inputs {
		inner.values[input] = inputs[i]
	}
	return mapSlice(g.outputs, inner.evaluate)
}

func (c *call) giveAll(outputs []*value) *value {
	copy(c.outputs, outputs)
	return c.outputs[0]
}

func linkBranches(n *node) {
	for _, name := range []string{"then_branch", "else_branch"} {
		for i, result := range n.subgraph(name, 0, len(n.outputs)).outputs {
			n.outputs[i].dependOn(n.input(0), result)
		}
	}
}

func branch(c *call) *value {
	if c.input(0).number() != 0 {
		return c.giveAll(c.enter(c.n.subgraphs["then_branch"]))
	}
	return c.giveAll(c.enter(c.n.subgraphs["else_branch"]))
}

// A loop takes a count, a condition and its first state. Its body takes the number of the
// pass, the condition and the state, and gives the next of those two, and values to be stacked.
func linkLoop(n *node) {
	body := n.subgraph("body", max(2, len(n.inputs)), 1+len(n.outputs))
	if len(body.outputs) < len(body.inputs)-1 {
		refuse("%v: its body does not give its next state", n)
	}
	body.outputs[0].decides = true
	for i := 1; i < len(body.inputs); i++ {
		body.inputs[i].dependOn(n.input(i), body.outputs[i-1])
	}
	for i, output := range n.outputs {
		output.dependOn(n.input(0), n.input(1), n.input(2+i), body.outputs[1+i])
	}
}

func loop(c *call) *value {
	body := c.n.subgraphs["body"]
	state := make([]*value, len(body.inputs)-2)
	for i := range state {
		state[i] = c.input(2 + i)
	}
	count := c.setting("", 0, math.Inf(1))
	goesOn := c.setting("", 1, 1) != 0
	stacks := make([][]*value, len(c.outputs)-len(state))
	for pass := 0.; pass < count && goesOn; pass++ {
		results := c.enter(body, append([]*value{c.scalar(int64Type, pass), c.scalar(boolType, 1)}, state...)...)
		goesOn = results[0].number() != 0
		if !goesOn && c.optional(1) == nil && pass+1 < count {
			refuse("runtimes disagree on a loop that has no condition, and whose body stops it")
		}
		state = results[1:][:len(state)]
		for i := range stacks {
			stacks[i] = append(stacks[i], results[1+len(state)+i])
		}
	}
	return c.giveAll(slices.Concat(state, mapSlice(stacks, stackPasses)))
}

func stackPasses(passes []*value) *value {
	if len(passes) == 0 {
		refuse("it makes no pass, so its result has no shape")
	}
	return stack(0, passes...)
}

// A scan takes its first state and some sequences. Its body takes the state and an element of
// each, and gives the next state and an element of each result.
func linkScan(n *node) {
	body := n.subgraph("body", len(n.inputs), len(n.outputs))
	states := len(n.inputs)
	for _, a := range n.GetAttribute() {
		if a.GetName() == "num_scan_inputs" {
			states -= clamped(a.GetI())
		}
	}
	if states < 0 || states >= len(n.inputs) || states > len(n.outputs) {
		refuse("%v: its num_scan_inputs does not fit its inputs and outputs", n)
	}
	for i, input := range body.inputs {
		input.dependOn(n.input(i))
	}
	for i, result := range body.outputs {
		n.outputs[i].dependOn(result)
		if i < states {
			body.inputs[i].dependOn(result)
		}
	}
}

func scan(c *call) *value {
	inputs, count := c.all(), c.count("num_scan_inputs")
	state, sequences := inputs[:len(inputs)-count], slices.Clone(inputs[len(inputs)-count:])
	stacks := make([][]*value, len(c.outputs)-len(state))
	option := func(name string, i int) int {
		if list := c.ints(name); i < len(list) {
			return list[i]
		}
		return 0
	}
	for i, x := range sequences {
		x = x.moveAxis(x.axis(option("scan_input_axes", i)), 0)
		if option("scan_input_directions", i) != 0 {
			x = x.reverse(0)
		}
		sequences[i] = x
		if x.shape[0] != sequences[0].shape[0] {
			refuse("its sequences %v and %v differ in length", sequences[0], x)
		}
	}
	for t := range sequences[0].shape[0] {
		elements := mapSlice(sequences, func(x *value) *value { return x.at(0, t) })
		results := c.enter(c.n.subgraphs["body"], slices.Concat(state, elements)...)
		state = results[:len(state)]
		for i := range stacks {
			stacks[i] = append(stacks[i], results[len(state)+i])
		}
	}
	outputs := slices.Clone(state)
	for i, passes := range stacks {
		if option("scan_output_directions", i) != 0 {
			slices.Reverse(passes)
		}
		y := stackPasses(passes)
		outputs = append(outputs, y.moveAxis(0, y.axis(option("scan_output_axes", i))))
	}
	return c.giveAll(outputs)
}
