package models_test

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/models"
)

// bands is black squares, in which the class says which third is white.
func bands(side int) *data.Set {
	set := testset.Images(30, side, 1)
	for i, pixel := range set.Inputs.Uint8s() {
		set.Inputs.Uint8s()[i] = pixel / 150 * 255
	}
	return set
}

// bandsDrawn counts the samples that are a clean band, by class.
func bandsDrawn(t *testing.T, net *engine.Net, label string) (counts [3]int) {
	t.Helper()
	figure := must(models.Sample(net, models.SampleOptions{Count: 60, Steps: 100, Label: label}))
	for picture := range slices.Chunk(figure.Images.Float32s(), 36) {
		for class := range counts {
			wrong := 0.
			for i, v := range picture {
				if i/12 == class {
					v = 1 - v
				}
				wrong += float64(v)
			}
			if wrong < 4 {
				counts[class]++
			}
		}
	}
	return counts
}

// The squares are small, so that a chain can cross from one band to another and weigh them rightly.
func TestLikelihoodRises(t *testing.T) {
	testdevice.SkipUnlessCPU(t)
	// The truth is -log 3, and independent pixels give -5.73. Gaussian units of variance 1 lose
	// ½ log 2π each, which makes those -9.37 and -12.77.
	for _, c := range []struct {
		model, measure string
		least, most    float64
		settings       settings
	}{
		{"rbm", "log_likelihood", -2, -1.05, settings{}},
		{"rbm", "log_likelihood", -3, -1.05, settings{"chains": "0", "k": "5", "rising": "true"}},
		{"rbm", "log_likelihood", -2, -1.05, settings{"visible": "softmax", "levels": "3"}},
		{"rbm", "log_likelihood", -11, -9.3, settings{"visible": "gaussian"}},
		{"helmholtz", "bound", -3, -0.8, settings{"hidden": "8,4", "lr": "0.05"}},
		{"vae", "bound", -3, -0.8, settings{"hidden": "16", "code": "2", "lr": "0.02"}},
		{"pixelcnn", "log_likelihood", -1.2, -1.09, settings{"width": "8", "dilations": "1"}},
	} {
		if c.settings["steps"] = "1500"; c.model == "rbm" {
			maps.Copy(c.settings, settings{"hidden": "8", "temperatures": "500"})
		}
		if _, measures := fit(t, c.model, bands(3), c.settings); !(measures[c.measure] > c.least && measures[c.measure] < c.most) {
			t.Errorf("%s %v: measured %v", c.model, c.settings, measures)
		}
	}
}

func TestGenerativeModelsDrawWhatTheyWereShown(t *testing.T) {
	for _, c := range []struct {
		model    string
		settings settings
	}{
		{"rbm", settings{"hidden": "8", "temperatures": "0"}},
		{"rbm", settings{"hidden": "8", "temperatures": "0", "visible": "softmax"}},
		{"rbm", settings{"hidden": "8", "temperatures": "0", "visible": "gaussian", "lr": "0.02"}},
		{"helmholtz", settings{"hidden": "8,4", "lr": "0.05"}},
		{"vae", settings{"hidden": "16", "code": "2", "lr": "0.02"}},
		{"gan", settings{"channels": "8", "code": "4", "lr": "0.02"}},
		{"dbm", settings{"middle": "12", "top": "8", "mean-field": "2", "chains": "30", "joint.lr": "0.01"}},
	} {
		c.settings["steps"] = "600"
		net, measures := fit(t, c.model, bands(6), c.settings)
		if counts := bandsDrawn(t, net, ""); counts[0]+counts[1]+counts[2] < 40 || measures["error"] != 0 {
			t.Errorf("%s %v: measured %v, and of 60 samples the bands are %v", c.model, c.settings, measures, counts)
		}
	}
}

func TestAGenerativeNetDrawsTheLabelThatIsAskedFor(t *testing.T) {
	net, measures := fit(t, "dbn-generative", bands(6), settings{"hidden": "12", "top": "20", "up-down": "2", "steps": "500", "top.lr": "0.02", "lr": "0.01"})
	if measures["error"] != 0 || !(measures["reconstruction_error"] < 0.1) {
		t.Errorf("measured %v", measures)
	}
	path := filepath.Join(t.TempDir(), "model")
	if err := net.Save(path); err != nil {
		t.Fatal(err)
	}
	net = must(engine.Load(testdevice.CPU(t, 1), path))
	defer net.Close()
	for class, label := range net.Info().Schema.Classes {
		if counts := bandsDrawn(t, net, label); counts[class] < 40 {
			t.Errorf("of 60 samples for %s, the bands are %v", label, counts)
		}
	}
	if _, err := models.Sample(net, models.SampleOptions{Label: "left"}); err == nil {
		t.Error("it drew a class that it does not have")
	}
}

func TestAnAutoencoderPassesImagesThroughItsCode(t *testing.T) {
	for _, s := range []settings{{}, {"pretrain": "autoencoder", "noise": "0.2"}} {
		maps.Copy(s, settings{"hidden": "12", "code": "2", "steps": "300", "lr": "0.03"})
		// The mean image leaves 8.
		if _, measures := fit(t, "autoencoder", bands(6), s); !(measures["reconstruction_error"] < 0.2) {
			t.Errorf("%v: measured %v", s, measures)
		}
	}
}
