package engine_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/internal/testkit/testteam"
	"github.com/origo/origo/layers"
)

func weightsOf(net *engine.Net) map[string][]float32 {
	defer net.Close()
	weights := map[string][]float32{}
	for _, name := range net.Store().Names() {
		weights[name] = must(net.Store().Get(name))
	}
	return weights
}

func TestATeamStopsTogetherAndResumesAtAnotherSize(t *testing.T) {
	// The last batches have 2 items, which is fewer than the ranks, and 10.
	set, dir := quadrants(50), t.TempDir()
	steps := testteam.Run(t, 3, func(d *device.Device, rank int) (step int) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		_, err := engine.Train(ctx, d, twoPhases(), set, engine.Options{Dir: dir, Progress: func(p engine.Progress) {
			if step = p.Step; rank == 2 && step == 6 {
				stop()
			}
		}})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("rank %d: %v", rank, err)
		}
		return step
	})
	if steps[0] != 6 || steps[1] != 6 {
		t.Errorf("the ranks stopped after steps %v", steps)
	}
	ranks := testteam.Run(t, 2, func(d *device.Device, rank int) map[string][]float32 {
		taken := 0
		opts := engine.Options{Dir: []string{dir, "/no/such/folder"}[rank], Resume: true, Progress: func(engine.Progress) { taken++ }}
		weights := weightsOf(must(engine.Train(t.Context(), d, twoPhases(), set, opts)))
		if taken != 2+6 {
			t.Errorf("rank %d took %d more steps", rank, taken)
		}
		return weights
	})
	alone := weightsOf(must(engine.Train(t.Context(), testdevice.CPU(t, 1), twoPhases(), set, engine.Options{})))
	if err := opcheck.Compare(ranks[1], alone, 1e-4); err != nil {
		t.Error(err)
	}
}

func TestAnInterruptBetweenPhasesStopsEveryRank(t *testing.T) {
	testteam.Run(t, 2, func(d *device.Device, rank int) error {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		model := twoPhases()
		model.Phases[0].Then = func(ctx context.Context, _ *engine.Pause) error {
			if rank == 1 {
				stop()
			}
			return ctx.Err()
		}
		_, err := engine.Train(ctx, d, model, quadrants(20), engine.Options{})
		wantError(t, err, "first: context canceled")
		return err
	})
}

func TestATeamOfOneTakesABatchOfOne(t *testing.T) {
	model := engine.Model{
		Predict: func(x engine.Value) engine.Value { return layers.Dense(layers.Flatten(x), "fc", 3) },
		Phases:  []engine.Phase{{Batch: 4}},
	}
	run := func(d *device.Device, _ int) map[string][]float32 {
		return weightsOf(must(engine.Train(t.Context(), d, model, testset.Images(5, 6, 1), engine.Options{})))
	}
	ranks := testteam.Run(t, 1, run)
	if err := opcheck.Compare(ranks[0], run(testdevice.CPU(t, 1), 0), 1e-4); err != nil {
		t.Error(err)
	}
}

func TestEveryRankLearnsWhyATeamCannotStart(t *testing.T) {
	taken := t.TempDir()
	must(0, os.WriteFile(filepath.Join(taken, "metrics.jsonl"), nil, 0o666))
	for _, c := range []struct {
		items [2]int
		dir   string
		want  [2]string
	}{
		{[2]int{20, 21}, "", [2]string{"another rank has other data", `the training data is "20 of`}},
		{[2]int{20, 20}, taken, [2]string{"already holds a run", "rank 0 cannot use the run folder"}},
	} {
		testteam.Run(t, 2, func(d *device.Device, rank int) error {
			_, err := engine.Train(t.Context(), d, twoPhases(), quadrants(c.items[rank]), engine.Options{Dir: c.dir})
			wantError(t, err, c.want[rank])
			return err
		})
	}
}

type countingFS struct {
	fs.FS
	opened atomic.Int64
}

func (c *countingFS) Open(name string) (fs.File, error) {
	if strings.HasSuffix(name, ".png") {
		c.opened.Add(1)
	}
	return c.FS.Open(name)
}

func TestEachRankStreamsItsOwnShare(t *testing.T) {
	model := engine.Model{
		Predict: func(x engine.Value) engine.Value { return layers.Dense(layers.Flatten(x), "fc", 3) },
		Phases:  []engine.Phase{{Epochs: 1, Batch: 5}, {Epochs: 1, Batch: 5}},
	}
	type run struct {
		weights map[string][]float32
		opened  int64 // in the second phase
	}
	stream := func(d *device.Device, _ int) run {
		files := &countingFS{FS: imageFolder(50, 6)}
		set, _, err := data.LoadFS(t.Context(), files, data.Options{Memory: 1})
		net := must(engine.Train(t.Context(), d, model, must(set, err), engine.Options{Progress: func(p engine.Progress) {
			if p.Phase == "phase 1" {
				files.opened.Store(0)
			}
		}}))
		return run{weightsOf(net), files.opened.Load()}
	}
	ranks := testteam.Run(t, 2, stream)
	if err := opcheck.Compare(ranks[1].weights, stream(testdevice.CPU(t, 1), 0).weights, 1e-4); err != nil {
		t.Error(err)
	}
	if ranks[0].opened != 20 || ranks[1].opened != 30 {
		t.Errorf("the ranks opened %d and %d of the 50 files", ranks[0].opened, ranks[1].opened)
	}
}
