package engine_test

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

// everyLayout maps [N,2] to [N,3] through each form in which a prediction keeps its weights:
// panels, of groups too, Winograd's planes both ways round, a depthwise filter and a folded batch norm.
// The deep convolution takes several passes, after the last of which its kernel adds the bias.
func everyLayout(x engine.Value) engine.Value {
	g := x.Graph()
	filter := func(name string, shape ...int) engine.Value { return g.Param(name, engine.Normal(0.2), shape...) }
	same := engine.ConvOptions{Pad: 1}
	x = layers.Dense(x, "spread", 3*16*16).Reshape(-1, 3, 16, 16).Transpose(0, 2, 3, 1)
	x = layers.BatchNorm(layers.Conv(x, "planar", 28, 3, same), "norm").Tanh()
	x = x.Conv(filter("winograd", 70, 28, 3, 3), same).Tanh()
	x = x.Conv(filter("depthwise", 70, 1, 3, 3), engine.ConvOptions{Pad: 1, Groups: 70})
	x = layers.Conv(x.Add(filter("shift", 70)).ReLU(), "deep", 80, 4, engine.ConvOptions{PadBefore: []int{2, 1}, PadAfter: []int{1, 1}, Strides: []int{1, 2}}).ReLU()
	x = x.Conv(filter("grouped", 8, 40, 1, 1), engine.ConvOptions{Groups: 2})
	x = engine.Concat(2, x, x).ConvTranspose(filter("turned", 8, 8, 3, 3), same).MaxPool(4, engine.PoolOptions{Stride: 4})
	x = x.ConvTranspose(filter("lattices", 8, 16, 3, 3), engine.ConvOptions{Stride: 2})
	return layers.Dense(layers.Flatten(x), "head", 3)
}

func untrainedOnCPU(t *testing.T, threads int) *engine.Net {
	idle := engine.Phase{Batch: 2, Rule: func(*engine.Step) []engine.Update { return nil }}
	model := engine.Model{Predict: everyLayout, Phases: []engine.Phase{idle}}
	net := must(engine.Train(t.Context(), testdevice.CPU(t, threads), model, quadrants(2), engine.Options{}))
	t.Cleanup(net.Close)
	return net
}

func TestPredictionsFollowEveryChangeOfTheWeights(t *testing.T) {
	net := untrainedOnCPU(t, 2)
	store := net.Store()
	fork := must(net.Fork())
	defer fork.Close()
	inputs := quadrants(1).Inputs

	// An ordinary program keeps nothing between its runs.
	g := store.Graph()
	g.Output("y", everyLayout(g.Input("x", engine.Float32, 1, 2)))
	direct := must(g.Compile())
	defer direct.Close()
	must(0, direct.Set("x", inputs.Float32s()))
	var last map[string][]float32
	check := func(change string) {
		t.Helper()
		must(0, direct.Run())
		want := map[string][]float32{"y": must(direct.Get("y"))}
		if last != nil && opcheck.Compare(last, want, 1e-3) == nil {
			t.Fatalf("%s hardly changes the prediction", change)
		}
		last = want
		var both sync.WaitGroup
		for _, n := range []*engine.Net{net, fork} {
			both.Go(func() {
				if err := opcheck.Compare(map[string][]float32{"y": must(n.Predict(inputs)).Float32s()}, want, 1e-4); err != nil {
					t.Errorf("after %s: %v", change, err)
				}
			})
		}
		both.Wait()
	}
	check("nothing")

	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"norm.running_var", "norm.running_mean", "planar.bias", "winograd", "depthwise", "head.weight"} {
		values := must(store.Get(name))
		for i, v := range values {
			values[i] = v*(0.5+random.Float32()) + 0.1*random.Float32()
		}
		must(0, store.Set(name, values))
		check("setting " + name)
	}
	for _, name := range []string{"norm.weight", "lattices"} {
		g := store.Graph()
		weight := g.Param(name, nil, store.Shape(name)...)
		g.Assign(weight, weight.Scale(-0.5))
		step := must(g.Compile())
		must(0, step.Run())
		step.Close()
		check("training " + name)
	}
}

// rowPrediction predicts a row of the op table, of which some inputs depend on one of the program's own.
type rowPrediction struct {
	opcheck.Case
	varying opcheck.Varying
}

func (r rowPrediction) results(g *engine.Graph) engine.Value {
	return r.PredictWith(g.Input("x", engine.Float32, 1, 1), g.Input("zero", engine.Int32), r.varying)
}

func (rowPrediction) Signature() engine.Signature     { return engine.Signature{} }
func (rowPrediction) Key(data.Fields) (string, error) { return "", nil }

func (r rowPrediction) Build(g *engine.Graph, _ data.Fields, _ []string) (engine.Runner, error) {
	g.Output("y", r.results(g))
	return func(p *engine.Program, _ data.Fields) (data.Fields, error) {
		must(0, p.Run())
		y := must(p.Get("y"))
		return data.Fields{"y": dense(y, len(y))}, nil
	}, nil
}

// A kernel may be given any of its inputs as a constant, and may read only a part of it at a time.
func TestPredictionsOfEveryOpOnConstants(t *testing.T) {
	d := testdevice.CPU(t, 1)
	for _, c := range opcheck.SmallCases() {
		for _, varying := range []opcheck.Varying{opcheck.FirstInput, opcheck.LastInput} {
			row := rowPrediction{c, varying}
			net := engine.NewImported(c.Name, engine.NewStore(d, 0), row)
			got, err := net.Call(t.Context(), "predict", nil)
			net.Close()
			if err != nil {
				// A row that assigns to its inputs cannot have anything added to them.
				wantError(t, err, "Assign")
			} else if !slices.Equal(got["y"].Float32s(), computed(t, d, row.results)) {
				t.Errorf("%s, with only %s varying, differs from an ordinary program", c.Name, varying)
			}
		}
	}
}

func TestPredictionsDoNotDependOnThreads(t *testing.T) {
	net := untrainedOnCPU(t, 1)
	path := filepath.Join(t.TempDir(), "model.safetensors")
	must(0, net.Save(path))
	other := must(engine.Load(testdevice.CPU(t, 3), path))
	defer other.Close()
	inputs := quadrants(3).Inputs
	got := must(other.Predict(inputs)).Float32s()
	want := must(net.Predict(inputs)).Float32s()
	if !slices.Equal(got, want) {
		t.Errorf("three threads give %v, and one gives %v", got, want)
	}
}
