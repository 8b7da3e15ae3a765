package engine_test

import (
	"slices"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
)

func TestRunningMeansAreOfTheEpochSoFarAndAreReadOnlyNowAndThen(t *testing.T) {
	const items = 400
	model := engine.Model{
		Predict: func(x engine.Value) engine.Value { return x.Scale(1) },
		Phases: []engine.Phase{{Batch: 2, Rule: func(s *engine.Step) []engine.Update {
			count := s.State("count", nil, 1)
			s.Assign(count, count.Add(s.Const(1)))
			s.Report("count", s.Inputs.Add(count))
			return nil
		}}},
	}
	var means []float64
	train(t, model, &data.Set{Inputs: dense(make([]float32, items), items)}, engine.Options{Progress: func(p engine.Progress) {
		mean := p.Running.Mean
		// The steps report 0, 1, 2 and so on.
		isNew := len(means) == 0 || mean != means[len(means)-1]
		if p.Running.Name != "count" || (isNew || p.Metrics != nil) && mean != float64(p.Step-1)/2 {
			t.Errorf("step %d: got %v", p.Step, p.Running)
		}
		means = append(means, mean)
	}})
	if reads := len(slices.Compact(means)); reads < 3 || reads == items/2 {
		t.Errorf("the means were read at %d of %d steps", reads, items/2)
	}
}
