package models_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/models"
)

type settings = map[string]string

// A smallCase is data of n items, and the settings that make a model of it quick to test.
type smallCase struct {
	set      func(n int) *data.Set
	settings settings
}

var small = map[string]smallCase{
	"mlp":            {func(n int) *data.Set { return testset.Images(n, 6, 1) }, settings{"hidden": "9"}},
	"rbm":            {func(n int) *data.Set { return testset.Images(n, 6, 1) }, settings{"hidden": "9", "k": "2", "sample-visible": "true", "chains": "0", "binarize": "false", "temperatures": "0"}},
	"dbn":            {func(n int) *data.Set { return testset.Images(n, 6, 1) }, settings{"hidden": "19,17"}},
	"lenet":          {func(n int) *data.Set { return testset.Images(n, 13, 1) }, settings{}},
	"alexnet":        {func(n int) *data.Set { return testset.Images(n, 17, 3) }, settings{"ten-crop": "false"}},
	"convnet":        {func(n int) *data.Set { return testset.Images(n, 9, 1) }, settings{"widths": "5,6"}},
	"vgg11":          {func(n int) *data.Set { return testset.Images(n, 9, 1) }, settings{"width": "2"}},
	"resnet20":       {func(n int) *data.Set { return testset.Images(n, 9, 3) }, settings{"width": "3"}},
	"resnet18":       {func(n int) *data.Set { return testset.Images(n, 40, 1) }, settings{"width": "4"}},
	"resnet50":       {func(n int) *data.Set { return testset.Images(n, 40, 1) }, settings{"width": "3"}},
	"lstm":           {func(n int) *data.Set { return testset.Text(n, 13) }, settings{"hidden": "18", "embedding": "5"}},
	"seq2seq":        {func(n int) *data.Set { return testset.Pairs(n, 3) }, settings{"hidden": "9", "embedding": "5", "attention-width": "7", "beam": "2"}},
	"gru":            {func(n int) *data.Set { return testset.Text(n, 13) }, settings{"hidden": "18", "embedding": "5"}},
	"elman":          {func(n int) *data.Set { return testset.Text(n, 13) }, settings{"hidden": "18", "embedding": "5"}},
	"dbn-generative": {tinyImages, settings{"hidden": "9", "top": "7", "up-down": "2"}},
	"helmholtz":      {tinyImages, settings{"hidden": "9,5"}},
	"dbm":            {tinyImages, settings{"middle": "9", "top": "7", "mean-field": "2", "chains": "3", "k": "2"}},
	"autoencoder":    {tinyImages, settings{"hidden": "9", "code": "3"}},
	"vae":            {tinyImages, settings{"channels": "3", "hidden": "9", "code": "3"}},
	"gan":            {tinyImages, settings{"channels": "3,4", "code": "5"}},
	"pixelcnn":       {tinyImages, settings{"width": "5", "dilations": "1,2", "levels": "4"}},
	"boltzmann":      {bits, settings{"hidden": "2", "sweeps": "1", "chains": "3"}},
	"rbm-cf":         {ratings, settings{"hidden": "5"}},
	"perceptron":     {tinyImages, settings{}},
	"adaline":        {tinyImages, settings{}},
	"hebb":           {noise, settings{}},
	"oja":            {noise, settings{}},
	"som":            {tinyImages, settings{}},
	"hopfield":       {tinyImages, settings{"recall": "2", "asynchronous": "true"}},
	"cascade":        {tinyImages, settings{}},
	"tiling":         {bits, settings{}},
	"upstart":        {bits, settings{}},
	"evolve":         {tinyImages, settings{"widest": "9"}},
	"neocognitron":   {tinyImages, settings{"planes": "3,4", "selectivity": "0.1"}},
	"jordan":         {func(n int) *data.Set { return testset.Text(n, 13) }, settings{"hidden": "18", "embedding": "5"}},
}

func tinyImages(n int) *data.Set { return testset.Images(n, 6, 1) }
func noise(n int) *data.Set      { return testset.Images(2*n, 3, 1) }
func bits(n int) *data.Set       { return testset.Logic(n+1, parity) }

func ratings(n int) *data.Set {
	set := testset.Points(slices.Repeat([]float32{1, 0, 2, 3, 3, 0}, n), 3)
	set.Kind, set.Symbols, set.Levels, set.Targets = data.Ratings, []string{"a", "b", "c"}, []float32{1, 2, 5}, set.Inputs
	return set
}

