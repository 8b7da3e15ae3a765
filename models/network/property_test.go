package network_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/models/network"
)

// randomLayers is a valid network, as each layer's keys in a random order.
func randomLayers(random *rand.Rand) [][]string {
	upTo := func(n int) int { return 1 + random.IntN(n) }
	all := [][]string{{"type = 'random_crop'", fmt.Sprint("size = ", 4+upTo(6)), fmt.Sprint("pad = ", upTo(2))}}
	for range upTo(4) {
		keys := [][]string{
			{"type = 'dense'", fmt.Sprint("units = ", upTo(9)), "activation = 'tanh'"},
			{"type = 'conv'", fmt.Sprint("filters = ", upTo(4)), fmt.Sprint("size = ", upTo(5)), fmt.Sprint("stride = ", upTo(2))},
			{"type = 'conv'", "filters = 4", "size = 3", "groups = 2", fmt.Sprint("pad = ", upTo(2))},
			{"type = 'max_pool'", fmt.Sprint("size = ", upTo(4))},
			{"type = 'dropout'", fmt.Sprint("rate = ", random.Float64()/2)},
			{"type = 'lrn'"},
			{"type = 'relu'"},
		}[random.IntN(7)]
		random.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		all = append(all, keys)
	}
	return all
}

func withHeaders(layers [][]string) (lines []string) {
	for _, keys := range layers {
		lines = append(append(lines, "", "[[layer]] # a remark"), keys...)
	}
	return lines
}

// withBraces has layer i on line i+2.
func withBraces(layers [][]string) string {
	text := "layer = [\n"
	for _, keys := range layers {
		text += "{" + strings.Join(keys, ", ") + "},\n"
	}
	return text + "]"
}

func TestSpellingDoesNotChangeTheNetwork(t *testing.T) {
	random, set := rand.New(rand.NewPCG(1, 0)), saddle(4)
	for range 200 {
		layers := randomLayers(random)
		long := model(t, strings.Join(withHeaders(layers), "\r\n"), set).Settings
		for _, keys := range layers {
			slices.Reverse(keys)
		}
		if short := model(t, withBraces(layers), set).Settings; !maps.Equal(long, short) || len(long) != len(layers)+2 {
			t.Fatalf("%v gives %v and %v", layers, long, short)
		}
	}
}

func TestAnErrorNamesTheSpoiledLine(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for range 500 {
		lines := withHeaders(randomLayers(random))
		i := random.IntN(len(lines))
		key, _, ok := strings.Cut(lines[i], " = ")
		if !ok {
			continue
		}
		spoiled := []string{key + " = -1", key + " = 'x'", key + " = 1979-05-27", key + " =", key + " = [[1]]", "colour = 1\n" + lines[i]}
		lines[i] = spoiled[random.IntN(len(spoiled))]
		_, err := network.Parse("net.toml", []byte(strings.Join(lines, "\n")))
		wantInputError(t, err, fmt.Sprintf("net.toml:%d: ", i+1))
	}
}

func TestANetworkTrainsOrNamesALayer(t *testing.T) {
	random, set := rand.New(rand.NewPCG(3, 0)), testset.Images(4, 8, 2)
	trained := 0
	for range 60 {
		text := withBraces(randomLayers(random))
		if _, err := train(t, model(t, text, set), set, 1, engine.Options{}); err != nil {
			wantInputError(t, err, "layer does not fit items of shape")
		} else {
			trained++
		}
	}
	if trained < 10 || trained > 50 {
		t.Errorf("%d of 60 trained, so one outcome is hardly tested", trained)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(example(f, "convnet.toml")))
	f.Add([]byte(example(f, "table.toml")))
	f.Add([]byte("output.name = 'a.b'\ntrain = {lr = 1e-3}\n[[layer]]\ntype = 'lrn'\n[[layer.k.x]]\ny = [[], {z = true}]"))
	set := saddle(4)
	f.Fuzz(func(t *testing.T, text []byte) {
		n, err := network.Parse("net.toml", text)
		if err == nil {
			if p := n.Model(set).Phases[0]; p.Batch < 1 || p.Epochs < 1 || !(p.Optimizer.Rate > 0) {
				t.Fatalf("the phase is %+v", p)
			}
			return
		}
		var line int
		_, _ = fmt.Sscanf(err.Error(), "net.toml:%d: ", &line)
		if !fault.IsInput(err) || line < 1 || line > 1+bytes.Count(text, []byte("\n")) {
			t.Fatalf("%v is not an input error on a line of the file", err)
		}
	})
}
