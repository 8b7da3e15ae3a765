package recipe_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/models/kit/recipe"
)

// For logistic regression the worst change is known: it runs along the weights, towards the other class.
func TestAdversarialDescendsAtTheWorstInputs(t *testing.T) {
	inputs := []float32{1, 0, 0.5, 0, 1, 0.25}
	classes := []int32{0, 1}
	set := &data.Set{
		Schema:  data.Schema{Kind: data.Arrays, Shape: []int{3}, Classes: []string{"no", "yes"}},
		Inputs:  tensor.New(tensor.WithShape(2, 3), tensor.WithBacking(inputs)),
		Targets: tensor.New(tensor.WithShape(2), tensor.WithBacking(classes)),
	}
	for _, c := range []struct {
		size    float64
		weights []float32
	}{{0.3, []float32{1, -2, 0.5}}, {0, []float32{1, -2, 0.5}}, {0.3, []float32{0, 0, 0}}} {
		var modes []bool
		predict := func(x engine.Value) engine.Value {
			modes = append(modes, x.Graph().Training())
			return x.MatMul(x.Graph().Param("weight", engine.Exactly(c.weights...), 3, 1)).Pad(1, 1, 0, 0)
		}
		rule := func(s *engine.Step) []engine.Update {
			modes = nil
			updates := recipe.Adversarial(s, s.Inputs, c.size, predict)
			if c.size > 0 && !slices.Equal(modes, []bool{false, true}) {
				t.Errorf("the passes train: %v; only the second should", modes)
			}
			return updates
		}
		model := engine.Model{Predict: predict, Phases: []engine.Phase{{Steps: 1, Batch: 2, Rule: rule, Optimizer: engine.Optimizer{Rate: 1}}}}
		net, err := engine.Train(t.Context(), testdevice.CPU(t, 1), model, set, engine.Options{})
		if err != nil {
			t.Fatal(err)
		}
		got, err := net.Store().Get("weight")
		net.Close()

		weights := widened(c.weights)
		want := slices.Clone(weights)
		for i, class := range classes {
			x := widened(inputs[3*i : 3*i+3])
			if norm := floats.Norm(weights, 2); norm > 0 {
				floats.AddScaled(x, float64(1-2*class)*c.size*math.Sqrt(3)/norm, weights)
			}
			yes := 1 / (1 + math.Exp(-floats.Dot(weights, x)))
			floats.AddScaled(want, (float64(class)-yes)/2, x)
		}
		if err != nil || !floats.EqualApprox(widened(got), want, 1e-5) {
			t.Errorf("%v: the weights are %v, and should be %v (%v)", c, got, want, err)
		}
	}
}

func widened(values []float32) (wide []float64) {
	for _, v := range values {
		wide = append(wide, float64(v))
	}
	return wide
}

func TestManyStrokesNeedsManyImagesWithoutShades(t *testing.T) {
	strokes := func(n int) *data.Set {
		set := testset.Images(n, 3, 1)
		for i, pixel := range set.Inputs.Uint8s() {
			set.Inputs.Uint8s()[i] = pixel / 150 * 255
		}
		return set
	}
	arrays := strokes(20_000)
	arrays.Kind = data.Arrays
	for name, set := range map[string]*data.Set{"few": strokes(100), "shaded": testset.Images(20_000, 3, 1), "arrays": arrays} {
		if recipe.ManyStrokes(set) {
			t.Errorf("%s: taken for many strokes", name)
		}
	}
	if !recipe.ManyStrokes(strokes(20_000)) {
		t.Error("many strokes are not recognised")
	}
}
