package engine

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/origo/origo/internal/modelfile"
)

// An Outline lists the parts of a net. In its shapes, -1 is a size that varies with the batch or the length.
type Outline struct {
	// Layers are in the order in which "predict" applies them. Those that it does not use follow, by name.
	Layers []Layer
	// Outputs are those of "predict".
	Outputs map[string]Port
}

// A Layer is the variables whose names agree up to the last dot.
type Layer struct {
	Name      string
	Variables []string
	// Parameters counts the numbers in those that are trained.
	Parameters int
	// Output is the shape of the value that is [Value.Named] as the layer, or else of the first
	// that its variables make of the data. It is nil unless that value has a row for each item.
	Output []int
}

// Outline describes the net, and computes nothing.
func (n *Net) Outline() (Outline, error) {
	if err := cmp.Or(n.store.check(), n.needRecordedCalls("outlined")); err != nil {
		return Outline{}, err
	}
	f := n.header.predict()
	results, err := n.nodeResults(f)
	if err != nil {
		return Outline{}, err
	}
	o := Outline{Outputs: map[string]Port{}}
	for _, name := range outputNames(f) {
		o.Outputs[name] = results[f.Outputs[name]].Port
	}
	applied := applications(f)
	order := func(variable string) int { return cmp.Or(applied[variable], math.MaxInt) }
	variables := n.variables()
	slices.SortStableFunc(variables, func(a, b string) int { return cmp.Compare(order(a), order(b)) })
	for _, name := range variables {
		layer := o.layerOf(name)
		layer.Variables = append(layer.Variables, name)
		if v := n.store.variables[name]; v != nil && v.trainable {
			layer.Parameters += v.Shape.Len()
		}
		node, isApplied := applied[name]
		if label, ok := f.Labels[layer.Name]; ok {
			node = label.Node
		}
		if isApplied && len(layer.Variables) == 1 {
			layer.Output = results[node].rowsShape()
		}
	}
	return o, nil
}

// layerOf finds or adds a variable's layer.
func (o *Outline) layerOf(variable string) *Layer {
	name := variable
	if dot := strings.LastIndex(variable, "."); dot > 0 {
		name = variable[:dot]
	}
	i := slices.IndexFunc(o.Layers, func(l Layer) bool { return l.Name == name })
	if i < 0 {
		i = len(o.Layers)
		o.Layers = append(o.Layers, Layer{Name: name})
	}
	return &o.Layers[i]
}

// applications gives, for each variable, the first node at which it meets a value that depends on the inputs.
func applications(f *modelfile.Function) map[string]int {
	isOfInputs := make([]bool, len(f.Nodes))
	for i, node := range f.Nodes {
		isOfInputs[i] = node.Op == modelfile.InputOp || slices.ContainsFunc(node.Args, func(arg int) bool { return isOfInputs[arg] })
	}
	applied := map[string]int{}
	first := slices.Repeat([]int{math.MaxInt}, len(f.Nodes))
	for i, node := range slices.Backward(f.Nodes) {
		if isOfInputs[i] {
			first[i] = i
		}
		for _, arg := range node.Args {
			first[arg] = min(first[arg], first[i])
		}
		if node.Op == modelfile.VariableOp && first[i] < math.MaxInt {
			applied[node.Name] = first[i]
		}
	}
	return applied
}

// A nodeResult is the type of what a node gives, at any sizes.
type nodeResult struct {
	Port
	hasRows bool // one for each item
}

// rowsShape is the shape if it has a row for each item, and otherwise nil.
func (r nodeResult) rowsShape() []int {
	if !r.hasRows {
		return nil
	}
	return r.Shape
}

// nodeResults replays a function at two sizes, to see which dimensions vary.
func (n *Net) nodeResults(f *modelfile.Function) ([]nodeResult, error) {
	small, err := n.nodeTypes(f, modelfile.Sizes{Batch: 1, Length: 1})
	if err != nil {
		return nil, err
	}
	const batch = 3
	large, err := n.nodeTypes(f, modelfile.Sizes{Batch: batch, Length: min(2, cmp.Or(f.Steps, 2))})
	if err != nil {
		return nil, err
	}
	results := make([]nodeResult, len(f.Nodes))
	for i, port := range large {
		results[i] = nodeResult{Port: port, hasRows: len(port.Shape) > 0 && port.Shape[0] == batch && small[i].Shape[0] == 1}
		for axis, size := range port.Shape {
			if size != small[i].Shape[axis] {
				port.Shape[axis] = -1
			}
		}
	}
	return results, nil
}

func (n *Net) nodeTypes(f *modelfile.Function, sizes modelfile.Sizes) (types []Port, err error) {
	// Replaying gives only the values that have names.
	labelled := *f
	labelled.Labels = map[string]modelfile.Label{}
	name := func(node int) string { return ownPrefix + strconv.Itoa(node) }
	for i := range f.Nodes {
		labelled.Labels[name(i)] = modelfile.Label{Node: i}
	}
	maps.Copy(labelled.Labels, f.Labels) // so that replaying checks them
	g := n.store.Graph()
	values := g.replay(&labelled, g.placeholders(f.Inputs, sizes), sizes)
	if err := g.Err(); err != nil {
		return nil, err
	}
	for i := range f.Nodes {
		types = append(types, Port{values[name(i)].DType(), values[name(i)].Shape()})
	}
	return types, nil
}
