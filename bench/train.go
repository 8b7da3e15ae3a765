package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/fault"
)

// Train times a step of each of a model's phases, and gives a result for each in the order that they ran.
// Of training it uses Seed, Pretrained, Validation and Refit. It writes no files.
//
// A phase runs for as long as it takes to time, whatever its own length. Its [engine.Phase.Then] follows,
// unless every phase has been timed. So a phase that comes round again is timed in its first round,
// and one that is never chosen has no result. Validation serves those choices alone, and is not timed.
//
// GFLOPS counts the matmuls, convolutions, attention and recurrences of the compiled step.
func Train(ctx context.Context, d *device.Device, model engine.Model, set *data.Set, training engine.Options, opts Options) ([]Result, error) {
	if opts.Batch != 0 || opts.Odd {
		return nil, fault.Inputf("a model's phases have their own sizes, so Train takes neither of the options Batch and Odd")
	}
	model.Phases = slices.Clone(model.Phases)
	for i := range model.Phases {
		phase := &model.Phases[i]
		// The loop tells its hooks which phase it is in by name alone.
		if phase.Name != "" && slices.ContainsFunc(model.Phases[:i], func(p engine.Phase) bool { return p.Name == phase.Name }) {
			phase.Name = fmt.Sprintf("%s (phase %d)", phase.Name, i+1)
		}
		phase.Epochs = endlessEpochs
		phase.Steps = 0
		phase.Patience = 0
		phase.Monitor = ""
		if then := phase.Then; then != nil {
			phase.Then = func(ctx context.Context, p *engine.Pause) error {
				p.Validation = training.Validation
				return then(ctx, p)
			}
		}
	}
	return timePhases(ctx, d, model, set, engine.Options{Seed: training.Seed, Pretrained: training.Pretrained, Refit: training.Refit}, opts)
}

// endlessEpochs are more than are ever timed, since a step of each epoch counts.
const endlessEpochs = warmSteps + maxSteps + maxProfiledSteps + 1

// phaseTimer is the hook that times each phase once.
type phaseTimer struct {
	device  *device.Device
	name    string // of the model
	opts    Options
	watch   *stopwatch // of the phase under way
	results []Result
}

// errAllTimed ends the run without the work that follows a phase, which may take minutes.
var errAllTimed = errors.New("every phase has been timed")

// timePhases needs phases that are longer than their timing.
func timePhases(ctx context.Context, d *device.Device, model engine.Model, set *data.Set, training engine.Options, opts Options) ([]Result, error) {
	t := &phaseTimer{device: d, name: model.Name, opts: opts}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	training.Hooks = []engine.Hook{{AfterStep: func(_ context.Context, l *engine.Loop) error {
		err := t.afterStep(l)
		if len(t.results) == len(model.Phases) {
			stop(errAllTimed)
		}
		return err
	}}}
	net, err := engine.Train(running, d, model, set, training)
	if t.watch != nil {
		t.watch.stop()
	}
	if err == nil {
		net.Close()
	} else if !errors.Is(err, context.Canceled) || context.Cause(running) != errAllTimed {
		return nil, err
	}
	return t.results, nil
}

func (t *phaseTimer) afterStep(l *engine.Loop) error {
	if slices.ContainsFunc(t.results, func(r Result) bool { return r.Phase == l.Phase }) {
		l.EndPhase()
		return nil
	}
	if l.Step == 1 {
		t.watch = startStopwatch(t.device, t.opts)
		t.watch.team = (*backend.Handle)(t.device).Backend().Info().Team
	}
	if err := t.watch.stepped(nextCounts(l.Progress)); err != nil || t.watch.stage != finished {
		return err
	}
	t.watch.stop()
	r := t.watch.result()
	r.Case = t.name
	r.Phase = l.Phase
	t.results = append(t.results, r)
	l.EndPhase()
	return nil
}

// nextCounts leaves out an epoch's first step, which waits for the shuffle, and its last,
// whose batch may be short. Of an epoch that has no other, it takes the first.
func nextCounts(p engine.Progress) bool {
	perEpoch := (p.Steps + p.Epochs - 1) / p.Epochs
	next := p.Step%perEpoch + 1
	switch {
	case p.Step < warmSteps:
		return false
	case perEpoch <= 2:
		return next == 1
	}
	return next > 1 && next < perEpoch
}
