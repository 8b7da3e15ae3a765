package language_test

import (
	"math"
	"math/rand/v2"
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
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/language"
)

const alphabet = "\nabcdefghijk"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func untrained(t *testing.T, model engine.Model, window int) *engine.Net {
	set := testset.Text(1, window)
	set.Classes = strings.Split(alphabet, "")
	net := must(engine.NewNet(testdevice.CPU(t, 1), model, set, engine.Options{}))
	t.Cleanup(net.Close)
	return net
}

// transformer has weights so large that its choices depend on all that it has read.
func transformer(context int) engine.Model {
	const width = 8
	features := func(x engine.Value, cache *layers.Cache) engine.Value {
		h := layers.Embedding(x, "symbols", len(alphabet), width).Add(layers.Embedding(layers.Positions(x, cache), "positions", context, width))
		return layers.TransformerBlock(h, "block", 2, layers.TransformerOptions{Causal: true, Cache: cache}, layers.WeightInit(engine.Normal(1)))
	}
	head := func(h engine.Value) engine.Value { return layers.Dense(h, "head", len(alphabet)) }
	return engine.Model{
		Predict:   func(x engine.Value) engine.Value { return head(features(x, nil)) },
		Functions: map[string]engine.Function{"step": layers.CachedStep(1, width, context, features, head)},
	}
}

// likeliest follows a text that fits the window, by a whole pass with no cache.
func likeliest(net *engine.Net, text string) string {
	schema := net.Info().Schema
	window := make([]int32, schema.Shape[0])
	copy(window, must(schema.EncodeText(text)))
	all := must(net.Predict(tensor.New(tensor.WithShape(1, len(window)), tensor.WithBacking(window))))
	scores := all.Float32s()[(len(text)-1)*len(alphabet):][:len(alphabet)]
	return schema.Classes[slices.Index(scores, slices.Max(scores))]
}

func TestAPromptOfAnyLengthIsContinuedAsByAWholePass(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	// A context of 260 is read in two calls.
	for context, lengths := range map[int][]int{8: {0, 1, 7, 8, 9, 1000}, 260: {257, 700}} {
		net := untrained(t, transformer(context), context)
		for _, length := range lengths {
			prompt := make([]byte, length)
			for i := range prompt {
				prompt[i] = alphabet[random.IntN(len(alphabet))]
			}
			got := must(language.Sample(net, language.Options{Prompt: string(prompt), Count: 12}))

			seen := string(prompt[max(0, length-context):])
			if length == 0 {
				seen = "\n"
			}
			want := ""
			for range 12 {
				if len(seen) > context {
					seen = seen[len(seen)-context*3/4:]
				}
				next := likeliest(net, seen)
				want += next
				seen += next
			}
			if got != want {
				t.Errorf("with a context of %d, a prompt of %d gives %q, want %q", context, length, got, want)
			}
		}
	}
}

func TestDrawsFollowTheTemperatureAndTopK(t *testing.T) {
	// Whatever came before, the odds of the symbols are 1, 2, 3 and so on.
	net := untrained(t, engine.Model{Predict: func(x engine.Value) engine.Value {
		return x.Graph().Iota(len(alphabet)).Shift(1).Log().Add(x.Reshape(x.Dim(0), -1, 1).Scale(0))
	}}, 2)
	const draws = 2000
	for _, opts := range []language.Options{{Temperature: 1}, {Temperature: 0.25}, {Temperature: 1, TopK: 3}, {Temperature: 4, TopK: 99}} {
		opts.Count = draws
		text := must(language.Sample(net, opts))
		odds := make([]float64, len(alphabet))
		total := 0.0
		for i := range odds {
			if opts.TopK == 0 || i >= len(odds)-opts.TopK {
				odds[i] = math.Pow(float64(i+1), 1/opts.Temperature)
				total += odds[i]
			}
		}
		for i := range odds {
			want := draws * odds[i] / total
			if got := strings.Count(text, alphabet[i:i+1]); math.Abs(float64(got)-want) > 5*math.Sqrt(want) {
				t.Errorf("%+v: %q was drawn %d times, want about %.1f", opts, alphabet[i], got, want)
			}
		}
	}
}

func TestPaddingIsNeverDrawn(t *testing.T) {
	set := testset.Text(1, 2)
	set.Classes = []string{"a", "b", "", ""}
	// The last symbol has by far the highest score.
	rising := engine.Model{Predict: func(x engine.Value) engine.Value {
		return x.Graph().Iota(len(set.Classes)).Scale(50).Add(x.Reshape(x.Dim(0), -1, 1).Scale(0))
	}}
	net := must(engine.NewNet(testdevice.CPU(t, 1), rising, set, engine.Options{}))
	defer net.Close()
	for _, opts := range []language.Options{{Count: 3}, {Count: 3, Temperature: 1}, {Count: 3, Temperature: 1, TopK: 1}} {
		if got := must(language.Sample(net, opts)); got != "bbb" {
			t.Errorf("%+v: got %q", opts, got)
		}
	}
}

func TestAnUnknownCharacterIsNamed(t *testing.T) {
	_, err := language.Sample(untrained(t, transformer(8), 8), language.Options{Prompt: "abéd", Count: 1})
	if err == nil || !strings.Contains(err.Error(), "é") {
		t.Errorf("got %v, want an error that shows the character", err)
	}
}

// writes keeps each write apart.
type writes []string

func (w *writes) Write(p []byte) (int, error) {
	*w = append(*w, string(p))
	return len(p), nil
}

func TestAStreamSplitsNoCharacter(t *testing.T) {
	path := filepath.Join(t.TempDir(), "text.txt")
	must(0, os.WriteFile(path, []byte(strings.Repeat("a€é", 60)), 0o666))
	// With no room for merges, each symbol is a byte, and decides the next.
	set, _, err := data.Load(t.Context(), path, data.Options{Window: 6, InputAs: "bpe", Vocabulary: 256})
	must(0, err)
	bigram := engine.Model{
		Predict: func(x engine.Value) engine.Value {
			return layers.Embedding(x, "next", len(set.Classes), len(set.Classes))
		},
		Phases: []engine.Phase{{Steps: 20, Batch: 4, Optimizer: engine.Optimizer{Method: "adam", Rate: 0.5}}},
	}
	net := must(engine.Train(t.Context(), testdevice.CPU(t, 1), bigram, set, engine.Options{}))
	defer net.Close()
	var got writes
	must(0, language.Stream(t.Context(), &got, net, language.Options{Prompt: "a", Count: 8}))
	if want := (writes{"€", "é", "a", "\uFFFD"}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
