package onnx

import (
	"fmt"
	"strings"

	"github.com/origo/origo/internal/onnxpb"
)

// A graph is a model's main graph, or a branch or a loop's body, with its names resolved.
type graph struct {
	parent          *graph
	symbols         map[string]*symbol
	inputs, outputs []*symbol
	nodes           []*node
}

// A symbol is a named array: an input, a constant, or an output of a node.
type symbol struct {
	name     string
	owner    *graph
	declared *onnxpb.TypeProto
	constant *constant
	producer *node
	// sources are the symbols whose values, and not only shapes, this one's depend on.
	sources []*symbol
	readers []*node
	// decides says that a shape or a branch depends on its values, so they must be known while the graph is built.
	decides bool
	// isLate says that it follows an op whose shape is known only once the device has run.
	isLate bool
}

// A node applies an operator. An input or an output that is left out is nil.
type node struct {
	*onnxpb.NodeProto
	operator
	inputs, outputs []*symbol
	subgraphs       map[string]*graph
	tensors         map[string]*constant
}

func (n *node) String() string {
	name := n.GetName()
	if name == "" && len(n.GetOutput()) > 0 {
		name = n.GetOutput()[0]
	}
	return fmt.Sprintf("%s %q", n.GetOpType(), name)
}

func (n *node) input(i int) *symbol {
	if i >= len(n.inputs) {
		return nil
	}
	return n.inputs[i]
}

// dtype is the type of an input.
func (s *symbol) dtype() *dtype {
	if s.declared.GetTensorType() == nil {
		refuse("%q is not a tensor: sequences, maps and optional values are not imported", s.name)
	}
	return dtypeOf(int(s.declared.GetTensorType().GetElemType()))
}

// A resolver makes graphs of a file's messages.
type resolver struct {
	folder  string
	symbols []*symbol
}

// graph declares every name before it looks any up, since some tools leave nodes out of order.
func (r *resolver) graph(proto *onnxpb.GraphProto, parent *graph) *graph {
	if len(proto.GetSparseInitializer()) > 0 {
		refuse("sparse initializers are not imported")
	}
	g := &graph{parent: parent, symbols: map[string]*symbol{}}
	for _, t := range proto.GetInitializer() {
		c := newConstant(t.GetName(), t, r.folder)
		c.isInitializer = true
		r.declare(g, t.GetName()).constant = c
	}
	for _, input := range proto.GetInput() {
		if s := g.symbols[input.GetName()]; s == nil || s.constant == nil {
			s = r.declare(g, input.GetName())
			s.declared = input.GetType()
			g.inputs = append(g.inputs, s)
		}
	}
	for _, n := range proto.GetNode() {
		if n.GetOpType() == "Constant" {
			r.declareConstant(g, n)
		} else {
			r.declareNode(g, n)
		}
	}
	for _, n := range g.nodes {
		r.connect(g, n)
	}
	for _, output := range proto.GetOutput() {
		if output.GetType().GetValue() != nil && output.GetType().GetTensorType() == nil {
			refuse("the output %q is not a tensor: sequences, maps and optional values are not imported", output.GetName())
		}
		g.outputs = append(g.outputs, g.find(output.GetName()))
	}
	return g
}

func (r *resolver) declare(g *graph, name string) *symbol {
	if name == "" || g.symbols[name] != nil {
		refuse("the name %q is empty, or is given to two values", name)
	}
	s := &symbol{name: name, owner: g}
	g.symbols[name] = s
	r.symbols = append(r.symbols, s)
	return s
}

func (r *resolver) declareConstant(g *graph, proto *onnxpb.NodeProto) {
	if len(proto.GetAttribute()) != 1 || len(proto.GetOutput()) != 1 {
		refuse("the Constant %q must have one value and one output", proto.GetName())
	}
	name := proto.GetOutput()[0]
	r.declare(g, name).constant = newConstant(name, attributeTensor(proto.GetAttribute()[0]), r.folder)
}

func (r *resolver) declareNode(g *graph, proto *onnxpb.NodeProto) {
	n := &node{NodeProto: proto, operator: operators[proto.GetOpType()], outputs: make([]*symbol, len(proto.GetOutput()))}
	for i, name := range proto.GetOutput() {
		if name != "" {
			n.outputs[i] = r.declare(g, name)
			n.outputs[i].producer = n
		}
	}
	g.nodes = append(g.nodes, n)
}

func (r *resolver) connect(g *graph, n *node) {
	if len(n.GetAttribute()) > len(strings.Fields(n.attributes)) {
		refuse("%v has an attribute twice", n)
	}
	n.inputs = make([]*symbol, len(n.GetInput()))
	for i, name := range n.GetInput() {
		if name != "" {
			n.inputs[i] = g.find(name)
			n.inputs[i].readers = append(n.inputs[i].readers, n)
		}
	}
	n.subgraphs = map[string]*graph{}
	n.tensors = map[string]*constant{}
	for _, a := range n.GetAttribute() {
		if a.GetG() != nil {
			n.subgraphs[a.GetName()] = r.graph(a.GetG(), g)
		}
		if a.GetT() != nil {
			n.tensors[a.GetName()] = newConstant(a.GetName(), a.GetT(), r.folder)
		}
	}
}

func (g *graph) find(name string) *symbol {
	for ; g != nil; g = g.parent {
		if s := g.symbols[name]; s != nil {
			return s
		}
	}
	refuse("the graph uses %q, which nothing defines", name)
	return nil
}
