package engine

import (
	"fmt"
	"maps"

	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/internal/modelfile"
)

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
