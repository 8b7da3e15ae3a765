package modelfile

import (
	"fmt"
	"maps"
	"slices"

	"github.com/origo/origo/internal/ir"
)

// The functions that every model has, and the names of the one-field case.
const (
	Predict    = "predict"
	Measure    = "measure"
	Inputs     = "inputs"
	Targets    = "targets"
	Prediction = "prediction"
)

// The ops that start a function. Their Name is that of a port or of a tensor.
const (
	InputOp    = "Input"
	VariableOp = "Variable"
)

// A Function is a list of calls of the engine's public ops, so it runs without its Go source.
type Function struct {
	Inputs []Port `json:"inputs,omitempty"`
	Nodes  []Node `json:"calls,omitempty"`
	// Outputs gives the node of each result.
	Outputs map[string]int `json:"results,omitempty"`
	// Labels name hidden values.
	Labels map[string]Label `json:"labels,omitempty"`
	Steps  int              `json:"steps,omitempty"`
}

// A Port is an input of a function. Its shape may have variable dimensions.
type Port struct {
	Name  string `json:"name"`
	DType string `json:"dtype"`
	Shape []int  `json:"shape"`
	Role  Role   `json:"role,omitempty"`
}

// Role is where a port's values come from.
type Role string

// The roles.
const (
	Input  Role = ""
	Target Role = "target"
	// State is what the last call gave under the port's name.
	State Role = "state"
)

// The variable dimensions of a shape.
const (
	Batch  = -1
	Length = -2
)

// Sizes are values of the variable dimensions.
type Sizes struct{ Batch, Length int }

// DTypeOf is the element type that a port's DType names.
func DTypeOf(name string) (ir.DType, bool) {
	for _, dtype := range []ir.DType{ir.Float32, ir.Int32, ir.Uint8} {
		if dtype.String() == name {
			return dtype, true
		}
	}
	return ir.Float32, false
}

// Type is the port's type at some sizes.
func (p Port) Type(sizes Sizes) ir.Type {
	shape := slices.Clone(p.Shape)
	for axis, d := range shape {
		switch d {
		case Batch:
			shape[axis] = sizes.Batch
		case Length:
			shape[axis] = sizes.Length
		}
	}
	dtype, _ := DTypeOf(p.DType)
	return ir.Type{DType: dtype, Shape: shape}
}

// A Call is an op with its attributes.
type Call struct {
	Op     string `json:"op"`
	Name   string `json:"name,omitempty"`
	Ints   []int  `json:"ints,omitempty"`
	Floats Floats `json:"floats,omitempty"`
	Lane   int    `json:"lane,omitempty"`
}

// A Node is a call on the results of earlier nodes.
type Node struct {
	Call
	Args []int `json:"args,omitempty"`
	// Each of Ints grows by these, times the batch, the length, and their product.
	PerItem []int `json:"per_item,omitempty"`
	PerStep []int `json:"per_step,omitempty"`
	PerBoth []int `json:"per_both,omitempty"`
	// Param marks a variable that is trainable.
	Param bool `json:"param,omitempty"`
}

// A Label is the node of a hidden value.
type Label struct {
	Node int `json:"node"`
	// IsBatchFirst says that the value has a row for each item.
	IsBatchFirst bool `json:"batch_first,omitempty"`
}

// At is the node's call at some sizes.
func (n Node) At(sizes Sizes) Call {
	c := n.Call
	c.Ints = slices.Clone(c.Ints)
	grow := func(rates []int, size int) {
		for i := range min(len(c.Ints), len(rates)) {
			c.Ints[i] += rates[i] * size
		}
	}
	grow(n.PerItem, sizes.Batch)
	grow(n.PerStep, sizes.Length)
	grow(n.PerBoth, sizes.Batch*sizes.Length)
	return c
}

