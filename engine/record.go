package engine

import (
	"maps"
	"slices"
	"strings"
)

// Fields are values by name.
type Fields map[string]Value

// Record makes one value of several, which [Value.Field] gives back. It is how a model
// has several inputs, targets or outputs. No op takes a record.
func Record(fields Fields) Value {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if fields[name].node != nil {
			return fields[name].graph.newRecord(maps.Clone(fields))
		}
	}
	return Value{}
}

func (g *Graph) newRecord(fields Fields) Value { return Value{&node{graph: g, fields: fields}} }

// bundle is a record of several inputs, or the only one itself, which then answers to its name too.
func (g *Graph) bundle(inputs Fields) Value {
	if len(inputs) == 1 {
		for _, only := range inputs {
			only.fields = inputs
			return only
		}
	}
	return g.newRecord(inputs)
}

// Field is one of a record's values. The only input or target of a set counts as a record of itself.
func (x Value) Field(name string) Value {
	if x.node == nil || x.fields == nil {
		return x.Graph().Errorf("Field %q: %v is not a record", name, x)
	}
	v, ok := x.fields[name]
	if !ok {
		return x.graph.Errorf("there is no field %q: use one of %s", name, x.fieldNames())
	}
	return v
}

func (x Value) isRecord() bool { return x.node != nil && x.fields != nil && !x.valid() }

func (x Value) fieldNames() string { return strings.Join(slices.Sorted(maps.Keys(x.fields)), ", ") }

// outputs names the results of a function: a record's fields, or else the prediction.
func (x Value) outputs() Fields {
	if x.isRecord() {
		return x.fields
	}
	return Fields{prediction: x}
}

// Named labels a hidden value, and returns it. If it leads to a result of one of a model's
// functions, [Net.Call] can give it by that name. Of two values with one name, the later counts.
func (x Value) Named(name string) Value {
	if g := x.Graph(); g.accepts("Named", x) {
		g.labels[name] = x
	}
	return x
}
