package engine_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

// everyOp maps [N,2] to [N,2] through each op that a saved model can hold.
func everyOp(x engine.Value) engine.Value {
	g, n := x.Graph(), x.Dim(0)
	image := layers.Dense(x, "fc", 72).Reshape(n, 6, 6, 2)
	g.OnLane(1, func() {
		image = layers.Conv(layers.Crop(image, 1, 0, 5, 6, true), "conv", 4, 3, engine.ConvOptions{Stride: 2, Pad: 2, Groups: 2})
	})
	features := layers.Flatten(image.ReLU().LRN(3, 2, 0.5, 0.75).MaxPool(3, engine.PoolOptions{Stride: 2, Pad: 1}))
	sequence, state := layers.LSTM(features.Reshape(n, 4, 4).Transpose(1, 0, 2), "lstm", 2, layers.RecurrentOptions{})
	a, b := sequence.Sum(0).Softplus(), state[0].C.Sub(state[0].H).Tanh()
	both := engine.Concat(1, a.Sqrt().Log().Max(b), a.Div(b.Exp()).Sigmoid().Detach()).LogSoftmax().Slice(1, 1, 3)
	steps := a.Less(b).Add(x.Scale(3).Floor()).Add(layers.Embedding(x.ArgMax(), "table", 2, 2))
	return both.Add(steps).Add(engine.CrossEntropy(x, x.ArgMax()).Reshape(n, 1))
}

func TestASavedModelRunsWithoutItsSource(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.safetensors")
	idle := func(*engine.Step) []engine.Update { return nil }
	net := train(t, engine.Model{Predict: everyOp, Phases: []engine.Phase{{Batch: 4, Rule: idle}}}, quadrants(4), engine.Options{})
	must(0, net.Save(path))
	d := testdevice.Open(t)
	loaded := must(engine.Load(d, path))
	defer loaded.Close()

	for _, n := range []int{1, 4, 11} {
		inputs := quadrants(n).Inputs
		g := net.Store().Graph()
		g.Output("y", everyOp(g.Input("x", engine.Float32, n, 2)))
		direct := must(g.Compile())
		must(0, direct.Set("x", inputs.Float32s()))
		must(0, direct.Run())
		got := must(loaded.Predict(inputs))
		err := opcheck.Compare(map[string][]float32{"y": got.Float32s()}, map[string][]float32{"y": must(direct.Get("y"))}, 1e-6)
		if direct.Close(); err != nil || !got.Shape().Eq([]int{n, 2}) {
			t.Errorf("%d items: shape %v, %v", n, got.Shape(), err)
		}
	}
	_, err := loaded.Predict(dense(make([]float32, 6), 2, 3))
	wantError(t, err, "takes items of float32[2], not float32[3]")
}

func TestEvaluateAveragesOverItems(t *testing.T) {
	net, set := train(t, twoPhases(), quadrants(50), engine.Options{}), quadrants(41)
	scores := must(net.Predict(set.Inputs)).Float32s()
	var loss, wrong float64
	for i, class := range set.Targets.Int32s() {
		margin := float64(scores[2*i+int(class)] - scores[2*i+1-int(class)])
		loss += math.Log1p(math.Exp(-margin)) / 41
		if margin < 0 {
			wrong += 1. / 41
		}
	}
	if got := must(net.Evaluate(t.Context(), set)); !(math.Abs(got["loss"]-loss) < 1e-6 && math.Abs(got["error"]-wrong) < 1e-9) {
		t.Errorf("got %v, want loss %v and error %v", got, loss, wrong)
	}
	set.Targets = nil
	_, err := net.Evaluate(t.Context(), set)
	wantError(t, err, "the data has none")
}

func TestEveryAlteredOrCutFileIsRefused(t *testing.T) {
	d, path := testdevice.CPU(t, 1), filepath.Join(t.TempDir(), "model.safetensors")
	must(0, train(t, twoPhases(), quadrants(9), engine.Options{}).Save(path))
	good := must(os.ReadFile(path))
	load := func(contents []byte) error {
		net, err := engine.LoadFS(d, fstest.MapFS{"file": {Data: contents}}, "file")
		if err == nil {
			net.Close()
		}
		return err
	}
	must(0, load(good))
	for i := range good {
		altered := bytes.Clone(good)
		altered[i] ^= 1
		if !fault.IsInput(load(altered)) || !fault.IsInput(load(good[:i])) {
			t.Fatalf("damage at byte %d of %d went unnoticed: %q", i, len(good), altered[max(0, i-20):i+1])
		}
	}
	wantError(t, load(bytes.Replace(good, []byte(`\"format\":2`), []byte(`\"format\":9`), 1)), "has format 9", "upgrade")
	wantError(t, load(bytes.ReplaceAll(good, []byte(`"origo`), []byte(`"other`))), "not saved by origo")
}

func TestEvaluateRefusesOtherClasses(t *testing.T) {
	net, renamed, unnamed := train(t, twoPhases(), quadrants(9), engine.Options{}), quadrants(5), quadrants(5)
	renamed.Classes, unnamed.Classes = []string{"different", "same"}, nil
	unnamed.Targets.Int32s()[1] = 7
	_, err := net.Evaluate(t.Context(), renamed)
	wantError(t, err, "not the model's")
	_, err = net.Evaluate(t.Context(), unnamed)
	if wantError(t, err, "target 1 is class 7"); !errors.Is(err, engine.ErrInput) {
		t.Errorf("%v is not an input error", err)
	}
}

func TestAMeasureOfItsOwnLeavesAModelAClassifier(t *testing.T) {
	model := twoPhases()
	model.Measure = func(x, y engine.Value) map[string]engine.Value {
		return map[string]engine.Value{"right": model.Predict(x).ArgMax().Equal(y)}
	}
	if info := train(t, model, quadrants(9), engine.Options{}).Info(); !info.Classifier {
		t.Errorf("got %+v", info)
	}
}

func TestUseAfterCloseIsAnError(t *testing.T) {
	d, set := testdevice.CPU(t, 1), quadrants(9)
	first, second := must(engine.Train(t.Context(), d, twoPhases(), set, engine.Options{})), must(engine.Train(t.Context(), d, twoPhases(), set, engine.Options{}))
	fork := must(first.Fork())
	defer fork.Close()
	must(fork.Predict(set.Inputs))
	must(second.Predict(set.Inputs))
	first.Close()
	wantError(t, first.Save(filepath.Join(t.TempDir(), "m")), "closed")
	_, err := fork.Predict(set.Inputs)
	wantError(t, err, "closed")
	must(0, d.Close())
	_, err = second.Predict(set.Inputs)
	wantError(t, err, "the device is closed")
	second.Close()
	_, err = engine.Train(t.Context(), nil, twoPhases(), set, engine.Options{})
	wantError(t, err, "no device")
}

// The file was saved from everyOp, and the numbers are what it predicted then.
func TestEveryOpOfFormat1StillRuns(t *testing.T) {
	net := must(engine.Load(testdevice.CPU(t, 0), "../testdata/format1/every-op.safetensors"))
	defer net.Close()
	var want map[string][]float32
	must(0, json.Unmarshal(must(os.ReadFile("../testdata/format1/every-op.want.json")), &want))
	got := must(net.Predict(dense(want["inputs"], 5, 2))).Float32s()
	if err := opcheck.Compare(map[string][]float32{"inputs": want["inputs"], "outputs": got}, want, 1e-4); err != nil || len(want) != 2 {
		t.Error(err)
	}
}
