package engine

import "cmp"

// A plan is how a phase divides its items into batches, and its batches into steps.
type plan struct {
	items, batch                   int // in an epoch, and in a full batch
	batchesPerStep                 int
	batchesPerEpoch, stepsPerEpoch int
	steps                          int // of the phase, up to maxSteps
}

// plan is the phase's, on a training set of some size.
func (p Phase) plan(available int) plan {
	items, batch := p.sizes(available)
	batches := divideUp(items, batch)
	perStep := min(max(p.Accumulate, 1), batches)
	perEpoch := divideUp(batches, perStep)
	steps := cmp.Or(float64(p.Steps), float64(p.Epochs)*float64(perEpoch))
	return plan{
		items: items, batch: batch, batchesPerStep: perStep,
		batchesPerEpoch: batches, stepsPerEpoch: perEpoch, steps: int(min(steps, maxSteps)),
	}
}

// sizes gives how many of a set's items the phase uses, and how many make a full batch.
func (p Phase) sizes(available int) (items, batch int) {
	items = min(cmp.Or(p.Items, available), available)
	return items, min(p.Batch, items)
}

func divideUp(n, by int) int { return (n + by - 1) / by }

// batchesIn is the number of batches in an epoch's first steps.
func (p plan) batchesIn(steps int) int { return min(steps*p.batchesPerStep, p.batchesPerEpoch) }

// itemsIn is the number of items in the steps [from, to), which are of one epoch.
func (p plan) itemsIn(from, to int) int {
	first := from / p.stepsPerEpoch * p.stepsPerEpoch
	return min(p.batchesIn(to-first)*p.batch, p.items) - p.batchesIn(from-first)*p.batch
}

func (p plan) time(step int) Time {
	return Time{Epoch: step / p.stepsPerEpoch, Fraction: float64(min(step, p.steps-1)) / float64(p.steps)}
}
