package engine

import (
	"fmt"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/modelfile"
	"github.com/origo/origo/internal/replace"
	"github.com/origo/origo/internal/safetensors"
)

// snapshot copies some variables from the device, and fails if one is not finite.
func (s *Store) snapshot(names []string) (modelfile.Tensors, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	tensors := modelfile.Tensors{}
	for _, name := range names {
		v := s.variables[name]
		if err := v.check(); err != nil {
			return nil, err
		}
		values := make([]float32, v.Shape.Len())
		if err := read(values, v); err != nil {
			return nil, err
		}
		if v.overflowed(values) {
			return nil, fmt.Errorf("%s is not finite; a lower learning rate may help", name)
		}
		tensors[name] = safetensors.Tensor{Type: v.Type, Data: backend.Cast[uint8](values)}
	}
	return tensors, nil
}

// save writes some variables to a file, unless one is not finite.
func (s *Store) save(path string, h header, names []string) error {
	tensors, err := s.snapshot(names)
	if err != nil {
		return fmt.Errorf("after step %d, %w", h.Steps, err)
	}
	parts, err := modelfile.Encode((*modelfile.Header)(&h), tensors)
	if err != nil {
		return err
	}
	return replace.Atomically(path, parts...)
}

func readSaved(path string, readFile func(string) ([]byte, error)) (header, modelfile.Tensors, error) {
	contents, err := readFile(path)
	if err != nil {
		return header{}, nil, fault.Inputf("%w", err)
	}
	h, tensors, err := modelfile.Decode(path, contents)
	if err != nil {
		return header{}, nil, err
	}
	if h == nil {
		return header{}, nil, fault.Inputf("%s was not saved by origo: to use its weights, start a run from them (%v)", path, fault.Option("Pretrained.Path"))
	}
	return header(*h), tensors, nil
}

// load sets variables from a file's tensors, and creates those that are missing.
func (s *Store) load(tensors modelfile.Tensors) error {
	for name, t := range tensors {
		if t.DType == ir.Uint8 || t.Shape.Len() == 0 {
			return fault.Inputf("%s is %v, which no variable is", name, t.Type)
		}
		v, err := s.declare(name, t.Type, nil)
		if err == nil {
			err = write(v, t.Data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
