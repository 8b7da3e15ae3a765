package onnx

import (
	"strings"

	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/onnxpb"
)

// An Outline is what a file declares, whether or not its model can be imported.
type Outline struct {
	Producer string
	// Opset is 0 if the file gives none for the standard ops.
	Opset           int
	Inputs, Outputs []Port
	// Nodes are those of the main graph, in the file's order, without its constants.
	Nodes []Node
	// Initializers are the main graph's stored arrays, by name.
	Initializers map[string]Initializer
	// Parameters counts the numbers in the trained ones, and in those of subgraphs.
	Parameters int
	// Constants counts those in the other arrays that an imported model keeps in its store.
	Constants int
	// Refusal is the error that [Open] gives, or nil.
	Refusal error
}

// An Initializer is an array that a file stores.
type Initializer struct {
	Shape []int
	// Parameters is its size if training would change it, and otherwise 0.
	// Of a model that is refused, every array of floats with an axis counts.
	Parameters int
}

// ReadOutline fails only if a file is not an ONNX model at all. It reads no external data.
func ReadOutline(path string) (Outline, error) {
	proto, err := readFile(path)
	if err != nil {
		return Outline{}, err
	}
	g := proto.GetGraph()
	if g == nil {
		return Outline{}, fault.Inputf("%s: is not an ONNX model: it has no graph", path)
	}
	o := outlineOf(g)
	o.Producer = strings.TrimSpace(proto.GetProducerName() + " " + proto.GetProducerVersion())
	o.Opset = clamped(declaredOpset(proto))
	m, err := newModel(path, proto)
	o.Refusal = err
	if err == nil {
		o.countTrained(m)
	}
	return o, nil
}

func outlineOf(g *onnxpb.GraphProto) Outline {
	o := Outline{Initializers: map[string]Initializer{}}
	for _, t := range g.GetInitializer() {
		array := initializerOf(t)
		o.Initializers[t.GetName()] = array
		o.Parameters += array.Parameters
	}
	for _, input := range g.GetInput() {
		if _, isStored := o.Initializers[input.GetName()]; !isStored {
			o.Inputs = append(o.Inputs, declaredPort(input.GetName(), input.GetType()))
		}
	}
	for _, output := range g.GetOutput() {
		o.Outputs = append(o.Outputs, declaredPort(output.GetName(), output.GetType()))
	}
	for _, n := range g.GetNode() {
		if n.GetOpType() != "Constant" {
			o.Nodes = append(o.Nodes, Node{opName(n), n.GetName(), n.GetInput(), n.GetOutput()})
		}
	}
	return o
}

func initializerOf(t *onnxpb.TensorProto) Initializer {
	array := Initializer{Shape: []int{}}
	for _, size := range t.GetDims() {
		array.Shape = append(array.Shape, clamped(size))
	}
	dtype := dtypes[onnxpb.TensorProto_DataType(t.GetDataType())]
	if dtype != nil && dtype.isFloat && len(array.Shape) > 0 {
		// A shape that is refused counts for nothing.
		_ = attempt(func() { array.Parameters = sizeOf(array.Shape) })
	}
	return array
}

// countTrained replaces the estimates with what the importer has decided.
func (o *Outline) countTrained(m *Model) {
	o.Parameters = 0
	trained := map[string]bool{}
	for _, weight := range m.weights {
		trained[weight.name] = trained[weight.name] || weight.isTrainable
		if weight.isTrainable {
			o.Parameters += sizeOf(weight.shape)
		} else {
			o.Constants += sizeOf(weight.shape)
		}
	}
	for name, array := range o.Initializers {
		if !trained[name] {
			o.Initializers[name] = Initializer{Shape: array.Shape}
		}
	}
}

// declaredPort takes any type, and checks nothing.
func declaredPort(name string, t *onnxpb.TypeProto) Port {
	declared := t.GetTensorType()
	code := onnxpb.TensorProto_DataType(declared.GetElemType())
	p := Port{Name: name, Type: strings.ToLower(code.String())}
	if dtype := dtypes[code]; dtype != nil {
		p.Type = dtype.name
	}
	if declared.GetShape() == nil {
		return p
	}
	p.Shape = []int{}
	for _, dim := range declared.GetShape().GetDim() {
		size := -1
		if _, isFixed := dim.GetValue().(*onnxpb.TensorShapeProto_Dimension_DimValue); isFixed {
			size = max(-1, clamped(dim.GetDimValue()))
		}
		p.Shape = append(p.Shape, size)
		p.DimNames = append(p.DimNames, dim.GetDimParam())
	}
	return p
}
