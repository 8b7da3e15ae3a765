package onnx

import (
	"fmt"
	"slices"

	"github.com/origo/origo/engine"
)

// The limits of one build, which bound its time and its memory on the host.
const (
	maxSteps    = 1 << 20 // inputs and outputs of nodes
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
	// isForNet says that the graph is a net's own, and not one that the model is applied in.
	// Only a net can report a failed check.
	isForNet bool
	checks   []check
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
		return fmt.Errorf("%v: %w", b.node, err)
	}
	return err
}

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

// advance accounts for some inputs and outputs that are about to be built.
func (b *builder) advance(steps int) {
	b.steps += steps
	if b.steps > maxSteps {
		refuse("with its loops unrolled, the model's nodes have more than %d inputs and outputs", maxSteps)
	}
}

// spend accounts for some elements that are about to be made or read on the host.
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
	if slices.Contains(bad.words, 1) {
		refuse("%s", message)
	}
}

func (b *builder) forbidOnDevice(bad engine.Value, message string) {
	if b.isForNet {
		b.checks = append(b.checks, check{bad.Sum(), b.node, message})
	}
}
