package engine_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testteam"
	"github.com/origo/origo/layers"
)

func twoLayers(x engine.Value) engine.Value {
	return layers.Dense(layers.Dense(x, "fc1", 6).Tanh(), "fc2", 2)
}

// accumulating has an optimizer that would show a wrong scale, a wrong count of steps, or clipping of the parts.
func accumulating(batch, batches int) engine.Model {
	return engine.Model{Predict: twoLayers, Phases: []engine.Phase{{
		Epochs: 3, Batch: batch, Accumulate: batches,
		Optimizer: engine.Optimizer{Method: "adam", Rate: 0.1, Epsilon: 0.05, WeightDecay: 0.1, ClipNorm: 0.3, RateSchedule: engine.Cosine},
	}}}
}

func TestAccumulationEqualsTheLargeBatch(t *testing.T) {
	d := testdevice.CPU(t, 1)
	run := func(d *device.Device, model engine.Model, items int) (weights map[string][]float32, steps int, loss float64) {
		net := must(engine.Train(t.Context(), d, model, threeFeatures(items), engine.Options{Progress: func(p engine.Progress) {
			steps = p.Step
			loss = p.Metrics["loss"]
		}}))
		return weightsOf(net), steps, loss
	}
	// An epoch ends with a whole step, with a step that lacks a batch, or with a short batch; or it is shorter than a step.
	for _, items := range []int{24, 32, 29, 25, 7} {
		t.Run(fmt.Sprint(items), func(t *testing.T) {
			want, wantSteps, wantLoss := run(d, accumulating(12, 0), items)
			got, steps, loss := run(d, accumulating(4, 3), items)
			if err := opcheck.Compare(got, want, 1e-4); err != nil {
				t.Error(err)
			}
			if steps != wantSteps || !(math.Abs(loss/wantLoss-1) < 1e-4) {
				t.Errorf("the loss is %v after %d steps, want %v after %d", loss, steps, wantLoss, wantSteps)
			}
			ranks := testteam.Run(t, 2, func(d *device.Device, _ int) map[string][]float32 {
				weights, _, _ := run(d, accumulating(4, 3), items)
				return weights
			})
			if err := opcheck.Compare(ranks[1], want, 1e-4); err != nil {
				t.Errorf("in a team: %v", err)
			}
		})
	}
}

func TestAccumulationResumesToTheSameFiles(t *testing.T) {
	model, set := twoPhases(), threeFeatures(53)
	model.Phases[0].Accumulate = 3
	model.Phases[1].Accumulate = 2
	whole := t.TempDir()
	train(t, model, set, engine.Options{Dir: whole})
	broken := engine.Options{Dir: t.TempDir(), Resume: true, Hooks: []engine.Hook{{AfterStep: does((*engine.Loop).Stop)}}}
	for range 8 {
		train(t, model, set, broken)
	}
	wantSameRun(t, broken.Dir, whole)

	model.Phases[1].Accumulate = 0
	_, err := engine.Train(t.Context(), testdevice.Open(t), model, set, broken)
	wantError(t, err, `the accumulation of second was "2"`)
}
