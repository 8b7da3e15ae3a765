package engine

import (
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
)

// lengthSettings are those of the last phase that may grow once a run has finished.
var lengthSettings = []string{"epochs", "steps", "patience"}

// extend lets a finished run go on, if its last phase has since been given more steps or more
// patience. It changes the saved run to match, and leaves any other difference to be refused.
func (t *trainer) extend(saved *modelfile.Run) (goesPastEnd bool, err error) {
	last := len(t.model.Phases) - 1
	now := t.model.Phases[last]
	before := now
	recipe(saved.Recipe).restore(&before)
	if saved.Recipe[phaseKey(last)] != now.Name || before.Batch != now.Batch || before.Items != now.Items || before.Accumulate != now.Accumulate {
		return false, nil
	}
	plan := now.plan(t.data.count)
	oldSteps := before.plan(t.data.count).steps
	isLonger := plan.steps > oldSteps
	if plan.steps < oldSteps || now.Patience < before.Patience || !isLonger && now.Patience == before.Patience {
		return false, nil
	}
	epochs := saved.Step / plan.stepsPerEpoch
	hasFinished := saved.Phase == last && (saved.Step >= oldSteps || saved.Ended || isOutOfPatience(saved.Best, epochs, before.Patience))
	switch {
	case !hasFinished:
		return false, fault.Inputf(
			"a run can be made longer only once it has ended with its last phase, %s: first resume an unfinished one as it was", now.Name)
	case isOutOfPatience(saved.Best, epochs, now.Patience):
		return false, fault.Inputf("it stopped early, %d epochs after its best, so more would change nothing: raise the patience above that too",
			epochs-saved.Best.Epoch)
	}
	for _, setting := range lengthSettings {
		saved.Recipe[now.key(setting)] = t.Recipe[now.key(setting)]
	}
	saved.Ended = false
	saved.Recalibrate = saved.Recalibrate && plan.steps < shortPhaseSteps
	return isLonger && saved.Step == oldSteps, nil
}

// reopenEpoch is for a run that had reached its last step, and has been made longer. If that step
// was in the middle of an epoch, it takes the epoch's record back into the sums that it came from.
func (t *trainer) reopenEpoch() error {
	plan := t.model.Phases[t.Phase].plan(t.data.count)
	steps := t.Step % plan.stepsPerEpoch
	if steps == 0 || len(t.History) == 0 {
		return nil
	}
	record := t.History[len(t.History)-1]
	t.History = t.History[:len(t.History)-1]
	if t.Best.Epoch == record.Epoch && t.Best.Metrics == nil {
		t.Best.Metrics = record.Metrics
	}
	store := t.net.store
	for name, mean := range record.Metrics {
		if store.variables[sumName(name)] == nil {
			continue
		}
		if err := store.Set(sumName(name), []float32{float32(mean * float64(plan.itemsIn(0, steps)))}); err != nil {
			return err
		}
	}
	return store.Set(healthyName, []float32{float32(plan.batchesIn(steps))})
}
