package engine_test

import (
	"math"
	"slices"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
)

func evaluate(t *testing.T, build func(g *engine.Graph) engine.Value) []float32 {
	store := engine.NewStore(testdevice.Open(t), 0)
	defer store.Close()
	g := store.Graph()
	g.Output("y", build(g))
	p := must(g.Compile())
	defer p.Close()
	must(0, p.Run())
	return must(p.Get("y"))
}

func TestATransposeThatAProductLooksThroughStillHasAGradient(t *testing.T) {
	got := evaluate(t, func(g *engine.Graph) engine.Value {
		x := g.Param("x", engine.Exactly(1, 2, 3, 4), 2, 2)
		transposed := x.T()
		return engine.Grad(transposed.MatMul(x).Sum(), transposed)[0]
	})
	if !slices.Equal(got, []float32{3, 7, 3, 7}) {
		t.Errorf("got %v", got)
	}
}

func TestOneBackwardPassLeavesNothingForTheNext(t *testing.T) {
	gradient := func(after bool) []float32 {
		return evaluate(t, func(g *engine.Graph) engine.Value {
			w, state := g.Param("w", engine.Normal(1), 4, 1), g.Const(0.5).Broadcast(1, 1)
			h, c := engine.LSTM(g.Param("z", engine.Normal(1), 2, 1, 4), w, state, state, false)
			if after {
				engine.Grad(c.Sum(), h)
			}
			return engine.Grad(h.Sum(), w)[0]
		})
	}
	if alone, after := gradient(false), gradient(true); !slices.Equal(alone, after) {
		t.Errorf("got %v alone and %v after another pass", alone, after)
	}
}

func TestNaNSurvivesReLUAndPooling(t *testing.T) {
	nan := float32(math.NaN())
	got := evaluate(t, func(g *engine.Graph) engine.Value {
		x := g.State("x", engine.Exactly(nan, 1, 2, 3, 1, nan, 0, 0, 3, 2, 1, nan), 3, 2, 2, 1)
		return x.ReLU().MaxPool(2, engine.PoolOptions{})
	})
	if slices.ContainsFunc(got, func(v float32) bool { return !math.IsNaN(float64(v)) }) {
		t.Errorf("got %v", got)
	}
}
