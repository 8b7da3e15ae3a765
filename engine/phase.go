package engine

import (
	"context"
)

// Phase is one stretch of training with one learning rule.
type Phase struct {
	Name string
	// Epochs is the number of passes over the data; 0 means 1. Steps, if set,
	// gives the length instead.
	Epochs, Steps int
	// Batch is the number of items that are computed at once; 0 means 100. An epoch's last batch may be short.
	Batch int
	// Accumulate, if above 1, makes a step of so many batches, each weighted by its
	// items. That takes the memory of one batch, and gives the update of one that large.
	// It keeps one more copy of the parameters. Each batch has its own batch statistics and random draws.
	Accumulate int
	// Items, if set, keeps the phase to so many training items, at even intervals.
	Items     int
	Order     Order
	Optimizer Optimizer
	// Patience, if set in the last phase, ends it after that many epochs with no
	// better result on the validation data, and keeps the best epoch's weights.
	Patience int
	// Monitor names the measure that Patience watches, in its declared direction.
	// With "" it is the loss, or else the first by name that has a direction.
	Monitor string
	// Rule describes a step, and returns the directions for the optimizer. Nil
	// means backpropagation of [Step.Loss] through Predict.
	Rule func(s *Step) []Update
	// Then, if set, runs on the host after the phase, and may choose the next. The
	// model's functions are called afresh after it, so a network can grow. It must
	// keep all that it decides in the store, where a resumed run will find it.
	Then func(context.Context, *Pause) error
}

// phaseRun is a phase in progress.
type phaseRun struct {
	*trainer
	plan
	phase  Phase
	groups []group
	// steppers run each group's full batches, and then the short one if there is one.
	steppers []*stepper
	// updater is nil unless a step has several batches.
	updater      *stepper
	accumulators map[string]accumulator

	watch watch
	// summedSteps is how many steps the epoch's sums hold.
	summedSteps int
	running     runningMean
	lastFinite  restorePoint
	// isProbed has each run of a program checked for the origin of a NaN.
	isProbed bool
}

func (t *trainer) newPhaseRun(phase Phase) (*phaseRun, error) {
	r := &phaseRun{trainer: t, plan: phase.plan(t.data.count), phase: phase}
	groups, err := phase.Order.groups(t.data, evenlySpaced(r.items, t.data.count), r.batch)
	if err != nil {
		return nil, err
	}
	r.groups = groups
	if err := r.compile(); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *phaseRun) compile() (err error) {
	r.accumulators = map[string]accumulator{}
	for _, g := range r.groups {
		if full := len(g.rows) / r.batch; full > 0 {
			if err := r.addStepper(batchShape{size: r.batch, fresh: r.batch, batches: full, widths: g.widths}); err != nil {
				return err
			}
		}
	}
	left := r.items % r.batch
	switch {
	case left == 0:
	case left < minNormRows && r.steppers[0].normalises:
		err = r.addStepper(batchShape{size: r.batch, fresh: left, batches: 1})
	default:
		err = r.addStepper(batchShape{size: left, fresh: left, batches: 1, widths: r.groups[len(r.groups)-1].widths})
	}
	if err == nil && r.batchesPerStep > 1 {
		r.updater, err = r.newUpdater()
	}
	return err
}

func (r *phaseRun) addStepper(shape batchShape) error {
	s, err := r.newStepper(shape)
	if err == nil {
		r.steppers = append(r.steppers, s)
	}
	return err
}

func (r *phaseRun) close() {
	for _, s := range r.steppers {
		s.program.Close()
	}
	if r.updater != nil {
		r.updater.program.Close()
	}
	r.steppers = nil
	r.updater = nil
}

// runPhase runs the steps that are left, unless a hook ends them, and saves a checkpoint.
func (t *trainer) runPhase(ctx context.Context, phase Phase) error {
	r, err := t.newPhaseRun(phase)
	if err != nil {
		return err
	}
	defer r.close()
	if err := r.begin(); err != nil {
		return err
	}
	afterStep := func(endsEpoch bool) (bool, error) {
		err := r.afterStep(ctx, endsEpoch)
		return r.hasStepsLeft(), err
	}
	for r.hasStepsLeft() {
		r.summedSteps = r.Step % r.stepsPerEpoch
		if err := r.runEpoch(r.steps, afterStep); err != nil {
			return err
		}
	}
	return r.failTogether(ctx, r.checkpointIfHealthy())
}

func (r *phaseRun) hasStepsLeft() bool { return r.Step < r.steps && !r.Ended && !r.isStopping }

func (r *phaseRun) begin() error {
	// This is the earliest that a misspelt name can be told from one that is yet to be created.
	if r.inLastPhase() && r.phase.Then == nil {
		if err := r.net.checkKept(); err != nil {
			return err
		}
	}
	// An older checkpoint does not record that early stopping ended its phase.
	r.Ended = r.Ended || isOutOfPatience(r.Best, r.Step/r.stepsPerEpoch, r.phase.Patience)
	r.loop.Progress = r.progress()
	if r.Step == 0 {
		r.Recalibrate = r.needsRecalibration()
		if err := r.noteFirstWeights(); err != nil {
			return err
		}
	}
	return r.remember(r.Step > 0)
}
