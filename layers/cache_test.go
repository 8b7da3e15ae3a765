package layers_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/layers"
)

func TestACacheGivesTheScoresOfTheWholePass(t *testing.T) {
	const batch, context, width, depth, symbols = 2, 11, 12, 2, 5
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	random := rand.New(rand.NewPCG(1, 0))
	text := make([]int32, batch*context)
	for i := range text {
		text[i] = random.Int32N(symbols)
	}
	part := func(from, to int) *tensor.Dense {
		return tensor.New(tensor.WithShape(batch, to-from), tensor.WithBacking(slices.Concat(text[from:to], text[context:][from:to])))
	}
	d := testdevice.Open(t)
	tolerance := backend.Precision(d.Status().Precision).Tolerance()

	for _, isRotary := range []bool{false, true} {
		features := func(x engine.Value, cache *layers.Cache) engine.Value {
			h := layers.Embedding(x, "symbols", symbols, width)
			if !isRotary {
				h = h.Add(layers.Embedding(layers.Positions(x, cache), "positions", context, width))
			}
			for i := range depth {
				h = layers.TransformerBlock(h, fmt.Sprint("block", i), 3, layers.TransformerOptions{Causal: true, Rotary: isRotary, Cache: cache})
			}
			return h
		}
		head := func(h engine.Value) engine.Value { return layers.Dense(h, "head", symbols) }
		set := testset.Text(1, context)
		set.Classes = make([]string, symbols)
		net, err := engine.NewNet(d, engine.Model{
			Predict:   func(x engine.Value) engine.Value { return head(features(x, nil)) },
			Functions: map[string]engine.Function{"step": layers.CachedStep(depth, width, context, features, head)},
		}, set, engine.Options{})
		check(err)
		t.Cleanup(net.Close)
		whole, err := net.Predict(part(0, context))
		check(err)
		session, err := net.Start("step", batch, 0)
		check(err)
		t.Cleanup(session.Close)

		// Each list is where the calls end.
		for _, ends := range [][]int{{4, 5, 6, 10, 11}, {1, 11}, {11}} {
			check(session.Reset())
			got := map[string][]float32{}
			want := map[string][]float32{}
			from := 0
			for _, to := range ends {
				outputs, err := session.Call(data.Fields{"inputs": part(from, to)})
				check(err)
				name := fmt.Sprint("the scores after ", to)
				got[name] = outputs["prediction"].Float32s()
				for item := range batch {
					want[name] = append(want[name], whole.Float32s()[(item*context+to-1)*symbols:][:symbols]...)
				}
				from = to
			}
			if err := opcheck.Compare(got, want, tolerance); err != nil {
				t.Errorf("rotary %v, calls to %v: %v", isRotary, ends, err)
			}
		}
	}
}
