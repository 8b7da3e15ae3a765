package engine_test

import (
	"math"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

func linear(x engine.Value) engine.Value { return layers.Dense(x, "fc", 2) }

func predicting(predict func(engine.Value) engine.Value) engine.Model {
	return engine.Model{Predict: predict, Phases: []engine.Phase{{Epochs: 2, Batch: 8}}}
}

// wantRefusal checks that a model is refused before its first step.
func wantRefusal(t *testing.T, model engine.Model, parts ...string) {
	t.Helper()
	_, err := engine.Train(t.Context(), testdevice.Open(t), model, quadrants(20), engine.Options{Progress: func(engine.Progress) {
		t.Fatal("the model was trained")
	}})
	wantError(t, err, parts...)
	if !fault.IsInput(err) {
		t.Errorf("%v is not an input error", err)
	}
}

func TestAModelThatMixesItemsIsRefused(t *testing.T) {
	type value = engine.Value
	branch := func(taken func(batch int) bool) func(value) value {
		return func(x value) value {
			if taken(x.Dim(0)) {
				return x.Tanh()
			}
			return x
		}
	}
	for name, mix := range map[string]func(x value) value{
		"sum":          func(x value) value { return x.Add(x.Sum(0)) },
		"faint sum":    func(x value) value { return x.Add(x.Sum().Scale(1e-9)) },
		"product":      func(x value) value { return x.MatMul(x.T()).MatMul(x) },
		"softmax":      func(x value) value { return x.T().LogSoftmax().T() },
		"first item":   func(x value) value { return x.Sub(x.Slice(0, 0, 1)) },
		"scrambled":    func(x value) value { return x.T().Reshape(-1, 2) },
		"position":     func(x value) value { return x.Add(x.Graph().Iota(x.Dim(0)).Reshape(-1, 1)) },
		"table's rows": func(x value) value { return x.Add(x.Graph().Param("rows", nil, 32, 2).Slice(0, 0, x.Dim(0))) },
		"count":        func(x value) value { return x.Mul(x.Graph().Const(1).Broadcast(x.Dim(0)).Sum()) },
		"lookup":       func(x value) value { return x.Gather(x.ArgMax()) },
		"zero gate":    func(x value) value { return x.Add(x.Slice(0, 0, 1).Mul(x.Graph().Param("gate", nil, 2))) },
		"items as steps": func(x value) value {
			h, _ := layers.LSTM(x.Reshape(-1, 1, 2), "lstm", 2, layers.RecurrentOptions{})
			return h.Reshape(-1, 2)
		},
		"one":        branch(func(batch int) bool { return batch == 1 }),
		"over eight": branch(func(batch int) bool { return batch > 8 }),
		"over 5000":  branch(func(batch int) bool { return batch > 5000 }),
		"full batch": branch(func(batch int) bool { return batch == 8 }),
		"last batch": branch(func(batch int) bool { return batch == 4 }),
	} {
		t.Run(name, func(t *testing.T) {
			wantRefusal(t, predicting(func(x value) value { return linear(mix(x)) }), "Predict", "each item alone")
		})
	}

	model := predicting(linear)
	model.Measure = func(x, y value) map[string]value { return map[string]value{"share": y.Div(y.Sum())} }
	wantRefusal(t, model, "Measure", "each item alone")
}

func TestItemsMayShareAnArrayIfTheyStayApart(t *testing.T) {
	type value = engine.Value
	for name, apart := range map[string]func(x value) value{
		"stacked views": func(x value) value { return engine.Concat(0, x, x.Tanh()).Exp().Reshape(2, -1, 2).Sum(0) },
		"items last":    func(x value) value { return x.Graph().Param("w", engine.Normal(1), 2, 2).MatMul(x.T()).T() },
		"masked attention": func(x value) value {
			places := x.Reshape(-1, 1)
			owner := x.Graph().Iota(places.Dim(0)).Scale(0.5).Floor()
			mask := owner.Reshape(-1, 1).Equal(owner).Shift(-1).Scale(1e9)
			return places.MatMul(places.T()).Add(mask).LogSoftmax().Exp().MatMul(places).Reshape(-1, 2)
		},
	} {
		t.Run(name, func(t *testing.T) {
			net := train(t, predicting(func(x value) value { return linear(apart(x)) }), quadrants(20), engine.Options{})
			inputs := quadrants(3).Inputs.Float32s()
			together := must(net.Predict(dense(inputs, 3, 2))).Float32s()[4]
			alone := must(net.Predict(dense(inputs[4:], 1, 2))).Float32s()[0]
			if !(math.Abs(float64(together-alone)) < 1e-5) {
				t.Errorf("got %v in a batch, and %v alone", together, alone)
			}
		})
	}
}

// Under a mask that multiplies, an infinity in the padding would reach every item.
func TestPaddingHoldsNothingOfAnEarlierBatch(t *testing.T) {
	net := train(t, predicting(func(x engine.Value) engine.Value {
		place := x.Graph().Iota(x.Dim(0))
		return linear(place.Reshape(-1, 1).Equal(place).MatMul(x.Square()))
	}), quadrants(20), engine.Options{})
	three := dense([]float32{1, 1, 2, 2, 3, 3}, 3, 2)
	before := must(net.Predict(three))
	must(net.Predict(dense([]float32{0, 0, 0, 0, 0, 0, 1e30, 1e30}, 4, 2)))
	if after := must(net.Predict(three)); !before.Eq(after) {
		t.Errorf("got %v, and then %v", before, after)
	}
}
