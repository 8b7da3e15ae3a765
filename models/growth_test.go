package models_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/models"
)

func TestGrownNetsLearnParity(t *testing.T) {
	for _, name := range []string{"cascade", "tiling", "upstart"} {
		set, path := testset.Logic(6, parity), filepath.Join(t.TempDir(), "model")
		net, _ := fit(t, name, set, nil)
		if err := net.Save(path); err != nil {
			t.Fatal(err)
		}
		loaded := must(engine.Load(testdevice.CPU(t, 1), path))
		defer loaded.Close()
		found, measures := loaded.Info().Findings, must(loaded.Evaluate(t.Context(), set))
		if measures["error"] != 0 || found["separated"] != 1 || found["units"] < 2 || found["units"] > 25 {
			t.Errorf("%s: found %v and measured %v", name, found, measures)
		}
		if stunted, _ := fit(t, name, set, settings{"units": "1"}); stunted.Info().Findings["separated"] != 0 || stunted.Info().Findings["units"] != 1 {
			t.Errorf("%s with one unit: found %v", name, stunted.Info().Findings)
		}
	}
}

func TestCascadePartsTheSpirals(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes thousands of steps")
	}
	var points []float32
	var classes []int32
	for i := range 97 {
		y, x := math.Sincos(float64(i) * math.Pi / 16)
		radius := 2 * float64(104-i) / 104
		points, classes = append(points, float32(radius*x), float32(radius*y), float32(-radius*x), float32(-radius*y)), append(classes, 0, 1)
	}
	if net, measures := fit(t, "cascade", testset.Points(points, 2, classes...), nil); measures["error"] != 0 || net.Info().Findings["units"] > 25 {
		t.Errorf("found %v and measured %v", net.Info().Findings, measures)
	}
}

func TestEvolutionImprovesAndKeepsTheBest(t *testing.T) {
	set := testset.Logic(4, parity)
	model := must(models.New("evolve", set, settings{"population": "4", "generations": "5", "widest": "32", "steps": "60", "lr": "0.03"}))
	net := must(engine.Train(t.Context(), testdevice.CPU(t, 1), model, set, engine.Options{Seed: 1, Validation: set}))
	defer net.Close()
	found, loss := net.Info().Findings, must(net.Evaluate(t.Context(), set))["loss"]
	if !(found["best_of_all"] < found["best_of_first_generation"]/2) || float32(loss) != float32(found["best_of_all"]) {
		t.Errorf("found %v, and the final net's loss is %v", found, loss)
	}
	if _, err := engine.Train(t.Context(), testdevice.CPU(t, 1), model, set, engine.Options{}); !fault.IsInput(err) || !strings.Contains(err.Error(), "validation") {
		t.Errorf("with no validation data: %v", err)
	}
}

func TestAModelThatPausesResumesAfterAnyStep(t *testing.T) {
	for name, s := range map[string]settings{
		"cascade": {"units": "2"}, "tiling": {"units": "4"}, "upstart": {"units": "3"},
		"evolve":      {"population": "2", "generations": "2", "widest": "9"},
		"autoencoder": {"hidden": "5"}, "rbm": {"hidden": "5", "temperatures": "9"},
	} {
		s["steps"] = "2"
		set, d := testset.Logic(4, parity), testdevice.Open(t)
		whole := engine.Options{Seed: 1, Validation: set, Dir: t.TempDir()}
		must(engine.Train(t.Context(), d, must(models.New(name, set, s)), set, whole)).Close()

		broken := whole
		broken.Dir, broken.Resume = t.TempDir(), true
		for err := context.Canceled; err != nil; {
			ctx, stop := context.WithCancel(t.Context())
			broken.Progress = func(engine.Progress) { stop() }
			var net *engine.Net
			if net, err = engine.Train(ctx, d, must(models.New(name, set, s)), set, broken); err == nil {
				net.Close()
			} else if !errors.Is(err, context.Canceled) {
				t.Fatalf("%s: %v", name, err)
			}
			stop()
		}
		for _, file := range []string{"model.safetensors", "metrics.jsonl"} {
			if !bytes.Equal(must(os.ReadFile(filepath.Join(whole.Dir, file))), must(os.ReadFile(filepath.Join(broken.Dir, file)))) {
				t.Errorf("%s: %s differs", name, file)
			}
		}
	}
}
