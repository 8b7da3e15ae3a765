package engine_test

import (
	"fmt"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testteam"
	"github.com/origo/origo/layers"
)

// A culprit remembers the line of the value that a test expects to be blamed.
type culprit struct{ line string }

func (c *culprit) is(x engine.Value) engine.Value {
	_, _, line, _ := runtime.Caller(1)
	c.line = fmt.Sprintf("(at nan_test.go:%d)", line)
	return x
}

// doomed trains on a hidden layer that spoil has changed. Its fuse is 12 at the first step, 0 at the thirteenth, and then negative.
func doomed(spoil func(hidden, fuse engine.Value) engine.Value) engine.Model {
	return engine.Model{Predict: twoLayers, Phases: []engine.Phase{{
		Steps: 32, Batch: 4, Optimizer: engine.Optimizer{Method: "adam"},
		Rule: func(s *engine.Step) []engine.Update {
			fuse := s.Schedule(func(t engine.Time) float64 { return 12 - 32*t.Fraction })
			hidden := layers.Dropout(layers.Dense(s.Inputs, "fc1", 6).Tanh(), 0.1)
			loss := s.Loss(layers.Dense(spoil(hidden, fuse), "fc2", 2)).Mean()
			s.Report("loss", loss)
			return engine.Descend(loss)
		},
	}}}
}

func TestANaNNamesTheOpThatFirstMadeIt(t *testing.T) {
	var c culprit
	for name, test := range map[string]struct {
		spoil func(hidden, fuse engine.Value) engine.Value
		want  []string
	}{
		"forward": {func(h, fuse engine.Value) engine.Value {
			root := c.is(h.Square().Shift(1).Mul(fuse.Shift(0.5)).Sqrt())
			return root.Tanh()
		}, []string{"not finite at step 14", "at step 14, the first NaN came from Sqrt of [float32[4 6]]", `the layer "fc1"`}},
		"backward": {func(h, fuse engine.Value) engine.Value {
			return c.is(h.Square().Shift(1).Mul(fuse.Square()).Sqrt())
		}, []string{"at step 13, the first NaN came from", "an infinity from", "in the gradient of Sqrt"}},
		"by way of an infinity": {func(h, fuse engine.Value) engine.Value {
			huge := c.is(fuse.Scale(-30).Exp())
			return h.Add(huge.Sub(huge))
		}, []string{"at step 16, the first NaN came from Sub", "held an infinity from Exp"}},
		"past a mask and a branch that is not taken": {func(h, fuse engine.Value) engine.Value {
			g := h.Graph()
			masked := h.Add(g.Const(math.Inf(-1))).Exp()
			unused := engine.Select(g.Const(0), fuse.Square().Shift(1).Scale(-1).Log(), fuse)
			return h.Add(masked).Add(c.is(unused.Shift(0.5).Sqrt()))
		}, []string{"at step 14, the first NaN came from Sqrt"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := engine.Train(t.Context(), testdevice.Open(t), doomed(test.spoil), threeFeatures(20), engine.Options{})
			wantError(t, err, append(test.want, c.line)...)
			t.Log(err)
		})
	}
}

func TestTheSearchForANaNWorksInEveryKindOfRun(t *testing.T) {
	const want = "at step 14, the first NaN came from Sqrt"
	spoil := func(h, fuse engine.Value) engine.Value { return h.Add(fuse.Shift(0.5).Sqrt()) }
	d, set := testdevice.Open(t), threeFeatures(20)
	for _, opts := range []engine.Options{
		{CheckpointEvery: time.Nanosecond}, {Dir: t.TempDir()}, {Dir: t.TempDir(), CheckpointEvery: time.Nanosecond},
	} {
		// The second attempt starts from the first one's checkpoint, if there is one.
		for range 2 {
			_, err := engine.Train(t.Context(), d, doomed(spoil), set, opts)
			wantError(t, err, want)
			opts.Resume = true
		}
	}
	accumulated := doomed(spoil)
	accumulated.Phases[0].Accumulate = 2
	_, err := engine.Train(t.Context(), d, accumulated, set, engine.Options{})
	wantError(t, err, "not finite at step 14", want)

	for _, err := range testteam.Run(t, 2, func(d *device.Device, _ int) error {
		_, err := engine.Train(t.Context(), d, doomed(spoil), set, engine.Options{})
		return err
	}) {
		wantError(t, err, want)
	}
}

func TestAnOverflowInTheOptimizerIsNamed(t *testing.T) {
	model := stepCounter(engine.Phase{Steps: 9})
	model.Phases[0].Optimizer.Rate = 1e38
	_, err := engine.Train(t.Context(), testdevice.Open(t), model, line(1), engine.Options{})
	wantError(t, err, "w is not finite", "at step 4, the first infinity came from Add", "in the optimizer")
}
