package engine_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/safetensors"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testteam"
	"github.com/origo/origo/layers"
)

func normalised(x engine.Value) engine.Value {
	return linear(layers.BatchNorm(layers.Dense(x, "in", 4).Tanh(), "bn"))
}

func TestABatchNormThatIsUsedTwiceFollowsBothBatches(t *testing.T) {
	set := quadrants(2)
	set.Inputs = dense([]float32{1, 2, 3, 6}, 2, 2)
	model := predicting(func(x engine.Value) engine.Value {
		return linear(layers.BatchNorm(x, "bn").Add(layers.BatchNorm(x.Square(), "bn")))
	})
	model.Phases[0].Epochs = 100
	got := must(train(t, model, set, engine.Options{}).Store().Get("bn.running_mean"))
	// The means are 2 and 4, and then 5 and 20. This is the fixed point of following both.
	if want := []float32{(0.09*2 + 0.1*5) / 0.19, (0.09*4 + 0.1*20) / 0.19}; !areNear(got, want, 1e-4) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAShortRunEndsWithTheStatisticsOfItsFinalWeights(t *testing.T) {
	model := predicting(func(x engine.Value) engine.Value {
		return linear(layers.BatchNorm(layers.Dense(x.Shift(5), "in", 1), "bn"))
	})
	model.Phases[0] = engine.Phase{Steps: 4, Batch: 8, Optimizer: engine.Optimizer{Rate: 1}}
	set := quadrants(24)
	store := train(t, model, set, engine.Options{}).Store()
	weight, want := must(store.Get("in.weight")), must(store.Get("in.bias"))
	for i, v := range set.Inputs.Float32s() {
		want[0] += weight[i%2] * (v + 5) / 24
	}
	tolerance := backend.Precision(testdevice.Open(t).Status().Precision).Tolerance()
	if got := must(store.Get("bn.running_mean")); !areNear(got, want, tolerance) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestALastBatchThatIsTooShortToNormaliseIsFilledUp(t *testing.T) {
	for _, c := range []struct{ items, visits int }{{17, 32}, {18, 32}, {24, 24}, {33, 48}} {
		model := predicting(normalised)
		model.Phases[0] = engine.Phase{Batch: 16, Rule: func(s *engine.Step) []engine.Update {
			visits := s.State("visits", nil, c.items)
			here := s.Rows.OneHot(c.items).Sum(0)
			s.Assign(visits, visits.Add(here))
			s.Report("repeats", s.Const(1).Less(here))
			s.Report("one", s.Const(1))
			return engine.Descend(s.Loss(normalised(s.Inputs)).Mean())
		}}
		var metrics map[string]float64
		net := train(t, model, quadrants(c.items), engine.Options{Progress: func(p engine.Progress) { metrics = p.Metrics }})
		visits, total := must(net.Store().Get("visits")), 0
		for _, n := range visits {
			total += int(n)
		}
		if total != c.visits || slices.Min(visits) != 1 || metrics["repeats"] != 0 || math.Abs(metrics["one"]-1) > 1e-6 {
			t.Errorf("%d items were visited %v times, with the means %v", c.items, visits, metrics)
		}
	}
}

func TestRanksWithTooFewRowsShareTheirStatistics(t *testing.T) {
	model := predicting(normalised)
	model.Phases[0].Batch = 4
	run := func(d *device.Device, _ int) map[string][]float32 {
		return weightsOf(must(engine.Train(t.Context(), d, model, quadrants(13), engine.Options{})))
	}
	if err := opcheck.Compare(testteam.Run(t, 3, run)[0], run(testdevice.CPU(t, 1), 0), 1e-4); err != nil {
		t.Error(err)
	}
}

func TestASecondDerivativeOfPerRankStatisticsIsRefused(t *testing.T) {
	model := predicting(normalised)
	model.Phases[0] = engine.Phase{Batch: 16, Rule: func(s *engine.Step) []engine.Update {
		return engine.Descend(engine.Grad(normalised(s.Inputs).Sum(), s.Inputs)[0].Square().Mean())
	}}
	testteam.Run(t, 2, func(d *device.Device, _ int) error {
		_, err := engine.Train(t.Context(), d, model, quadrants(16), engine.Options{})
		wantError(t, err, "on a team has no derivative")
		return err
	})
}

func TestStartingWeightsMustHoldTheRunningStatistics(t *testing.T) {
	model := predicting(func(x engine.Value) engine.Value {
		return normalised(x.Sub(x.Graph().State("input.mean", engine.Exactly(0.1), 2)))
	})
	path, set := filepath.Join(t.TempDir(), "theirs.safetensors"), quadrants(16)
	must(0, train(t, model, set, engine.Options{}).Save(path))
	file := must(safetensors.Decode(must(os.ReadFile(path))))
	file.Metadata = nil
	startWithout := func(names ...string) error {
		for _, name := range names {
			delete(file.Tensors, name)
		}
		must(0, os.WriteFile(path, slices.Concat(must(file.Encode())...), 0o666))
		net, err := engine.Train(t.Context(), testdevice.Open(t), model, set, engine.Options{Pretrained: engine.Pretrained{Path: path}})
		if err == nil {
			net.Close()
		}
		return err
	}
	if err := startWithout("input.mean"); err != nil {
		t.Error(err)
	}
	wantError(t, startWithout("bn.running_mean", "bn.running_var"), "bn.running_mean [4] is missing", "bn.running_var [4] is missing")
}
