package onnx_test

// These tests check what is written. Those in interop/ run it.

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models"
)

func untrained(t *testing.T, predict func(engine.Value) engine.Value, set *data.Set) *engine.Net {
	t.Helper()
	net, err := engine.Train(t.Context(), testdevice.CPU(t, 1), engine.Model{
		Predict: predict,
		Measure: func(_, _ engine.Value) map[string]engine.Value { return nil },
		Phases:  []engine.Phase{{Rule: func(*engine.Step) []engine.Update { return nil }}},
	}, set, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(net.Close)
	return net
}

func catalogued(t *testing.T, name string, set *data.Set, settings map[string]string) *engine.Net {
	t.Helper()
	model, err := models.New(name, set, settings)
	if err != nil {
		t.Fatal(err)
	}
	return untrained(t, model.Predict, set)
}

func export(t *testing.T, net *engine.Net) []byte {
	t.Helper()
	var contents bytes.Buffer
	if err := net.ExportONNX(&contents); err != nil {
		t.Fatal(err)
	}
	return contents.Bytes()
}

func variable(t *testing.T, net *engine.Net, name string) []float32 {
	t.Helper()
	values, err := net.Store().Get(name)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func (f file) count(op string) int {
	return len(slices.DeleteFunc(slices.Clone(f.ops), func(other string) bool { return other != op }))
}

func TestLeNetIsItsLayersAndNothingElse(t *testing.T) {
	net := catalogued(t, "lenet", testset.Images(3, 20, 3), nil)
	contents := export(t, net)
	f := parse(t, contents)
	if got, want := strings.Join(f.ops, " "), "Conv Relu MaxPool Conv Relu MaxPool Reshape Gemm Relu Gemm Relu Gemm"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !slices.Equal(f.input, []int{-1, 3, 20, 20}) || !slices.Equal(f.output, []int{-1, 3}) {
		t.Errorf("it takes %v and gives %v", f.input, f.output)
	}
	for _, name := range []string{"conv1.weight", "conv2.bias", "fc1.weight", "fc3.weight"} {
		if !slices.Equal(f.weights[name], variable(t, net, name)) {
			t.Errorf("%s differs from the model's", name)
		}
	}
	if f.metadata["classes"] != `["top","middle","bottom"]` || !strings.Contains(f.metadata["schema"], `"shape":[20,20,3]`) {
		t.Errorf("the metadata is %v", f.metadata)
	}
	if !bytes.Equal(contents, export(t, net)) {
		t.Error("a second export differs")
	}
}

func TestAlexNetTransposesNothingAndSharesItsWeights(t *testing.T) {
	for grouped, towers := range map[string]int{"false": 2, "true": 1} {
		net := catalogued(t, "alexnet", testset.Images(3, 32, 3), map[string]string{"grouped": grouped})
		contents := export(t, net)
		f := parse(t, contents)
		if f.count("Transpose") != 0 || f.count("Slice") != 10 || f.count("Conv") != 50*towers || f.count("LRN") != 20*towers {
			t.Errorf("grouped=%s: the ops are %v", grouped, f.ops)
		}
		if weights := 4 * net.Info().Parameters; len(contents) > weights*11/10 {
			t.Errorf("grouped=%s: %d bytes of weights make a file of %d", grouped, weights, len(contents))
		}
	}
}

func TestLSTMsTakeTheirInputWeightsInONNXsOrder(t *testing.T) {
	const hidden, embedding = 2, 5
	net := catalogued(t, "lstm", testset.Text(3, 4), map[string]string{"hidden": "2", "embedding": "5"})
	f := parse(t, export(t, net))
	if f.count("LSTM") != 2 || f.count("Gemm") != 1 || !slices.Equal(f.input, []int{-1, 4}) || !slices.Equal(f.output, []int{-1, 4, 3}) {
		t.Errorf("%v takes %v and gives %v", f.ops, f.input, f.output)
	}
	gates := slices.Collect(slices.Chunk(variable(t, net, "lstm.weight_ih_l0"), hidden*embedding))
	if got, want := f.weights["lstm.weight_ih_l0"], slices.Concat(gates[0], gates[3], gates[1], gates[2]); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPaddingIsOneMoreInputOfAGRU(t *testing.T) {
	const features, hidden = 4, 2
	net := untrained(t, func(x engine.Value) engine.Value {
		rows := x.Reshape(x.Dim(0), -1, features).Transpose(1, 0, 2)
		y, _ := layers.GRU(rows, "gru", hidden, layers.RecurrentOptions{Bidirectional: true, Lengths: x.Sum(1, 2, 3).Floor()})
		return y.Sum(0)
	}, testset.Images(3, features, 1))
	f := parse(t, export(t, net))
	rows, got := slices.Collect(slices.Chunk(variable(t, net, "gru.weight_ih_l0_reverse"), features)), f.weights["gru.weight_ih_l0_reverse"]
	if f.count("GRU") != 2 || f.count("Gemm") != 0 || len(got) != 3*hidden*(features+1) || !slices.Equal(got[:features], rows[hidden]) {
		t.Errorf("%v with the weights %v, from %v", f.ops, got, rows)
	}
}

func TestSmallGraphs(t *testing.T) {
	for want, predict := range map[string]func(x engine.Value) engine.Value{
		"Identity":  func(x engine.Value) engine.Value { return x.Transpose(0, 3, 1, 2) },
		"Transpose": func(x engine.Value) engine.Value { return x },
		// A variable may have any name, and what follows from variables alone is computed once.
		"Reshape Mul": func(x engine.Value) engine.Value {
			return layers.Flatten(x).Mul(x.Graph().Param("output", nil, 32).Exp().Shift(1))
		},
		"Add ReduceSum Reshape": func(x engine.Value) engine.Value { return x.Add(x.Graph().Param("input", nil, 2)).Sum(1, 2) },
	} {
		if got := parse(t, export(t, untrained(t, predict, testset.Images(3, 4, 2)))).ops; strings.Join(got, " ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestWhatCannotBeExportedSaysWhy(t *testing.T) {
	for want, predict := range map[string]func(x engine.Value) engine.Value{
		"Uniform draws random numbers":               func(x engine.Value) engine.Value { return x.Bernoulli("noise") },
		"Crop cuts each image at a place of its own": func(x engine.Value) engine.Value { return x.Crop(x.Sum(1, 2).Floor(), 2, 2) },
		"Warp has no counterpart":                    func(x engine.Value) engine.Value { return x.Warp(x.Slice(3, 0, 2)) },
	} {
		var contents bytes.Buffer
		err := untrained(t, predict, testset.Images(3, 4, 3)).ExportONNX(&contents)
		if !fault.IsInput(err) || !strings.Contains(err.Error(), want) || contents.Len() > 0 {
			t.Errorf("got %v and %d bytes, want an input error with %q", err, contents.Len(), want)
		}
	}
}

// Training refuses a model that mixes its items, but format 1 has some.
func TestAModelThatMixesItemsIsNotExported(t *testing.T) {
	for file, want := range map[string]string{
		"mixing-gru":     "GRU has recurrent weights that depend on the input",
		"mixing-product": "an array grows faster than the batch",
	} {
		net, err := engine.Load(testdevice.CPU(t, 1), "../../testdata/format1/"+file+".safetensors")
		if err != nil {
			t.Fatal(err)
		}
		var contents bytes.Buffer
		if err := net.ExportONNX(&contents); !fault.IsInput(err) || !strings.Contains(err.Error(), want) || contents.Len() > 0 {
			t.Errorf("got %v and %d bytes, want an input error with %q", err, contents.Len(), want)
		}
		net.Close()
	}
}
