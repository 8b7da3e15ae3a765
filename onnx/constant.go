package onnx

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"

	"github.com/origo/origo/internal/onnxpb"
)

// A constant is an array in the file: an initializer, or the value of an attribute.
type constant struct {
	name          string
	dtype         *dtype
	shape         []int
	proto         *onnxpb.TensorProto
	external      *externalData
	isInitializer bool
	// variable is its name in a store, or "" if it is known on the host.
	variable    string
	isTrainable bool
}

// newConstant checks that a tensor holds what it claims to. External data is looked for in folder.
func newConstant(name string, proto *onnxpb.TensorProto, folder string) *constant {
	c := &constant{name: name, dtype: dtypeOf(int(proto.GetDataType())), shape: mapSlice(proto.GetDims(), clamped), proto: proto}
	size := sizeOf(c.shape)
	held, _ := c.typedData()
	switch {
	case proto.GetDataLocation() == onnxpb.TensorProto_EXTERNAL:
		c.external = findExternal(name, proto, folder, int64(size)*int64(c.dtype.bytes))
	case len(proto.GetRawData()) > 0 && len(proto.GetRawData()) == size*c.dtype.bytes:
	case len(proto.GetRawData()) > 0 || held != size:
		refuse("the tensor %q is %v%v, and does not hold that many elements", name, c.dtype, c.shape)
	}
	return c
}

// typedData gives the elements of a tensor that is not raw, as the bits that a raw one would have.
func (c *constant) typedData() (count int, bits func(i int) uint64) {
	p := c.proto
	switch c.dtype {
	case float32Type:
		return len(p.GetFloatData()), func(i int) uint64 { return uint64(math.Float32bits(p.FloatData[i])) }
	case float64Type:
		return len(p.GetDoubleData()), func(i int) uint64 { return math.Float64bits(p.DoubleData[i]) }
	case int64Type:
		return len(p.GetInt64Data()), func(i int) uint64 { return uint64(p.Int64Data[i]) }
	case uint32Type, uint64Type:
		return len(p.GetUint64Data()), func(i int) uint64 { return p.Uint64Data[i] }
	}
	return len(p.GetInt32Data()), func(i int) uint64 { return uint64(p.Int32Data[i]) }
}

func rawData(raw []byte, width int) (bits func(i int) uint64) {
	switch width {
	case 1:
		return func(i int) uint64 { return uint64(raw[i]) }
	case 2:
		return func(i int) uint64 { return uint64(binary.LittleEndian.Uint16(raw[2*i:])) }
	case 4:
		return func(i int) uint64 { return uint64(binary.LittleEndian.Uint32(raw[4*i:])) }
	}
	return func(i int) uint64 { return binary.LittleEndian.Uint64(raw[8*i:]) }
}

func (t *dtype) fromBits(bits uint64) word {
	switch t {
	case float16Type:
		return t.fromFloat(float64(float16.Frombits(uint16(bits)).Float32()))
	case bfloat16Type:
		return t.fromFloat(float64(math.Float32frombits(uint32(bits) << 16)))
	case float32Type:
		return t.fromFloat(float64(math.Float32frombits(uint32(bits))))
	case float64Type:
		return word(bits)
	}
	return t.fromInt(int64(bits))
}

// readInto fills a slice of the constant's length.
func readInto[T word | float32 | int32](elements []T, c *constant, convert func(word) T) []T {
	_, bits := c.typedData()
	if c.external != nil {
		bits = rawData(c.external.read(), c.dtype.bytes)
	} else if raw := c.proto.GetRawData(); len(raw) > 0 {
		bits = rawData(raw, c.dtype.bytes)
	}
	for i := range elements {
		elements[i] = convert(c.dtype.fromBits(bits(i)))
	}
	return elements
}

// attributeTensor gives the value of a Constant node, in any of its forms.
func attributeTensor(a *onnxpb.AttributeProto) *onnxpb.TensorProto {
	floats, ints := int32(onnxpb.TensorProto_FLOAT), int32(onnxpb.TensorProto_INT64)
	switch a.GetName() {
	case "value_float":
		return &onnxpb.TensorProto{DataType: &floats, FloatData: []float32{a.GetF()}}
	case "value_floats":
		return &onnxpb.TensorProto{DataType: &floats, FloatData: a.GetFloats(), Dims: []int64{int64(len(a.GetFloats()))}}
	case "value_int":
		return &onnxpb.TensorProto{DataType: &ints, Int64Data: []int64{a.GetI()}}
	case "value_ints":
		return &onnxpb.TensorProto{DataType: &ints, Int64Data: a.GetInts(), Dims: []int64{int64(len(a.GetInts()))}}
	}
	return a.GetT()
}
