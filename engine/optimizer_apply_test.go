package engine_test

import (
	"slices"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

// Train's updates are held to PyTorch's, so they serve as the reference. One batch is the whole set, whose order then does not matter.
func TestALoopOfOnesOwnGivesWhatTrainDoes(t *testing.T) {
	const items, steps = 10, 40
	d, set := testdevice.CPU(t, 1), quadrants(items)
	for name, o := range map[string]engine.Optimizer{
		"sgd": {Rate: 0.3, Momentum: 0.9, MomentumSchedule: engine.Cosine, WeightDecay: 0.01, Steps: steps},
		// With these betas the run outlasts the tables of the corrections.
		"adam":  {Method: "adam", Rate: 0.03, Beta1: 0.3, Beta2: 0.5, Epsilon: 0.01},
		"adamw": {Method: "adamw", Rate: 0.03, WeightDecay: 0.1, ClipNorm: 0.1, RateSchedule: engine.WarmUp(0.2).Times(engine.Cosine), Steps: steps},
		"groups": {Rate: 0.3, Groups: []engine.Group{
			{Params: []string{"fc1.bias"}, Frozen: true},
			{Params: []string{"fc2"}, Optimizer: &engine.Optimizer{Method: "adagrad", Rate: 0.1}},
		}},
	} {
		model := engine.Model{Predict: twoLayers, Phases: []engine.Phase{{Steps: steps, Optimizer: o}}}
		want := weightsOf(must(engine.Train(t.Context(), d, model, set, engine.Options{Seed: 5})))

		net := must(engine.NewNet(d, model, set, engine.Options{Seed: 5}))
		g := o.Graph(net.Store())
		scores := twoLayers(g.Input("x", engine.Float32, items, 2))
		o.Apply(g, "only", engine.Descend(engine.CrossEntropy(scores, g.Input("y", engine.Int32, items)).Mean()))
		step := must(g.Compile())
		must(0, step.Set("x", set.Inputs.Float32s()))
		must(0, step.SetInt("y", set.Targets.Int32s()))
		for range steps {
			must(0, step.Run())
		}
		step.Close()
		if err := opcheck.Compare(weightsOf(net), want, 1e-4); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestGraphsShareAnOptimizerByItsName(t *testing.T) {
	o := engine.Optimizer{Rate: 1, Momentum: 0.5}
	for names, want := range map[[2]string]float32{{"a", "a"}: 1 + 1.5, {"a", "b"}: 1 + 1} {
		store := engine.NewStore(testdevice.Open(t), 0)
		for _, name := range names {
			g := o.Graph(store)
			o.Apply(g, name, []engine.Update{{Param: g.Param("w", nil), Direction: g.Const(1)}})
			step := must(g.Compile())
			must(0, step.Run())
			step.Close()
		}
		if got := must(store.Get("w"))[0]; got != want {
			t.Errorf("%v: got %v, want %v", names, got, want)
		}
		store.Close()
	}
}

func TestApplyRefusesWhatItCannotDo(t *testing.T) {
	store := engine.NewStore(testdevice.Open(t), 0)
	defer store.Close()
	for want, o := range map[string]engine.Optimizer{
		"a schedule needs Optimizer.Steps": {RateSchedule: engine.Cosine},
		`unknown optimizer "lion"`:         {Method: "lion"},
		`two optimizers named "twice"`:     {},
	} {
		g := o.Graph(store)
		o.Apply(g, "twice", []engine.Update{{Param: g.Param("w", nil), Direction: g.Const(1)}})
		o.Apply(g, "twice", nil)
		_, err := g.Compile()
		wantError(t, err, want)
	}
}

func TestFreezingKeepsALayerAndItsStatistics(t *testing.T) {
	model := engine.Model{Predict: func(x engine.Value) engine.Value {
		x = layers.BatchNorm(layers.Dense(x, "fc1", 4), "bn1").Tanh()
		return layers.Dense(layers.BatchNorm(layers.Dense(x, "fc10", 4), "bn2").Tanh(), "head", 2)
	}}
	set := quadrants(20)
	initial := weightsOf(must(engine.NewNet(testdevice.Open(t), model, set, engine.Options{})))
	for _, c := range []struct{ patterns, frozen []string }{
		{[]string{"fc1", "bn1"}, []string{"bn1.bias", "bn1.running_mean", "bn1.running_var", "bn1.weight", "fc1.bias", "fc1.weight"}},
		{[]string{"*.weight", "!bn*", "!head"}, []string{"fc1.weight", "fc10.weight"}},
		{[]string{"!bn*", "!fc*"}, []string{"head.bias", "head.weight"}},
	} {
		for _, batches := range []int{1, 2} {
			// The decay moves all that is not frozen, even a bias whose gradient batch norm cancels.
			o := engine.Optimizer{Rate: 0.1, WeightDecay: 0.1, Groups: []engine.Group{{Params: c.patterns, Frozen: true}}}
			model.Phases = []engine.Phase{{Epochs: 2, Batch: 10, Accumulate: batches, Optimizer: o}}
			var unchanged []string
			for name, values := range weightsOf(train(t, model, set, engine.Options{})) {
				if slices.Equal(values, initial[name]) {
					unchanged = append(unchanged, name)
				}
			}
			slices.Sort(unchanged)
			if !slices.Equal(unchanged, c.frozen) {
				t.Errorf("%q left %q as they were, want %q", c.patterns, unchanged, c.frozen)
			}
		}
	}
}

func TestGroupsThatMakeNoSenseAreRefused(t *testing.T) {
	adam := &engine.Optimizer{Method: "adam"}
	for want, groups := range map[string][]engine.Group{
		`"fc3" matches no parameter: there are fc1.bias, fc1.weight`: {{Params: []string{"fc3"}, Frozen: true}},
		"parameter group 1: it has no Params":                        {{NoDecay: true}},
		"its optimizer has Steps":                                    {{Params: []string{"fc1"}, Optimizer: &engine.Optimizer{Steps: 4}}},
		"its rate factor is -1":                                      {{Params: []string{"fc1"}, RateFactor: -1}},
		"parameter group 1: sgd has no beta1":                        {{Params: []string{"fc1"}, Optimizer: &engine.Optimizer{Beta1: 0.5}}},
		`"fc1.bias" is in groups 1 and 2`:                            {{Params: []string{"fc1"}, Optimizer: adam}, {Params: []string{"*.bias"}, Optimizer: adam}},
	} {
		model := engine.Model{Predict: twoLayers, Phases: []engine.Phase{{Optimizer: engine.Optimizer{Groups: groups}}}}
		_, err := engine.Train(t.Context(), testdevice.Open(t), model, quadrants(9), engine.Options{})
		wantError(t, err, want)
		if !fault.IsInput(err) {
			t.Errorf("%v is not an error of input", err)
		}
	}
}

// Two players share the payoff a·b. Each must follow only its own loss, at its own rate, from the weights before the step.
func TestEachLossMovesItsOwnParameters(t *testing.T) {
	payoff := func(g *engine.Graph) engine.Value {
		return g.Param("a.w", engine.Exactly(2)).Mul(g.Param("b.w", engine.Exactly(3)))
	}
	net := train(t, engine.Model{
		Predict: func(x engine.Value) engine.Value { return x.Mul(payoff(x.Graph())) },
		Phases: []engine.Phase{{
			Optimizer: engine.Optimizer{Rate: 0.5, Groups: []engine.Group{{Params: []string{"b"}, Optimizer: &engine.Optimizer{Rate: 2}}}},
			Rule: func(s *engine.Step) []engine.Update {
				loss := payoff(s.Graph)
				return append(engine.Descend(loss, "a"), engine.Descend(loss.Scale(-1), "b")...)
			},
		}},
	}, line(1), engine.Options{})
	a, b := must(net.Store().Get("a.w"))[0], must(net.Store().Get("b.w"))[0]
	if a != 2-0.5*3 || b != 3+2*2 {
		t.Errorf("got %v and %v", a, b)
	}
}
