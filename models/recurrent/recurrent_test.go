package recurrent_test

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/models/kit/language"
	"github.com/origo/origo/models/recurrent"
)

func train(t *testing.T, cell recurrent.Cell, set *data.Set, c recurrent.Config, steps int) (*engine.Net, error) {
	model := recurrent.New(set, cell, c)
	phase := &model.Phases[0]
	phase.Steps, phase.Batch, phase.Optimizer.Rate = steps, 8, 5*phase.Optimizer.Rate
	net, err := engine.Train(t.Context(), testdevice.CPU(t, 1), model, set, engine.Options{Seed: 1})
	if err == nil {
		t.Cleanup(net.Close)
	}
	return net, err
}

func load(t *testing.T, kind data.Kind, contents string, window int) (train, test *data.Set) {
	path := filepath.Join(t.TempDir(), "data")
	if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
	train, test, err := data.Load(t.Context(), path, data.Options{Kinds: []data.Kind{kind}, HoldOut: true, Window: window})
	if err != nil {
		t.Fatal(err)
	}
	return train, test
}

func TestEachCellLearnsEachKindOfData(t *testing.T) {
	for _, task := range []struct {
		kind     data.Kind
		contents string
		metric   string
		limit    float64
	}{
		// Without memory the best is 0.69, and the start of a window costs up to 0.15.
		{data.Text, strings.Repeat("aabaac", 100), "loss", 0.3},
		// Repeating the last value leaves 11.
		{data.Series, testset.SeriesFile(200), "rmse", 2},
		{data.Lines, testset.LinesFile(200), "error", 0},
	} {
		set, test := load(t, task.kind, task.contents, 12)
		for _, cell := range []recurrent.Cell{recurrent.Elman, recurrent.Jordan, recurrent.LSTM, recurrent.GRU} {
			c := recurrent.Default(set, cell)
			c.Embedding, c.Hidden, c.Layers, c.Dropout = 6, 16, 1, 0
			c.NGrams = 0 // or the linear path would do the cell's work
			// All that a Jordan net remembers must pass through its outputs, which takes long to learn.
			net, err := train(t, cell, set, c, cmp.Or(map[recurrent.Cell]int{recurrent.Jordan: 3000}[cell], 300))
			if err != nil {
				t.Fatal(err)
			}
			if measures, err := net.Evaluate(t.Context(), test); err != nil || !(measures[task.metric] <= task.limit) {
				t.Errorf("%s on %s: got %v, %v", cell, task.kind, measures, err)
			}
		}
	}
}

func TestSamplingStepsThroughTheSavedNet(t *testing.T) {
	const prompt, window = "the quick brown fox", 30
	set, _ := load(t, data.Text, strings.Repeat(prompt+" jumps over the lazy dog ", 20), window)
	for cell, c := range map[recurrent.Cell]recurrent.Config{
		recurrent.LSTM:   {Layers: 2, Peepholes: true, LayerNorm: true},
		recurrent.GRU:    {DeepInput: 2, DeepOutput: 1},
		recurrent.Elman:  {DeepTransition: 1, Layers: 2},
		recurrent.Jordan: {DeepOutput: 1},
	} {
		c.Embedding, c.Hidden = 5, 12
		net, err := train(t, cell, set, c, 1)
		if err != nil {
			t.Fatal(err)
		}
		text, err := language.Sample(net, language.Options{Prompt: prompt, Count: window - len(prompt)})
		if err != nil {
			t.Fatal(err)
		}
		symbols, _ := set.EncodeText(prompt + text)
		scores, err := net.Predict(tensor.New(tensor.WithShape(1, window), tensor.WithBacking(symbols)))
		if err != nil {
			t.Fatal(err)
		}
		rows := slices.Collect(slices.Chunk(scores.Float32s(), len(set.Classes)))
		for i := len(prompt); i < window; i++ {
			if rows[i-1][symbols[i]] < slices.Max(rows[i-1])-1e-5 {
				t.Errorf("%s: symbol %d of %q is not the likeliest", cell, i, prompt+text)
			}
		}
	}
}

func TestACarriedStateRemembersPastAWindow(t *testing.T) {
	// A window is "aa" or "ab". Alone, its first "a" could go on either way, at log 2 for two symbols.
	set, _ := load(t, data.Text, strings.Repeat("aaab", 1000), 2)
	for carry, want := range map[bool][2]float64{false: {0.33, 0.4}, true: {0, 0.05}} {
		var loss float64
		model := recurrent.New(set, recurrent.LSTM, recurrent.Config{Embedding: 4, Hidden: 12, Carry: carry})
		phase := &model.Phases[0]
		// At this rate the recipe's weight decay would keep the loss well above 0.
		phase.Epochs, phase.Batch, phase.Optimizer.Rate, phase.Optimizer.WeightDecay = 8, 7, 0.03, 0
		net, err := engine.Train(t.Context(), testdevice.CPU(t, 1), model, set, engine.Options{Progress: func(p engine.Progress) { loss = p.Metrics["loss"] }})
		if err != nil {
			t.Fatal(err)
		}
		if net.Close(); loss < want[0] || loss > want[1] {
			t.Errorf("with carry %v the loss is %v, and should be within %v", carry, loss, want)
		}
	}
}

func TestOptionsThatDoNotFitAreRefused(t *testing.T) {
	text, _ := load(t, data.Text, strings.Repeat("aabaac", 100), 12)
	series, _ := load(t, data.Series, testset.SeriesFile(99), 12)
	for want, c := range map[string]struct {
		set *data.Set
		recurrent.Config
	}{
		"cannot be bidirectional": {text, recurrent.Config{Embedding: 2, Hidden: 2, Bidirectional: true, Carry: true}},
		"carry is for a text":     {series, recurrent.Config{Hidden: 2, Carry: true}},
	} {
		if _, err := train(t, recurrent.GRU, c.set, c.Config, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
