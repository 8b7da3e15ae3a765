package engine_test

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

func TestARunThatDivergesFailsAndSavesNoModel(t *testing.T) {
	model, dir := predicting(linear), t.TempDir()
	model.Phases[0].Optimizer.Rate = 1e9
	for _, resume := range []bool{false, true} {
		_, err := engine.Train(t.Context(), testdevice.Open(t), model, quadrants(20), engine.Options{Dir: dir, Resume: resume})
		wantError(t, err, "diverged", "lower learning rate")
		if fault.IsInput(err) {
			t.Errorf("%v is an input error", err)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "model.safetensors")); err == nil {
		t.Error("the model was saved")
	}
}

func TestALastStepThatExplodesIsADivergence(t *testing.T) {
	model := predicting(linear)
	model.Phases[0] = engine.Phase{Steps: 1, Optimizer: engine.Optimizer{Rate: 1e9}}
	_, err := engine.Train(t.Context(), testdevice.Open(t), model, quadrants(20), engine.Options{})
	wantError(t, err, "diverged", "has reached")
}

func TestTargetsInLargeUnitsMayTakeLargeWeights(t *testing.T) {
	model := predicting(linear)
	model.Phases[0] = engine.Phase{Steps: 50, Optimizer: engine.Optimizer{Rate: 0.5}, Rule: func(s *engine.Step) []engine.Update {
		loss := linear(s.Inputs).Shift(-1e9).Square().Mean()
		s.Report("loss", loss)
		return engine.Descend(loss)
	}}
	if bias := must(train(t, model, quadrants(20), engine.Options{}).Store().Get("fc.bias")); !areNear(bias, []float32{1e9, 1e9}, 1e7) {
		t.Errorf("got %v", bias)
	}
}

func TestOnlyTheLossThatARunEndsWithCountsAsDivergence(t *testing.T) {
	for name, c := range map[string]struct {
		losses   []float64 // by epoch
		patience int
		diverges bool
	}{
		"an explosion":                 {[]float64{2, 1, 1e7}, 0, true},
		"a spike":                      {[]float64{2, 1e20, 3}, 0, false},
		"large units":                  {[]float64{1e20, 3e20, 2e20}, 0, false},
		"a start from trained weights": {[]float64{1e-12, 0.5, 0.3}, 0, false},
		"a loss below zero":            {[]float64{-5, -1e9, -1e12}, 0, false},
		"an explosion after the best":  {[]float64{2, 1e9, 1e12}, 2, false},
	} {
		model := predicting(linear)
		model.Phases[0] = engine.Phase{Epochs: 3, Patience: c.patience, Rule: func(s *engine.Step) []engine.Update {
			s.Report("loss", s.Schedule(func(t engine.Time) float64 { return c.losses[t.Epoch] }))
			return nil
		}}
		net, err := engine.Train(t.Context(), testdevice.Open(t), model, quadrants(8), engine.Options{Validation: quadrants(4)})
		if err == nil {
			net.Close()
		}
		if (err != nil) != c.diverges {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestALengthThatOverflowsIsRefused(t *testing.T) {
	for _, phases := range [][]engine.Phase{
		{{Epochs: math.MaxInt/2 + 1, Batch: 5}},
		{{Epochs: math.MaxInt}},
		{{Steps: 1}, {Steps: math.MaxInt}},
	} {
		wantRefusal(t, engine.Model{Predict: linear, Phases: phases}, "more than a run can count")
	}
}

func TestANilScheduleStaysAtOne(t *testing.T) {
	model := predicting(linear)
	model.Phases[0].Rule = func(s *engine.Step) []engine.Update {
		s.Assign(s.State("level", nil), s.Schedule(nil))
		return nil
	}
	if got := must(train(t, model, quadrants(20), engine.Options{}).Store().Get("level")); got[0] != 1 {
		t.Errorf("got %v", got)
	}
}

func TestValidationDataDoesNotChangeTheWeights(t *testing.T) {
	model := predicting(func(x engine.Value) engine.Value {
		return linear(layers.Dropout(x, 0.3).Add(x.Graph().Normal("noise", x.Shape()...).Scale(0.1)))
	})
	model.Phases = slices.Repeat(model.Phases, 2)
	model.Phases[0].Then = func(ctx context.Context, p *engine.Pause) (err error) {
		if p.Validation != nil {
			_, err = p.Net.Evaluate(ctx, p.Validation)
		}
		return err
	}
	weights := func(validation *data.Set) []float32 {
		return must(train(t, model, quadrants(20), engine.Options{Validation: validation}).Store().Get("fc.weight"))
	}
	if with, without := weights(quadrants(9)), weights(nil); !slices.Equal(with, without) {
		t.Errorf("got %v with validation data, and %v without", with, without)
	}
}
