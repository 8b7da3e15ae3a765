package onnx

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/origo/origo/internal/onnxpb"
)

// A version is an opset, and the IR version that came with it.
type version struct{ opset, ir int64 }

// The oldest dates from ONNX 1.12, so runtimes of many ages read it. A file has that unless an operator is newer.
var (
	oldestVersion = version{opset: 17, ir: 8}
	newOperators  = map[string]version{"Gelu": {20, 9}, "Attention": {23, 11}, "RMSNormalization": {23, 11}}
)

func (g *graph) version() version {
	needed := oldestVersion
	for _, n := range g.nodes {
		if newOperators[n.op].opset > needed.opset {
			needed = newOperators[n.op]
		}
	}
	return needed
}

const (
	float32Type = int(onnxpb.TensorProto_FLOAT)
	int64Type   = int(onnxpb.TensorProto_INT64)
	float64Type = int(onnxpb.TensorProto_DOUBLE)
)

type (
	attribute = *onnxpb.AttributeProto
	stored    = *onnxpb.TensorProto
)

func (g *graph) modelProto(m Model) *onnxpb.ModelProto {
	body := &onnxpb.GraphProto{Name: &m.Name, Initializer: g.initializers}
	for _, n := range g.nodes {
		body.Node = append(body.Node, &onnxpb.NodeProto{Input: n.inputs, Output: n.outputs, Name: &n.outputs[0], OpType: &n.op, Attribute: n.attributes})
	}
	for _, p := range m.Inputs {
		body.Input = append(body.Input, p.valueInfo())
	}
	for _, p := range m.Outputs {
		body.Output = append(body.Output, p.valueInfo())
	}
	needed := g.version()
	model := &onnxpb.ModelProto{
		IrVersion: &needed.ir, ProducerName: new("origo"), Graph: body,
		OpsetImport: []*onnxpb.OperatorSetIdProto{{Version: &needed.opset}},
	}
	for _, key := range slices.Sorted(maps.Keys(m.Metadata)) {
		model.MetadataProps = append(model.MetadataProps, &onnxpb.StringStringEntryProto{Key: &key, Value: new(m.Metadata[key])})
	}
	return model
}

func (p Port) valueInfo() *onnxpb.ValueInfoProto {
	shape := new(onnxpb.TensorShapeProto)
	for _, d := range pick(p.Call.Shape, p.order()) {
		dim := new(onnxpb.TensorShapeProto_Dimension) // left empty, it is unknown
		if d == (Dim{PerItem: 1}) {
			dim.Value = &onnxpb.TensorShapeProto_Dimension_DimParam{DimParam: "batch"}
		} else if !d.grows() {
			dim.Value = &onnxpb.TensorShapeProto_Dimension_DimValue{DimValue: int64(d.Fixed)}
		}
		shape.Dim = append(shape.Dim, dim)
	}
	tensorType := &onnxpb.TypeProto_Tensor{ElemType: new(int32(p.dataType())), Shape: shape}
	return &onnxpb.ValueInfoProto{Name: &p.Name, Type: &onnxpb.TypeProto{Value: &onnxpb.TypeProto_TensorType{TensorType: tensorType}}}
}

func floatAttribute(name string, v float64) attribute {
	return &onnxpb.AttributeProto{Name: &name, Type: onnxpb.AttributeProto_FLOAT.Enum(), F: new(float32(v))}
}

func intAttribute(name string, v int) attribute {
	return &onnxpb.AttributeProto{Name: &name, Type: onnxpb.AttributeProto_INT.Enum(), I: new(int64(v))}
}

func stringAttribute(name, v string) attribute {
	return &onnxpb.AttributeProto{Name: &name, Type: onnxpb.AttributeProto_STRING.Enum(), S: []byte(v)}
}

func intsAttribute(name string, values ...int) attribute {
	a := &onnxpb.AttributeProto{Name: &name, Type: onnxpb.AttributeProto_INTS.Enum()}
	for _, v := range values {
		a.Ints = append(a.Ints, int64(v))
	}
	return a
}

func tensorProto(dataType int, dims []Dim, elements []byte) stored {
	t := &onnxpb.TensorProto{DataType: new(int32(dataType)), RawData: elements}
	for _, d := range dims {
		t.Dims = append(t.Dims, int64(d.Fixed))
	}
	return t
}

func float32Tensor(dims []Dim, values []float32) stored {
	elements := make([]byte, 0, 4*len(values))
	for _, v := range values {
		elements = binary.LittleEndian.AppendUint32(elements, math.Float32bits(v))
	}
	return tensorProto(float32Type, dims, elements)
}

func int64Tensor[T int | int32](dims []Dim, values []T) stored {
	elements := make([]byte, 0, 8*len(values))
	for _, v := range values {
		elements = binary.LittleEndian.AppendUint64(elements, uint64(int64(v)))
	}
	return tensorProto(int64Type, dims, elements)
}

func float64Tensor(dims []Dim, values []float64) stored {
	elements := make([]byte, 0, 8*len(values))
	for _, v := range values {
		elements = binary.LittleEndian.AppendUint64(elements, math.Float64bits(v))
	}
	return tensorProto(float64Type, dims, elements)
}
