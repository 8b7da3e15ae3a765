package engine

import (
	"errors"
	"maps"
	"slices"

	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/modelfile"
)

func init() {
	operations[modelfile.InputOp] = operation{replay: func(r replaying) Value {
		if v, ok := r.inputs[r.Name]; ok {
			return v
		}
		return r.g.Errorf("%w", errDamagedTrace)
	}}
	operations[modelfile.VariableOp] = operation{replay: func(r replaying) Value {
		if v, ok := r.g.store.variables[r.Name]; ok {
			return r.g.read(v)
		}
		return r.g.Errorf("the saved model lacks %q", r.Name)
	}}
}

// inputPort names the program's variable for a function's input, apart from those for its outputs.
func inputPort(name string) string { return ownPrefix + "input/" + name }

// feed makes the inputs of a graph that takes them from the host.
func (g *Graph) feed(ports []modelfile.Port, sizes modelfile.Sizes) Fields {
	inputs := Fields{}
	for _, p := range ports {
		inputs[p.Name] = asSeen(g.port(inputPort(p.Name), p.Type(sizes)))
	}
	return inputs
}

// placeholders are the inputs of a graph that will never run, so they take no memory.
func (g *Graph) placeholders(ports []modelfile.Port, sizes modelfile.Sizes) Fields {
	inputs := Fields{}
	for _, p := range ports {
		inputs[p.Name] = asSeen(g.placeholder(&variable{name: p.Name}, p.Type(sizes)))
	}
	return inputs
}

// separate bundles the values of some ports as a model's functions take them.
// Targets is the zero Value if there are none.
func (g *Graph) separate(ports []modelfile.Port, values Fields) (inputs, targets Value) {
	in, wanted := Fields{}, Fields{}
	for _, p := range ports {
		if p.Role == modelfile.Target {
			wanted[p.Name] = values[p.Name]
		} else {
			in[p.Name] = values[p.Name]
		}
	}
	if len(wanted) > 0 {
		targets = g.bundle(wanted)
	}
	return g.bundle(in), targets
}

// A recording is a function as it was traced at some sizes, with the shape of each node's result.
type recording struct {
	*modelfile.Function
	sizes  modelfile.Sizes
	shapes []ir.Shape
}

// recordCalls lists the calls that lead from inputs to outputs.
func (g *Graph) recordCalls(inputs, outputs Fields) recording {
	r := recording{Function: &modelfile.Function{Outputs: map[string]int{}}}
	inputNames := map[Value]string{}
	for name, v := range inputs {
		inputNames[v] = name
	}
	index := map[Value]int{}
	var visit func(v Value) int
	visit = func(v Value) int {
		if i, ok := index[v]; ok {
			return i
		}
		n := modelfile.Node{Call: modelfile.Call(v.call), Param: v.variable != nil && v.variable.trainable}
		if name, ok := inputNames[v]; ok {
			n.Call = modelfile.Call{Op: modelfile.InputOp, Name: name}
		} else {
			for _, arg := range v.operands() {
				n.Args = append(n.Args, visit(arg))
			}
			if _, ok := operations[n.Op]; !ok || v.variable != nil && g.store.variables[n.Name] != v.variable {
				g.Errorf("a model cannot be saved with %s %s in it", n.Op, n.Name)
			}
		}
		index[v] = len(r.Nodes)
		r.Nodes = append(r.Nodes, n)
		r.shapes = append(r.shapes, v.shape())
		return index[v]
	}
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		if g.accepts("the result "+name, outputs[name]) {
			r.Outputs[name] = visit(outputs[name])
		}
	}
	r.Labels = map[string]modelfile.Label{}
	for name, v := range g.labels {
		if i, ok := index[v]; ok {
			r.Labels[name] = modelfile.Label{Node: i}
		}
	}
	return r
}

var errDamagedTrace = errors.New("the saved graph is damaged")

// replay makes a function's calls again, and gives its outputs and labelled values.
// An output hides a label of the same name.
func (g *Graph) replay(f *modelfile.Function, inputs Fields, sizes modelfile.Sizes) Fields {
	var values []Value
	valueAt := func(i int) Value {
		if i < 0 || i >= len(values) {
			return g.Errorf("%w", errDamagedTrace)
		}
		return values[i]
	}
	for _, n := range f.Nodes {
		r := replaying{g: g, inputs: inputs, call: call(n.At(sizes))}
		for _, arg := range n.Args {
			r.args = append(r.args, valueAt(arg))
		}
		op, ok := operations[n.Op]
		if !ok {
			g.Errorf("the saved graph has the op %q, which this origo lacks", n.Op)
			return nil
		}
		g.OnLane(n.Lane, func() { values = append(values, op.replay(r)) })
	}
	results := Fields{}
	for name, label := range f.Labels {
		results[name] = valueAt(label.Node)
	}
	for name, i := range f.Outputs {
		results[name] = valueAt(i)
	}
	return results
}
