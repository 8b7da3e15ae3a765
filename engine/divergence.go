package engine

import (
	"fmt"
	"math"
	"slices"

	"github.com/origo/origo/engine/metric"
)

// divergenceFactor is how far a phase's loss or weights must grow for it to have failed.
// Noise in the first batch, or a loss whose terms are phased in, comes nowhere near it.
const divergenceFactor = 1e6

// noteFirstWeights and noteFirstLoss record the sizes that a phase starts from, if it reports a loss.
func (r *phaseRun) noteFirstWeights() error {
	if !slices.Contains(r.steppers[0].reports, metric.Loss) {
		return nil
	}
	_, weight, err := r.net.largestWeight()
	r.Initial.Weight = max(1, weight)
	return err
}

func (r *phaseRun) noteFirstLoss() error {
	if r.Initial.Weight == 0 {
		return nil
	}
	sum, err := r.net.store.Get(sumName(metric.Loss))
	if err == nil && !notFinite(sum[0]) {
		r.Initial.Loss = max(1, math.Abs(float64(sum[0]))/float64(r.itemsIn(0, 1)))
	}
	return err
}

// largestWeight passes over values that are not finite, which a checkpoint refuses.
func (n *Net) largestWeight() (owner string, size float64, err error) {
	for _, name := range n.variables() {
		if v := n.store.variables[name]; v == nil || !v.trainable {
			continue
		}
		values, err := n.store.Get(name)
		if err != nil {
			return "", 0, err
		}
		for _, v := range values {
			if abs := math.Abs(float64(v)); abs > size && !notFinite(v) {
				owner = name
				size = abs
			}
		}
	}
	return owner, size, nil
}

// divergence says what has exploded in the weights that a finished phase keeps, or
// is "". A spike of the loss that training recovers from does not count.
func (t *trainer) divergence() (string, error) {
	if t.Initial.Loss == 0 {
		return "", nil
	}
	for _, record := range slices.Backward(t.History) {
		// A hook has ended the phase within its first epoch.
		if record.Steps <= t.net.header.Steps-t.Step {
			break
		}
		if t.Best.Epoch > 0 && record.Epoch != t.Best.Epoch {
			continue
		}
		if loss := record.Metrics[metric.Loss]; loss > divergenceFactor*t.Initial.Loss {
			return fmt.Sprintf("the loss of epoch %d is %.3g", record.Epoch, loss), nil
		}
		break
	}
	// The loss misses the last update, and is 0 however huge the scores, if they are all right.
	// A large first loss excuses large weights, which targets in large units need.
	name, weight, err := t.net.largestWeight()
	if err != nil || weight <= divergenceFactor*max(t.Initial.Weight, t.Initial.Loss) {
		return "", err
	}
	return fmt.Sprintf("%s has reached %.3g", name, weight), nil
}
