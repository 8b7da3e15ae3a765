package engine

import (
	"cmp"
	"context"

	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/report"
)

// A Hook is code that [Train] calls as it goes. Any of its functions may be nil. An
// error from one fails the run. Their context does not end with Train's, since an
// interrupt waits for them. In a [device.Team], each rank calls its own, and one's error fails all.
type Hook struct {
	// AfterStep is called once each step has been started. It waits for the device only if it uses the net.
	AfterStep func(context.Context, *Loop) error
	// AfterEpoch follows the AfterStep of an epoch's last step, with [Progress.Metrics].
	AfterEpoch func(context.Context, *Loop) error
	// AfterPhase sees the weights that the phase keeps, after its [Phase.Then].
	AfterPhase func(context.Context, *Loop) error

	// onState is told that the run has resumed, or how it has ended.
	onState func(context.Context, *Loop, report.State) error
}

// Progress is the state of a run.
type Progress struct {
	Phase         string
	Epoch, Epochs int // of the phase, from 1
	Step, Steps   int // of the phase, from 1
	Batch         int // items in a full step
	// Metrics is set at the end of an epoch. It holds the means of what the phase
	// reports, and the model's measures with the prefix "validation_".
	Metrics map[string]float64
	// Running is brought up to date about five times a second, when the host waits for the device in any case.
	Running RunningMean
}

// RunningMean is the mean, over the epoch so far, of the value that tells most among
// those that a phase reports. Name is "" if none of them is better lower or higher.
type RunningMean struct {
	Name string
	Mean float64
}

// Loop is a run as a [Hook] sees it. It is valid until the hook returns.
type Loop struct {
	Progress

	trainer  *trainer
	bookmark *bookmark // of the store, once the present hook has asked for the net
}

// Net is the model as it stands. Evaluating it, predicting and reading its weights do not change the
// result of training: afterwards the random clock is put back, and any variable that the hook created is freed.
func (l *Loop) Net() *Net {
	if l.bookmark == nil {
		l.bookmark = l.trainer.net.store.bookmark()
	}
	return l.trainer.net
}

// Stop ends the run after this step, on every rank. Train saves a checkpoint and the model, and returns
// the net with no error. No later phase runs, nor this one's Then. [Options.Resume] carries on from here.
// With [Phase.Patience], the saved model has the weights of the best epoch.
func (l *Loop) Stop() { l.trainer.isStopping = true }

// EndPhase makes this step the phase's last, on every rank, as early stopping does.
// The run goes on to what follows. In AfterPhase it does nothing.
func (l *Loop) EndPhase() { l.trainer.Ended = true }

// installHooks puts the engine's own first, so that the user's see their work.
func (t *trainer) installHooks(ctx context.Context) {
	t.loop.trainer = t
	t.hookContext = context.WithoutCancel(ctx)
	t.hooks = []Hook{earlyStopping}
	if t.folder != nil {
		t.hooks = append(t.hooks, historyLog, tensorBoard, reportPage)
	}
	if show := t.opts.Progress; show != nil {
		t.hooks = append(t.hooks, Hook{AfterStep: func(_ context.Context, l *Loop) error {
			show(l.Progress)
			return nil
		}})
	}
	t.hooks = append(t.hooks, t.opts.Hooks...)
}

// callHook runs one function of a hook, if it has it.
func (t *trainer) callHook(f func(context.Context, *Loop) error) error {
	if f == nil {
		return nil
	}
	err := f(t.hookContext, &t.loop)
	if mark := t.loop.bookmark; mark != nil {
		t.loop.bookmark = nil
		err = cmp.Or(err, t.net.checkNoneNew(mark), mark.restore())
	}
	return err
}

// checkNoneNew refuses a function that a hook has defined on a variable that is about to be freed.
func (n *Net) checkNoneNew(mark *bookmark) error {
	for _, name := range n.variables() {
		if mark.variables[name] == nil && n.store.variables[name] != nil {
			return fault.Inputf("a hook has added the variable %q to the model, and its variables do not outlive it: use Model.Functions", name)
		}
	}
	return nil
}

func (t *trainer) callStepHooks(endsEpoch bool) error {
	for _, hook := range t.hooks {
		err := t.callHook(hook.AfterStep)
		if err == nil && endsEpoch {
			err = t.callHook(hook.AfterEpoch)
		}
		if err != nil {
			return err
		}
		if t.Ended {
			t.loop.Steps = t.loop.Step
		}
	}
	return nil
}

func (t *trainer) callPhaseHooks() error {
	for _, hook := range t.hooks {
		if err := t.callHook(hook.AfterPhase); err != nil {
			return err
		}
	}
	return nil
}

func (t *trainer) announce(state report.State) error {
	for _, hook := range t.hooks {
		if hook.onState == nil {
			continue
		}
		if err := t.callHook(func(ctx context.Context, l *Loop) error { return hook.onState(ctx, l, state) }); err != nil {
			return err
		}
	}
	return nil
}
