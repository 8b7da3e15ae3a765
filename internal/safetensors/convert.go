package safetensors

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/origo/origo/internal/ir"
)

// conversion reads one element of a type that origo does not compute in.
type conversion struct {
	size int
	read func([]byte) float32
}

var little = binary.LittleEndian

var conversions = map[string]conversion{
	"F16":  {2, func(b []byte) float32 { return fromHalf(little.Uint16(b)) }},
	"BF16": {2, func(b []byte) float32 { return math.Float32frombits(uint32(little.Uint16(b)) << 16) }},
	"F64":  {8, func(b []byte) float32 { return float32(math.Float64frombits(little.Uint64(b))) }},
	"I64":  {8, func(b []byte) float32 { return float32(int64(little.Uint64(b))) }},
	"I16":  {2, func(b []byte) float32 { return float32(int16(little.Uint16(b))) }},
	"I8":   {1, func(b []byte) float32 { return float32(int8(b[0])) }},
	"BOOL": {1, func(b []byte) float32 { return float32(b[0]) }},
}

// elementSize is 0 for a type that is not read.
func elementSize(dtype string) int {
	if own := slices.Index(dtypeNames, dtype); own >= 0 {
		return ir.DType(own).Size()
	}
	return conversions[dtype].size
}

// Convert makes a tensor of little-endian elements, whose type has its name in this format and
// can be read. It shares raw if origo has that type, and is otherwise Float32.
func Convert(dtype string, shape []int, raw []byte) Tensor {
	if own := slices.Index(dtypeNames, dtype); own >= 0 {
		return Tensor{ir.Type{DType: ir.DType(own), Shape: shape}, raw}
	}
	return Tensor{ir.Type{DType: ir.Float32, Shape: shape}, conversions[dtype].apply(raw)}
}

func (c conversion) apply(raw []byte) []byte {
	floats := make([]byte, 0, len(raw)/c.size*4)
	for element := range slices.Chunk(raw, c.size) {
		floats = little.AppendUint32(floats, math.Float32bits(c.read(element)))
	}
	return floats
}

func fromHalf(h uint16) float32 {
	sign, rest := uint32(h>>15)<<31, uint32(h&0x7FFF)<<13
	if h&0x7C00 == 0x7C00 {
		return math.Float32frombits(sign | rest | 0x7F800000)
	}
	// Scaling corrects the exponent's bias, and normalises a subnormal as it does.
	return math.Float32frombits(sign|rest) * 0x1p112
}
