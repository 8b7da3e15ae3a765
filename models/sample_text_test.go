package models_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models"
)

func TestAnyModelOfATextContinuesIt(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	load := func(text string) *data.Set {
		path := filepath.Join(t.TempDir(), "text.txt")
		must(os.WriteFile(path, []byte(text), 0o666))
		set, _, err := data.Load(t.Context(), path, data.Options{Window: 8})
		must(err)
		return set
	}
	sampler := func(model engine.Model, set *data.Set) func(models.SampleOptions) string {
		model.Phases = []engine.Phase{{Steps: 150, Batch: 50, Optimizer: engine.Optimizer{Method: "adam", Rate: 0.05}}}
		net, err := engine.Train(t.Context(), testdevice.CPU(t, 1), model, set, engine.Options{Seed: 1})
		must(err)
		t.Cleanup(net.Close)
		return func(opts models.SampleOptions) string {
			figure, err := models.Sample(net, opts)
			must(err)
			return figure.Text
		}
	}
	bigram := engine.Model{Name: "bigram", Predict: func(x engine.Value) engine.Value {
		return layers.Dense(layers.Embedding(x, "symbols", 4, 4), "out", 4)
	}}
	cycle := load(strings.Repeat("abc ", 101))
	lstm, err := models.New("lstm", cycle, map[string]string{"hidden": "8", "dropout": "0"})
	must(err)
	renamed, altered := lstm, lstm
	renamed.Name = "mine"
	// It has the catalogue's name and variables, gives their scores another meaning, and has no "step".
	altered.Functions = nil
	altered.Predict = func(x engine.Value) engine.Value { return lstm.Predict(x).Scale(-1) }
	for name, model := range map[string]engine.Model{"bigram": bigram, "renamed": renamed, "altered": altered} {
		sample := sampler(model, cycle)
		for _, prompt := range []string{"ab", "abc abc abc ab"} {
			if got := sample(models.SampleOptions{Prompt: prompt, Count: 11}); got != "c abc abc a" {
				t.Errorf("%s continues %q with %q", name, prompt, got)
			}
		}
	}

	// After an a, b is three times as likely as c.
	text := sampler(bigram, load(strings.Repeat("ab ab ab ac ", 34)))(models.SampleOptions{Count: 3000, Temperature: 1, Seed: 1})
	if share := float64(strings.Count(text, "ab")) / float64(strings.Count(text, "a")); !(math.Abs(share-0.75) < 0.05) {
		t.Errorf("b follows a %.2f of the time", share)
	}
}
