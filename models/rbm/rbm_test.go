package rbm_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/models/rbm"
)

func TestGibbsSamplesMatchTheExactDistribution(t *testing.T) {
	const visible, hidden, chains, sweeps = 3, 2, 4000, 12
	weights, bias, visibleBias := []float32{1.5, -1, 0.5, -0.75, 1.25, 1}, []float32{-0.5, -0.25}, []float32{0.25, -0.5, -1}

	// A state's bits are the visible units and then the hidden ones.
	exact := make([]float64, 1<<(visible+hidden))
	for state := range exact {
		on := func(bit int) float32 { return float32(state >> bit & 1) }
		var harmony float32
		for i := range visible {
			harmony += visibleBias[i] * on(i)
		}
		for j := range hidden {
			harmony += bias[j] * on(visible+j)
			for i := range visible {
				harmony += on(visible+j) * weights[j*visible+i] * on(i)
			}
		}
		exact[state] = math.Exp(float64(harmony))
	}
	floats.Scale(chains/floats.Sum(exact), exact)

	store := engine.NewStore(testdevice.Open(t), 1)
	defer store.Close()
	g := store.Graph()
	m := rbm.Machine{
		Weight:      g.Param("w", engine.Exactly(weights...), hidden, visible),
		Bias:        g.Param("b", engine.Exactly(bias...), hidden),
		VisibleBias: g.Param("a", engine.Exactly(visibleBias...), visible),
		Visible:     rbm.Binary{}, Hidden: rbm.Binary{},
	}
	chain := g.State("chain", nil, chains, visible)
	h := m.Up(chain).Bernoulli("hidden")
	v := m.Down(h).Bernoulli("visible")
	g.Assign(chain, v)
	g.Output("states", engine.Concat(1, v, h).Mul(g.State("bits", engine.Exactly(1, 2, 4, 8, 16), visible+hidden)).Sum(1))
	p, err := g.Compile()
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	for range sweeps {
		if err := p.Run(); err != nil {
			t.Fatal(err)
		}
	}
	states, err := p.Get("states")
	if err != nil {
		t.Fatal(err)
	}
	counts := make([]float64, len(exact))
	for _, state := range states {
		counts[int(state)]++
	}
	var chiSquare float64
	for state, want := range exact {
		chiSquare += (counts[state] - want) * (counts[state] - want) / want
	}
	if limit := (distuv.ChiSquared{K: float64(len(exact) - 1)}).Quantile(1 - 1e-5); !(chiSquare < limit) {
		t.Errorf("χ² is %.1f, over %.1f\ngot  %.0f\nwant %.0f", chiSquare, limit, counts, exact)
	}
}
