// Package onnx translates a graph of the engine's public ops into an ONNX model.
package onnx

import (
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/origo/origo/internal/fault"
)

// Dim is a number that may grow with the batch: Fixed + PerItem × its size.
type Dim struct{ Fixed, PerItem int }

var unit = Dim{Fixed: 1}

func (d Dim) grows() bool { return d.PerItem != 0 }

// The ops that start a graph. All others have the names that saved models give them.
const (
	Input    = "Input"
	Constant = "Constant"
)

// Call is an op, with its arguments and the type of its result. The engine has
// checked that they fit together.
type Call struct {
	Op     string
	Args   []*Call
	Ints   []Dim
	Floats []float64
	// Elementwise names the operator that is the same function of floats, if there is one.
	Elementwise string

	Shape   []Dim
	Integer bool

	// Values are the elements of a Constant, and Name is its variable, if it has one.
	Name   string
	Values []float32
	// Integers stand in for Values if Integer is set.
	Integers []int32
}

func (c *Call) int(i int) int { return c.Ints[i].Fixed }

// width is the length of the last axis, which for a scalar is 1.
func (c *Call) width() Dim {
	if len(c.Shape) == 0 {
		return unit
	}
	return c.Shape[len(c.Shape)-1]
}

// byRows looks through reshapes that keep the last axis.
func (c *Call) byRows() *Call {
	if c.Op == "Reshape" && c.Args[0].width() == c.width() {
		return c.Args[0].byRows()
	}
	return c
}

// axis reads an axis of the first argument, where -1 is the last.
func (c *Call) axis(i int) int {
	rank := len(c.Args[0].Shape)
	return (c.int(i) + rank) % rank
}

// Model is a function of one batch.
type Model struct {
	Name            string
	Inputs, Outputs []Port
	Metadata        map[string]string
}

// A Port is an input or an output of a model. Its first axis is the batch.
type Port struct {
	Name string
	Call *Call
	// ChannelsFirst makes an input of [N,H,W,C] enter as [N,C,H,W].
	ChannelsFirst bool
	// AsFloat makes an output of integers float32, and not int64.
	AsFloat bool
	// Offsets, if set, make an output float64: each of an item's numbers is multiplied by Unit, and gets its offset.
	Offsets []float64
	Unit    float64
}

// order is that of the port's axes in the file.
func (p Port) order() []int {
	if p.ChannelsFirst {
		return nchw
	}
	return natural(len(p.Call.Shape))
}

func (p Port) dataType() int {
	switch {
	case p.Offsets != nil:
		return float64Type
	case p.Call.Integer && !p.AsFloat:
		return int64Type
	}
	return float32Type
}

// Encode gives the contents of an ONNX file, whose first axes are free.
// An output that has the name of an input gets a number after it.
func (m Model) Encode() ([]byte, error) {
	t := &translator{graph: newGraph(), batched: m.Inputs[0].Name, values: map[*Call]value{}, lastCells: map[*Call]value{}}
	m.Outputs = t.reserveNames(m.Inputs, m.Outputs)
	for _, p := range m.Inputs {
		t.values[p.Call] = held(p.Name, p.Call.Shape, p.order())
	}
	var results []string
	for _, p := range m.Outputs {
		results = append(results, t.output(p))
	}
	if t.err != nil {
		return nil, t.err
	}
	t.publish(results, m.Outputs)
	model := t.modelProto(m)
	if size := proto.Size(model); size > math.MaxInt32 {
		return nil, fault.Inputf("it takes %d bytes, and an ONNX file holds at most 2 GiB", size)
	}
	return proto.Marshal(model)
}

// output gives a tensor of the port's type.
func (t *translator) output(p Port) string {
	switch p.dataType() {
	case int64Type:
		return t.natural(t.value(p.Call))
	case float64Type:
		return t.rescaled(t.natural(t.floats(p.Call)), p)
	}
	return t.natural(t.floats(p.Call))
}

// translator works back from the output, so an op may take in those that made
// its arguments. Its first error is sticky.
type translator struct {
	*graph
	batched   string // an input, whose shape tells the batch's size
	values    map[*Call]value
	lastCells map[*Call]value // the second result of each LSTM
	err       error
}

func (t *translator) value(c *Call) value {
	v, done := t.values[c]
	if !done {
		v = t.translate(c)
		t.values[c] = v
	}
	return v
}

// floats is a call's result as arithmetic sees it.
func (t *translator) floats(c *Call) value {
	v := t.value(c)
	if c.Integer {
		return held(t.toFloat(t.own(v)), v.shape, v.ownOrder())
	}
	return v
}

func (t *translator) toFloat(tensor string) string {
	return t.node("Cast", []string{tensor}, intAttribute("to", float32Type))
}

// refuse records why a call has no translation, and returns a stand-in for its result.
func (t *translator) refuse(c *Call, reason string) value {
	if t.err == nil {
		t.err = fault.Inputf("its %s %s", c.Op, reason)
	}
	return result(c, "")
}

// sizes is an int64 vector.
func (t *translator) sizes(dims ...Dim) string {
	var fixed, perItem []int
	for _, d := range dims {
		fixed = append(fixed, d.Fixed)
		perItem = append(perItem, d.PerItem)
	}
	if !slices.ContainsFunc(dims, Dim.grows) {
		return t.ints(fixed...)
	}
	batch := t.node("Shape", []string{t.batched}, intAttribute("end", 1))
	return t.op("Add", t.op("Mul", batch, t.ints(perItem...)), t.ints(fixed...))
}

// size is an int64 scalar.
func (t *translator) size(d Dim) string {
	if d.grows() {
		return t.op("Squeeze", t.sizes(d))
	}
	return t.int(d.Fixed)
}
