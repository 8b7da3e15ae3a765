package engine

import (
	"slices"

	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/modelfile"
)

// A tracer turns Go code into a function that can be saved, and replayed at any sizes.
type tracer struct {
	store *Store
	ports []modelfile.Port
	body  func(g *Graph, inputs Fields) Fields
	// batches are sizes that the function is known to meet.
	batches []int
	// maxLength bounds the dimension Length, unless it is 0.
	maxLength int
}

// A trace is a function, with two recordings whose batches differ by one.
type trace struct {
	*modelfile.Function
	smaller, larger recording
}

func (t tracer) record(sizes modelfile.Sizes) (recording, error) {
	g := t.store.Graph()
	defer g.discard()
	g.batch = sizes.Batch
	inputs := g.placeholders(t.ports, sizes)
	r := g.recordCalls(inputs, t.body(g, inputs))
	r.Inputs, r.sizes = t.ports, sizes
	return r, g.err
}

func (t tracer) hasLength() bool {
	return slices.ContainsFunc(t.ports, func(p modelfile.Port) bool { return slices.Contains(p.Shape, Length) })
}

// length is the nearest that the function allows.
func (t tracer) length(wanted int) int {
	if t.maxLength > 0 {
		return max(1, min(wanted, t.maxLength))
	}
	return wanted
}

// trace records the body at neighbouring sizes, which show how its numbers grow, and checks that at others.
func (t tracer) trace() (trace, error) {
	base := modelfile.Sizes{Batch: 2, Length: max(1, t.length(3)-1)}
	var recordings [2][2]recording
	var functions [2][2]*modelfile.Function
	for more := range 2 {
		for longer := range 2 {
			r := recordings[more][0]
			if longer == 0 || t.hasLength() {
				var err error
				r, err = t.record(modelfile.Sizes{Batch: base.Batch + more, Length: t.length(base.Length + longer)})
				if err != nil {
					return trace{}, err
				}
			}
			recordings[more][longer] = r
			functions[more][longer] = r.Function
		}
	}
	general := trace{modelfile.Generalize(base, functions), recordings[0][0], recordings[1][0]}
	for _, r := range slices.Concat(recordings[0][:], recordings[1][:]) {
		if err := general.fits(r); err != nil {
			return trace{}, err
		}
	}
	for name, label := range general.Labels {
		label.IsBatchFirst = general.isBatchFirst(label.Node)
		general.Labels[name] = label
	}
	return general, t.checkSizes(general)
}

// checkSizes looks for a branch on a size: at the smallest, at those that are
// expected, and at one that is beyond any likely threshold.
func (t tracer) checkSizes(general trace) error {
	batches := slices.Concat([]int{1, 5}, t.batches)
	slices.Sort(batches)
	var all []modelfile.Sizes
	for _, batch := range slices.Compact(batches) {
		all = append(all, modelfile.Sizes{Batch: min(batch, general.largestBatch(ir.MaxElements)), Length: t.length(1)})
	}
	if t.hasLength() {
		all = append(all, modelfile.Sizes{Batch: 2, Length: t.length(5)}, modelfile.Sizes{Batch: 1, Length: t.length(1 << 10)})
	}
	for _, sizes := range all {
		r, err := t.record(sizes)
		if err == nil {
			err = general.fits(r)
		}
		if err != nil {
			return err
		}
	}
	// A wide network's arrays may be too large at these sizes, which is no fault of its own.
	for _, batch := range []int{1 << 16, 1 << 10, 1 << 6} {
		if r, err := t.record(modelfile.Sizes{Batch: batch, Length: t.length(2)}); err == nil {
			return general.fits(r)
		}
	}
	return nil
}

func (t trace) fits(r recording) error {
	switch {
	case t.Agrees(r.Function, r.sizes):
		return nil
	case t.isOfBatchAlone() || r.sizes.Length == t.smaller.sizes.Length:
		return fault.Inputf("it does not treat each item alone: its ops depend on the batch's size, and differ for %d items and for 2", r.sizes.Batch)
	}
	return fault.Inputf("its ops must be the same at all sizes, with whole numbers that grow in step with the batch and the length, "+
		"but they differ for %d items of length %d and for 2 of length %d", r.sizes.Batch, r.sizes.Length, t.smaller.sizes.Length)
}

func (t trace) isOfBatchAlone() bool { return !tracer{ports: t.Inputs}.hasLength() }

// isBatchFirst reports whether a node's result has a row for each item.
func (t trace) isBatchFirst(node int) bool {
	smaller, larger := t.smaller.shapes[node], t.larger.shapes[node]
	return len(smaller) > 0 && len(larger) > 0 && smaller[0] == t.smaller.sizes.Batch && larger[0] == t.larger.sizes.Batch &&
		slices.Equal(smaller[1:], larger[1:])
}

// largestBatch is the most items, but at least 1, with which no array that grows has more than so many elements.
func (t trace) largestBatch(elements int) int {
	perItem := 1
	for i, shape := range t.larger.shapes {
		perItem = max(perItem, shape.Len()-t.smaller.shapes[i].Len())
	}
	return max(1, elements/perItem)
}