// deeper are the models that only repeat the blocks of one in small more often.
var deeper = []string{"vgg16", "vgg19", "resnet34", "resnet152"}

func build(t *testing.T, name string, items int, extra settings) (engine.Model, *data.Set) {
	t.Helper()
	set, all := small[name].set(items), maps.Clone(small[name].settings)
	maps.Copy(all, extra)
	model, err := models.New(name, set, all)
	if err != nil {
		t.Fatal(err)
	}
	return model, set
}

func train(t *testing.T, d *device.Device, model engine.Model, set *data.Set) *engine.Net {
	t.Helper()
	net, err := engine.Train(t.Context(), d, model, set, engine.Options{Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(net.Close)
	return net
}

func TestEachModelLearns(t *testing.T) {
	for name, c := range map[string]struct {
		metric   string
		limit    float64
		settings settings
	}{
		"mlp":     {"error", 0, settings{"steps": "100"}},
		"dbn":     {"error", 0, settings{"steps": "200"}},
		"lenet":   {"error", 0, settings{"steps": "40", "lr": "0.02"}},
		"alexnet": {"error", 0, settings{"steps": "20", "lr": "0.003", "ten-crop": "true"}},
		// Each image's mean alone leaves 3.2, and the noise is 0.46.
		"rbm": {"reconstruction_error", 1, settings{"steps": "600"}},
		// Without memory the best is 0.69, and the start of a window costs 0.14.
		"lstm": {"loss", 0.25, settings{"steps": "200", "lr": "0.03"}},
	} {
		t.Run(name, func(t *testing.T) {
			c.settings["batch"] = "12"
			model, set := build(t, name, 48, c.settings)
			metrics, err := train(t, testdevice.CPU(t, 0), model, set).Evaluate(t.Context(), small[name].set(12))
			if got, ok := metrics[c.metric]; err != nil || !ok || !(got <= c.limit) {
				t.Errorf("got %v, %v; want %s at most %v", metrics, err, c.metric, c.limit)
			}
		})
	}
}

func TestSampledTextContinuesThePrompt(t *testing.T) {
	model, set := build(t, "lstm", 48, settings{"steps": "200", "lr": "0.03", "batch": "12"})
	net := train(t, testdevice.CPU(t, 0), model, set)
	if got, err := models.Sample(net, models.SampleOptions{Prompt: "aabaaca", Count: 5}); err != nil || got.Text != "abaac" {
		t.Errorf("got %q, %v", got.Text, err)
	}
	hot, _ := models.Sample(net, models.SampleOptions{Count: 60, Temperature: 20})
	if text := hot.Text; len(text) != 60 || !strings.Contains(text, "bb") && !strings.Contains(text, "cc") {
		t.Errorf("a high temperature gave %q", text)
	}
}

func TestNarrowerSettingsWin(t *testing.T) {
	model, _ := build(t, "dbn", 9, settings{
		"steps": "7", "batch": "3", "optimizer": "adam", "pretrain.lr": "0.05", "pretrain2.lr": ".2", "finetune.epochs": "4",
	})
	var got []string
	for _, p := range model.Phases {
		got = append(got, fmt.Sprint(p.Name, " ", p.Steps, p.Batch, " ", p.Optimizer.Method, " ", p.Optimizer.Rate))
	}
	// Adam gets its own default rate, not the one meant for sgd.
	if want := "[pretrain1 7 3 sgd 0.05 pretrain2 7 3 sgd 0.2 finetune 0 3 adam 0]"; fmt.Sprint(got) != want || model.Phases[2].Epochs != 4 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestARateOutlivesANarrowerChangeOfOptimizer(t *testing.T) {
	if model, _ := build(t, "mlp", 9, settings{"lr": "0.5", "train.optimizer": "adam"}); model.Phases[0].Optimizer.Rate != 0.5 {
		t.Errorf("got %+v", model.Phases[0].Optimizer)
	}
}

func TestBadSettingsNameTheirCause(t *testing.T) {
	for setting, want := range map[string]string{
		"hiden=3": `no setting "hiden"`, "hidden=3;4": "with commas", "hidden=3,-4": "too small", "k=1.5": "a whole number",
		"dropout=half": "a number", "batch=0": "too small", "lr=-1": "too small", "pretrain9.lr=1": "no setting",
	} {
		key, value, _ := strings.Cut(setting, "=")
		if _, err := models.New("dbn", testset.Images(3, 6, 1), settings{key: value}); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", setting, err, want)
		}
	}
}
