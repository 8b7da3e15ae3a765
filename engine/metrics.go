package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/internal/modelfile"
)

// watch spaces out the host's looks at the device. They should be rare, since
// each waits for the queue to drain, but they also bound how far the host runs
// ahead, and so how stale progress is and how long an interrupt takes.
type watch struct {
	every, since int // in steps
	last         time.Time
	healthy      [1]float32
}

func (w *watch) due() bool {
	w.since++
	return w.since >= w.every
}

// looked sets the next look by the speed since the last.
func (w *watch) looked() {
	const period = 200 * time.Millisecond
	elapsed := max(time.Since(w.last), time.Microsecond)
	w.every = min(2*w.every+1, int(time.Duration(w.since)*period/elapsed))
	w.since, w.last = 0, time.Now()
}

// checkHealth fails if a reported value was not finite in any of the steps that
// this epoch has run.
func (r *phaseRun) checkHealth(steps int) error {
	if err := read(r.watch.healthy[:], r.net.store.variables[healthyName]); err != nil {
		return err
	}
	r.watch.looked()
	// A float32 counts no further than 2^24.
	if healthy := int(r.watch.healthy[0]); healthy < min(steps, 1<<24) {
		return fmt.Errorf("the loss is not finite at step %d; a lower learning rate may help", r.Step-steps+healthy+1)
	}
	return r.checkWeighted()
}

// finishEpoch collects and records the epoch's metrics, and clears their sums.
func (r *phaseRun) finishEpoch(ctx context.Context, epoch int) (map[string]float64, error) {
	store, metrics := r.net.store, map[string]float64{}
	items := min(r.count, (r.Step-epoch*r.perEpoch)*r.phase.Batch)
	for _, name := range r.steppers[0].reports {
		sum, err := store.Get(sumName(name))
		if err == nil {
			err = store.Set(sumName(name), []float32{0})
		}
		if err != nil {
			return nil, err
		}
		metrics[name] = float64(sum[0]) / float64(items)
	}
	if err := store.Set(healthyName, []float32{0}); err != nil {
		return nil, err
	}
	if r.opts.Validation != nil && r.Phase == len(r.model.Phases)-1 {
		// An interrupt waits for this, so that the epoch's record is whole.
		measures, err := r.net.Evaluate(context.WithoutCancel(ctx), r.opts.Validation)
		if err != nil {
			return nil, fmt.Errorf("validation after step %d: %w", r.Step, err)
		}
		measures = withoutBaselines(measures)
		for name, v := range measures {
			metrics[metric.OfValidation+name] = v
		}
		if err := r.consider(epoch+1, measures); err != nil {
			return nil, err
		}
	}
	r.History = append(r.History, modelfile.EpochRecord{Phase: r.phase.Name, Epoch: epoch + 1, Steps: r.net.header.Steps, Metrics: metrics})
	return metrics, r.record(ctx)
}

func withoutBaselines(figures map[string]float64) map[string]float64 {
	kept := map[string]float64{}
	for name, v := range figures {
		if !metric.IsBaseline(name, figures) {
			kept[name] = v
		}
	}
	return kept
}
