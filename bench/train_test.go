package bench

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

// twoLayers is a net of 5, 7 and 3 units, with some items for it.
func twoLayers(items int, phases ...engine.Phase) (engine.Model, *data.Set) {
	model := engine.Model{
		Name: "mine", Phases: phases,
		Predict: func(x engine.Value) engine.Value { return layers.Dense(layers.Dense(x, "fc1", 7).ReLU(), "fc2", 3) },
	}
	return model, &data.Set{
		Inputs:  tensor.New(tensor.WithShape(items, 5), tensor.Of(tensor.Float32)),
		Targets: tensor.New(tensor.WithShape(items), tensor.Of(tensor.Int32)),
	}
}

// The multiply-adds of an item in twoLayers. The input needs no gradient.
const forwardWork, stepWork = 5*7 + 7*3, 2*5*7 + 3*7*3

var sgd = engine.Optimizer{Rate: 0.01}

func workOf(r Result) int { return int(math.Round(1e6 * r.GFLOPS * r.MsPerStep / 2)) }

func TestTrainTimesAFullStepOfEachPhase(t *testing.T) {
	// Of 11 items, the epochs end in short batches, and are shorter than the timing.
	model, set := twoLayers(11,
		engine.Phase{Name: "small", Batch: 2, Steps: 1, Optimizer: sgd},
		engine.Phase{Name: "large", Batch: 8, Optimizer: sgd},
		engine.Phase{Name: "large", Batch: 2, Accumulate: 3, Optimizer: sgd},
	)
	results, err := Train(t.Context(), testdevice.Open(t), model, set, engine.Options{}, Options{})
	if err != nil || len(results) != 3 {
		t.Fatalf("got %+v, and error %v", results, err)
	}
	for i, want := range []struct {
		phase string
		items int
	}{{"small", 2}, {"large", 8}, {"large (phase 3)", 6}} {
		if r := results[i]; r.Case != "mine" || r.Phase != want.phase || workOf(r) != want.items*stepWork || r.Profile != nil {
			t.Errorf("got %+v, with %d multiply-adds; want %+v", r, workOf(r), want)
		}
	}
	if p := model.Phases; p[0].Steps != 1 || p[1].Epochs != 0 || p[2].Name != "large" {
		t.Errorf("the caller's phases have become %+v", p)
	}
}

func TestTrainFollowsAModelThatChoosesItsPhases(t *testing.T) {
	var pauses []string
	choose := func(name string, next ...string) engine.Phase {
		return engine.Phase{Name: name, Optimizer: sgd, Then: func(_ context.Context, p *engine.Pause) error {
			pauses = append(pauses, name)
			p.Next, next = next[0], next[1:]
			return nil
		}}
	}
	model, set := twoLayers(4, choose("a", "c", "b"), choose("b", ""), choose("c", "a"))
	results, err := Train(t.Context(), testdevice.Open(t), model, set, engine.Options{}, Options{})
	var timed []string
	for _, r := range results {
		timed = append(timed, r.Phase)
	}
	// Nothing follows the last phase to be timed.
	if err != nil || !slices.Equal(timed, []string{"a", "c", "b"}) || !slices.Equal(pauses, []string{"a", "c", "a"}) {
		t.Errorf("it timed %v, paused after %v, and gave the error %v", timed, pauses, err)
	}
}

func TestTrainEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	interrupt := func(context.Context, *engine.Pause) error {
		cancel()
		return nil
	}
	model, set := twoLayers(4, engine.Phase{Name: "a", Optimizer: sgd, Then: interrupt}, engine.Phase{Name: "b", Optimizer: sgd})
	if results, err := Train(ctx, testdevice.Open(t), model, set, engine.Options{}, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v, and error %v", results, err)
	}
}

func TestPredictTimesAsManyItemsAsItIsAsked(t *testing.T) {
	d := testdevice.Open(t)
	model, set := twoLayers(4)
	net, err := engine.NewNet(d, model, set, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer net.Close()
	given := data.Fields{"inputs": set.Inputs}
	for _, c := range []struct {
		inputs       data.Fields
		batch, items int
	}{{nil, 0, 1}, {nil, 8, 8}, {given, 0, 4}} {
		if r, err := Predict(t.Context(), d, net, c.inputs, Options{Batch: c.batch}); err != nil || workOf(r) != c.items*forwardWork {
			t.Errorf("for %d items: %d multiply-adds, and error %v", c.items, workOf(r), err)
		}
	}
	if _, err := Predict(t.Context(), d, net, given, Options{Batch: 2}); err == nil {
		t.Error("it took both inputs and a batch size")
	}
	if _, err := Predict(t.Context(), testdevice.CPU(t, 1), net, nil, Options{}); err == nil || !strings.Contains(err.Error(), "not on the device") {
		t.Errorf("on another device: got the error %v", err)
	}
}
