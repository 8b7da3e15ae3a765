package data

import (
	"context"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/internal/fault"
)

// Fields are arrays by name. Items run along the first axis of each.
type Fields map[string]*tensor.Dense

// A Field describes one of the arrays that make up an item.
type Field = codec.Field

// The names of the fields of a set that has no names of its own.
const (
	InputsField  = codec.InputsField
	TargetsField = codec.TargetsField
)

// Fields describes the set's fields in a fixed order, with the inputs first.
func (s *Set) Fields() []Field {
	if s == nil {
		return nil
	}
	var fields []Field
	switch {
	case s.Inputs != nil:
		fields = append(fields, codec.FieldOf(InputsField, s.Inputs))
	case s.stream != nil:
		fields = append(fields, Field{Name: InputsField, DType: "uint8", Shape: slices.Clone(s.Shape)})
	}
	if s.Targets != nil {
		target := codec.FieldOf(TargetsField, s.Targets)
		target.Target = true
		if target.DType == "int32" {
			target.Classes = s.Classes
		}
		fields = append(fields, target)
	}
	return fields
}

// Held returns the fields that are in memory, without copying them. The others
// are streamed, and only [Set.Read] gives them.
func (s *Set) Held() Fields {
	held := Fields{}
	if s != nil && s.Inputs != nil {
		held[InputsField] = s.Inputs
	}
	if s != nil && s.Targets != nil {
		held[TargetsField] = s.Targets
	}
	return held
}

// Read returns a copy of every field of some items, at least one, in the order
// given. It is safe for concurrent use.
func (s *Set) Read(ctx context.Context, rows []int32) (Fields, error) {
	inputs, err := s.Items(ctx, rows)
	if err != nil {
		return nil, err
	}
	fields := Fields{InputsField: inputs}
	if s.Targets == nil {
		return fields, nil
	}
	if s.Targets.Dims() == 0 || s.Targets.Shape()[0] != s.Len() {
		return nil, fault.Inputf("the set has %d inputs, but targets of shape %v", s.Len(), s.Targets.Shape())
	}
	fields[TargetsField], err = codec.Pick(s.Targets, rows)
	return fields, err
}
