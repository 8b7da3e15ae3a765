package engine_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/testkit/testdevice"
)

func TestAnEpochSeesEachItemOnceInANewOrder(t *testing.T) {
	const n = 7
	set := &data.Set{Inputs: dense([]int32{0, 1, 2, 3, 4, 5, 6}, n)}
	for _, batch := range []int{1, 3, 6, 7, 100} {
		var means []float64
		net := train(t, engine.Model{
			Predict: func(x engine.Value) engine.Value { return x.Scale(1) },
			Phases: []engine.Phase{{Epochs: 4, Batch: batch, Rule: func(s *engine.Step) []engine.Update {
				s.Report("item", s.Inputs)
				seen, clock := s.Inputs.OneHot(n).Sum(0), s.Schedule(func(t engine.Time) float64 { return t.Fraction })
				counts, times := s.State("counts", nil, n), s.State("times", nil, n)
				s.Assign(counts, counts.Add(seen))
				s.Assign(times, times.Add(seen.Mul(clock)))
				return nil
			}}},
		}, set, engine.Options{Progress: func(p engine.Progress) {
			if p.Metrics != nil {
				means = append(means, math.Round(p.Metrics["item"]*1e4)/1e4)
			}
		}})
		if counts := must(net.Store().Get("counts")); !slices.Equal(counts, slices.Repeat([]float32{4}, n)) {
			t.Errorf("batch %d: the items were seen %v times", batch, counts)
		}
		if !slices.Equal(means, []float64{3, 3, 3, 3}) {
			t.Errorf("batch %d: the epochs' means are %v", batch, means)
		}
		// In one fixed order, the first and last items' times would be 24/28 apart.
		if times := must(net.Store().Get("times")); batch == 1 && slices.Max(times)-slices.Min(times) > 0.85 {
			t.Errorf("the order did not change: %v", times)
		}
	}
}

func TestResumingAfterEveryStepGivesTheSameFiles(t *testing.T) {
	d, set := testdevice.Open(t), quadrants(41)
	opts := engine.Options{Seed: 3, Validation: quadrants(9), Dir: t.TempDir()}
	must(engine.Train(t.Context(), d, twoPhases(), set, opts)).Close()

	broken := opts
	broken.Dir, broken.Resume = t.TempDir(), true
	for stops := 0; ; stops++ {
		ctx, stop := context.WithCancel(t.Context())
		broken.Progress = func(engine.Progress) { stop() }
		net, err := engine.Train(ctx, d, twoPhases(), set, broken)
		stop()
		if err == nil {
			if net.Close(); stops != 12 {
				t.Errorf("the run stopped %d times in 12 steps", stops)
			}
			break
		}
		if !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"model.safetensors", "checkpoint.safetensors", "metrics.jsonl"} {
		if !bytes.Equal(must(os.ReadFile(filepath.Join(opts.Dir, name))), must(os.ReadFile(filepath.Join(broken.Dir, name)))) {
			t.Errorf("%s differs", name)
		}
	}
}

func TestARunFolderIsProtected(t *testing.T) {
	d, set, dir := testdevice.Open(t), quadrants(20), t.TempDir()
	attempt := func(model engine.Model, set *data.Set, opts engine.Options) error {
		opts.Dir = dir
		_, err := engine.Train(t.Context(), d, model, set, opts)
		if !fault.IsInput(err) {
			t.Errorf("%v is not an input error", err)
		}
		return err
	}
	train(t, twoPhases(), set, engine.Options{Dir: dir, Progress: func(p engine.Progress) {
		if p.Step == 1 {
			wantError(t, attempt(twoPhases(), set, engine.Options{Resume: true}), "in use")
		}
	}})
	model := must(os.ReadFile(filepath.Join(dir, "model.safetensors")))

	wantError(t, attempt(twoPhases(), set, engine.Options{}), "already holds a run")
	wantError(t, attempt(twoPhases(), set, engine.Options{Resume: true, Seed: 9}), `the seed was "0" and is now "9"`)
	wantError(t, attempt(twoPhases(), quadrants(21), engine.Options{Resume: true}), "the training data was")
	faster := twoPhases()
	faster.Phases[1].Optimizer.Rate = 0.5
	wantError(t, attempt(faster, set, engine.Options{Resume: true}), "the learning rate of second")
	must(0, os.Truncate(filepath.Join(dir, "checkpoint.safetensors"), 100))
	wantError(t, attempt(twoPhases(), set, engine.Options{Resume: true}), "checkpoint.safetensors is damaged")
	must(0, os.Remove(filepath.Join(dir, "checkpoint.safetensors")))
	wantError(t, attempt(twoPhases(), set, engine.Options{Resume: true}), "no checkpoint")

	if !bytes.Equal(model, must(os.ReadFile(filepath.Join(dir, "model.safetensors")))) {
		t.Error("the model was overwritten")
	}
}

