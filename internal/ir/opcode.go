package ir

import "math"

// Opcode names a pointwise instruction.
type Opcode uint8

// The instructions. i is the element's row-major index. Those that have operands are
// defined in the table below, and work on float32 unless their names say otherwise.
const (
	Head    Opcode = iota // the op's own result at i, in an epilogue
	Load                  // element Access.At(i) of input Input, converted to float32 unless IsInt
	Const                 // Const, or ConstInt if IsInt
	Index                 // Access.At(i)
	Uniform               // a draw from [0,1): see Instr.Key

	Sqrt
	Exp
	Log
	Sigmoid
	Tanh
	Floor
	Abs
	Sin
	Cos
	Erf

	Add
	Sub
	Mul
	Div
	Pow
	Max // a NaN in a survives, and one in b does not
	Min // likewise
	Less
	Equal
	Gate
	Select // b and c may both be int32 instead

	ToInt
	IntToFloat
	AddInt // like SubInt and MulInt, it wraps around
	SubInt
	MulInt
	DivInt
	ModInt
	LessInt // like EqualInt, it gives float32
	EqualInt

	OpcodeCount
)

// definition gives an opcode's meaning in float64, which holds every float32 and every int32.
type definition struct {
	operands int
	evaluate func(a, b, c float64) float64
}

var definitions = [OpcodeCount]definition{
	Sqrt:    unary(math.Sqrt),
	Exp:     unary(math.Exp),
	Log:     unary(math.Log),
	Sigmoid: unary(func(a float64) float64 { return 1 / (1 + math.Exp(-a)) }),
	Tanh:    unary(math.Tanh),
	Floor:   unary(math.Floor),
	Abs:     unary(math.Abs),
	Sin:     unary(math.Sin),
	Cos:     unary(math.Cos),
	Erf:     unary(math.Erf),

	Add:    binary(func(a, b float64) float64 { return a + b }),
	Sub:    binary(func(a, b float64) float64 { return a - b }),
	Mul:    binary(func(a, b float64) float64 { return a * b }),
	Div:    binary(func(a, b float64) float64 { return a / b }),
	Pow:    binary(math.Pow),
	Max:    binary(func(a, b float64) float64 { return choose(b > a, b, a) }),
	Min:    binary(func(a, b float64) float64 { return choose(b < a, b, a) }),
	Less:   binary(less),
	Equal:  binary(equal),
	Gate:   binary(func(a, b float64) float64 { return choose(b > 0, a, 0) }),
	Select: {3, func(a, b, c float64) float64 { return choose(a > 0, b, c) }},

	ToInt:      unary(func(a float64) float64 { return choose(math.Abs(a) < 1<<31, math.Trunc(a), -1) }),
	IntToFloat: unary(func(a float64) float64 { return a }),
	AddInt:     wrapping(func(a, b int64) int64 { return a + b }),
	SubInt:     wrapping(func(a, b int64) int64 { return a - b }),
	MulInt:     wrapping(func(a, b int64) int64 { return a * b }),
	DivInt:     wrapping(floorDiv),
	ModInt:     wrapping(func(a, b int64) int64 { return a - b*floorDiv(a, b) }),
	LessInt:    binary(less),
	EqualInt:   binary(equal),
}

// Operands is how many of A, B and C the instruction reads.
func (o Opcode) Operands() int { return definitions[o].operands }

// Evaluate applies an opcode that has operands. It ignores those that the opcode does not read.
func (o Opcode) Evaluate(a, b, c float64) float64 { return definitions[o].evaluate(a, b, c) }

func unary(f func(a float64) float64) definition {
	return definition{1, func(a, _, _ float64) float64 { return f(a) }}
}

func binary(f func(a, b float64) float64) definition {
	return definition{2, func(a, b, _ float64) float64 { return f(a, b) }}
}

func wrapping(f func(a, b int64) int64) definition {
	return binary(func(a, b float64) float64 { return float64(int32(f(int64(a), int64(b)))) })
}

// floorDiv rounds down, and gives 0 for a divisor of 0.
func floorDiv(a, b int64) int64 {
	if b == 0 {
		return 0
	}
	return int64(math.Floor(float64(a) / float64(b)))
}

func less(a, b float64) float64  { return choose(a < b, 1, 0) }
func equal(a, b float64) float64 { return choose(a == b, 1, 0) }

func choose(condition bool, yes, no float64) float64 {
	if condition {
		return yes
	}
	return no
}
