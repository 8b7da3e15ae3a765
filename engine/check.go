package engine

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/origo/origo/internal/fault"
)

// complete checks the model, and returns it with its defaults filled in.
func (m Model) complete(items int) (Model, error) {
	if m.Predict == nil || len(m.Phases) == 0 {
		return m, fault.Inputf("a model needs a Predict function and at least one phase")
	}
	m.Phases = slices.Clone(m.Phases)
	var steps float64
	for i := range m.Phases {
		p := &m.Phases[i]
		p.Name = cmp.Or(p.Name, fmt.Sprintf("phase %d", i+1))
		p.Epochs = cmp.Or(p.Epochs, 1)
		p.Batch = cmp.Or(p.Batch, 100)
		if p.Accumulate == 1 {
			p.Accumulate = 0
		}
		if p.Rule == nil {
			p.Rule = m.backpropagation()
		}
		if err := p.Optimizer.check(); err != nil {
			return m, fault.Inputf("%s: %w", p.Name, err)
		}
		for name, v := range p.counts() {
			if *v < 0 {
				return m, fault.Inputf("%s: %s is %v, and must be a number that is not negative", p.Name, name, *v)
			}
		}
		steps += cmp.Or(float64(p.Steps), float64(p.Epochs)*float64(p.plan(items).stepsPerEpoch))
		if steps >= maxSteps {
			return m, fault.Inputf("%s: %.3g steps are more than a run can count: ask for fewer epochs or steps", p.Name, steps)
		}
	}
	return m, nil
}

// maxSteps bounds a run, so that its counts are exact both as an int and as the float64 of a checkpoint.
const maxSteps = min(1<<53, math.MaxInt/2)
