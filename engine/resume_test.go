package engine_test

import (
	"testing"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

func withHidden(hidden func(engine.Value) engine.Value) engine.Model {
	return engine.Model{
		Predict: func(x engine.Value) engine.Value { return layers.Dense(hidden(x), "output", 2) },
		Phases:  []engine.Phase{{Name: "train"}},
	}
}

func TestAnotherNetworkDoesNotResume(t *testing.T) {
	d, set, opts := testdevice.Open(t), quadrants(20), engine.Options{Dir: t.TempDir(), Resume: true}
	first := func(x engine.Value) engine.Value { return layers.Dense(x, "hidden", 4) }
	train(t, withHidden(func(x engine.Value) engine.Value { return first(x).Tanh() }), set, opts)
	for phrase, hidden := range map[string]func(engine.Value) engine.Value{
		"predicts otherwise": func(x engine.Value) engine.Value { return first(x).ReLU() },
		"it now has extra":   func(x engine.Value) engine.Value { return layers.Dense(first(x).Tanh(), "extra", 4) },
		"has changed":        func(x engine.Value) engine.Value { return layers.Dense(x, "hidden", 5).Tanh() },
	} {
		_, err := engine.Train(t.Context(), d, withHidden(hidden), set, opts)
		wantError(t, err, "cannot resume", phrase)
	}
	// This is tanh too, of other ops.
	train(t, withHidden(func(x engine.Value) engine.Value { return first(x).Scale(2).Sigmoid().Scale(2).Shift(-1) }), set, opts)
}

func TestOtherDataDoesNotResume(t *testing.T) {
	const items, width = 70, 1 << 20 // over 64 MiB
	pixels := make([]uint8, items*width)
	set := &data.Set{
		Schema: data.Schema{Classes: []string{"a", "b"}},
		Inputs: tensor.New(tensor.WithShape(items, width), tensor.WithBacking(pixels)), Targets: dense(make([]int32, items), items),
	}
	model := withHidden(func(x engine.Value) engine.Value { return x.Slice(1, 0, 2) })
	model.Phases[0].Batch = 1
	model.Phases[0].Steps = 1
	d, opts := testdevice.Open(t), engine.Options{Dir: t.TempDir(), Resume: true}
	train(t, model, set, opts)

	set.Classes = []string{"a", "c"}
	_, err := engine.Train(t.Context(), d, model, set, opts)
	wantError(t, err, `class 1 was "b" and is now "c"`)
	pixels[len(pixels)-1] = 1
	_, err = engine.Train(t.Context(), d, model, set, opts)
	wantError(t, err, "the checksum of the training data")
}
