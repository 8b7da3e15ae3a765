package engine_test

import (
	"context"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

func TestConstantsThatAreNotFiniteAreSaved(t *testing.T) {
	set := quadrants(20)
	want := must(train(t, predicting(linear), set, engine.Options{}).Predict(set.Inputs))
	net := train(t, predicting(func(x engine.Value) engine.Value {
		g := x.Graph()
		y := linear(x).Max(g.Const(math.Inf(-1))).Max(g.State("mask", engine.Exactly(float32(math.Inf(-1))), 2))
		return y.Mul(y.Less(g.Const(math.Inf(1)))).Add(y.Equal(g.Const(math.NaN())))
	}), set, engine.Options{})
	if got := must(reloaded(t, net).Predict(set.Inputs)); !areNear(got.Float32s(), want.Float32s(), 1e-5) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestANameThatCannotBeSavedIsRefused(t *testing.T) {
	for name, want := range map[string]string{"__metadata__": "reserves", "a\xff": "UTF-8", "origo/phase/w": "the engine's"} {
		wantRefusal(t, predicting(func(x engine.Value) engine.Value { return x.Add(x.Graph().Param(name, nil, 2)) }), want)
	}
}

func TestUseOfARemovedVariableIsAnError(t *testing.T) {
	set := quadrants(20)
	net := must(engine.Train(t.Context(), testdevice.CPU(t, 1), predicting(linear), set, engine.Options{}))
	defer net.Close()
	fork := must(net.Fork())
	defer fork.Close()
	must(net.Evaluate(t.Context(), set))
	must(fork.Predict(set.Inputs))
	compiled, pending := net.Store().Graph(), net.Store().Graph()
	compiled.Output("y", compiled.Param("fc.bias", nil, 2))
	pending.Output("y", pending.Param("fc.bias", nil, 2))
	program := must(compiled.Compile())
	defer program.Close()

	net.Store().Remove("fc.bias")
	wantError(t, program.Run(), `"fc.bias"`, "removed")
	wantError(t, net.Save(filepath.Join(t.TempDir(), "m")), `"fc.bias"`, "removed")
	_, err := pending.Compile()
	wantError(t, err, `"fc.bias"`, "removed")
	_, err = fork.Predict(set.Inputs)
	wantError(t, err, `"fc.bias"`, "removed")
	_, err = net.Evaluate(t.Context(), set)
	wantError(t, err, `lacks "fc.bias"`)

	net.Store().Graph().Param("fc.bias", engine.Exactly(3, 4), 2)
	if got := must(net.Predict(dense([]float32{0, 0}, 1, 2))).Float32s(); !slices.Equal(got, []float32{3, 4}) {
		t.Errorf("with a new bias, got %v", got)
	}
}

func TestRemovingAnyVariableInTrainingNeverPanics(t *testing.T) {
	var store *engine.Store
	model := predicting(linear)
	model.Phases[0].Patience = 1
	model.Phases[0].Rule = func(s *engine.Step) []engine.Update {
		store = s.Store()
		losses := s.Loss(linear(s.Inputs))
		s.Report("loss", losses)
		return engine.Descend(losses.Mean())
	}
	for _, name := range []string{"fc.weight", "origo/phase/healthy", "origo/phase/sum/loss"} {
		_, err := engine.Train(t.Context(), testdevice.Open(t), model, quadrants(20), engine.Options{
			Validation: quadrants(5), Progress: func(engine.Progress) { store.Remove(name) },
		})
		wantError(t, err, name, "removed")
	}
}

func TestALoadedNetTrainsItsParametersAlone(t *testing.T) {
	predict := func(x engine.Value) engine.Value { return linear(layers.BatchNorm(x, "bn")) }
	net, set := reloaded(t, train(t, predicting(predict), quadrants(20), engine.Options{})), quadrants(8)
	variance := must(net.Store().Get("bn.running_var"))

	g := net.Store().Graph()
	loss := net.Apply(g.Input("x", engine.Float32, 8, 2)).Square().Mean()
	updates := engine.Descend(loss)
	for _, u := range updates {
		g.Assign(u.Param, u.Param.Add(u.Direction.Scale(0.05)))
	}
	g.Output("loss", loss)
	p := must(g.Compile())
	defer p.Close()
	must(0, p.Set("x", set.Inputs.Float32s()))
	var losses []float32
	for range 50 {
		must(0, p.Run())
		losses = append(losses, must(p.Get("loss"))[0])
	}
	if len(updates) != 4 || !(losses[49] < losses[0]/4) || !slices.Equal(variance, must(net.Store().Get("bn.running_var"))) {
		t.Errorf("%d updates took the loss from %v to %v", len(updates), losses[0], losses[49])
	}
}

func TestAMisspeltLayerOfATrainedNetIsAnError(t *testing.T) {
	trained := train(t, predicting(linear), quadrants(20), engine.Options{})
	for _, net := range []*engine.Net{trained, reloaded(t, trained)} {
		g := net.Store().Graph()
		layers.Dense(g.Const(1).Broadcast(1, 2), "cf", 2)
		_, err := g.Compile()
		wantError(t, err, `no parameter "cf.weight"`, "store_test.go")

		g = net.Store().Graph()
		g.Param("unused", nil, 2)
		g.State("head", nil, 2)
		if updates := engine.Descend(g.Param("head", nil, 2).Sum()); len(updates) != 1 {
			t.Errorf("a parameter that was added on purpose has %d updates", len(updates))
		}
		must(g.Compile()).Close()
	}
}

func TestKeepSavesWhatOnlyARuleMakes(t *testing.T) {
	model := predicting(linear)
	model.Keep = []string{"decoder.weight"}
	model.Phases[0].Rule = func(s *engine.Step) []engine.Update {
		return engine.Descend(layers.Dense(linear(s.Inputs), "decoder", 2).Sub(s.Inputs).Square().Mean())
	}
	dir := t.TempDir()
	net := train(t, model, quadrants(20), engine.Options{Dir: dir})
	want := must(net.Store().Get("decoder.weight"))
	loaded := reloaded(t, net)
	if got := must(loaded.Store().Get("decoder.weight")); !slices.Equal(got, want) || loaded.Info().Parameters != 10 {
		t.Errorf("got %v of %d parameters, want %v of 10", got, loaded.Info().Parameters, want)
	}
	frozen := train(t, model, quadrants(20), engine.Options{Seed: 1, Pretrained: engine.Pretrained{Path: dir, Freeze: true}})
	if got := must(frozen.Store().Get("decoder.weight")); !slices.Equal(got, want) {
		t.Errorf("a run from those weights has %v, want %v", got, want)
	}

	model.Keep = []string{"decoder.wieght"}
	wantRefusal(t, model, `Keep names "decoder.wieght"`)
	model.Phases[0].Then = func(context.Context, *engine.Pause) error { return nil }
	_, err := engine.Train(t.Context(), testdevice.Open(t), model, quadrants(20), engine.Options{})
	wantError(t, err, `Keep names "decoder.wieght"`)
}

func TestAGraphThatIsFarTooLargeStopsGrowing(t *testing.T) {
	store := engine.NewStore(testdevice.Open(t), 0)
	defer store.Close()
	g := store.Graph()
	x := g.Const(1)
	for range 300_000 {
		x = x.Detach()
	}
	g.Param("late", nil, 1)
	_, err := g.Compile()
	wantError(t, err, "more than 250000 operations")
	if names := store.Names(); len(names) > 0 {
		t.Errorf("%v was created after the mistake", names)
	}
}
