package lower

import (
	"encoding/binary"
	"math/bits"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// Argument is a kernel's argument, of at most the 8 bytes that cu passes.
type Argument struct {
	// Size is that of the kernel's parameter, in bytes.
	Size int
	Bits uint64
}

// Address is where a buffer lies on the device.
func Address(b backend.Buffer) uint64 { return uint64(b.Memory) + uint64(b.Offset) }

// arrayOf is the Array of kernels/array.cuh, which is a plain pointer unless it holds bf16.
func arrayOf(b backend.Buffer) uint64 {
	if b.DType == ir.BFloat16 {
		return Address(b) | 1
	}
	return Address(b)
}

var null = word(0)

func word(bits uint64) Argument         { return Argument{8, bits} }
func integer(n int) Argument            { return Argument{4, uint64(uint32(n))} }
func pointer(b backend.Buffer) Argument { return word(arrayOf(b)) }

func pointers(arrays []backend.Buffer) []Argument {
	arguments := make([]Argument, len(arrays))
	for i, array := range arrays {
		arguments[i] = pointer(array)
	}
	return arguments
}

func words(values []uint64) []Argument {
	arguments := make([]Argument, len(values))
	for i, bits := range values {
		arguments[i] = word(bits)
	}
	return arguments
}

// divisor is the Divisor of kernels/common.cuh.
type divisor uint64

func divideBy(value int) divisor {
	shift := bits.Len(uint(value - 1))
	magic := uint32(1<<(32+shift)/uint64(value) + 1)
	return divisor(magic)<<32 | divisor(value)
}

func (d divisor) value() int { return int(uint32(d)) }

func divisorOf(value int) Argument { return word(uint64(divideBy(value))) }

// record is a type that mirrors one of the kernels'.
type record interface {
	matrixPair | pooling | depthwise | patch | lattice | norm | uint64
}

// constant puts values in device memory, and points to them.
func constant[T record](b *builder, values ...T) Argument {
	offset := roundUp(len(b.constants), 16)
	b.constants = append(b.constants, make([]byte, offset-len(b.constants))...)
	b.constants, _ = binary.Append(b.constants, binary.LittleEndian, values) // fails only for other types
	return word(b.workspace + uint64(offset))
}

// scratch is an array that lasts until the lane has no light work pending.
func (b *builder) scratch(dtype ir.DType, shape ...int) backend.Buffer {
	l := b.lane
	buffer := backend.Buffer{Memory: backend.Memory(l.scratch), Offset: l.scratchUsed, Type: ir.Type{DType: dtype, Shape: shape}}
	l.scratchUsed += roundUp(buffer.Bytes(), backend.Alignment)
	l.scratchBytes = max(l.scratchBytes, l.scratchUsed)
	return buffer
}
