package onnx

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
)

// Load opens an ONNX file as a net, whose function "predict" takes and gives arrays by ONNX's
// names, layouts and types: see [engine.Net.Call]. It can give any inner value too.
//
// An input of floats may be float32 or float64, and one of integers or bools any type of those
// that holds the same values. Outputs of float16 and bfloat16 come as float32.
//
// The net knows nothing of its data, so it cannot be evaluated, saved or exported.
func Load(d *device.Device, path string) (*engine.Net, error) {
	m, err := Open(path)
	if err != nil {
		return nil, err
	}
	return m.load(d)
}

// load leaves the model without its weights, which the net's store then has.
func (m *Model) load(d *device.Device) (*engine.Net, error) {
	store := engine.NewStore(d, 0)
	b := &builder{model: m, g: store.Graph()}
	err := b.attempt(func() {
		for _, weight := range m.weights {
			b.constant(weight)
			weight.proto.Reset()
		}
	})
	if err != nil {
		store.Close()
		return nil, fmt.Errorf("%s: %w", m.path, err)
	}
	name := filepath.Base(m.path)
	return engine.NewImported(strings.TrimSuffix(name, filepath.Ext(name)), store, specializer{m}), nil
}

// specializer builds a model's prediction for each kind of input.
type specializer struct{ *Model }

func (m specializer) Signature() engine.Signature {
	s := engine.Signature{Inputs: map[string]engine.Port{}, Outputs: m.Outputs()}
	for i, p := range m.inputs {
		port := engine.Port{DType: engine.Int32, Shape: slices.Clone(p.Shape)}
		if m.graph.inputs[i].dtype().isFloat {
			port.DType = engine.Float32
		}
		for axis, d := range port.Shape {
			if d < 0 && axis > 0 {
				port.Shape[axis] = engine.Length
			}
		}
		s.Inputs[p.Name] = port
	}
	hidden := maps.Clone(m.graph.symbols)
	maps.DeleteFunc(hidden, func(_ string, s *symbol) bool { return s.producer == nil })
	for _, name := range s.Outputs {
		delete(hidden, name)
	}
	s.Hidden = slices.Sorted(maps.Keys(hidden))
	return s
}

// Key checks the inputs, and lists their shapes and the values of those that decide shapes.
func (m specializer) Key(inputs data.Fields) (string, error) {
	var key strings.Builder
	err := attempt(func() {
		given := slices.Sorted(maps.Keys(inputs))
		if !slices.Equal(given, slices.Sorted(slices.Values(m.inputNames()))) {
			refuse("the model takes the inputs %q, not %q", m.inputNames(), given)
		}
		for i, p := range m.inputs {
			a := newArgument(p, m.graph.inputs[i].dtype(), inputs[p.Name])
			fmt.Fprint(&key, a.shape)
			if p.DecidesShapes {
				fmt.Fprint(&key, a.words())
			}
		}
	})
	return key.String(), err
}
