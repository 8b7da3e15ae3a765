package engine_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

// quadrants is n points of the plane, in class 1 where their signs differ.
func quadrants(n int) *data.Set {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	points, classes := make([]float32, 2*n), make([]int32, n)
	for i := range n {
		points[2*i], points[2*i+1] = 2*random.Float32()-1, 2*random.Float32()-1
		if points[2*i]*points[2*i+1] < 0 {
			classes[i] = 1
		}
	}
	return &data.Set{
		Schema: data.Schema{Kind: data.Arrays, Shape: []int{2}, Classes: []string{"same", "different"}},
		Inputs: dense(points, n, 2), Targets: dense(classes, n),
	}
}

func dense[T float32 | int32](values []T, shape ...int) *tensor.Dense {
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(values))
}

// twoPhases uses all that a checkpoint must hold: both optimizers, a schedule,
// random draws and a short last batch.
func twoPhases() engine.Model {
	return engine.Model{
		Name: "two phases",
		Predict: func(x engine.Value) engine.Value {
			return layers.Dense(layers.Dropout(layers.Dense(x, "fc1", 16).Tanh(), 0.1), "fc2", 2)
		},
		Phases: []engine.Phase{
			{Name: "first", Epochs: 2, Batch: 16, Optimizer: engine.Optimizer{Method: "adam", Rate: 0.01}},
			{Name: "second", Epochs: 2, Batch: 20, Optimizer: engine.Optimizer{Rate: 0.1, Momentum: 0.9, RateSchedule: engine.Cosine}},
		},
	}
}

func train(t *testing.T, model engine.Model, set *data.Set, opts engine.Options) *engine.Net {
	t.Helper()
	net, err := engine.Train(t.Context(), testdevice.Open(t), model, set, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(net.Close)
	return net
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}
