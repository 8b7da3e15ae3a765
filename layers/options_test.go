package layers_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

// initialValues are those of the parameters that a layer declares for an input of some shape.
func initialValues(t *testing.T, shape []int, layer func(engine.Value)) map[string][]float32 {
	store := engine.NewStore(testdevice.CPU(t, 1), 1)
	defer store.Close()
	layer(store.Graph().Const(1).Broadcast(shape...))
	values := map[string][]float32{}
	for _, name := range store.Names() {
		if strings.HasPrefix(name, "a.") {
			values[name], _ = store.Get(name)
		}
	}
	return values
}

func isAll(values []float32, want float32) bool {
	return len(values) > 0 && slices.Min(values) == want && slices.Max(values) == want
}

func TestOptionsReachEachWeightAndBias(t *testing.T) {
	for name, c := range map[string]struct {
		shape   []int
		weights int
		layer   func(x engine.Value, options ...layers.Option)
	}{
		"dense": {[]int{2, 4}, 1, func(x engine.Value, options ...layers.Option) { layers.Dense(x, "a", 3, options...) }},
		"convolution": {[]int{2, 5, 5, 4}, 1, func(x engine.Value, options ...layers.Option) {
			layers.Conv(x, "a", 3, 3, engine.ConvOptions{}, options...)
		}},
		"attention": {[]int{2, 3, 4}, 2, func(x engine.Value, options ...layers.Option) {
			layers.MultiHeadAttention(x, "a", 2, layers.MultiHeadOptions{}, options...)
		}},
		"block": {[]int{2, 3, 4}, 4, func(x engine.Value, options ...layers.Option) {
			noNorm := func(x engine.Value, _ string) engine.Value { return x }
			layers.TransformerBlock(x, "a", 2, layers.TransformerOptions{Norm: noNorm}, options...)
		}},
	} {
		chosen := initialValues(t, c.shape, func(x engine.Value) {
			c.layer(x, layers.WeightInit(engine.Exactly(2)), layers.BiasInit(engine.Exactly(3)))
		})
		for param, values := range chosen {
			want := float32(2)
			if strings.HasSuffix(param, "bias") {
				want = 3
			}
			if !isAll(values, want) {
				t.Errorf("%s: %s starts as %v, want %v", name, param, values, want)
			}
		}
		unbiased := initialValues(t, c.shape, func(x engine.Value) { c.layer(x, layers.NoBias()) })
		if len(chosen) != 2*c.weights || len(unbiased) != c.weights {
			t.Errorf("%s has %d parameters, and %d with no bias; want %d weights", name, len(chosen), len(unbiased), c.weights)
		}
	}
}

func TestABlockStartsItsPartsApart(t *testing.T) {
	values := initialValues(t, []int{2, 3, 4}, func(x engine.Value) {
		opts := layers.TransformerOptions{AttentionInit: engine.Exactly(5), OutputInit: engine.Exactly(7)}
		layers.TransformerBlock(x, "a", 2, opts, layers.WeightInit(engine.Exactly(2)))
	})
	for name, want := range map[string]float32{
		"a.self_attn.in_proj_weight": 5, "a.self_attn.out_proj.weight": 7, "a.linear1.weight": 2, "a.linear2.weight": 7, "a.norm1.weight": 1,
	} {
		if !isAll(values[name], want) {
			t.Errorf("%s starts as %v, want %v", name, values[name], want)
		}
	}
}
