package onnx

import (
	"maps"
	"slices"

	"github.com/origo/origo/engine"
)

// Apply adds the model to a graph. It gives the named values, which may be outputs or any
// inside the main graph, or with no name every output. Only what those need is built.
//
// Arrays have ONNX's layouts, so images are [N,C,H,W]. Integers are Int32, and bools are 0 and 1.
// A model that was exported for a batch of 1 takes any batch, if it treats each item alone.
//
// Float initializers are parameters under their own names, and are created if the store lacks
// them. While the graph is [engine.Graph.Training], batch norms use the batch's statistics and
// average them, unless they are frozen, and dropouts drop.
//
// An error is the graph's, as with any op. Unlike a net from [Load], a graph cannot
// refuse its data: an index that is out of range gives zeros, and integers wrap around at 2^31.
func (m *Model) Apply(g *engine.Graph, inputs engine.Fields, names ...string) engine.Fields {
	if len(names) == 0 {
		names = m.Outputs()
	}
	b := &builder{model: m, g: g}
	results := engine.Fields{}
	err := b.attempt(func() {
		b.stopOnError()
		s := b.newScope(m.graph, nil)
		for _, name := range slices.Sorted(maps.Keys(inputs)) {
			s.feed(name, inputs[name])
		}
		for _, name := range names {
			target := m.find(name)
			if target.isLate {
				refuse("the shape of %q depends on the data, so it cannot be part of a graph", name)
			}
			x := s.evaluate(target)
			if b.batch > 1 && x.varies && !slices.Contains(x.shape, b.batch) {
				refuse("it takes a batch of 1: %q is %v for a batch of %d", name, x, b.batch)
			}
			results[name] = x.plain()
		}
	})
	if err != nil {
		for _, name := range names {
			results[name] = g.Errorf("%s: %w", m.path, err)
		}
	}
	return results
}

func (m *Model) find(name string) *symbol {
	s := m.graph.symbols[name]
	if s == nil {
		refuse("the model has no value %q: its outputs are %q", name, m.Outputs())
	}
	return s
}

func (m *Model) inputNames() []string {
	return mapSlice(m.inputs, func(p Port) string { return p.Name })
}

// feed gives an input its value.
func (s *scope) feed(name string, array engine.Value) {
	m := s.model
	i := slices.Index(m.inputNames(), name)
	if i < 0 {
		refuse("the model has no input %q, only %q", name, m.inputNames())
	}
	p, input := m.inputs[i], m.graph.inputs[i]
	t, shape := input.dtype(), array.Shape()
	if len(p.Shape) > 0 && p.Shape[0] == 1 && len(shape) > 0 {
		s.batch = max(s.batch, shape[0])
		shape[0] = 1
	}
	switch {
	case p.DecidesShapes:
		refuse("the values of the input %q decide a shape or a branch, so the model cannot be part of a graph", name)
	case !p.admits(shape) || t != boolType && array.DType() != t.onDevice():
		refuse("the input %q is %v, and must be %v", name, array, p)
	case t == boolType:
		array = array.ToFloat32()
	}
	s.values[input] = s.fromDevice(t, array, nil)
	s.values[input].varies = true
}

// hasStandInBatch reports whether x starts with a batch that is larger than the 1 which the model's shapes have.
func (b *builder) hasStandInBatch(x *value) bool {
	return b.batch > 1 && x.varies && x.rank() > 0 && x.shape[0]%b.batch == 0
}
