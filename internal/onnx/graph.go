package onnx

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// graph is a list of ONNX nodes and initializers. Asking twice for one adds it once.
type graph struct {
	nodes        []node
	initializers []stored
	made         map[request][]string // the tensors that each gave
	taken        map[string]int       // how often each name has been asked for
}

// request identifies a node or an initializer.
type request struct {
	constant *Call
	text     string
}

type node struct {
	op              string
	inputs, outputs []string
	attributes      []attribute
}

func newGraph() *graph {
	return &graph{made: map[request][]string{}, taken: map[string]int{}}
}

// fresh is name, with a number after it if another tensor has that.
func (g *graph) fresh(name string) string {
	g.taken[name]++
	if g.taken[name] > 1 {
		return g.fresh(fmt.Sprintf("%s_%d", name, g.taken[name]))
	}
	return name
}

func (g *graph) op(op string, inputs ...string) string { return g.node(op, inputs) }

func (g *graph) node(op string, inputs []string, attributes ...attribute) string {
	return g.nodeWithOutputs(op, 1, inputs, attributes...)[0]
}

func (g *graph) nodeWithOutputs(op string, count int, inputs []string, attributes ...attribute) []string {
	r := request{text: fmt.Sprintf("%s%q%v", op, inputs, attributes)}
	if g.made[r] == nil {
		for range count {
			g.made[r] = append(g.made[r], g.fresh(strings.ToLower(op)))
		}
		g.nodes = append(g.nodes, node{op, inputs, g.made[r], attributes})
	}
	return g.made[r]
}

// store adds the tensor that contents makes, unless the same request has been made.
func (g *graph) store(r request, name string, contents func() stored) string {
	if g.made[r] == nil {
		g.made[r] = []string{g.fresh(name)}
		tensor := contents()
		tensor.Name = new(g.made[r][0])
		g.initializers = append(g.initializers, tensor)
	}
	return g.made[r][0]
}

// initializer holds a constant's values in the given dimensions.
func (g *graph) initializer(c *Call, dims []Dim) string {
	return g.store(request{c, fmt.Sprint(dims)}, cmp.Or(c.Name, "constant"), func() stored {
		if c.Integer {
			return int64Tensor(dims, c.Integers)
		}
		return float32Tensor(dims, c.Values)
	})
}

func (g *graph) ints(values ...int) string {
	return g.store(request{text: fmt.Sprint(values)}, "ints", func() stored { return int64Tensor([]Dim{{Fixed: len(values)}}, values) })
}

func (g *graph) int(value int) string {
	return g.store(request{text: fmt.Sprint(value)}, "int", func() stored { return int64Tensor(nil, []int{value}) })
}

func (g *graph) zero() string {
	return g.store(request{text: "zero"}, "zero", func() stored { return float32Tensor(nil, []float32{0}) })
}

// reserveNames keeps the ports' names from other tensors. It returns the outputs, renamed where an input has their name.
func (g *graph) reserveNames(inputs, outputs []Port) []Port {
	for _, p := range slices.Concat(inputs, outputs) {
		g.taken[p.Name] = 1
	}
	outputs = slices.Clone(outputs)
	for i, p := range outputs {
		if slices.ContainsFunc(inputs, func(input Port) bool { return input.Name == p.Name }) {
			outputs[i].Name = g.fresh(p.Name)
		}
	}
	return outputs
}

// publish gives each result its output's name. An input, an initializer or the
// result of two outputs already has a name that must stay, and is copied.
func (g *graph) publish(results []string, outputs []Port) {
	renamed := map[string]string{}
	for i, result := range results {
		isComputed := slices.ContainsFunc(g.nodes, func(n node) bool { return slices.Contains(n.outputs, result) })
		if isComputed && renamed[result] == "" {
			renamed[result] = outputs[i].Name
		} else {
			g.nodes = append(g.nodes, node{op: "Identity", inputs: []string{result}, outputs: []string{outputs[i].Name}})
		}
	}
	for _, n := range g.nodes {
		for _, tensors := range [][]string{n.inputs, n.outputs} {
			for i, tensor := range tensors {
				tensors[i] = cmp.Or(renamed[tensor], tensor)
			}
		}
	}
}

// rescaled applies an output's Unit and Offsets to its result, in float64.
func (g *graph) rescaled(result string, p Port) string {
	unit := g.store(request{text: "unit of " + p.Name}, "target.unit", func() stored { return float64Tensor(nil, []float64{p.Unit}) })
	offsets := g.store(request{text: "offsets of " + p.Name}, "target.offset", func() stored { return float64Tensor(p.Call.Shape[1:], p.Offsets) })
	exact := g.node("Cast", []string{result}, intAttribute("to", float64Type))
	return g.op("Add", g.op("Mul", exact, unit), offsets)
}
