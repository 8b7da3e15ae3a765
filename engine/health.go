package engine

import (
	"fmt"
	"time"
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
