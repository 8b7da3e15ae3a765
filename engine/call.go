package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
)

// Call runs one of the net's functions. It gives the named outputs or hidden values, or with no
// name every output, each as float32 or int32. The only input of a one-field set is "inputs".
//
// "predict" and "measure" take any number of items, in batches. There, a hidden value that does
// not have a row for each item, as a time-major one, is computed item by item and gets a first axis
// for them. Any other function runs once, on the arrays as they are and a state of zeros.
func (n *Net) Call(ctx context.Context, function string, inputs data.Fields, outputs ...string) (data.Fields, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	f, err := n.function(function)
	if err != nil {
		return nil, err
	}
	outputs, err = chooseOutputs(f, outputs)
	if err != nil {
		return nil, err
	}
	if function == modelfile.Predict || function == modelfile.Measure {
		return n.callOnItems(ctx, f, inputs, outputs)
	}
	arguments, sizes, err := bind(f, inputs, 0)
	if err != nil {
		return nil, err
	}
	if len(f.Ports(modelfile.State)) > 0 {
		s, err := n.Start(function, sizes.Batch, n.store.seed, outputs...)
		if err != nil {
			return nil, err
		}
		defer s.Close()
		return s.Call(inputs)
	}
	p, err := n.programs.get(n.store, f, outputs, sizes)
	if err != nil {
		return nil, err
	}
	if err := p.runOn(arguments); err != nil {
		return nil, err
	}
	return p.readAll(outputs)
}

// checkNames refuses an input that a function does not take, and the lack of one that it does.
func checkNames(ports []modelfile.Port, inputs data.Fields) error {
	var wanted []string
	for _, p := range ports {
		if p.Role != modelfile.State {
			wanted = append(wanted, p.Name)
		}
	}
	slices.Sort(wanted)
	given := slices.Sorted(maps.Keys(inputs))
	if !slices.Equal(wanted, given) {
		return fault.Inputf("the model takes the inputs %q, not %q", wanted, given)
	}
	return nil
}

// bind checks a function's inputs, and finds the sizes of its variable dimensions.
// A batch of 0 is found too, and is 1 if no input has one.
func bind(f *modelfile.Function, inputs data.Fields, batch int) (arguments map[string][]byte, sizes modelfile.Sizes, err error) {
	if err := checkNames(f.Inputs, inputs); err != nil {
		return nil, sizes, err
	}
	sizes.Batch = batch
	arguments = map[string][]byte{}
	for _, p := range slices.Concat(f.Ports(modelfile.Input), f.Ports(modelfile.Target)) {
		t := inputs[p.Name]
		if t == nil || t.Size() == 0 {
			return nil, sizes, fault.Inputf("the input %q is empty", p.Name)
		}
		for axis, d := range p.Shape[:min(len(p.Shape), t.Dims())] {
			switch {
			case d == Batch && sizes.Batch == 0:
				sizes.Batch = t.Shape()[axis]
			case d == Length && sizes.Length == 0:
				sizes.Length = t.Shape()[axis]
			}
		}
		if want := p.Type(sizes); t.Dtype().String() != p.DType || !slices.Equal([]int(t.Shape()), want.Shape) {
			return nil, sizes, fault.Inputf("the input %q is %v%v, and must be %s", p.Name, t.Dtype(), []int(t.Shape()), describePort(p, sizes))
		}
		arguments[p.Name], err = bytesOf(p.Name, t)
		if err != nil {
			return nil, sizes, err
		}
	}
	if f.Steps > 0 && sizes.Length > f.Steps {
		return nil, sizes, fault.Inputf("the inputs have the length %d, and the model takes at most %d", sizes.Length, f.Steps)
	}
	sizes.Batch = max(1, sizes.Batch)
	return arguments, sizes, nil
}

func describePort(p modelfile.Port, sizes modelfile.Sizes) string {
	var dims []string
	for axis, d := range p.Type(sizes).Shape {
		switch {
		case d > 0:
			dims = append(dims, fmt.Sprint(d))
		case p.Shape[axis] == Batch:
			dims = append(dims, "batch")
		default:
			dims = append(dims, "length")
		}
	}
	return p.DType + "[" + strings.Join(dims, " ") + "]"
}

// runOn writes the inputs of a function's program, and runs it.
func (p *Program) runOn(arguments map[string][]byte) error {
	for name, bytes := range arguments {
		if err := write(p.ports[inputPort(name)], bytes); err != nil {
			return err
		}
	}
	return p.Run()
}

func (p *Program) readAll(outputs []string) (data.Fields, error) {
	results := data.Fields{}
	for _, name := range outputs {
		port := p.ports[name]
		bytes := make([]byte, port.Bytes())
		if err := read(bytes, port); err != nil {
			return nil, err
		}
		results[name] = tensorOf(port.Type, bytes)
	}
	return results, nil
}
