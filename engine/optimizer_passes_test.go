package engine_test

import (
	"testing"

	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

// passCounter counts the compiled ops that write an array of fp32 of some length.
type passCounter struct {
	backend.Backend
	length, passes int
}

func (c *passCounter) Compile(steps []backend.Step) (backend.Executable, error) {
	for _, step := range steps {
		if step.Out[0].Shape.Len() == c.length && step.Out[0].DType == ir.Float32 {
			c.passes++
		}
	}
	return c.Backend.Compile(steps)
}

func TestEachUpdateIsOnePassWithItsGradient(t *testing.T) {
	const hidden = 13
	for _, o := range []engine.Optimizer{
		{Momentum: 0.9, Nesterov: true}, {Method: "rprop"}, {Method: "adagrad"}, {Method: "adadelta"},
		{Method: "rmsprop", Momentum: 0.9}, {Method: "adam"}, {Method: "adamw"},
	} {
		o.WeightDecay, o.RateSchedule = 0.1, engine.Cosine
		counter := &passCounter{Backend: (*backend.Handle)(testdevice.Open(t)).Backend(), length: hidden * hidden}
		must(engine.Train(t.Context(), (*device.Device)(backend.NewHandle(counter, backend.Settings{})), engine.Model{
			Predict: func(x engine.Value) engine.Value {
				return layers.Dense(layers.Dense(layers.Dense(x, "fc1", hidden), "fc2", hidden), "fc3", 2)
			},
			Phases: []engine.Phase{{Optimizer: o}},
		}, quadrants(4), engine.Options{})).Close()
		if counter.passes != 1 {
			t.Errorf("%q takes %d passes", o.Method, counter.passes)
		}
	}
}
