package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/origo/origo/internal/report"
)

func (r *phaseRun) progress() Progress {
	return Progress{
		Phase: r.phase.Name, Epoch: divideUp(r.Step, r.stepsPerEpoch), Epochs: divideUp(r.steps, r.stepsPerEpoch),
		Step: r.Step, Steps: r.steps, Batch: r.itemsIn(0, 1), Running: r.running.RunningMean,
	}
}

// afterStep does what is due of checking, measuring, calling hooks, saving and stopping.
func (r *phaseRun) afterStep(ctx context.Context, endsEpoch bool) error {
	r.net.header.Steps++
	r.summedSteps++
	err := r.observe(endsEpoch)
	isDue := time.Now().After(r.nextCheckpoint)
	// Most steps need only this one vote of the ranks.
	if !r.anyRank(err != nil || isDue || ctx.Err() != nil || r.Ended || r.isStopping) {
		return nil
	}
	if err := r.failTogether(ctx, err); err != nil {
		return err
	}
	r.Ended = r.anyRank(r.Ended)
	r.isStopping = r.anyRank(r.isStopping)
	isInterrupted := r.anyRank(ctx.Err() != nil)
	if r.anyRank(isDue) || isInterrupted {
		if err := r.saveProgress(ctx); err != nil {
			return err
		}
	}
	if !isInterrupted {
		return nil
	}
	if err := r.announce(report.Interrupted); err != nil {
		return err
	}
	return fmt.Errorf("stopped after step %d of %d: %w", r.Step, r.steps, cmp.Or(ctx.Err(), context.Canceled))
}

// runningMean keeps what it takes to read a [RunningMean] without allocating.
type runningMean struct {
	RunningMean
	variable string
	sum      [1]float32
}

func (r *phaseRun) readRunningMean() error {
	m := &r.running
	if m.variable == "" {
		m.Name = r.net.header.Metrics.Main(r.steppers[0].reports)
		m.variable = sumName(m.Name)
	}
	if m.Name == "" {
		return nil
	}
	if err := read(m.sum[:], r.net.store.variables[m.variable]); err != nil {
		return err
	}
	m.Mean = float64(m.sum[0]) / float64(r.itemsIn(0, r.summedSteps))
	r.loop.Running = m.RunningMean
	return nil
}

// observe is the part of afterStep that each rank does alone.
func (r *phaseRun) observe(endsEpoch bool) (err error) {
	r.loop.Progress = r.progress()
	if r.Step == 1 {
		if err := r.noteFirstLoss(); err != nil {
			return err
		}
	}
	if r.watch.due() || endsEpoch {
		if err := r.checkHealth(); err != nil {
			return err
		}
		if err := r.readRunningMean(); err != nil {
			return err
		}
	}
	if endsEpoch {
		r.loop.Metrics, err = r.finishEpoch()
		if err != nil {
			return err
		}
	}
	return r.callStepHooks(endsEpoch)
}

// saveProgress makes a checkpoint, and a point from which to search for a NaN.
func (r *phaseRun) saveProgress(ctx context.Context) error {
	if err := r.failTogether(ctx, r.checkpointIfHealthy()); err != nil {
		return err
	}
	start := time.Now()
	err := r.remember(true)
	// A copy that serves only the search must not slow a large model down.
	if r.opts.Dir == "" {
		r.nextCheckpoint = start.Add(max(r.opts.CheckpointEvery, 200*time.Since(start)))
	}
	return err
}

func (r *phaseRun) checkpointIfHealthy() error {
	if err := r.checkHealth(); err != nil {
		return err
	}
	return r.checkpoint()
}

// failTogether fails every rank if any has failed, and looks for the cause of a NaN.
func (r *phaseRun) failTogether(ctx context.Context, err error) error {
	if !r.anyRank(err != nil) {
		return nil
	}
	if err == nil {
		// The ranks look at the loss at different steps.
		err = cmp.Or(r.checkHealth(), errOtherRank)
	}
	return r.explain(ctx, err)
}