func TestALossThatIsNotFiniteStopsTrainingAndKeepsTheCheckpoint(t *testing.T) {
	model, dir := twoPhases(), t.TempDir()
	model.Phases[1] = engine.Phase{Name: "doomed", Steps: 100, Batch: 1, Rule: func(s *engine.Step) []engine.Update {
		s.Report("loss", s.Schedule(func(t engine.Time) float64 { return 0.565 - t.Fraction }).Log())
		return nil
	}}
	d := testdevice.Open(t)
	_, err := engine.Train(t.Context(), d, model, quadrants(40), engine.Options{Dir: dir})
	wantError(t, err, "doomed: the loss is not finite at step 58")
	wantReport(t, dir, []string{"two phases failed"}, []string{"running"})
	net := must(engine.Load(d, filepath.Join(dir, "checkpoint.safetensors")))
	defer net.Close()
	if net.Info().Steps < 6 || net.Info().Steps > 6+57 {
		t.Errorf("the checkpoint is from step %d", net.Info().Steps)
	}
}

func TestBadModelsAndDataAreRefused(t *testing.T) {
	d := testdevice.Open(t)
	for want, spoil := range map[string]func(*engine.Model, *data.Set){
		"at least one phase":      func(m *engine.Model, _ *data.Set) { m.Phases = nil },
		`unknown optimizer "sdg"`: func(m *engine.Model, _ *data.Set) { m.Phases[1].Optimizer.Method = "sdg" },
		"batch is -1":             func(m *engine.Model, _ *data.Set) { m.Phases[0].Batch = -1 },
		"each item alone": func(m *engine.Model, _ *data.Set) {
			m.Predict = func(x engine.Value) engine.Value { return x.Sub(x.Mean(0)) }
		},
		"not a row for each":             func(m *engine.Model, _ *data.Set) { m.Predict = func(x engine.Value) engine.Value { return x.T() } },
		"needs labelled data":            func(_ *engine.Model, s *data.Set) { s.Targets = nil },
		"there are no inputs":            func(_ *engine.Model, s *data.Set) { s.Inputs = nil },
		"9 inputs and 2 targets":         func(_ *engine.Model, s *data.Set) { s.Targets = dense([]int32{0, 1}, 2) },
		"target 4 is class 2":            func(_ *engine.Model, s *data.Set) { s.Targets.Int32s()[4] = 2 },
		"item 3 of the inputs holds NaN": func(_ *engine.Model, s *data.Set) { s.Inputs.Float32s()[7] = float32(math.NaN()) },
	} {
		model, set := twoPhases(), quadrants(9)
		spoil(&model, set)
		_, err := engine.Train(t.Context(), d, model, set, engine.Options{})
		if wantError(t, err, want); !fault.IsInput(err) {
			t.Errorf("%v is not an input error", err)
		}
	}
}

func TestARuleThatReportsNothingStillCannotDiverge(t *testing.T) {
	model := twoPhases()
	model.Phases[1].Rule = func(s *engine.Step) []engine.Update {
		bias := s.Param("fc2.bias", nil, 2)
		return []engine.Update{{Param: bias, Direction: bias.Shift(1000).Exp()}}
	}
	_, err := engine.Train(t.Context(), testdevice.Open(t), model, quadrants(9), engine.Options{})
	wantError(t, err, "fc2.bias is not finite")
}

func TestOtherFilesInTheFolderAreKept(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{".tmp-notes", "report.html"} {
		must(0, os.WriteFile(filepath.Join(dir, name), []byte("mine"), 0o644))
	}
	for range 2 {
		_, err := engine.Train(t.Context(), testdevice.Open(t), twoPhases(), quadrants(9), engine.Options{Dir: dir})
		wantError(t, err, "that no run wrote")
	}
	must(0, os.Rename(filepath.Join(dir, "report.html"), filepath.Join(dir, "mine.html")))
	train(t, twoPhases(), quadrants(9), engine.Options{Dir: dir})
	if string(runFile(dir, ".tmp-notes"))+string(runFile(dir, "mine.html")) != "minemine" {
		t.Error("a file has changed")
	}
}
