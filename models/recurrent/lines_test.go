package recurrent_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/models/recurrent"
)

func readLines(t *testing.T, contents string, schema *data.Schema) *data.Set {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lines")
	if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
	opts := data.Options{Kinds: []data.Kind{data.Lines}, Target: "1", InputAs: "words", RareWords: true, Schema: schema}
	set, _, err := data.Load(t.Context(), path, opts)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// smallModel has the default recipe, with a small recurrence that takes so many steps.
func smallModel(set *data.Set, steps int) engine.Model {
	c := recurrent.Default(set, recurrent.GRU)
	c.Embedding, c.Hidden = 6, 8
	model := recurrent.New(set, recurrent.GRU, c)
	model.Phases[0].Steps, model.Phases[0].Optimizer.Rate = steps, 0.03
	return model
}

func fit(t *testing.T, model engine.Model, set *data.Set, opts engine.Options) *engine.Net {
	t.Helper()
	net, err := engine.Train(t.Context(), testdevice.CPU(t, 1), model, set, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(net.Close)
	return net
}

func wantError(t *testing.T, what string, net *engine.Net, set *data.Set, least, most float64) {
	t.Helper()
	measures, err := net.Evaluate(t.Context(), set)
	if err != nil || !(measures["error"] >= least && measures["error"] <= most) {
		t.Errorf("%s: got %v, %v; want an error from %v to %v", what, measures, err, least, most)
	}
}

// ownWords is lines that each have a word of their own, which shows nothing of the class.
func ownWords(from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, "c%d\tit was %c\n", i%2, '一'+i)
	}
	return text.String()
}

func TestTheLinearPathLearnsFromTheItemsThatItMay(t *testing.T) {
	all := readLines(t, ownWords(0, 80), nil)
	train, validation := readLines(t, ownWords(0, 60), &all.Schema), readLines(t, ownWords(60, 80), &all.Schema)

	net := fit(t, smallModel(train, 2), train, engine.Options{Validation: validation})
	wantError(t, "rare words of the training items", net, train, 0, 0)
	wantError(t, "those of the validation items", net, validation, 0.5, 0.5)

	net = fit(t, smallModel(train, 2), train, engine.Options{Validation: validation, Refit: true})
	wantError(t, "after a refit", net, all, 0, 0)

	model := smallModel(train, 2)
	model.Phases[0].Items = 20
	wantError(t, "with a third of the items", fit(t, model, train, engine.Options{}), train, 1./3, 1./3)

	path := filepath.Join(t.TempDir(), "model")
	if err := net.Save(path); err != nil {
		t.Fatal(err)
	}
	opts := engine.Options{Validation: validation, Pretrained: engine.Pretrained{Path: path}}
	wantError(t, "from a start that knows more", fit(t, smallModel(train, 2), train, opts), all, 0, 0)

	other := readLines(t, strings.Replace(ownWords(0, 80), "c1", "c2", 20), nil)
	opts = engine.Options{Pretrained: engine.Pretrained{Path: path, ReplaceHead: true, Freeze: true}}
	wantError(t, "with a new head", fit(t, smallModel(other, 2), other, opts), other, 0, 0.1)
}

// Which of two words comes first is hidden from n-grams by the words around them.
func TestTheRecurrenceLearnsWhatNGramsCannot(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	lines := func(count int) string {
		var text strings.Builder
		for i := range count {
			gap := func() string { return strings.Repeat("so ", 1+random.IntN(3)) }
			words := []string{"cat", "dog", "cat"}[i%2:]
			fmt.Fprintf(&text, "%s\t%s%s %s%s %s\n", words[0], gap(), words[0], gap(), words[1], gap())
		}
		return text.String()
	}
	train := readLines(t, lines(200), nil)
	validation, test := readLines(t, lines(40), &train.Schema), readLines(t, lines(100), &train.Schema)
	wantError(t, "the order of two words", fit(t, smallModel(train, 150), train, engine.Options{Validation: validation}), test, 0, 0)
}

func TestClassWeightsReachTheLinearPath(t *testing.T) {
	set := readLines(t, strings.Repeat("usual\tit was so\n", 30)+strings.Repeat("rare\tit was so\n", 10), nil)
	model := smallModel(set, 2)
	wantError(t, "without weights", fit(t, model, set, engine.Options{}), set, 0.25, 0.25)
	model.ClassWeights = []float64{1, 1}
	model.ClassWeights[slices.Index(set.Classes, "rare")] = 100
	wantError(t, "with weights", fit(t, model, set, engine.Options{}), set, 0.75, 0.75)
}
