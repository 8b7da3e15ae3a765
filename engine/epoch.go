package engine

import (
	"math/rand/v2"
	"slices"
)

// runEpoch runs what is left of the current epoch, but no step from end on. After each
// it calls after, which says whether to go on.
func (r *phaseRun) runEpoch(end int, after func(endsEpoch bool) (goOn bool, err error)) error {
	epoch := r.Step / r.stepsPerEpoch
	first := epoch * r.stepsPerEpoch
	steppers, order, err := r.loadEpoch(epoch)
	if err != nil {
		return err
	}
	batches, stop := r.prefetch(order[r.batchesIn(r.Step-first)*r.batch:], r.batch)
	defer stop()
	end = min(first+r.stepsPerEpoch, end)
	for goOn := true; goOn && r.Step < end; {
		for _, s := range steppers[r.batchesIn(r.Step-first):r.batchesIn(r.Step-first+1)] {
			if err := s.run(batches); err != nil {
				return err
			}
		}
		if r.updater != nil {
			if err := r.updater.run(nil); err != nil {
				return err
			}
		}
		r.Step++
		goOn, err = after(r.Step == end)
		if err != nil {
			return err
		}
	}
	return nil
}

// loadEpoch puts an epoch's order and schedules on the device. The order depends only on the seed
// and the epoch's place in the run. It gives the stepper of each batch, and the rows of all batches.
func (r *phaseRun) loadEpoch(epoch int) (steppers []*stepper, order []int32, err error) {
	phasesRun := r.Round*len(r.model.Phases) + r.Phase
	random := rand.New(rand.NewPCG(r.opts.Seed, uint64(phasesRun)<<32|uint64(epoch)))
	var rows []int32 // stepper after stepper
	for _, g := range r.groups {
		rows = append(rows, r.phase.Order.arrange(g, r.batch, random)...)
	}
	last := r.steppers[len(r.steppers)-1]
	rows = append(rows, rows[:last.size-last.fresh]...)
	for _, s := range r.steppers {
		steppers = append(steppers, slices.Repeat([]*stepper{s}, s.batches)...)
	}
	// The groups' batches are mixed at random, and a short batch stays last.
	random.Shuffle(r.items/r.batch, func(i, j int) { steppers[i], steppers[j] = steppers[j], steppers[i] })

	first := epoch * r.stepsPerEpoch
	order = make([]int32, len(rows))
	for _, s := range r.steppers {
		var steps []int
		for batch := range steppers {
			if steppers[batch] == s {
				copy(order[batch*r.batch:][:s.size], rows[len(steps)*s.size:])
				steps = append(steps, first+batch/r.batchesPerStep)
			}
		}
		if err := s.load(steps, r.Step, r.time); err != nil {
			return nil, nil, err
		}
		if err := write(s.order, rows[:s.batches*s.size]); err != nil {
			return nil, nil, err
		}
		rows = rows[s.batches*s.size:]
	}
	if r.updater != nil {
		steps := make([]int, r.stepsPerEpoch)
		for i := range steps {
			steps[i] = first + i
		}
		err = r.updater.load(steps, r.Step, r.time)
	}
	return steppers, order, err
}
