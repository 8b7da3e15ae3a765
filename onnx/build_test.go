package onnx

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/onnxpb"
	"github.com/origo/origo/internal/testkit/testdevice"
)

// This file writes the models that the tests read.

var background = context.Background()

type (
	attribute = onnxpb.AttributeProto
	names     = []string
)

func newNode(op string, inputs names, output string, attributes ...*attribute) *onnxpb.NodeProto {
	return &onnxpb.NodeProto{OpType: &op, Input: inputs, Output: names{output}, Attribute: attributes}
}

func tensorAttribute(name string, t *onnxpb.TensorProto) *attribute {
	return &attribute{Name: &name, Type: onnxpb.AttributeProto_TENSOR.Enum(), T: t}
}

func intAttribute(name string, i int64) *attribute {
	return &attribute{Name: &name, Type: onnxpb.AttributeProto_INT.Enum(), I: &i}
}

func intsAttribute(name string, ints ...int64) *attribute {
	return &attribute{Name: &name, Type: onnxpb.AttributeProto_INTS.Enum(), Ints: ints}
}

func graphAttribute(name string, g *onnxpb.GraphProto) *attribute {
	return &attribute{Name: &name, Type: onnxpb.AttributeProto_GRAPH.Enum(), G: g}
}

func floatTensor(name string, values []float32, dims ...int64) *onnxpb.TensorProto {
	return &onnxpb.TensorProto{Name: &name, DataType: new(int32(onnxpb.TensorProto_FLOAT)), Dims: dims, FloatData: values}
}

func intTensor(name string, values []int64, dims ...int64) *onnxpb.TensorProto {
	return &onnxpb.TensorProto{Name: &name, DataType: new(int32(onnxpb.TensorProto_INT64)), Dims: dims, Int64Data: values}
}

// declared takes -1 for a dimension of any size.
func declared(name string, t onnxpb.TensorProto_DataType, dims ...int64) *onnxpb.ValueInfoProto {
	shape := new(onnxpb.TensorShapeProto)
	for _, d := range dims {
		dim := new(onnxpb.TensorShapeProto_Dimension)
		if d >= 0 {
			dim.Value = &onnxpb.TensorShapeProto_Dimension_DimValue{DimValue: d}
		}
		shape.Dim = append(shape.Dim, dim)
	}
	kind := &onnxpb.TypeProto_TensorType{TensorType: &onnxpb.TypeProto_Tensor{ElemType: new(int32(t)), Shape: shape}}
	return &onnxpb.ValueInfoProto{Name: &name, Type: &onnxpb.TypeProto{Value: kind}}
}

// newGraph takes inputs, initializers and nodes in any order. The last node gives the output.
func newGraph(parts ...proto.Message) *onnxpb.GraphProto {
	g := new(onnxpb.GraphProto)
	for _, part := range parts {
		switch part := part.(type) {
		case *onnxpb.ValueInfoProto:
			g.Input = append(g.Input, part)
		case *onnxpb.TensorProto:
			g.Initializer = append(g.Initializer, part)
		case *onnxpb.NodeProto:
			g.Node = append(g.Node, part)
			g.Output = []*onnxpb.ValueInfoProto{{Name: &part.Output[0]}}
		}
	}
	return g
}

func encode(t testing.TB, g *onnxpb.GraphProto) []byte {
	t.Helper()
	contents, err := proto.Marshal(&onnxpb.ModelProto{Graph: g, OpsetImport: []*onnxpb.OperatorSetIdProto{{Version: new(int64(18))}}})
	must(t, err)
	return contents
}

func writeFile(t testing.TB, folder, name string, contents []byte) string {
	t.Helper()
	path := filepath.Join(folder, name)
	must(t, os.WriteFile(path, contents, 0o600))
	return path
}

func save(t testing.TB, g *onnxpb.GraphProto) string {
	return writeFile(t, t.TempDir(), "model.onnx", encode(t, g))
}

func mustLoad(t testing.TB, path string) *engine.Net {
	t.Helper()
	net, err := Load(testdevice.Open(t), path)
	must(t, err)
	t.Cleanup(net.Close)
	return net
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
