package onnx

import (
	"math/rand/v2"

	"github.com/origo/origo/engine"
)

// The limits of one build, which bound its time and its memory on the host.
const (
	maxSteps    = 250_000
	maxDepth    = 50_000
	maxHostWork = 1 << 25 // elements
)

// A builder adds a model's ops to a graph, and computes on the host what is known already.
type builder struct {
	model *Model
	// g is nil for the ops that follow a run of the device.
	g *engine.Graph
	// node is the one being built.
	node                   *node
	steps, depth, hostWork int
	// checks is nil in a graph whose caller cannot be told of a failed one.
	checks *[]check
	// batch, if set, stands in for the batch of 1 that the model was exported with.
	batch int
}

// A check counts the elements on which an op's result would be wrong or undefined.
type check struct {
	failures engine.Value
	node     *node
	message  string
}

// attempt names the node at which work was refused.
func (b *builder) attempt(work func()) error {
	err := attempt(work)
	if err != nil && b.node != nil {
		return &nodeError{b.node, err}
	}
	return err
}

type nodeError struct {
	node *node
	err  error
}

func (e *nodeError) Error() string { return e.node.String() + ": " + e.err.Error() }
func (e *nodeError) Unwrap() error { return e.err }

// graph is the engine's graph, for an op that cannot be done on the host.
func (b *builder) graph() *engine.Graph {
	if b.g == nil || b.mustFold() {
		refuse("its result is needed on the host, where this form of it is not computed")
	}
	return b.g
}

func (b *builder) mustFold() bool { return b.node != nil && b.node.mustFold() && b.node.link == nil }

// stopOnError passes on the engine's sticky error, after which values have no shapes.
func (b *builder) stopOnError() {
	if err := b.g.Err(); err != nil {
		panic(refusal{err})
	}
}

// spend accounts for some elements that are about to be made on the host.
func (b *builder) spend(elements int) int {
	b.hostWork += elements
	if elements < 0 || b.hostWork > maxHostWork {
		refuse("the model computes more than %d elements of shapes and constants", maxHostWork)
	}
	return elements
}

// forbid has a run refused if any element of a bool is true.
func (b *builder) forbid(bad *value, message string) {
	if !bad.isKnown() {
		b.forbidOnDevice(bad.array, message)
		return
	}
	for _, w := range bad.words {
		if w != 0 {
			refuse("%s", message)
		}
	}
}

func (b *builder) forbidOnDevice(bad engine.Value, message string) {
	if b.checks != nil {
		*b.checks = append(*b.checks, check{bad.Sum(), b.node, message})
	}
}

// A scope holds the values of a graph, or of one pass through a loop's body.
type scope struct {
	*builder
	parent  *scope
	owner   *graph
	values  map[*symbol]*value
	started map[*node]bool
}

func (b *builder) newScope(g *graph, parent *scope) *scope {
	return &scope{builder: b, parent: parent, owner: g, values: map[*symbol]*value{}, started: map[*node]bool{}}
}

// evaluate builds only what a symbol needs, so a branch that is not taken costs nothing.
func (s *scope) evaluate(target *symbol) *value {
	if target == nil {
		return nil
	}
	if target.owner != s.owner {
		return s.parent.evaluate(target)
	}
	_, isDone := s.values[target]
	switch {
	case isDone:
	case target.constant != nil:
		s.values[target] = s.constant(target.constant)
	case target.producer != nil:
		s.run(target.producer)
	default:
		refuse("the input %q is not given", target.name)
	}
	if s.values[target] == nil {
		refuse("%q is an output of %v that is not imported", target.name, target.producer)
	}
	return s.values[target]
}

func (s *scope) run(n *node) {
	outer := s.node
	s.node = n
	s.steps++
	s.depth++
	switch {
	case s.started[n]:
		refuse("it depends on its own result")
	case s.steps > maxSteps || s.depth > maxDepth:
		refuse("the model has more than %d nodes with its loops unrolled, or %d in a row", maxSteps, maxDepth)
	}
	s.started[n] = true
	c := &call{scope: s, n: n, inputs: mapSlice(n.inputs, s.evaluate), outputs: make([]*value, len(n.outputs))}
	c.outputs[0] = n.build(c)
	for i, output := range n.outputs {
		s.values[output] = c.outputs[i]
	}
	s.depth--
	s.node = outer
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
