// Package onnx translates a graph of the engine's public ops into an ONNX model.
package onnx

import (
	"math"
	"slices"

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
	Name          string
	Input, Output *Call
	// ChannelsFirst makes an input of [N,H,W,C] enter as [N,C,H,W].
	ChannelsFirst bool
	Metadata      map[string]string
	// Offsets, if set, make the output float64: each of an item's numbers is multiplied by Unit, and gets its offset.
	Offsets []float64
	Unit    float64
}

// Encode gives the contents of an ONNX file, whose first axes are free.
func (m Model) Encode() ([]byte, error) {
	t := &translator{graph: newGraph(), values: map[*Call]value{}, lastCells: map[*Call]value{}}
	order := natural(len(m.Input.Shape))
	if m.ChannelsFirst {
		order = nchw
	}
	t.values[m.Input] = held(inputName, m.Input.Shape, order)
	output := t.natural(t.floats(m.Output))
	if m.Offsets != nil {
		output = t.rescaled(output, m)
	}
	t.finish(output)
	if t.err != nil {
		return nil, t.err
	}
	contents := t.encode(m, pick(m.Input.Shape, order))
	if len(contents) > math.MaxInt32 {
		return nil, fault.Inputf("it takes %d bytes, and an ONNX file holds at most 2 GiB", len(contents))
	}
	return contents, nil
}

// translator works back from the output, so an op may take in those that made
// its arguments. Its first error is sticky.
type translator struct {
	*graph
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
		fixed, perItem = append(fixed, d.Fixed), append(perItem, d.PerItem)
	}
	if !slices.ContainsFunc(dims, Dim.grows) {
		return t.ints(fixed...)
	}
	batch := t.node("Shape", []string{inputName}, intAttribute("end", 1))
	return t.op("Add", t.op("Mul", batch, t.ints(perItem...)), t.ints(fixed...))
}

// size is an int64 scalar.
func (t *translator) size(d Dim) string {
	if d.grows() {
		return t.op("Squeeze", t.sizes(d))
	}
	return t.int(d.Fixed)
}
