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

// ExportONNX writes the model's prediction as an ONNX model, for batches of any size. Its
// opset is 17, or 20 for tanh GELU, or 23 for attention or RMS norm.
//
// Inputs and outputs have the names that [Net.Call] knows them by, with int64 for int32, and
// float32 in [0,1] for uint8. A model that names none goes from "input" to "output", which is
// that of [Net.Predict]. A set of images enters as [N,C,H,W]. Targets that the schema shifts or
// scales are float64, in their own units. The metadata holds "classes" and "schema", as JSON.
func (n *Net) ExportONNX(w io.Writer) error {
	if err := n.needRecordedCalls("exported"); err != nil {
		return err
	}
	contents, err := n.encodeONNX()
	if err != nil {
		return fmt.Errorf("the model cannot be exported: %w", err)
	}
	_, err = w.Write(contents)
	return err
}

func (n *Net) encodeONNX() ([]byte, error) {
	// Replaying checks the trace, and gives the shapes that it does not record.
	f := n.header.predict()
	var inputs, outputs [len(exportBatches)]Fields
	for i, batch := range exportBatches {
		g := n.store.Graph()
		defer func() { (&Program{ports: g.ports}).Close() }()
		sizes := modelfile.Sizes{Batch: batch}
		inputs[i] = g.feed(f.Inputs, sizes)
		outputs[i] = g.replay(f, inputs[i], sizes)
		for _, name := range outputNames(f) {
			if !g.accepts("the result "+name, outputs[i][name]) {
				return nil, g.err
			}
		}
	}
	e := &exporter{calls: map[Value]*onnx.Call{}, constants: map[*onnx.Call]Value{}}
	model := onnx.Model{Name: cmp.Or(n.header.Name, "model")}
	for _, p := range f.Inputs {
		model.Inputs = append(model.Inputs, n.header.onnxInput(p.Name, e.input(fieldOfEach(inputs, p.Name))))
	}
	for _, name := range outputNames(f) {
		model.Outputs = append(model.Outputs, n.header.onnxOutput(name, e.describe(fieldOfEach(outputs, name))))
	}
	if e.nonlinear {
		return nil, fault.Inputf("it does not treat each item alone: an array grows faster than the batch")
	}
	if err := e.evaluate(inputs[0][f.Inputs[0].Name].graph, model.Outputs); err != nil {
		return nil, err
	}
	schema := n.header.Schema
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

func (h *header) onnxInput(name string, c *onnx.Call) onnx.Port {
	p := onnx.Port{Name: name, Call: c, ChannelsFirst: h.Schema.Kind == data.Images && len(c.Shape) == 4}
	if name == modelfile.Inputs && len(h.predict().Inputs) == 1 {
		p.Name = "input"
	}
	return p
}

func (h *header) onnxOutput(name string, c *onnx.Call) onnx.Port {
	p := onnx.Port{Name: name, Call: c}
	if name == prediction && len(h.predict().Outputs) == 1 {
		p.Name = "output"
		p.AsFloat = true
	}
	scales := h.Schema.TargetScales
	if name == h.mainOutput() && h.is(Regress) && scales != nil {
		perItem := 1
		for _, d := range c.Shape[1:] {
			perItem *= d.Fixed
		}
		p.Offsets = scales.Decode(make([]float32, perItem))
		p.Unit = scales.Unit()
	}
	return p
}

// Two batch sizes show how a number grows with the batch, and the third checks it.
var exportBatches = [...]int{2, 3, 4}

// sized is one value of a prediction, for each of exportBatches.
type sized [len(exportBatches)]Value

func fieldOfEach(fields [len(exportBatches)]Fields, name string) sized {
	return sized{fields[0][name], fields[1][name], fields[2][name]}
}

// exporter describes a prediction to package onnx. Whatever depends on variables
// alone becomes a constant.
type exporter struct {
	calls     map[Value]*onnx.Call
	constants map[*onnx.Call]Value
	nonlinear bool
}

// input starts to describe a value, and is all that an input needs.
func (e *exporter) input(all sized) *onnx.Call {
	c := &onnx.Call{Op: onnx.Input, Shape: e.dims(all, Value.Shape), Integer: all[0].DType() == Int32}
	e.calls[all[0]] = c
	return c
}

// describe works back from a value, as far as those that are described already.
func (e *exporter) describe(all sized) *onnx.Call {
	v := all[0]
	if c, ok := e.calls[v]; ok {
		return c
	}
	c := e.input(all)
	c.Op = v.call.Op
	c.Name = v.call.Name
	c.Floats = v.call.Floats
	c.Elementwise = operations[c.Op].onnx
	c.Ints = e.dims(all, func(v Value) []int { return v.call.Ints })
	varies := c.Op == "Uniform" || slices.ContainsFunc(c.Ints, func(d onnx.Dim) bool { return d.PerItem != 0 })
	for i := range v.args {
		arg := e.describe(sized{all[0].operands()[i], all[1].operands()[i], all[2].operands()[i]})
		c.Args = append(c.Args, arg)
		varies = varies || arg.Op != onnx.Constant
	}
	if !varies {
		c.Op = onnx.Constant
		e.constants[c] = v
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
func (e *exporter) evaluate(g *Graph, outputs []onnx.Port) error {
	read := map[*onnx.Call]bool{}
	for _, p := range outputs {
		read[p.Call] = true
	}
	for _, c := range e.calls {
		for _, arg := range c.Args {
			read[arg] = read[arg] || c.Op != onnx.Constant
		}
	}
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
		c := wanted[i]
		if c.Integer {
			c.Integers, err = p.GetInt(strconv.Itoa(i))
		} else {
			c.Values, err = p.Get(strconv.Itoa(i))
		}
	}
	return err
}
