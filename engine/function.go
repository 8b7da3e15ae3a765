package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
)

// The variable dimensions that a [Port] may have. A program is compiled for each pair of sizes that is met.
const (
	Batch  = modelfile.Batch
	Length = modelfile.Length
)

// Port is the type of an array that a [Function] takes.
type Port struct {
	DType DType
	Shape []int
}

// Function is a computation that a model saves by name, such as a step of decoding. Two
// names have a meaning to the command, which samples from any model that has one:
//
//   - "step" takes the symbols "inputs" [Batch, Length], and predicts the scores
//     [Batch, classes] of the one that follows them and all that its State has seen.
//   - "sample" predicts pictures [Batch, H, W, C] in [0,1], after Steps calls. The command
//     fills its input "labels", Int32 [Batch], from --label, and its inputs "images"
//     [Batch, H, W, C] and "rows", Int32 [Batch], from --complete and --rows. Others are zeros.
type Function struct {
	Inputs map[string]Port
	// State stays on the device between the calls of a [Session], and starts at zero.
	State map[string]Port
	// Steps is how many calls a sample takes, where 0 means 1. For a function of
	// Length it is the most symbols that the state can hold, where 0 means any number.
	Steps int
	// Body gets a record of the inputs and the state. It returns the "prediction", or a
	// record of outputs, among which are the next values of the state. It is called at a few
	// sizes, and must make the same ops at each: see [Graph.BatchSize]. Their whole-number arguments may
	// grow in step with the batch, the length or their product. Other numbers may not, so a Mean
	// over Length is refused. A body cannot Assign.
	Body func(in Value) Value
}

// Signature describes one of a net's functions.
type Signature struct {
	// Inputs leave out the state.
	Inputs map[string]Port
	// Outputs are its results, and Hidden the values that were [Value.Named], both sorted.
	Outputs, Hidden []string
	Steps           int
}

// Signature describes a function, if the net has one of that name. Every net has "predict" and "measure".
func (n *Net) Signature(name string) (Signature, bool) {
	f := n.header.Functions[name]
	if f == nil {
		return Signature{}, false
	}
	s := Signature{Inputs: map[string]Port{}, Outputs: outputNames(f), Hidden: slices.Sorted(maps.Keys(f.Labels)), Steps: f.Steps}
	for _, p := range f.Inputs {
		if p.Role != modelfile.State {
			dtype, _ := modelfile.DTypeOf(p.DType)
			s.Inputs[p.Name] = Port{DType(dtype), slices.Clone(p.Shape)}
		}
	}
	return s, true
}

// outputNames lists a function's results, but for its next state.
func outputNames(f *modelfile.Function) []string {
	outputs := maps.Clone(f.Outputs)
	for _, p := range f.Ports(modelfile.State) {
		delete(outputs, p.Name)
	}
	return slices.Sorted(maps.Keys(outputs))
}

func (n *Net) function(name string) (*modelfile.Function, error) {
	f := n.header.Functions[name]
	if f == nil {
		return nil, fault.Inputf("the model has no function %q: use one of %s", name, strings.Join(n.Info().Functions, ", "))
	}
	return f, nil
}

// Define adds a function to the net, or replaces one. It is saved with the net from then on.
func (n *Net) Define(name string, f Function) error {
	if name == modelfile.Predict || name == modelfile.Measure {
		return fault.Inputf("the function %q is the model's own Predict or Measure: choose another name", name)
	}
	traced, err := f.trace(n.store)
	if err != nil {
		return fmt.Errorf("the model's function %q: %w", name, err)
	}
	// Forks share the map.
	n.header.Functions = maps.Clone(n.header.Functions)
	n.header.Functions[name] = traced
	return nil
}

func (f Function) trace(store *Store) (*modelfile.Function, error) {
	ports, err := f.ports()
	if err != nil {
		return nil, err
	}
	t := tracer{store: store, ports: ports, maxLength: f.Steps, body: func(g *Graph, in Fields) Fields {
		outputs := f.Body(g.bundle(in)).outputs()
		for _, target := range g.targets {
			if target.name != clockName {
				g.Errorf("it assigns to %q, and a function changes no variable: declare that in its State, and return the next value", target.name)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(f.State)) {
			next, ok := outputs[name]
			switch {
			case !ok:
				g.Errorf("it does not return the next value of its state %q", name)
			case next.String() != in[name].String():
				g.Errorf("its state %q is %v, and it returns %v", name, in[name], next)
			}
		}
		return outputs
	}}
	traced, err := t.trace()
	if err != nil {
		return nil, err
	}
	traced.Steps = f.Steps
	return traced.Function, nil
}

func (f Function) ports() (ports []modelfile.Port, err error) {
	if f.Body == nil || f.Steps < 0 {
		return nil, fault.Inputf("it needs a Body, and Steps that are not negative")
	}
	add := func(declared map[string]Port, role modelfile.Role) {
		for _, name := range slices.Sorted(maps.Keys(declared)) {
			p := declared[name]
			ports = append(ports, modelfile.Port{Name: name, DType: p.DType.String(), Shape: append([]int{}, p.Shape...), Role: role})
		}
	}
	add(f.Inputs, modelfile.Input)
	add(f.State, modelfile.State)
	for name, p := range f.State {
		if _, isInput := f.Inputs[name]; isInput {
			return nil, fault.Inputf("%q is both an input and a state", name)
		}
		if slices.Contains(p.Shape, Length) {
			return nil, fault.Inputf("the state %q has the dimension Length, which changes from call to call: give it a fixed size", name)
		}
	}
	return ports, nil
}
