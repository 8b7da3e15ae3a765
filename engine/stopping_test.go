package engine_test

import (
	"context"
	"math"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

// The one weight grows by 1 an epoch, and the validation data wants it to be 4.
func TestEarlyStoppingKeepsTheBestWeightsAcrossResumes(t *testing.T) {
	w := func(g *engine.Graph) engine.Value { return g.Param("w", nil) }
	model := engine.Model{
		Predict: func(x engine.Value) engine.Value { return x.Mul(w(x.Graph())) },
		Phases: []engine.Phase{{Epochs: 50, Batch: 1, Patience: 3, Optimizer: engine.Optimizer{Rate: 0.5}, Rule: func(s *engine.Step) []engine.Update {
			return []engine.Update{{Param: w(s.Graph), Direction: s.Const(1)}}
		}}},
	}
	set := &data.Set{Inputs: dense([]float32{1, 2}, 2, 1), Targets: dense([]float32{4, 8}, 2, 1)}
	d, opts := testdevice.Open(t), engine.Options{Validation: set, Dir: t.TempDir(), Resume: true}
	for range 20 {
		ctx, stop := context.WithCancel(t.Context())
		opts.Progress = func(engine.Progress) { stop() }
		net, err := engine.Train(ctx, d, model, set, opts)
		if stop(); err != nil {
			wantError(t, err, "stopped after step")
			continue
		}
		defer net.Close()
		if got := must(net.Store().Get("w"))[0]; got != 4 || net.Info().Steps != 2*7 {
			t.Errorf("the weight is %v after %d steps", got, net.Info().Steps)
		}
		return
	}
	t.Error("training did not stop early")
}

func TestRegressionDoesNotDependOnUnits(t *testing.T) {
	var errors []float64
	for _, unit := range []float64{1, 1024} {
		set, targets := quadrants(60), make([]float32, 60)
		for i := range targets {
			targets[i] = float32(unit) * (set.Inputs.Float32s()[2*i] - 2*set.Inputs.Float32s()[2*i+1])
		}
		set.Classes, set.Targets = nil, dense(targets, 60)
		net := train(t, engine.Model{
			Predict: func(x engine.Value) engine.Value { return layers.Dense(x, "fc", 1).Scale(unit) },
			Phases:  []engine.Phase{{Epochs: 20, Batch: 20, Optimizer: engine.Optimizer{Rate: 0.2}}},
		}, set, engine.Options{})
		var squares float64
		for i, y := range must(net.Predict(set.Inputs)).Float32s() {
			squares += math.Pow(float64(y-targets[i]), 2)
		}
		rmse := must(net.Evaluate(t.Context(), set))["rmse"]
		if errors = append(errors, rmse/unit); !(math.Abs(rmse/math.Sqrt(squares/60)-1) < 1e-5) || net.Info().Task != engine.Regress {
			t.Errorf("the rmse is %v, and the predictions give %v", rmse, math.Sqrt(squares/60))
		}
	}
	if !(errors[0] < 0.05) || errors[0] != errors[1] {
		t.Errorf("the errors, in units, are %v", errors)
	}
}
