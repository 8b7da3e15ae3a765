// Package ir is the vocabulary that the engine, the compiler and the back ends
// share: array types, ops as plain data, and graphs of them.
package ir

import "fmt"

// DType is an element type.
type DType uint8

// The element types.
const (
	Float32 DType = iota
	Int32
	Uint8
	// BFloat16 stands in for Float32 inside a plan, where the compiler puts it.
	// Ops cast it to float32 as they load, and round to the nearest as they store.
	BFloat16
)

// Size is the width of one element in bytes.
func (d DType) Size() int { return [...]int{4, 4, 1, 2}[d] }

func (d DType) String() string { return [...]string{"float32", "int32", "uint8", "bfloat16"}[d] }

// MaxElements bounds every array that an op computes on, so that kernels index
// with 32 bits. Only the table of a Gather may be larger.
const MaxElements = 1<<31 - 1

// Shape lists an array's dimensions, outermost first. Arrays are dense and
// row-major, and a scalar has no dimensions.
type Shape []int

// Len is the number of elements.
func (s Shape) Len() int {
	n := 1
	for _, d := range s {
		n *= d
	}
	return n
}

// Check refuses a shape that is empty, or over MaxRank or MaxElements.
func (s Shape) Check() error {
	if len(s) > MaxRank {
		return fmt.Errorf("shape %v has more than %d axes", s, MaxRank)
	}
	length := 1
	for _, d := range s {
		if d < 1 {
			return fmt.Errorf("shape %v has an empty axis", s)
		}
		if d > MaxElements/length {
			return fmt.Errorf("shape %v has more than %d elements", s, MaxElements)
		}
		length *= d
	}
	return nil
}

// Strides gives the distance in elements between neighbours along each axis.
func (s Shape) Strides() []int {
	strides := make([]int, len(s))
	for axis := range s {
		strides[axis] = s[axis+1:].Len()
	}
	return strides
}

// Type describes an array.
type Type struct {
	DType DType
	Shape Shape
}

// Bytes is the array's size in memory.
func (t Type) Bytes() int { return t.Shape.Len() * t.DType.Size() }

func (t Type) String() string { return fmt.Sprintf("%v%v", t.DType, []int(t.Shape)) }
