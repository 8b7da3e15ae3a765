package engine_test

import (
	"math"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/testkit/testdevice"
)

// The updates are held to PyTorch's own in internal/testkit/parity. Here is what that cannot reach.

// pushed is where a weight that starts at 0 ends, after a phase in which it is given the directions.
func pushed(t *testing.T, o engine.Optimizer, steps int, directions engine.Schedule) float64 {
	w := func(g *engine.Graph) engine.Value { return g.Param("w", nil) }
	net := train(t, engine.Model{
		Predict: func(x engine.Value) engine.Value { return x.Mul(w(x.Graph())) },
		Phases: []engine.Phase{{Steps: steps, Batch: 2, Optimizer: o, Rule: func(s *engine.Step) []engine.Update {
			return []engine.Update{{Param: w(s.Graph), Direction: s.Schedule(directions)}}
		}}},
	}, quadrants(5), engine.Options{})
	return float64(must(net.Store().Get("w"))[0])
}

func TestOptimizersInClosedForm(t *testing.T) {
	steady := func(engine.Time) float64 { return 3 }
	// Three steps make an epoch.
	fromSecondEpoch := func(t engine.Time) float64 { return min(1, float64(t.Epoch)) }
	turning := func(t engine.Time) float64 { return 0.2 - t.Fraction }
	for name, c := range map[string]struct{ got, want float64 }{
		"scheduled momentum": {pushed(t, engine.Optimizer{Rate: 1, Momentum: 0.5, MomentumSchedule: fromSecondEpoch}, 5, steady), 3 * (3 + 1.5 + 1.75)},
		"largest rprop step": {pushed(t, engine.Optimizer{Method: "rprop", Rate: 40}, 4, steady), 40 + 48 + 50 + 50},
		"least rprop step":   {pushed(t, engine.Optimizer{Method: "rprop", Rate: 1.5e-6}, 3, turning), 1.5e-6 + 0 - 1e-6},
		"scheduled rprop":    {pushed(t, engine.Optimizer{Method: "rprop", Rate: 1, RateSchedule: engine.Cosine}, 2, steady), 1 + 1.2/2},
	} {
		if !(math.Abs(c.got/c.want-1) < 1e-5) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestOptionsThatMakeNoSenseAreRefused(t *testing.T) {
	for want, o := range map[string]engine.Optimizer{
		"adam has no momentum": {Method: "adam", Momentum: 0.9},
		"nesterov needs sgd":   {Method: "rmsprop", Momentum: 0.9, Nesterov: true},
		"with some momentum":   {Nesterov: true},
		"clip norm is -1":      {ClipNorm: -1},
		"max norm is NaN":      {MaxNorm: math.NaN()},
	} {
		model := twoPhases()
		model.Phases[0].Optimizer = o
		_, err := engine.Train(t.Context(), testdevice.Open(t), model, quadrants(9), engine.Options{})
		if wantError(t, err, want); !fault.IsInput(err) {
			t.Errorf("%v is not an error of input", err)
		}
	}
}

func TestAResumedRunKeepsItsOptimizersOptions(t *testing.T) {
	set, dir := quadrants(9), t.TempDir()
	train(t, twoPhases(), set, engine.Options{Dir: dir})
	for want, change := range map[string]func(*engine.Optimizer){
		"the clip norm of second":         func(o *engine.Optimizer) { o.ClipNorm = 1 },
		"the max norm of second":          func(o *engine.Optimizer) { o.MaxNorm = 1 },
		"the Nesterov momentum of second": func(o *engine.Optimizer) { o.Nesterov = true },
	} {
		model := twoPhases()
		change(&model.Phases[1].Optimizer)
		_, err := engine.Train(t.Context(), testdevice.Open(t), model, set, engine.Options{Dir: dir, Resume: true})
		wantError(t, err, want)
	}
}
