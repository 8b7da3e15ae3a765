package onnx

import (
	"math"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/onnxpb"
)

// A dtype is one of ONNX's element types. A device holds every float, and a bool as
// 0 or 1, in float32, and every integer in int32.
type dtype struct {
	name    string
	bytes   int
	isFloat bool
	// low and high bound the other types.
	low, high int64
}

var (
	float16Type  = &dtype{name: "float16", bytes: 2, isFloat: true}
	bfloat16Type = &dtype{name: "bfloat16", bytes: 2, isFloat: true}
	float32Type  = &dtype{name: "float32", bytes: 4, isFloat: true}
	float64Type  = &dtype{name: "float64", bytes: 8, isFloat: true}
	boolType     = &dtype{name: "bool", bytes: 1, high: 1}
	int8Type     = &dtype{name: "int8", bytes: 1, low: math.MinInt8, high: math.MaxInt8}
	int16Type    = &dtype{name: "int16", bytes: 2, low: math.MinInt16, high: math.MaxInt16}
	int32Type    = &dtype{name: "int32", bytes: 4, low: math.MinInt32, high: math.MaxInt32}
	int64Type    = &dtype{name: "int64", bytes: 8, low: math.MinInt64, high: math.MaxInt64}
	uint8Type    = &dtype{name: "uint8", bytes: 1, high: math.MaxUint8}
	uint16Type   = &dtype{name: "uint16", bytes: 2, high: math.MaxUint16}
	uint32Type   = &dtype{name: "uint32", bytes: 4, high: math.MaxUint32}
	uint64Type   = &dtype{name: "uint64", bytes: 8, high: math.MaxInt64}
)

var dtypes = map[onnxpb.TensorProto_DataType]*dtype{
	onnxpb.TensorProto_FLOAT16: float16Type, onnxpb.TensorProto_BFLOAT16: bfloat16Type,
	onnxpb.TensorProto_FLOAT: float32Type, onnxpb.TensorProto_DOUBLE: float64Type, onnxpb.TensorProto_BOOL: boolType,
	onnxpb.TensorProto_INT8: int8Type, onnxpb.TensorProto_INT16: int16Type,
	onnxpb.TensorProto_INT32: int32Type, onnxpb.TensorProto_INT64: int64Type,
	onnxpb.TensorProto_UINT8: uint8Type, onnxpb.TensorProto_UINT16: uint16Type,
	onnxpb.TensorProto_UINT32: uint32Type, onnxpb.TensorProto_UINT64: uint64Type,
}

func dtypeOf(code int) *dtype {
	t := dtypes[onnxpb.TensorProto_DataType(code)]
	if t == nil {
		refuse("the element type %v is not imported", onnxpb.TensorProto_DataType(code))
	}
	return t
}

func (t *dtype) String() string { return t.name }

func (t *dtype) isInteger() bool { return !t.isFloat && t != boolType }

func (t *dtype) onDevice() engine.DType {
	if t.isInteger() {
		return engine.Int32
	}
	return engine.Float32
}

// A word is an element on the host: an int64, or the bits of a float64.
type word int64

func (w word) float() float64 { return math.Float64frombits(uint64(w)) }

func truth(holds bool) word {
	if holds {
		return 1
	}
	return 0
}

// number is the value of an element of this type.
func (t *dtype) number(w word) float64 {
	if t.isFloat {
		return w.float()
	}
	return float64(w)
}

// fromFloat converts as Cast does.
func (t *dtype) fromFloat(x float64) word {
	switch {
	case t == float64Type:
		return word(math.Float64bits(x))
	case t.isFloat:
		return word(math.Float64bits(float64(float32(x))))
	case t == boolType:
		return truth(x != 0)
	case !(math.Abs(x) < 1<<63):
		return t.fromInt(-1) // as on a device
	}
	return t.fromInt(int64(x))
}

// fromInt converts as Cast does, which drops the bits that do not fit.
func (t *dtype) fromInt(x int64) word {
	switch {
	case t.isFloat:
		return t.fromFloat(float64(x))
	case t == boolType:
		return truth(x != 0)
	case t == uint64Type && x < 0:
		refuse("a uint64 of 2^63 or more is not imported")
	case t.bytes < 8:
		x = (x-t.low)&(t.high-t.low) + t.low
	}
	return word(x)
}

// float32Of and int32Of give an element as a device holds it.
func (t *dtype) float32Of(w word) float32 {
	x := t.number(w)
	if math.IsInf(float64(float32(x)), 0) && !math.IsInf(x, 0) {
		refuse("%v is beyond float32, in which origo computes", x)
	}
	return float32(x)
}

func int32Of(w word) int32 {
	if w < math.MinInt32 || w > math.MaxInt32 {
		refuse("%d is beyond int32, in which origo computes", w)
	}
	return int32(w)
}

// clamped keeps a size or a position so small that the product of two cannot overflow.
// Anything larger is either refused later or, as the end of a slice, means the same.
func clamped(x int64) int { return int(max(-math.MaxInt32, min(x, math.MaxInt32))) }

func mapSlice[From, To any](from []From, f func(From) To) []To {
	to := make([]To, len(from))
	for i, x := range from {
		to[i] = f(x)
	}
	return to
}
