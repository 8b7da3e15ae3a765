package engine_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testteam"
)

// does is a hook's function that cannot fail.
func does(f func(*engine.Loop)) func(context.Context, *engine.Loop) error {
	return func(_ context.Context, l *engine.Loop) error {
		f(l)
		return nil
	}
}

// threeFeatures is quadrants with a third feature, which spares each report the many predictions of a decision boundary.
func threeFeatures(n int) *data.Set {
	set := quadrants(n)
	var points []float32
	for point := range slices.Chunk(set.Inputs.Float32s(), 2) {
		points = append(points, point[0], point[1], point[0]-point[1])
	}
	set.Shape = []int{3}
	set.Inputs = dense(points, n, 3)
	return set
}

func wantSameRun(t *testing.T, got, want string) {
	t.Helper()
	for _, name := range []string{"model.safetensors", "checkpoint.safetensors", "metrics.jsonl"} {
		if !bytes.Equal(runFile(got, name), runFile(want, name)) {
			t.Errorf("%s differs", name)
		}
	}
}

// stepCounter has one weight, which grows by 1 at each step. An epoch of line has two steps.
func stepCounter(phases ...engine.Phase) engine.Model {
	w := func(g *engine.Graph) engine.Value { return g.Param("w", nil) }
	for i := range phases {
		phases[i].Batch = 1
		phases[i].Optimizer.Rate = 1
		phases[i].Rule = func(s *engine.Step) []engine.Update {
			return []engine.Update{{Param: w(s.Graph), Direction: s.Const(1)}}
		}
	}
	return engine.Model{Predict: func(x engine.Value) engine.Value { return x.Mul(w(x.Graph())) }, Phases: phases}
}

func line(slope float32) *data.Set {
	return &data.Set{Inputs: dense([]float32{1, 2}, 2, 1), Targets: dense([]float32{slope, 2 * slope}, 2, 1)}
}

func countOf(net *engine.Net) float32 { return must(net.Store().Get("w"))[0] }

func TestHooksSeeTheNetAsItStands(t *testing.T) {
	var calls []string
	note := func(event string) func(context.Context, *engine.Loop) error {
		return does(func(l *engine.Loop) {
			rmse := l.Metrics["validation_rmse"]
			calls = append(calls, fmt.Sprintln(event, l.Phase, l.Step, countOf(l.Net()), math.Round(rmse*rmse)))
		})
	}
	train(t, stepCounter(engine.Phase{Name: "a"}, engine.Phase{Name: "b"}), line(6), engine.Options{
		Validation: line(6), Hooks: []engine.Hook{{AfterStep: note("step"), AfterEpoch: note("epoch")}, {AfterPhase: note("phase")}},
	})
	// At a weight of 4 the errors are 2 and 4.
	want := []string{
		"step a 1 1 0\n", "step a 2 2 0\n", "epoch a 2 2 0\n", "phase a 2 2 0\n",
		"step b 1 3 0\n", "step b 2 4 10\n", "epoch b 2 4 10\n", "phase b 2 4 10\n",
	}
	if !slices.Equal(calls, want) {
		t.Errorf("got %q, want %q", calls, want)
	}
}

func TestARunThatAHookStopsIsSavedAndResumesToTheSameFiles(t *testing.T) {
	d, set := testdevice.Open(t), threeFeatures(25)
	whole := engine.Options{Validation: threeFeatures(9), Dir: t.TempDir()}
	train(t, twoPhases(), set, whole)
	stop := does((*engine.Loop).Stop)
	for name, c := range map[string]struct {
		hook engine.Hook
		want []int
	}{
		"step":  {engine.Hook{AfterStep: stop}, []int{1, 2, 3, 4, 5, 6, 7, 8}},
		"epoch": {engine.Hook{AfterEpoch: stop}, []int{2, 4, 6, 8}},
		"phase": {engine.Hook{AfterPhase: stop}, []int{4, 8}},
	} {
		opts := engine.Options{Validation: whole.Validation, Dir: t.TempDir(), Resume: true, Hooks: []engine.Hook{c.hook}}
		for i, want := range c.want {
			must(engine.Train(t.Context(), d, twoPhases(), set, opts)).Close()
			saved := must(engine.Load(d, opts.Dir))
			if saved.Info().Steps != want {
				t.Errorf("after a %s: the saved model has had %d steps, want %d", name, saved.Info().Steps, want)
			}
			saved.Close()
			if i == 0 {
				wantReport(t, opts.Dir, []string{"A hook stopped this run"}, nil)
			}
		}
		wantSameRun(t, opts.Dir, whole.Dir)
	}
}

