package engine_test

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

var pairFields = []data.Field{
	{Name: "left", DType: "float32", Shape: []int{3}},
	{Name: "kind", DType: "int32"},
	{Name: "sign", DType: "int32", Target: true, Classes: []string{"minus", "plus"}},
	{Name: "price", DType: "float32", Target: true},
}

// pairs has targets that need both inputs: kind says which of left's numbers counts.
func pairs(n int) data.Fields {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	left, kinds, signs, prices := make([]float32, 3*n), make([]int32, n), make([]int32, n), make([]float32, n)
	for i := range left {
		left[i] = 2*random.Float32() - 1
	}
	for i := range n {
		kinds[i] = int32(random.IntN(3))
		prices[i] = 1000 * left[3*i+int(kinds[i])]
		if prices[i] > 0 {
			signs[i] = 1
		}
	}
	return data.Fields{"left": dense(left, n, 3), "kind": dense(kinds, n), "sign": dense(signs, n), "price": dense(prices, n)}
}

func twoHeads() engine.Model {
	return engine.Model{
		Predict: func(in engine.Value) engine.Value {
			h := in.Field("left").Mul(layers.Embedding(in.Field("kind"), "kinds", 3, 3)).Named("gated")
			return engine.Record(engine.Fields{"sign": layers.Dense(h, "sign", 2), "price": layers.Dense(h, "price", 1).Scale(1000)})
		},
		Phases: []engine.Phase{{Epochs: 30, Batch: 32, Optimizer: engine.Optimizer{Method: "adam", Rate: 0.05}}},
	}
}

func TestSeveralInputsAndTargetsAreLearntSavedAndMeasured(t *testing.T) {
	dir := t.TempDir()
	train(t, twoHeads(), must(data.FromArrays(pairFields, pairs(300))), engine.Options{Dir: dir})
	net := must(engine.Load(testdevice.Open(t), dir))
	defer net.Close()

	const n = 77
	test := pairs(n)
	got := must(net.Call(t.Context(), "predict", data.Fields{"left": test["left"], "kind": test["kind"]}))
	var wrong, squares float64
	for i, sign := range test["sign"].Int32s() {
		if scores := got["sign"].Float32s()[2*i:]; (scores[1] > scores[0]) != (sign == 1) {
			wrong++
		}
		squares += math.Pow(float64(got["price"].Float32s()[i]-test["price"].Float32s()[i]), 2)
	}
	if wrong/n > 0.1 || math.Sqrt(squares/n) > 100 {
		t.Errorf("%v of %d signs are wrong, and the prices are off by %v", wrong, n, math.Sqrt(squares/n))
	}
	measures := must(net.Evaluate(t.Context(), must(data.FromArrays(pairFields, test))))
	if math.Abs(measures["sign_error"]-wrong/n) > 1e-9 || math.Abs(measures["price_squared_error"]/(squares/n)-1) > 1e-3 {
		t.Errorf("got %v, want the error %v and the squared error %v", measures, wrong/n, squares/n)
	}

	_, err := net.Predict(test["left"])
	wantError(t, err, "several inputs", "kind int32[]")
	_, err = net.Call(t.Context(), "predict", data.Fields{"left": test["left"]})
	wantError(t, err, `takes the inputs ["kind" "left"]`)
	_, err = net.Call(t.Context(), "predict", data.Fields{"left": test["left"], "kind": pairs(5)["kind"]})
	wantError(t, err, "77 items of left and 5 of kind")
}

func TestStreamedFieldsGiveTheHeldOnesFiles(t *testing.T) {
	const n = 70
	arrays := pairs(n)
	streamed := must(data.FromSource(t.Context(), data.Source{Fields: pairFields, Len: n, Item: func(_ context.Context, i int) (data.Item, error) {
		return data.Item{
			"left": arrays["left"].Float32s()[3*i:][:3], "kind": arrays["kind"].Int32s()[i],
			"sign": arrays["sign"].Int32s()[i], "price": arrays["price"].Float32s()[i],
		}, nil
	}}))
	model := twoHeads()
	model.Phases[0].Epochs = 2
	var files [2][]byte
	for i, set := range []*data.Set{must(data.FromArrays(pairFields, arrays)), streamed} {
		dir := t.TempDir()
		train(t, model, set, engine.Options{Dir: dir, Validation: set})
		files[i] = must(os.ReadFile(filepath.Join(dir, "checkpoint.safetensors")))
	}
	if !bytes.Equal(files[0], files[1]) {
		t.Error("streaming changed the checkpoint")
	}
}

