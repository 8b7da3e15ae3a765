package ratings

import (
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/internal/fault"
)

// testParts makes the test part a fifth.
const testParts = 5

// forTraining is the set whose targets are its inputs' own ratings.
func forTraining(schema codec.Schema, inputs *tensor.Dense) *codec.Set {
	set := &codec.Set{Schema: schema.Clone(), Inputs: inputs, Targets: inputs}
	if isPacked(schema) {
		items := len(schema.Symbols)
		levels := make([]float32, 0, set.Len()*items)
		for _, row := range rowsOf(inputs) {
			levels = append(levels, levelsOf(row, items)...)
		}
		set.Targets = codec.Dense(levels, set.Len(), []int{items})
	}
	return set
}

// holdOut splits off the test part, whether or not h is on.
func holdOut(name string, all *codec.Set, h codec.Holdout) (train, test *codec.Set, err error) {
	h.On = true
	return split(all, h.Seed, func(total int) (int, int, error) {
		from, to, err := h.Span(name, total, testParts)
		// The parts of ratings count from the start of the order.
		return total - to, total - from, err
	})
}

// split holds out ratings, and not users: those in a span of a seeded order, which is
// the same in both layouts. The held part predicts them from the rest.
func split(s *codec.Set, seed uint64, span func(total int) (from, to int, err error)) (rest, held *codec.Set, err error) {
	if s.Inputs == nil {
		return nil, nil, fault.Inputf("cannot hold out any of the ratings of a streamed set")
	}
	items := len(s.Symbols)
	var indices []int // among the targets
	for i, row := range rowsOf(s.Inputs) {
		for slot, level := range levelsOf(row, items) {
			if level > 0 {
				indices = append(indices, i*items+slot)
			}
		}
	}
	if len(indices) < 2 {
		return nil, nil, fault.Inputf("cannot hold out any of %d ratings", len(indices))
	}
	from, to, err := span(len(indices))
	if err != nil {
		return nil, nil, err
	}
	known := slices.Clone(s.Inputs.Materialize().(*tensor.Dense).Float32s())
	hidden := make([]float32, s.Len()*items)
	size := len(known) / s.Len()
	for _, i := range codec.Shuffled(len(indices), seed)[from:to] {
		row := indices[i] / items
		slot := indices[i] % items
		levels := levelsOf(known[row*size:][:size], items)
		hidden[indices[i]] = levels[slot]
		levels[slot] = 0
	}
	inputs := codec.Dense(known, s.Len(), s.Shape)
	held = &codec.Set{Schema: s.Clone(), Inputs: inputs, Targets: codec.Dense(hidden, s.Len(), []int{items})}
	return forTraining(s.Schema, inputs), held, nil
}