// Generalize makes a function for all sizes from four recordings. That at [i][j] has
// i more items and j more steps than base. [Function.Agrees] tells whether it is right.
func Generalize(base Sizes, recordings [2][2]*Function) *Function {
	general := *recordings[0][0]
	general.Nodes = slices.Clone(general.Nodes)
	for i := range general.Nodes {
		var corners [2][2][]int
		for more, row := range recordings {
			for longer, f := range row {
				corners[more][longer] = general.Nodes[i].Ints
				if i < len(f.Nodes) && len(f.Nodes[i].Ints) == len(general.Nodes[i].Ints) {
					corners[more][longer] = f.Nodes[i].Ints
				}
			}
		}
		general.Nodes[i].fit(base, corners)
	}
	return &general
}

func (n *Node) fit(base Sizes, corners [2][2][]int) {
	var fixed, perItem, perStep, perBoth []int
	for i, first := range corners[0][0] {
		both := corners[1][1][i] - corners[1][0][i] - corners[0][1][i] + first
		item := corners[1][0][i] - first - both*base.Length
		step := corners[0][1][i] - first - both*base.Batch
		fixed = append(fixed, first-item*base.Batch-step*base.Length-both*base.Batch*base.Length)
		perItem = append(perItem, item)
		perStep = append(perStep, step)
		perBoth = append(perBoth, both)
	}
	n.Ints = fixed
	n.PerItem = unlessZero(perItem)
	n.PerStep = unlessZero(perStep)
	n.PerBoth = unlessZero(perBoth)
}

func unlessZero(rates []int) []int {
	if slices.ContainsFunc(rates, func(rate int) bool { return rate != 0 }) {
		return rates
	}
	return nil
}

// Agrees reports whether two functions make the same calls at some sizes.
func (f *Function) Agrees(other *Function, sizes Sizes) bool {
	return maps.Equal(f.Outputs, other.Outputs) && slices.EqualFunc(f.Nodes, other.Nodes, func(m, n Node) bool {
		a, b := m.At(sizes), n.At(sizes)
		return a.Op == b.Op && a.Name == b.Name && a.Lane == b.Lane &&
			slices.Equal(m.Args, n.Args) && slices.Equal(a.Ints, b.Ints) && a.Floats.equal(b.Floats)
	})
}

// Variables lists the variables that the function reads, in order.
func (f *Function) Variables() (names []string) {
	for _, n := range f.Nodes {
		if n.Op == VariableOp {
			names = append(names, n.Name)
		}
	}
	return names
}

// Ports lists the inputs that have a role.
func (f *Function) Ports(role Role) []Port {
	return slices.DeleteFunc(slices.Clone(f.Inputs), func(p Port) bool { return p.Role != role })
}

// Reads reports whether some result depends on an input that has a role.
func (f *Function) Reads(role Role) bool {
	return slices.ContainsFunc(f.Ports(role), func(p Port) bool {
		return slices.ContainsFunc(f.Nodes, func(n Node) bool { return n.Op == InputOp && n.Name == p.Name })
	})
}

// With adds an output of another function, under a name. Calls that the two have in
// common are made once, so a measure of the prediction costs no second pass.
func (f Function) With(name string, other *Function, output string) *Function {
	f.Nodes = slices.Clone(f.Nodes)
	f.Outputs = maps.Clone(f.Outputs)
	known := map[string]int{}
	for i, n := range f.Nodes {
		known[fmt.Sprintf("%#v", n)] = i
	}
	var moved []int
	place := func(i int) int {
		if i < 0 || i >= len(moved) {
			return -1 // which the engine refuses as damage
		}
		return moved[i]
	}
	for _, n := range other.Nodes {
		n.Args = slices.Clone(n.Args)
		for j, arg := range n.Args {
			n.Args[j] = place(arg)
		}
		i, ok := known[fmt.Sprintf("%#v", n)]
		if !ok {
			i = len(f.Nodes)
			f.Nodes = append(f.Nodes, n)
		}
		moved = append(moved, i)
	}
	f.Outputs[name] = place(other.Outputs[output])
	return &f
}
