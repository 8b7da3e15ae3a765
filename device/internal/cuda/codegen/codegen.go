// Package codegen writes PTX for the work that differs from model to model: pointwise
// programs, sums, copies, and the epilogues of the hand-written kernels.
//
// The text holds no address and no seed. Those are arguments, so that the driver's
// cache of compiled code serves every run of a model.
//
// Batch norm needs no kernel of its own. In each direction it is one launch of sums and one
// pass, which also takes in a shortcut and a ReLU, so it reads its input twice.
package codegen

import "github.com/origo/origo/internal/ir"

// Array is an input or a result of a Program.
type Array struct {
	Address uint64
	DType   ir.DType
	// Axes is nil for a dense array. Otherwise it says where each element lies,
	// innermost axis first, and the program must access the array whole.
	Axes []Axis
}

// Axis is one dimension of a strided array. Its stride is in elements.
type Axis struct{ Size, Stride int }

// Program is an ir.Expr bound to memory.
type Program struct {
	ir.Expr
	In, Out []Array
	// Elements is how many the program runs on.
	Elements int
}

// Code is a PTX module with one kernel.
type Code struct {
	PTX string
	// Arguments are those that the generated part of the kernel takes, 8 bytes each.
	Arguments []uint64
}

// Workspace gives out device memory that lasts as long as a kernel needs it.
type Workspace interface {
	// Scratch has undefined contents.
	Scratch(bytes int) (address uint64)
	// Table starts with the given contents, and no other kernel touches it.
	Table(words []uint64) (address uint64)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
