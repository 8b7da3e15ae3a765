package models_test

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/models"
)

func TestSettingsReachTheOptimizer(t *testing.T) {
	model, _ := build(t, "dbn", 9, settings{
		"nesterov": "true", "clip": "2", "max-norm": "3", "schedule": "step", "warm-up": "0.9", "finetune.warm-up": "0.1",
		"pretrain.optimizer": "rmsprop", "pretrain1.warm-up": "0.5",
	})
	first, last := model.Phases[0].Optimizer, model.Phases[2].Optimizer
	if !last.Nesterov || last.ClipNorm != 2 || last.MaxNorm != 3 || first.Momentum != 0 || first.ClipNorm != 0 {
		t.Errorf("got %+v and %+v", first, last)
	}
	for fraction, want := range map[float64][2]float64{0.05: {0.118, 0.51}, 0.25: {0.51, 1}, 0.5: {1, 0.1}, 0.8: {1, 0.01}} {
		now := engine.Time{Fraction: fraction}
		if a, b := first.RateSchedule(now), last.RateSchedule(now); !(math.Hypot(a-want[0], b-want[1]) < 1e-12) {
			t.Errorf("at %v the schedules are %v and %v, want %v", fraction, a, b, want)
		}
	}
}

func TestBadSchedulesAreRefused(t *testing.T) {
	for want, bad := range map[string]settings{
		`unknown schedule "linear"`: {"schedule": "linear"}, "warm-up is 500, and must be a fraction": {"warm-up": "500"}, "warm-up is NaN": {"warm-up": "nan"},
	} {
		if _, err := models.New("mlp", testset.Images(3, 6, 1), bad); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAResumedRunKeepsItsSchedule(t *testing.T) {
	d, dir := testdevice.Open(t), t.TempDir()
	resume := func(schedule string) error {
		model, set := build(t, "mlp", 9, settings{"steps": "1", "schedule": schedule})
		net, err := engine.Train(t.Context(), d, model, set, engine.Options{Dir: dir, Resume: true})
		if err == nil {
			net.Close()
		}
		return err
	}
	if err := resume("step"); err != nil {
		t.Fatal(err)
	}
	if err := resume("cosine"); err == nil || !strings.Contains(err.Error(), `train.schedule was "step" and is now "cosine"`) {
		t.Errorf("got %v", err)
	}
}

func TestSettingsMakeParameterGroups(t *testing.T) {
	model, _ := build(t, "dbn", 9, settings{
		"freeze": "a, b*", "pretrain1.freeze": "", "finetune.freeze": "c", "accumulate": "4",
		"no-decay": "*.bias", "lr-factor": "d:0.1,e:2", "optimizer": "adam", "beta1": "0", "beta2": "0.9", "epsilon": "1e-4",
	})
	for i, want := range [][]engine.Group{
		nil,
		{{Params: []string{"a", "b*"}, Frozen: true}},
		{
			{Params: []string{"c"}, Frozen: true}, {Params: []string{"*.bias"}, NoDecay: true},
			{Params: []string{"d"}, RateFactor: 0.1}, {Params: []string{"e"}, RateFactor: 2},
		},
	} {
		if p := model.Phases[i]; !reflect.DeepEqual(p.Optimizer.Groups, want) || p.Accumulate != 4 {
			t.Errorf("%s accumulates %d batches and has the groups %+v, want %+v", p.Name, p.Accumulate, p.Optimizer.Groups, want)
		}
	}
	if o := model.Phases[2].Optimizer; o.Beta1 != engine.ZeroBeta || o.Beta2 != 0.9 || o.Epsilon != 1e-4 {
		t.Errorf("got %+v", o)
	}
}
