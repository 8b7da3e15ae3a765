package engine_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/safetensors"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

func TestPyTorchsCountOfBatchesIsPassedOver(t *testing.T) {
	path, set, model := filepath.Join(t.TempDir(), "theirs.safetensors"), quadrants(40), twoPhases()
	model.Predict = func(x engine.Value) engine.Value { return layers.Dense(layers.BatchNorm(x, "bn"), "fc", 2) }
	must(0, train(t, model, set, engine.Options{}).Save(path))
	file := must(safetensors.Decode(must(os.ReadFile(path))))
	file.Metadata, file.Tensors["bn.num_batches_tracked"] = nil, safetensors.Tensor{Data: make([]byte, 4)}
	must(0, os.WriteFile(path, slices.Concat(must(file.Encode())...), 0o666))

	frozen := train(t, model, set, engine.Options{Seed: 1, Pretrained: engine.Pretrained{Path: path, Freeze: true}})
	if got, want := must(frozen.Store().Get("bn.running_var")), backend.Cast[float32](slices.Clone(file.Tensors["bn.running_var"].Data)); !slices.Equal(got, want) {
		t.Errorf("frozen statistics moved from %v to %v", want, got)
	}
}

func TestStartingFromSavedWeights(t *testing.T) {
	path, set := filepath.Join(t.TempDir(), "start.safetensors"), quadrants(40)
	source := train(t, twoPhases(), set, engine.Options{Seed: 5})
	must(0, source.Save(path))
	unchanged := func(net *engine.Net, name string) bool {
		return slices.Equal(must(net.Store().Get(name)), must(source.Store().Get(name)))
	}

	frozen := train(t, twoPhases(), set, engine.Options{Pretrained: engine.Pretrained{Path: path, Freeze: true}})
	if !unchanged(frozen, "fc1.weight") || !unchanged(frozen, "fc2.bias") {
		t.Error("frozen weights moved")
	}
	if tuned := train(t, twoPhases(), set, engine.Options{Pretrained: engine.Pretrained{Path: path}}); unchanged(tuned, "fc1.weight") {
		t.Error("weights that were not frozen stood still")
	}

	wider := twoPhases()
	wider.Predict = func(x engine.Value) engine.Value { return layers.Dense(layers.Dense(x, "fc1", 16).Tanh(), "fc2", 5) }
	reheaded := train(t, wider, set, engine.Options{Pretrained: engine.Pretrained{Path: path, ReplaceHead: true, Freeze: true}})
	if !unchanged(reheaded, "fc1.weight") || slices.Max(must(reheaded.Store().Get("fc2.bias"))) <= 0 {
		t.Error("the body moved, or the new head did not learn")
	}

	set.Classes = []string{"different", "same"}
	_, err := engine.Train(t.Context(), testdevice.Open(t), twoPhases(), set, engine.Options{Pretrained: engine.Pretrained{Path: path}})
	wantError(t, err, "other columns, classes or scales")

	other := twoPhases()
	other.Predict = func(x engine.Value) engine.Value { return layers.Dense(layers.Dense(x, "fc1", 7), "out", 2) }
	_, err = engine.Train(t.Context(), testdevice.Open(t), other, set, engine.Options{Pretrained: engine.Pretrained{Path: path}})
	wantError(t, err, "fc1.weight is float32[16 2] in the file, and float32[7 2] in the model",
		"out.bias [2] is missing", "fc2.weight [2 16] is not in the model", "last layer, out.weight and out.bias")
}
