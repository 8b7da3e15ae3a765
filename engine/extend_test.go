package engine_test

import (
	"bytes"
	"encoding/json"
	"math"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/testkit/testdevice"
)

// lasting has no schedule, so its steps do not depend on its length. An epoch of 50 items has 3 steps.
func lasting(epochs, steps int) engine.Model {
	model := twoPhases()
	model.Phases[1].Epochs = epochs
	model.Phases[1].Steps = steps
	model.Phases[1].Optimizer.RateSchedule = nil
	return model
}

func lossesOf(dir string) (losses []float64) {
	for text := range bytes.Lines(runFile(dir, "metrics.jsonl")) {
		var record struct{ Metrics struct{ Loss float64 } }
		must(0, json.Unmarshal(text, &record))
		losses = append(losses, record.Metrics.Loss)
	}
	return losses
}

func TestMoreEpochsGiveTheFilesOfARunThatHadThemFromTheStart(t *testing.T) {
	set := threeFeatures(50)
	whole := engine.Options{Dir: t.TempDir(), Validation: threeFeatures(9)}
	train(t, lasting(5, 0), set, whole)
	parts := engine.Options{Dir: t.TempDir(), Validation: whole.Validation, Resume: true}
	for _, epochs := range []int{1, 2, 2, 5} {
		train(t, lasting(epochs, 0), set, parts)
	}
	wantSameRun(t, parts.Dir, whole.Dir)
}

func TestMoreStepsCompleteTheEpochThatARunEndedIn(t *testing.T) {
	set := threeFeatures(50)
	whole, parts := t.TempDir(), t.TempDir()
	train(t, lasting(1, 8), set, engine.Options{Dir: whole})
	for _, steps := range []int{1, 2, 4, 8} {
		train(t, lasting(1, steps), set, engine.Options{Dir: parts, Resume: true})
	}
	if !bytes.Equal(runFile(parts, "model.safetensors"), runFile(whole, "model.safetensors")) {
		t.Error("the models differ")
	}
	got, want := lossesOf(parts), lossesOf(whole)
	if len(got) != len(want) {
		t.Fatalf("the losses are %v, want %v", got, want)
	}
	for i := range want {
		if !(math.Abs(got[i]/want[i]-1) < 1e-6) {
			t.Errorf("the losses are %v, want %v", got, want)
		}
	}
}

func TestAScheduleIsStretchedOverTheLongerRun(t *testing.T) {
	opts := engine.Options{Dir: t.TempDir(), Resume: true}
	scheduled := func(epochs int) engine.Model {
		return stepCounter(engine.Phase{Epochs: epochs, Optimizer: engine.Optimizer{RateSchedule: func(t engine.Time) float64 { return 1 - t.Fraction }}})
	}
	train(t, scheduled(1), line(1), opts)
	if got, want := countOf(train(t, scheduled(2), line(1), opts)), float32(1+0.5+0.5+0.25); got != want {
		t.Errorf("the rates add up to %v, want %v", got, want)
	}
}

func TestARunThatStoppedEarlyGoesOnWithMorePatience(t *testing.T) {
	d := testdevice.Open(t)
	opts := engine.Options{Dir: t.TempDir(), Resume: true, Validation: line(4)}
	train(t, stepCounter(engine.Phase{Epochs: 20, Patience: 2}), line(4), opts)
	_, err := engine.Train(t.Context(), d, stepCounter(engine.Phase{Epochs: 30, Patience: 2}), line(4), opts)
	wantError(t, err, "stopped early, 2 epochs after its best", "raise the patience")
	net := train(t, stepCounter(engine.Phase{Epochs: 30, Patience: 5}), line(4), opts)
	if countOf(net) != 4 || net.Info().Steps != 2*7 {
		t.Errorf("the weight is %v after %d steps", countOf(net), net.Info().Steps)
	}
}

func TestOnlyTheEndOfAFinishedRunCanGrow(t *testing.T) {
	set := threeFeatures(50)
	finished, unfinished := t.TempDir(), t.TempDir()
	train(t, lasting(2, 0), set, engine.Options{Dir: finished})
	train(t, lasting(2, 0), set, engine.Options{Dir: unfinished, Hooks: []engine.Hook{{AfterPhase: does((*engine.Loop).Stop)}}})
	earlier, faster := lasting(3, 0), lasting(3, 0)
	earlier.Phases[0].Epochs++
	faster.Phases[1].Optimizer.Rate *= 2
	for want, c := range map[string]struct {
		dir   string
		model engine.Model
	}{
		`the epochs of second was "2" and is now "1"`: {finished, lasting(1, 0)},
		"the epochs of first":                         {finished, earlier},
		"the learning rate of second":                 {finished, faster},
		"only once it has ended":                      {unfinished, lasting(3, 0)},
	} {
		before := runFile(c.dir, "checkpoint.safetensors")
		_, err := engine.Train(t.Context(), testdevice.Open(t), c.model, set, engine.Options{Dir: c.dir, Resume: true})
		wantError(t, err, want)
		if !fault.IsInput(err) || !bytes.Equal(before, runFile(c.dir, "checkpoint.safetensors")) {
			t.Errorf("%v is no error of input, or the checkpoint has changed", err)
		}
	}
}

func TestALongerRunKeepsTheBestWeightsOfTheEpochThatItCompletes(t *testing.T) {
	count := func(g *engine.Graph) engine.Value { return g.State("count", nil, 1) }
	// The loss is least after 2 steps, and an epoch has 5.
	model := engine.Model{
		Predict: func(x engine.Value) engine.Value { return x.Add(count(x.Graph())) },
		Measure: func(x, _ engine.Value) map[string]engine.Value {
			return map[string]engine.Value{"loss": x.Scale(0).Add(count(x.Graph()).Shift(-2).Square())}
		},
		Phases: []engine.Phase{{Batch: 10, Patience: 9, Rule: func(s *engine.Step) []engine.Update {
			s.Assign(count(s.Graph), count(s.Graph).Shift(1))
			return nil
		}}},
	}
	opts := engine.Options{Dir: t.TempDir(), Validation: threeFeatures(9), Resume: true}
	for _, steps := range []int{2, 3, 5, 10} {
		model.Phases[0].Steps = steps
		net := train(t, model, threeFeatures(50), opts)
		if got := must(net.Store().Get("count")); got[0] != 2 {
			t.Errorf("after %d steps the model is that of step %v", steps, got)
		}
	}
}