func TestAPhaseThatAHookEndsStaysEnded(t *testing.T) {
	model := stepCounter(engine.Phase{Name: "a", Epochs: 9}, engine.Phase{Name: "b", Epochs: 9})
	opts := engine.Options{Dir: t.TempDir(), Resume: true, Hooks: []engine.Hook{{AfterStep: does(func(l *engine.Loop) {
		if l.Step == 3 {
			l.EndPhase()
		}
	})}}}
	for range 2 {
		if got := countOf(train(t, model, line(1), opts)); got != 6 {
			t.Errorf("the run took %v steps", got)
		}
		opts.Hooks = nil
	}
}

func TestAHookThatDrawsAndMeasuresLeavesNoTrace(t *testing.T) {
	set := threeFeatures(25)
	plain, hooked := t.TempDir(), t.TempDir()
	train(t, twoPhases(), set, engine.Options{Dir: plain})
	train(t, twoPhases(), set, engine.Options{Dir: hooked, Hooks: []engine.Hook{{AfterStep: func(ctx context.Context, l *engine.Loop) error {
		g := l.Net().Store().Graph()
		g.Assign(g.State("scratch", nil, 3), g.Normal("noise", 3))
		p := must(g.Compile())
		defer p.Close()
		_, err := l.Net().Evaluate(ctx, set)
		return errors.Join(err, p.Run())
	}}}})
	wantSameRun(t, hooked, plain)
}

func TestAHooksErrorFailsTheRun(t *testing.T) {
	full := errors.New("the disk is full")
	fail := func(context.Context, *engine.Loop) error { return full }
	for _, hook := range []engine.Hook{{AfterStep: fail}, {AfterEpoch: fail}, {AfterPhase: fail}} {
		opts := engine.Options{Dir: t.TempDir(), Hooks: []engine.Hook{hook}}
		_, err := engine.Train(t.Context(), testdevice.Open(t), twoPhases(), threeFeatures(9), opts)
		if !errors.Is(err, full) {
			t.Errorf("got %v", err)
		}
		wantReport(t, opts.Dir, []string{"two phases failed"}, nil)
	}
}

func TestOneRanksHookActsOnAll(t *testing.T) {
	fail := func(context.Context, *engine.Loop) error { return errors.New("no") }
	for want, hook := range map[string]engine.Hook{
		"1 steps":                        {AfterStep: does((*engine.Loop).Stop)},
		"2 steps":                        {AfterStep: does((*engine.Loop).EndPhase)},
		"4 steps":                        {AfterPhase: does((*engine.Loop).Stop)},
		"first: another rank has failed": {AfterEpoch: fail},
	} {
		got := testteam.Run(t, 2, func(d *device.Device, rank int) string {
			net, err := engine.Train(t.Context(), d, twoPhases(), threeFeatures(25), engine.Options{Hooks: []engine.Hook{hook}[:rank]})
			if err != nil {
				return err.Error()
			}
			defer net.Close()
			return fmt.Sprint(net.Info().Steps, " steps")
		})
		if got[0] != want {
			t.Errorf("the ranks gave %q, want %q", got, want)
		}
	}
}

func TestAHookCannotAddAVariableToTheModel(t *testing.T) {
	define := engine.Hook{AfterStep: func(_ context.Context, l *engine.Loop) error {
		return l.Net().Define("f", engine.Function{Body: func(in engine.Value) engine.Value { return in.Graph().State("k", nil, 1) }})
	}}
	_, err := engine.Train(t.Context(), testdevice.Open(t), twoPhases(), threeFeatures(9), engine.Options{Hooks: []engine.Hook{define}})
	wantError(t, err, `a hook has added the variable "k"`)
}
