package onnx

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/origo/origo/engine"
)

// maxLiteralElements is the size from which a constant is a variable, so that programs share it.
const maxLiteralElements = 4096

// maxVariables bounds a model's variables, each of which takes a page of memory at least.
const maxVariables = 1 << 15

// chooseVariables decides which constants live in a store, and which of those are trained.
func chooseVariables(symbols []*symbol) (variables []*constant) {
	uses := map[string]int{}
	for _, s := range symbols {
		c := s.constant
		if c == nil || s.decides || sizeOf(c.shape) == 0 {
			continue
		}
		// Exporters also store the numbers of a formula as initializers, but those have no axes.
		isWeight := c.isInitializer && c.dtype.isFloat && len(c.shape) > 0
		if !isWeight && sizeOf(c.shape) <= maxLiteralElements {
			continue
		}
		c.isTrainable = isWeight && !isStatistic(s)
		// Two subgraphs may each have their own array of one name.
		for c.variable = c.name; uses[c.variable] > 0; {
			uses[c.name]++
			c.variable = fmt.Sprint(c.name, "#", uses[c.name])
		}
		uses[c.variable]++
		variables = append(variables, c)
	}
	if len(variables) > maxVariables {
		refuse("the model has more than %d arrays of weights", maxVariables)
	}
	return variables
}

// isStatistic reports whether a symbol is the running mean or variance of a batch norm.
func isStatistic(s *symbol) bool {
	return slices.ContainsFunc(s.readers, func(n *node) bool {
		return n.GetOpType() == "BatchNormalization" && (n.input(3) == s || n.input(4) == s)
	})
}

// constant is known on the host, or is a variable that is created if the store lacks it.
func (b *builder) constant(c *constant) *value {
	if c.variable == "" {
		words := make([]word, b.spend(sizeOf(c.shape)))
		return b.known(c.dtype, c.shape, readInto(words, c, func(w word) word { return w }))
	}
	if c.dtype.isInteger() {
		return b.fromDevice(c.dtype, b.integerVariable(c), nil)
	}
	declare := b.g.State
	if c.isTrainable {
		declare = b.g.Param
	}
	// The store must finish creating the variable, so a refusal waits until it has.
	var err error
	v := declare(c.variable, func(_ *rand.Rand, values []float32) {
		err = attempt(func() { readInto(values, c, c.dtype.float32Of) })
	}, c.shape...)
	b.removeIfFailed(c, err)
	return b.fromDevice(c.dtype, v, nil)
}

func (b *builder) integerVariable(c *constant) engine.Value {
	isNew := b.g.Store().Shape(c.variable) == nil
	v := b.g.StateInt(c.variable, c.shape...)
	b.stopOnError()
	if isNew {
		values := make([]int32, sizeOf(c.shape))
		b.removeIfFailed(c, attempt(func() { readInto(values, c, int32Of) }))
		b.removeIfFailed(c, b.g.Store().SetInt(c.variable, values))
	}
	return v
}

func (b *builder) removeIfFailed(c *constant, err error) {
	if err != nil {
		b.g.Store().Remove(c.variable)
		refuse("the tensor %q: %w", c.name, err)
	}
}
