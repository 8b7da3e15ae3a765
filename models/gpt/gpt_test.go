package gpt_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/models/gpt"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestARunIsTheSameResumedOrStreamed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var text strings.Builder
	for range 150 {
		text.WriteString([]string{"one ", "two ", "três\n", "four, "}[random.IntN(4)])
	}
	path := filepath.Join(t.TempDir(), "text.txt")
	check(t, os.WriteFile(path, []byte(text.String()), 0o666))
	d := testdevice.Open(t)

	// run gives the saved model, after stopping once at a step if that is not 0.
	run := func(reading data.Options, stopAt int) []byte {
		set, _, err := data.Load(t.Context(), path, reading)
		check(t, err)
		if isStreamed := set.Inputs == nil; isStreamed != (reading.Memory == 1) {
			t.Fatalf("with memory %d, streamed is %v", reading.Memory, isStreamed)
		}
		model := gpt.New(set, gpt.Config{Layers: 1, Width: 8, Heads: 2, Context: 9, Dropout: 0.1})
		model.Illustrate = nil
		model.Phases[0].Epochs = 3
		model.Phases[0].Patience = 0
		model.Phases[0].Batch = set.Len()/3 + 1
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		opts := engine.Options{Dir: t.TempDir(), Resume: true, Progress: func(p engine.Progress) {
			if p.Step == stopAt {
				stop()
			}
		}}
		if stopAt > 0 {
			if _, err := engine.Train(ctx, d, model, set, opts); !errors.Is(err, context.Canceled) {
				t.Fatalf("got %v, want the run to stop", err)
			}
		}
		net, err := engine.Train(t.Context(), d, model, set, opts)
		check(t, err)
		net.Close()
		saved, err := os.ReadFile(filepath.Join(opts.Dir, "model.safetensors"))
		check(t, err)
		return saved
	}
	for _, reading := range []data.Options{{Window: 9}, {Window: 9, InputAs: "bpe", Vocabulary: 262}} {
		whole := run(reading, 0)
		reading.Memory = 1
		if !bytes.Equal(whole, run(reading, 4)) {
			t.Errorf("with symbols %q, a streamed run that was resumed saved another model", reading.InputAs)
		}
	}
}

func TestSamplingKeepsToThePositionsThatWereLearnt(t *testing.T) {
	set := testset.Text(4, 9)
	for span, want := range map[int]int{0: 9, 20: 20} {
		model := gpt.New(set, gpt.Config{Layers: 1, Width: 8, Heads: 2, Context: 20, Span: span})
		if got := model.Functions["step"].Steps; got != want {
			t.Errorf("with a span of %d, the cache holds %d symbols", span, got)
		}
	}
}

func TestTheDefaultGrowsWithTheText(t *testing.T) {
	var widths []int
	for _, windows := range []int{1, 100, 5000, 60_000} {
		set := testset.Text(windows, gpt.UsualWindow)
		config := gpt.Default(set)
		widths = append(widths, config.Width)
		phase := gpt.New(set, config).Phases[0]
		if steps := phase.Epochs * ((windows + phase.Batch - 1) / phase.Batch); steps < 300 || phase.Patience == 0 {
			t.Errorf("%d windows get %d steps in %d epochs, with a patience of %d", windows, steps, phase.Epochs, phase.Patience)
		}
	}
	if !slices.IsSorted(widths) || widths[0] == widths[3] {
		t.Errorf("the widths are %v", widths)
	}
}

func TestBadSizesNameTheirCause(t *testing.T) {
	set := testset.Text(4, 9)
	for cause, config := range map[string]gpt.Config{
		"heads=5 and width=8": {Layers: 1, Width: 8, Heads: 5, Context: 9},
		"window of 9":         {Layers: 1, Width: 8, Heads: 2, Context: 8},
		"the span is 10":      {Layers: 1, Width: 8, Heads: 2, Context: 9, Span: 10},
	} {
		_, err := engine.Train(t.Context(), testdevice.CPU(t, 1), gpt.New(set, config), set, engine.Options{})
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
	}
}
