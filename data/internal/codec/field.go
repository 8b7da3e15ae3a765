package codec

import (
	"slices"

	"gorgonia.org/tensor"
)

// The names of the fields of a set that has no names of its own.
const (
	InputsField  = "inputs"
	TargetsField = "targets"
)

// A Field describes one of the arrays that make up an item.
type Field struct {
	Name string `json:"name"`
	// DType is "uint8", "int32" or "float32". A model sees uint8 as float32 in [0,1].
	DType string `json:"dtype"`
	// Shape is that of one item, and is empty for a single number.
	Shape []int `json:"shape,omitempty"`
	// Target marks what a model is to predict. Every other field is an input.
	Target bool `json:"target,omitempty"`
	// Classes, if set, names each number that an int32 field may hold.
	Classes []string `json:"classes,omitempty"`
}

// FieldOf describes an array of items as an input.
func FieldOf(name string, items *tensor.Dense) Field {
	field := Field{Name: name, DType: items.Dtype().String()}
	if items.Dims() > 0 {
		field.Shape = slices.Clone(items.Shape()[1:])
	}
	return field
}
