package onnx

import (
	"bytes"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"gorgonia.org/tensor"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/onnxpb"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/layers"
)

// smallConvNet is as a model that was exported for a batch of 1.
func smallConvNet() *onnxpb.GraphProto {
	random := rand.New(rand.NewPCG(1, 2))
	weight := func(name string, low, high float64, dims ...int64) *onnxpb.TensorProto {
		values := make([]float32, sizeOf(mapSlice(dims, clamped)))
		engine.Uniform(low, high)(random, values)
		return floatTensor(name, values, dims...)
	}
	same := intsAttribute("pads", 1, 1, 1, 1)
	return newGraph(
		declared("images", floats, 1, 3, 8, 8),
		weight("conv1.weight", -0.5, 0.5, 4, 3, 3, 3), weight("conv2.weight", -0.3, 0.3, 4, 4, 3, 3),
		weight("norm.weight", 0.5, 1, 4), weight("norm.bias", -1, 1, 4),
		weight("norm.running_mean", -1, 1, 4), weight("norm.running_var", 1, 2, 4),
		weight("fc.weight", -0.2, 0.2, 3, 64), weight("fc.bias", -1, 1, 3), intTensor("row", []int64{1, 64}, 2),
		newNode("Conv", names{"images", "conv1.weight"}, "a", same),
		newNode("BatchNormalization", names{"a", "norm.weight", "norm.bias", "norm.running_mean", "norm.running_var"}, "b"),
		newNode("Tanh", names{"b"}, "c"),
		newNode("Conv", names{"c", "conv2.weight"}, "d", same),
		newNode("Add", names{"c", "d"}, "e"),
		newNode("AveragePool", names{"e"}, "f", intsAttribute("kernel_shape", 2, 2), intsAttribute("strides", 2, 2)),
		newNode("Reshape", names{"f", "row"}, "features"),
		newNode("Dropout", names{"features"}, "g"),
		newNode("Gemm", names{"g", "fc.weight", "fc.bias"}, "scores", intAttribute("transB", 1)),
	)
}

// twin is smallConvNet in the engine's own layers.
func twin(images engine.Value) engine.Value {
	same := engine.ConvOptions{Pad: 1}
	x := layers.BatchNorm(layers.ConvWithoutBias(images, "conv1", 4, 3, same), "norm").Tanh()
	x = layers.AvgPool(x.Add(layers.ConvWithoutBias(x, "conv2", 4, 3, same)), 2, engine.PoolOptions{})
	return layers.Dense(layers.Dropout(x.Transpose(0, 3, 1, 2).Reshape(-1, 64), 0.5), "fc", 3)
}

func applied(m *Model, images engine.Value, name string) engine.Value {
	return m.Apply(images.Graph(), engine.Fields{"images": images.Transpose(0, 3, 1, 2)}, name)[name]
}

func TestAnAppliedModelTrainsAsItsTwinDoes(t *testing.T) {
	d, set := testdevice.Open(t), testset.Images(24, 8, 3)
	m, err := Open(save(t, smallConvNet()))
	must(t, err)
	model := engine.Model{
		Predict: func(images engine.Value) engine.Value { return applied(m, images, "scores") },
		Phases:  []engine.Phase{{Batch: 8, Steps: 3, Optimizer: engine.Optimizer{Rate: 0.1}}},
	}
	start, err := engine.NewNet(d, model, set, engine.Options{})
	must(t, err)
	defer start.Close()
	path := filepath.Join(t.TempDir(), "start.safetensors")
	must(t, start.Save(path))

	opts := engine.Options{Pretrained: engine.Pretrained{Path: path}}
	imported, err := engine.Train(background, d, model, set, opts)
	must(t, err)
	defer imported.Close()
	model.Predict = twin
	native, err := engine.Train(background, d, model, set, opts)
	must(t, err)
	defer native.Close()

	for _, weight := range m.weights {
		before, err := start.Store().Get(weight.name)
		must(t, err)
		change := func(net *engine.Net) *tensor.Dense {
			values, err := net.Store().Get(weight.name)
			must(t, err)
			for i := range values {
				values[i] -= before[i]
			}
			if values[0] == 0 {
				t.Errorf("%s has not moved", weight.name)
			}
			return vector(values...)
		}
		if err := agree(change(imported), change(native), toleranceOn(d)); err != nil {
			t.Errorf("the change of %s: %v", weight.name, err)
		}
	}
}

func TestANewHeadIsTrainedSavedAndExported(t *testing.T) {
	d, set := testdevice.Open(t), testset.Images(60, 8, 3)
	m, err := Open(save(t, smallConvNet()))
	must(t, err)
	net, err := engine.Train(background, d, engine.Model{
		Predict: func(images engine.Value) engine.Value { return layers.Dense(applied(m, images, "features"), "head", 3) },
		Phases:  []engine.Phase{{Batch: 20, Steps: 15, Optimizer: engine.Optimizer{Rate: 0.1}}},
	}, set, engine.Options{})
	must(t, err)
	defer net.Close()
	figures, err := net.Evaluate(background, set)
	must(t, err)
	if figures["error"] > 0.1 || net.Store().Shape("fc.weight") != nil {
		t.Errorf("the error is %v, and the variables are %q", figures["error"], net.Store().Names())
	}

	var file bytes.Buffer
	must(t, net.ExportONNX(&file))
	want, err := net.Predict(set.Inputs)
	must(t, err)
	planes := dense([]int{60, 8, 8, 3}, mapSlice(set.Inputs.Uint8s(), func(b uint8) float32 { return float32(b) / 255 }))
	must(t, planes.T(0, 3, 1, 2))
	got, err := mustLoad(t, writeFile(t, t.TempDir(), "again.onnx", file.Bytes())).Predict(planes)
	must(t, err)
	must(t, agree(got, want, toleranceOn(d)))
}

func TestApplyRefusesThroughTheGraph(t *testing.T) {
	firstItem := newGraph(declared("x", floats, 1, 3), intTensor("zero", []int64{0}), newNode("Gather", names{"x", "zero"}, "y"))
	for want, c := range map[string]struct {
		graph         *onnxpb.GraphProto
		input, output string
		shape         []int
	}{
		`has no value "logits"`:            {smallConvNet(), "images", "logits", []int{2, 3, 8, 8}},
		`has no input "x"`:                 {smallConvNet(), "x", "scores", []int{2, 3, 8, 8}},
		"and must be float32[1 3 8 8]":     {smallConvNet(), "images", "scores", []int{2, 8, 8, 3}},
		`the input "doubles" is not given`: {chooser(), "x", "y", []int{2}},
		"it takes a batch of 1":            {firstItem, "x", "y", []int{2, 3}},
	} {
		m, err := Open(save(t, c.graph))
		must(t, err)
		store := engine.NewStore(testdevice.CPU(t, 1), 0)
		g := store.Graph()
		g.Output("y", m.Apply(g, engine.Fields{c.input: g.Input("x", engine.Float32, c.shape...)}, c.output)[c.output])
		_, err = g.Compile()
		expectRefusal(t, err, want)
		store.Close()
	}
}
