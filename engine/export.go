package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
	"github.com/origo/origo/internal/onnx"
)

// ExportONNX writes the model's prediction as an ONNX model of opset 17, from
// "input" to "output", for batches of any size. Images enter as float32
// [N,C,H,W] in [0,1] and symbols as int64, padded with -1; the output is that of [Net.Predict],
// but targets that the schema shifts or scales are float64, in their own units.
// The metadata holds "classes" and "schema", as JSON.
func (n *Net) ExportONNX(w io.Writer) error {
	contents, err := n.encodeONNX()
	if err != nil {
		return fmt.Errorf("the model cannot be exported: %w", err)
	}
	_, err = w.Write(contents)
	return err
}

func (n *Net) encodeONNX() ([]byte, error) {
	// Replaying checks the trace, and gives the shapes that it does not record.
	var inputs, outputs sized
	for i, batch := range exportBatches {
		g := n.store.Graph()
		defer func() { (&Program{ports: g.ports}).Close() }()
		f, sizes := n.header.predict(), modelfile.Sizes{Batch: batch}
		fed := g.feed(f.Inputs, sizes)
		inputs[i], outputs[i] = fed[f.Inputs[0].Name], g.replay(f, fed, sizes)[n.header.mainOutput()]
		if !g.accepts("the prediction", outputs[i]) {
			return nil, g.err
		}
	}
	e := &exporter{input: inputs[0], calls: map[Value]*onnx.Call{}, constants: map[*onnx.Call]Value{}}
	schema := n.header.Schema
	model := onnx.Model{
		Name: cmp.Or(n.header.Name, "model"), Input: e.describe(inputs), Output: e.describe(outputs),
		ChannelsFirst: schema.Kind == data.Images && len(inputs[0].shape()) == 4,
	}
	if e.nonlinear {
		return nil, fault.Inputf("it does not treat each item alone: an array grows faster than the batch")
	}
	if n.header.is(Regress) && schema.TargetScales != nil {
		model.Offsets = schema.TargetScales.Decode(make([]float32, outputs[0].shape()[1:].Len()))
		model.Unit = schema.TargetScales.Unit()
	}
	if err := e.evaluate(model.Output); err != nil {
		return nil, err
	}
	schemaText, err := json.Marshal(schema)
	if err != nil {
		return nil, err
	}
	classes, err := json.Marshal(append([]string{}, schema.Classes...))
	if err != nil {
		return nil, err
	}
	model.Metadata = map[string]string{"schema": string(schemaText), "classes": string(classes)}
	return model.Encode()
}

// Two batch sizes show how a number grows with the batch, and the third checks it.
var exportBatches = [...]int{2, 3, 4}

// sized is one value of a prediction, for each of exportBatches.
type sized [len(exportBatches)]Value

// exporter describes a prediction to package onnx. Whatever depends on variables
// alone becomes a constant.
type exporter struct {
	input     Value
	calls     map[Value]*onnx.Call
	constants map[*onnx.Call]Value
	nonlinear bool
}

func (e *exporter) describe(all sized) *onnx.Call {
	v := all[0]
	if c, ok := e.calls[v]; ok {
		return c
	}
	c := &onnx.Call{Op: onnx.Input, Shape: e.dims(all, Value.Shape), Integer: v.DType() == Int32}
	e.calls[v] = c
	if v == e.input {
		return c
	}
	c.Op, c.Name, c.Floats = v.call.Op, v.call.Name, v.call.Floats
	c.Elementwise = operations[c.Op].onnx
	c.Ints = e.dims(all, func(v Value) []int { return v.call.Ints })
	varies := c.Op == "Uniform" || slices.ContainsFunc(c.Ints, func(d onnx.Dim) bool { return d.PerItem != 0 })
	for i := range v.args {
		arg := e.describe(sized{all[0].operands()[i], all[1].operands()[i], all[2].operands()[i]})
		c.Args, varies = append(c.Args, arg), varies || arg.Op != onnx.Constant
	}
	if !varies {
		c.Op, e.constants[c] = onnx.Constant, v
	}
	return c
}

func (e *exporter) dims(all sized, numbers func(Value) []int) []onnx.Dim {
	var dims []onnx.Dim
	first, second, third := numbers(all[0]), numbers(all[1]), numbers(all[2])
	for i := range first {
		growth := second[i] - first[i]
		dims = append(dims, onnx.Dim{Fixed: first[i] - exportBatches[0]*growth, PerItem: growth})
		e.nonlinear = e.nonlinear || third[i] != second[i]+growth
	}
	return dims
}

// evaluate fills in the constants that the rest of the prediction reads.
func (e *exporter) evaluate(output *onnx.Call) error {
	read := map[*onnx.Call]bool{output: true}
	for _, c := range e.calls {
		for _, arg := range c.Args {
			read[arg] = read[arg] || c.Op != onnx.Constant
		}
	}
	g := e.input.graph
	var wanted []*onnx.Call
	for c, v := range e.constants {
		if read[c] {
			g.Output(strconv.Itoa(len(wanted)), v)
			wanted = append(wanted, c)
		}
	}
	p, err := g.Compile()
	if err != nil {
		return err
	}
	defer p.Close()
	err = p.Run()
	for i := 0; err == nil && i < len(wanted); i++ {
		if c := wanted[i]; c.Integer {
			c.Integers, err = p.GetInt(strconv.Itoa(i))
		} else {
			c.Values, err = p.Get(strconv.Itoa(i))
		}
	}
	return err
}
