package engine

import (
	"fmt"
	"maps"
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
	w.since = 0
	w.last = time.Now()
}

// checkHealth fails if a reported value was not finite in any of the steps that
// this epoch has run.
func (r *phaseRun) checkHealth() error {
	if err := read(r.watch.healthy[:], r.net.store.variables[healthyName]); err != nil {
		return err
	}
	r.watch.looked()
	if healthy := int(r.watch.healthy[0]); healthy < min(r.batchesIn(r.summedSteps), maxCountedSteps) {
		step := r.Step - r.summedSteps + healthy/r.batchesPerStep + 1
		return fmt.Errorf("the loss is not finite at step %d; a lower learning rate may help", step)
	}
	return r.checkWeighted()
}

// finishEpoch collects the epoch's metrics into the history, and clears their sums.
func (r *phaseRun) finishEpoch() (map[string]float64, error) {
	store := r.net.store
	metrics := map[string]float64{}
	for _, name := range r.steppers[0].reports {
		sum, err := store.Get(sumName(name))
		if err == nil {
			err = store.Set(sumName(name), []float32{0})
		}
		if err != nil {
			return nil, err
		}
		metrics[name] = float64(sum[0]) / float64(r.itemsIn(0, r.summedSteps))
	}
	r.summedSteps = 0
	if err := store.Set(healthyName, []float32{0}); err != nil {
		return nil, err
	}
	if r.opts.Validation != nil && r.inLastPhase() {
		// An interrupt waits for this, so that the epoch's record is whole.
		measures, err := r.net.Evaluate(r.hookContext, r.opts.Validation)
		if err != nil {
			return nil, fmt.Errorf("validation after step %d: %w", r.Step, err)
		}
		for name, v := range withoutBaselines(measures) {
			metrics[metric.OfValidation+name] = v
		}
	}
	r.History = append(r.History, modelfile.EpochRecord{Phase: r.phase.Name, Epoch: r.loop.Epoch, Steps: r.net.header.Steps, Metrics: metrics})
	// Hooks get a copy, so that they cannot change the history.
	return maps.Clone(metrics), nil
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
