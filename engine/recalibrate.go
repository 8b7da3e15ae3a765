package engine

// Running statistics lag some ten steps behind the weights. A short phase ends while the
// weights still move fast, and through a deep net's layers the mismatch compounds.
const (
	shortPhaseSteps      = 100
	recalibrationBatches = 8
)

// needsRecalibration spares a run from trained weights, whose statistics come of more data than it has.
func (r *phaseRun) needsRecalibration() bool {
	return r.steps < shortPhaseSteps && r.steppers[0].normalises && r.opts.Pretrained.Path == ""
}

// recalibrate sets Predict's running averages to their means over a few batches, with the weights as they stand.
func (t *trainer) recalibrate(phase Phase) error {
	// The groups say which statistics are frozen.
	phase.Optimizer = Optimizer{Groups: phase.Optimizer.Groups}
	phase.Accumulate = 0
	phase.Rule = func(s *Step) []Update {
		s.averagingRate = s.follow(timeFunction{at: func(_ Time, step int) float64 { return 1 / float64(step+1) }})
		t.model.Predict(s.Inputs)
		return nil
	}
	t.Step = 0
	r, err := t.newPhaseRun(phase)
	if err != nil {
		return err
	}
	defer r.close()
	steppers, order, err := r.loadEpoch(0)
	if err != nil {
		return err
	}
	batches, stop := r.prefetch(order, r.batch)
	defer stop()
	for _, s := range steppers[:min(recalibrationBatches, r.items/r.batch)] {
		if err := s.run(batches); err != nil {
			return err
		}
	}
	return nil
}
