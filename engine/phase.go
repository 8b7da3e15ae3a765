package engine

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// Phase is one stretch of training with one learning rule.
type Phase struct {
	Name string
	// Epochs is the number of passes over the data; 0 means 1. Steps, if set,
	// gives the length instead.
	Epochs, Steps int
	// Batch is the number of items in a step; 0 means 100. An epoch's last batch may be short.
	Batch int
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
	phase           Phase
	count           int // items
	perEpoch, steps int
	groups          []group
	// steppers run each group's full batches, and then the short one if there is one.
	steppers []*stepper
	watch    watch
}

func (t *trainer) newPhaseRun(phase Phase) (*phaseRun, error) {
	available := t.data.count
	count, batch := phase.sizes(available)
	phase.Batch = batch
	r := &phaseRun{trainer: t, phase: phase, count: count, perEpoch: (count + batch - 1) / batch, steps: int(phase.length(available))}
	groups, err := phase.Order.groups(t.data, evenlySpaced(count, available), batch)
	if err != nil {
		return nil, err
	}
	r.groups = groups
	if err := r.compileSteppers(); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (t *trainer) runPhase(ctx context.Context, phase Phase) error {
	r, err := t.newPhaseRun(phase)
	if err != nil {
		return err
	}
	defer r.close()
	if t.Step == 0 {
		t.Recalibrate = r.needsRecalibration()
	}
	// This is the earliest that a misspelt name can be told from one that is yet to be created.
	if t.Phase == len(t.model.Phases)-1 && phase.Then == nil {
		if err := t.net.checkKept(); err != nil {
			return err
		}
	}
	for t.Step < r.steps && !r.outOfPatience() {
		if err := r.runEpoch(ctx); err != nil {
			return err
		}
	}
	return t.checkpoint()
}

func (r *phaseRun) compileSteppers() error {
	batch := r.phase.Batch
	for _, g := range r.groups {
		if full := len(g.rows) / batch; full > 0 {
			if err := r.addStepper(batchShape{size: batch, fresh: batch, batches: full, widths: g.widths}); err != nil {
				return err
			}
		}
	}
	left := r.count % batch
	switch {
	case left == 0:
		return nil
	case left < minNormRows && r.steppers[0].normalises:
		return r.addStepper(batchShape{size: batch, fresh: left, batches: 1})
	default:
		return r.addStepper(batchShape{size: left, fresh: left, batches: 1, widths: r.groups[len(r.groups)-1].widths})
	}
}

func (r *phaseRun) addStepper(shape batchShape) error {
	s, err := r.newStepper(r.phase, shape)
	if err == nil {
		r.steppers = append(r.steppers, s)
	}
	return err
}

func (r *phaseRun) close() {
	for _, s := range r.steppers {
		s.program.Close()
	}
}

func (r *phaseRun) time(step int) Time {
	return Time{Epoch: step / r.perEpoch, Fraction: float64(min(step, r.steps-1)) / float64(r.steps)}
}

// runEpoch runs what is left of the current epoch.
func (r *phaseRun) runEpoch(ctx context.Context) error {
	epoch := r.Step / r.perEpoch
	first := epoch * r.perEpoch
	turns, order, err := r.deal(epoch)
	if err != nil {
		return err
	}
	batches, stop := r.prefetch(order[(r.Step-first)*r.phase.Batch:], r.phase.Batch)
	defer stop()
	for end := min(first+r.perEpoch, r.steps); r.Step < end; {
		if r.Step == 0 {
			err = r.runFirst(turns[0], batches)
		} else {
			err = turns[r.Step-first].run(batches)
		}
		if err != nil {
			return err
		}
		r.Step++
		r.net.header.Steps++
		if err := r.afterStep(ctx, epoch, r.Step == end); err != nil {
			return err
		}
	}
	return nil
}

// afterStep does what is due of checking, measuring, reporting, saving and stopping.
func (r *phaseRun) afterStep(ctx context.Context, epoch int, endsEpoch bool) (err error) {
	progress := Progress{
		Phase: r.phase.Name, Epoch: epoch + 1, Epochs: (r.steps + r.perEpoch - 1) / r.perEpoch,
		Step: r.Step, Steps: r.steps, Batch: r.phase.Batch,
	}
	if r.watch.due() || endsEpoch {
		if err := r.checkHealth(r.Step - epoch*r.perEpoch); err != nil {
			return err
		}
	}
	if endsEpoch {
		if progress.Metrics, err = r.finishEpoch(ctx, epoch); err != nil {
			return err
		}
		if r.outOfPatience() {
			progress.Steps = r.Step
		}
	}
	if r.opts.Progress != nil {
		r.opts.Progress(progress)
	}
	stopping := r.anyRank(ctx.Err() != nil)
	if stopping || r.folder != nil && time.Since(r.saved) > r.opts.CheckpointEvery {
		err = r.checkpoint()
	}
	if err == nil && stopping && r.folder != nil {
		err = r.publish(context.WithoutCancel(ctx), interrupted)
	}
	if err == nil && stopping {
		err = fmt.Errorf("stopped after step %d of %d: %w", r.Step, r.steps, cmp.Or(ctx.Err(), context.Canceled))
	}
	return err
}

// deal loads an epoch's order, which depends only on the seed and its place in the
// run. It gives the stepper of each step, and the rows of all batches in turn.
func (r *phaseRun) deal(epoch int) (turns []*stepper, order []int32, err error) {
	random, batch := rand.New(rand.NewPCG(r.opts.Seed, uint64(r.Round*len(r.model.Phases)+r.Phase)<<32|uint64(epoch))), r.phase.Batch
	var dealt []int32
	for _, g := range r.groups {
		dealt = append(dealt, r.phase.Order.arrange(g, batch, random)...)
	}
	last := r.steppers[len(r.steppers)-1]
	dealt = append(dealt, dealt[:last.size-last.fresh]...)
	for _, s := range r.steppers {
		turns = append(turns, slices.Repeat([]*stepper{s}, s.batches)...)
	}
	// The groups take turns at random, and a short batch stays last.
	random.Shuffle(r.count/batch, func(i, j int) { turns[i], turns[j] = turns[j], turns[i] })

	order = make([]int32, len(dealt))
	for _, s := range r.steppers {
		var steps []int
		for turn := range turns {
			if turns[turn] == s {
				copy(order[turn*batch:][:s.size], dealt[len(steps)*s.size:])
				steps = append(steps, epoch*r.perEpoch+turn)
			}
		}
		if err := s.load(steps, dealt[:s.batches*s.size], r.Step, r.time); err != nil {
			return nil, nil, err
		}
		dealt = dealt[s.batches*s.size:]
	}
	return turns, order, nil
}
