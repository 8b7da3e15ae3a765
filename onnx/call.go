package onnx

import (
	"slices"

	"github.com/origo/origo/internal/onnxpb"
)

// A call is a node with the values of its inputs. Asking for a part that it lacks refuses the model.
type call struct {
	*scope
	n               *node
	inputs, outputs []*value
}

// optional is an input, or nil if it is left out.
func (c *call) optional(i int) *value {
	if i >= len(c.inputs) {
		return nil
	}
	return c.inputs[i]
}

func (c *call) input(i int) *value {
	if c.optional(i) == nil {
		refuse("its input %d is missing", i+1)
	}
	return c.inputs[i]
}

// all lists the inputs of an op that takes one or more.
func (c *call) all() []*value {
	for i := range max(1, len(c.inputs)) {
		c.input(i)
	}
	return c.inputs
}

// floats is an input that must be of floats, with one of some ranks if any are given.
func (c *call) floats(i int, ranks ...int) *value {
	x := c.input(i)
	if !x.dtype.isFloat {
		refuse("its input %d is %v, and only floats are imported there", i+1, x)
	}
	if len(ranks) > 0 && !slices.Contains(ranks, x.rank()) {
		refuse("its input %d is %v, and must have %v axes", i+1, x, ranks)
	}
	return x
}

// shaped is an input of floats that must have exactly some shape.
func (c *call) shaped(i int, shape ...int) *value {
	x := c.floats(i)
	if !slices.Equal(x.shape, shape) {
		refuse("its input %d is %v, and must have the shape %v", i+1, x, shape)
	}
	return x
}

// give sets an output, if the node has that many.
func (c *call) give(i int, v *value) {
	if i < len(c.outputs) {
		c.outputs[i] = v
	}
}

func (c *call) opset() int { return c.model.opset }

// attribute is nil if the node has none of that name.
func (c *call) attribute(name string, kind onnxpb.AttributeProto_AttributeType) *onnxpb.AttributeProto {
	for _, a := range c.n.GetAttribute() {
		if a.GetName() != name {
			continue
		}
		if a.GetType() != kind {
			refuse("its attribute %s is %v, and must be %v", name, a.GetType(), kind)
		}
		return a
	}
	return nil
}

func (c *call) has(name string) bool {
	return slices.ContainsFunc(c.n.GetAttribute(), func(a *onnxpb.AttributeProto) bool { return a.GetName() == name })
}

func (c *call) int(name string, otherwise int) int {
	if a := c.attribute(name, onnxpb.AttributeProto_INT); a != nil {
		return clamped(a.GetI())
	}
	return otherwise
}

// count is an attribute that must be there, and be positive.
func (c *call) count(name string) int {
	n := c.int(name, 0)
	if n < 1 {
		refuse("its attribute %s must be at least 1", name)
	}
	return n
}

func (c *call) flag(name string) bool { return c.int(name, 0) != 0 }

func (c *call) float(name string, otherwise float64) float64 {
	if a := c.attribute(name, onnxpb.AttributeProto_FLOAT); a != nil {
		return float64(a.GetF())
	}
	return otherwise
}

func (c *call) ints(name string) []int {
	return mapSlice(c.attribute(name, onnxpb.AttributeProto_INTS).GetInts(), clamped)
}

// choice is an attribute that must be one of some words, of which the first is its default.
func (c *call) choice(name string, words ...string) string {
	a := c.attribute(name, onnxpb.AttributeProto_STRING)
	if a == nil {
		return words[0]
	}
	if !slices.Contains(words, string(a.GetS())) {
		refuse("its %s is %.40q, and only %q are imported", name, a.GetS(), words)
	}
	return string(a.GetS())
}

// list is a list of integers that later opsets moved from an attribute to an input. It is empty if it is in neither.
func (c *call) list(name string, input int) []int {
	if x := c.optional(input); x != nil {
		return x.ints()
	}
	return c.ints(name)
}

// setting is a number that later opsets moved from an attribute to an input.
func (c *call) setting(name string, input int, otherwise float64) float64 {
	if x := c.optional(input); x != nil {
		return x.number()
	}
	return c.float(name, otherwise)
}
