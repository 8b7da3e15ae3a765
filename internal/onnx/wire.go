package onnx

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// These versions date from ONNX 1.12, so runtimes of many ages read them.
const (
	irVersion    = 8
	opsetVersion = 17
)

// Values of TensorProto.DataType.
const (
	float32Type = 1
	int64Type   = 7
	float64Type = 11
)

// message is an encoded protocol buffer. The fields' numbers are those of onnx.proto.
type message []byte

func (m message) int(field protowire.Number, v int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
}

func (m message) float(field protowire.Number, v float64) message {
	return protowire.AppendFixed32(protowire.AppendTag(m, field, protowire.Fixed32Type), math.Float32bits(float32(v)))
}

func (m message) strings(field protowire.Number, all ...string) message {
	for _, s := range all {
		m = protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), s)
	}
	return m
}

func (m message) messages(field protowire.Number, all ...message) message {
	for _, inner := range all {
		m = protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), inner)
	}
	return m
}

// encode writes a ModelProto.
func (g *graph) encode(m Model) message {
	const version, producer, body, opset, metadata = 1, 2, 7, 8, 14
	const opsetNumber, key, value = 2, 1, 2
	model := message{}.int(version, irVersion).strings(producer, "origo").
		messages(opset, message{}.int(opsetNumber, opsetVersion))
	for _, name := range slices.Sorted(maps.Keys(m.Metadata)) {
		model = model.messages(metadata, message{}.strings(key, name).strings(value, m.Metadata[name]))
	}
	return model.messages(body, g.graphProto(m))
}

func (g *graph) graphProto(m Model) (encoded message) {
	const nodes, name, initializers, input, output = 1, 2, 5, 11, 12
	for _, n := range g.nodes {
		encoded = encoded.messages(nodes, n.proto())
	}
	encoded = encoded.strings(name, m.Name)
	for _, p := range m.Inputs {
		encoded = encoded.messages(input, p.proto())
	}
	for _, p := range m.Outputs {
		encoded = encoded.messages(output, p.proto())
	}
	return encoded.messages(initializers, g.initializers...)
}

func (p Port) proto() message { return valueInfo(p.Name, p.dataType(), pick(p.Call.Shape, p.order())) }

func (n node) proto() message {
	const inputs, outputs, name, op, attributes = 1, 2, 3, 4, 5
	return message{}.strings(inputs, n.inputs...).strings(outputs, n.outputs...).
		strings(name, n.outputs[0]).strings(op, n.op).messages(attributes, n.attributes...)
}

func valueInfo(tensor string, dataType int, dims []Dim) message {
	const name, valueType, tensorType, elementType, shape, dim, dimValue, dimName = 1, 2, 1, 1, 2, 1, 1, 2
	var encoded message
	for _, d := range dims {
		var length message // left empty, it is unknown
		if d == (Dim{PerItem: 1}) {
			length = length.strings(dimName, "batch")
		} else if !d.grows() {
			length = length.int(dimValue, d.Fixed)
		}
		encoded = encoded.messages(dim, length)
	}
	encoded = message{}.int(elementType, dataType).messages(shape, encoded)
	return message{}.strings(name, tensor).messages(valueType, message{}.messages(tensorType, encoded))
}

func attribute(key string, attributeType int) message {
	const name, valueType = 1, 20
	return message{}.strings(name, key).int(valueType, attributeType)
}

func floatAttribute(name string, v float64) message {
	const attributeType, field = 1, 2
	return attribute(name, attributeType).float(field, v)
}

func intAttribute(name string, v int) message {
	const attributeType, field = 2, 3
	return attribute(name, attributeType).int(field, v)
}

func stringAttribute(name, v string) message {
	const attributeType, field = 3, 4
	return attribute(name, attributeType).strings(field, v)
}

func intsAttribute(name string, values ...int) message {
	const attributeType, field = 7, 8
	encoded := attribute(name, attributeType)
	for _, v := range values {
		encoded = encoded.int(field, v)
	}
	return encoded
}

func tensorProto(dataType int, dims []Dim, elements []byte) (encoded message) {
	const dim, elementType, rawData = 1, 2, 9
	for _, d := range dims {
		encoded = encoded.int(dim, d.Fixed)
	}
	return encoded.int(elementType, dataType).messages(rawData, elements)
}

func namedTensor(tensor message, text string) message {
	const name = 8
	return tensor.strings(name, text)
}

func float32Tensor(dims []Dim, values []float32) message {
	elements := make([]byte, 0, 4*len(values))
	for _, v := range values {
		elements = binary.LittleEndian.AppendUint32(elements, math.Float32bits(v))
	}
	return tensorProto(float32Type, dims, elements)
}

func int64Tensor[T int | int32](dims []Dim, values []T) message {
	elements := make([]byte, 0, 8*len(values))
	for _, v := range values {
		elements = binary.LittleEndian.AppendUint64(elements, uint64(int64(v)))
	}
	return tensorProto(int64Type, dims, elements)
}

func float64Tensor(dims []Dim, values []float64) message {
	elements := make([]byte, 0, 8*len(values))
	for _, v := range values {
		elements = binary.LittleEndian.AppendUint64(elements, math.Float64bits(v))
	}
	return tensorProto(float64Type, dims, elements)
}