func TestALargeSourceIsSampledAndEveryClassIsChecked(t *testing.T) {
	const n = 3_000_000
	reads, stray := 0, -1
	fields := []data.Field{{Name: "x", DType: "float32", Shape: []int{1}}, {Name: "y", DType: "int32", Target: true}}
	set := must(data.FromSource(t.Context(), data.Source{Fields: fields, Len: n, Item: func(_ context.Context, i int) (data.Item, error) {
		reads++
		if stray >= 0 {
			return data.Item{"x": 0.0, "y": stray}, nil
		}
		return data.Item{"x": 0.0, "y": i % 2}, nil
	}}))
	var counted int
	model := engine.Model{
		Predict: func(x engine.Value) engine.Value { return layers.Dense(x, "fc", 2) },
		Phases:  []engine.Phase{{Steps: 1, Items: 10, Then: func(context.Context, *engine.Pause) error { return nil }}},
	}
	model.Phases[0].Rule = func(s *engine.Step) []engine.Update {
		counted, stray = reads, 7
		return engine.Descend(s.Loss(model.Predict(s.Inputs)).Mean())
	}
	_, err := engine.Train(t.Context(), testdevice.Open(t), model, set, engine.Options{})
	wantError(t, err, "is class 7, and there are 2 classes")
	if counted > n/20 {
		t.Errorf("%d of %d items were read before the first step", counted, n)
	}
}

func TestMistakesWithRecordsNameTheFields(t *testing.T) {
	set := must(data.FromArrays(pairFields, pairs(10)))
	for want, predict := range map[string]func(engine.Value) engine.Value{
		"a record of kind, left: choose one with Field":  func(in engine.Value) engine.Value { return in.ReLU() },
		`no field "right": use one of kind, left`:        func(in engine.Value) engine.Value { return in.Field("right") },
		"several targets, so Predict must give a Record": func(in engine.Value) engine.Value { return in.Field("left") },
		"does not treat each item alone": func(in engine.Value) engine.Value {
			return in.Field("left").Add(in.Field("kind").Mean())
		},
	} {
		_, err := engine.NewNet(testdevice.Open(t), engine.Model{Predict: predict}, set, engine.Options{})
		wantError(t, err, want)
	}
}

func TestHiddenValuesAreOutputs(t *testing.T) {
	set := quadrants(5)
	net := must(engine.NewNet(testdevice.Open(t), engine.Model{Predict: func(x engine.Value) engine.Value {
		doubled := x.Scale(2).Named("doubled")
		doubled.Sqrt().Named("unused")
		return layers.Dense(doubled.T().Named("columns").T(), "fc", 2)
	}}, set, engine.Options{}))
	defer net.Close()
	path := filepath.Join(t.TempDir(), "model.safetensors")
	must(0, net.Save(path))
	loaded := must(engine.Load(testdevice.Open(t), path))
	defer loaded.Close()

	var want []float32
	for _, x := range set.Inputs.Float32s() {
		want = append(want, 2*x)
	}
	// Two items have as many columns as rows, which must not pass for a row each.
	for _, n := range []int{5, 2} {
		inputs := data.Fields{"inputs": dense(set.Inputs.Float32s()[:2*n], n, 2)}
		for name, shape := range map[string][]int{"doubled": {n, 2}, "columns": {n, 2, 1}} {
			got := must(loaded.Call(t.Context(), "predict", inputs, name))[name]
			if !slices.Equal(got.Float32s(), want[:2*n]) || !slices.Equal([]int(got.Shape()), shape) {
				t.Errorf("%s: got %v of shape %v, want %v of %v", name, got.Float32s(), got.Shape(), want[:2*n], shape)
			}
		}
	}
	_, err := loaded.Call(t.Context(), "predict", data.Fields{"inputs": set.Inputs}, "unused")
	wantError(t, err, `no output "unused"`, "doubled")
}
