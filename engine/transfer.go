package engine

import (
	"fmt"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func write[T backend.Element](v *variable, values []T) error {
	if err := v.check(); err != nil {
		return err
	}
	return v.device.Write(v.Buffer, backend.Cast[uint8](values))
}

func read[T backend.Element](values []T, v *variable) error {
	if err := v.check(); err != nil {
		return err
	}
	return v.device.Read(backend.Cast[uint8](values), v.Buffer)
}

// find looks a name up among a store's variables or a program's ports. role says which, in errors.
func (s *Store) find(variables map[string]*variable, role, name string) (*variable, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	v, ok := variables[name]
	if !ok {
		return nil, fmt.Errorf("there is no %s %q", role, name)
	}
	return v, nil
}

func getAs[T backend.Element](s *Store, variables map[string]*variable, role, name string) ([]T, error) {
	v, err := s.find(variables, role, name)
	if err != nil {
		return nil, err
	}
	switch v.DType {
	case ir.Float32:
		return readConverted[T, float32](v)
	case ir.Int32:
		return readConverted[T, int32](v)
	default:
		return readConverted[T, uint8](v)
	}
}

func readConverted[To, Stored backend.Element](v *variable) ([]To, error) {
	stored := make([]Stored, v.Shape.Len())
	if err := read(stored, v); err != nil {
		return nil, err
	}
	return convertedExactly[To](v, stored)
}

func setFrom[T backend.Element](s *Store, variables map[string]*variable, role, name string, values []T) error {
	v, err := s.find(variables, role, name)
	switch {
	case err != nil:
		return err
	case len(values) != v.Shape.Len():
		return fmt.Errorf("%s %q is %v, and cannot take %d values", role, name, v.Type, len(values))
	case v.DType == ir.Float32:
		return writeConverted[float32](v, values)
	case v.DType == ir.Int32:
		return writeConverted[int32](v, values)
	default:
		return writeConverted[uint8](v, values)
	}
}

func writeConverted[Stored, From backend.Element](v *variable, values []From) error {
	stored, err := convertedExactly[Stored](v, values)
	if err != nil {
		return err
	}
	return write(v, stored)
}

// convertedExactly converts the values of a variable, unless that would change one.
func convertedExactly[To, From backend.Element](v *variable, values []From) ([]To, error) {
	if same, ok := any(values).([]To); ok {
		return same, nil
	}
	result := converted[To](values)
	for i, value := range values {
		// Out of range, Go's conversion gives some value within it, which therefore differs.
		if float64(result[i]) != float64(value) {
			return nil, fmt.Errorf("%q is %v, and element %d is %v, which no %T equals (Get and Set are for float32, GetInt and SetInt for int32)",
				v.name, v.Type, i, value, result[i])
		}
	}
	return result, nil
}

func converted[To, From backend.Element | float64](values []From) []To {
	result := make([]To, len(values))
	for i, v := range values {
		result[i] = To(v)
	}
	return result
}
