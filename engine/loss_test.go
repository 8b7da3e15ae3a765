package engine_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

// A model of biases alone ends at the classes' weighted frequencies.
func TestClassWeightsMoveTheOptimum(t *testing.T) {
	set := logitSet(make([]float32, 10), 0, 0, 0, 0, 1)
	for odds, weights := range map[float64][]float64{0.25: nil, 1: engine.Balanced(set), 3: {10, 120}} {
		model := engine.Model{
			Predict: func(x engine.Value) engine.Value { return x.Add(x.Graph().Param("bias", nil, 2)) }, ClassWeights: weights,
			Phases: []engine.Phase{{Epochs: 60, Patience: 60, Optimizer: engine.Optimizer{Rate: 1}}},
		}
		net := reloaded(t, train(t, model, set, engine.Options{Validation: set}))
		if bias := must(net.Store().Get("bias")); !(math.Abs(float64(bias[1]-bias[0])-math.Log(odds)) < 0.01) {
			t.Errorf("with the weights %v the logits are %v", weights, bias)
		}
		if p := odds / (1 + odds); weights != nil {
			wantFigures(t, must(net.Evaluate(t.Context(), set)), map[string]float64{"weighted_loss": -p*math.Log(p) - (1-p)*math.Log(1-p)})
		}
	}
}

func TestClassWeightsThatWouldDoNothingAreRefused(t *testing.T) {
	classes := logitSet(make([]float32, 4), 0, 1)
	numbers := &data.Set{Inputs: classes.Inputs, Targets: classes.Inputs}
	for want, c := range map[string]struct {
		set     *data.Set
		weights []float64
	}{
		"takes no class weights":        {classes, []float64{1, 2}},
		"3 class weights for 2 classes": {classes, []float64{1, 2, 3}},
		`"b" has the weight NaN`:        {classes, []float64{1, math.NaN()}},
		"a model that predicts classes": {numbers, []float64{1, 2}},
	} {
		model := identity()
		model.ClassWeights = c.weights
		_, err := engine.Train(t.Context(), testdevice.Open(t), model, c.set, engine.Options{})
		wantError(t, err, want)
	}
}

// noisyImages have a middle that follows a few patterns, and a border that is almost always 0.
func noisyImages(n int, seed uint64, shape ...int) *data.Set {
	const pixels, border = 64, 28
	random := rand.New(rand.NewPCG(seed, 0))
	clean, noisy := make([]float32, n*pixels), make([]float32, n*pixels)
	for i := range n {
		a, b := random.Float64(), random.Float64()
		for j := range pixels {
			switch {
			case j >= border:
				clean[i*pixels+j] = float32(a*math.Sin(float64(j)) + b*math.Cos(float64(3*j)))
			case random.IntN(50) == 0:
				clean[i*pixels+j] = 0.001
			}
			noisy[i*pixels+j] = clean[i*pixels+j] + 0.2*float32(random.NormFloat64())
		}
	}
	return &data.Set{Inputs: dense(noisy, n, pixels), Targets: dense(clean, append([]int{n}, shape...)...)}
}

func TestADenoiserDoesAsWellAsWithPlainSquaredError(t *testing.T) {
	for _, shape := range [][]int{{64}, {8, 8, 1}} {
		predict := func(x engine.Value) engine.Value {
			return layers.Dense(layers.Dense(x, "code", 8).Tanh(), "pixels", 64)
		}
		plain := func(s *engine.Step) []engine.Update {
			return engine.Descend(predict(s.Inputs).Sub(s.Targets.Reshape(-1, 64)).Square().Mean())
		}
		var errors []float64
		for _, rule := range []func(*engine.Step) []engine.Update{nil, plain} {
			phase := engine.Phase{Epochs: 20, Batch: 20, Rule: rule, Optimizer: engine.Optimizer{Method: "adam", Rate: 0.01}}
			net := train(t, engine.Model{Predict: predict, Phases: []engine.Phase{phase}}, noisyImages(200, 1, shape...), engine.Options{})
			errors = append(errors, must(net.Evaluate(t.Context(), noisyImages(100, 2, shape...)))["rmse"])
		}
		if !(errors[0] < 1.02*errors[1] && errors[1] < 0.1) {
			t.Errorf("targets of %v: the default loss gives %v, and plain squared error %v", shape, errors[0], errors[1])
		}
	}
}
