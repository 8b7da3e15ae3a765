package boltzmann

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/models/kit/host"
)

// The tiny machine has two visible units and two hidden. A state's bits are its units.
const units, chains = 4, 20_000

var (
	tiny        = Config{Hidden: 2, Sweeps: 20, Temperature: 2}
	tinyWeights = []float32{0, 1, -1.5, 0.5, 1, 0, 0.75, -1, -1.5, 0.75, 0, 1.25, 0.5, -1, 1.25, 0}
	tinyBias    = []float32{0.25, -0.5, 0.5, -0.75}
)

func declareTiny(t *testing.T) (*engine.Graph, machine) {
	store := engine.NewStore(testdevice.CPU(t, 1), 1)
	t.Cleanup(store.Close)
	g := store.Graph()
	g.Param("weight", engine.Exactly(tinyWeights...), units, units)
	g.Param("bias", engine.Exactly(tinyBias...), units)
	return g, tiny.declare(g, 2)
}

// exact is the probability of each state, with the weight between two units raised.
func exact(a, b int, raise float64) []float64 {
	p := make([]float64, 1<<units)
	for state := range p {
		on := func(unit int) float64 { return float64(state >> unit & 1) }
		harmony := raise * on(a) * on(b)
		for i := range units {
			harmony += float64(tinyBias[i]) * on(i)
			for j := range i {
				harmony += float64(tinyWeights[i*units+j]) * on(i) * on(j)
			}
		}
		p[state] = math.Exp(harmony)
	}
	floats.Scale(1/floats.Sum(p), p)
	return p
}

func TestSamplesMatchTheExactDistribution(t *testing.T) {
	g, m := declareTiny(t)
	free := tiny.relax(m, g.Const(0).Broadcast(chains, units), 0, drawn)
	states, err := host.Repeat(t.Context(), free.Mul(g.State("bits", engine.Exactly(1, 2, 4, 8), units)).Sum(1), 1)
	if err != nil {
		t.Fatal(err)
	}
	counts, chiSquare := make([]float64, 1<<units), 0.
	for _, state := range states {
		counts[int(state)]++
	}
	for state, p := range exact(0, 0, 0) {
		chiSquare += (counts[state] - chains*p) * (counts[state] - chains*p) / (chains * p)
	}
	if limit := (distuv.ChiSquared{K: 1<<units - 1}).Quantile(1 - 1e-5); !(chiSquare < limit) {
		t.Errorf("χ² is %.1f, over %.1f", chiSquare, limit)
	}
}

func TestTheDirectionIsTheGradientOfTheLikelihood(t *testing.T) {
	g, m := declareTiny(t)
	seen := g.State("seen", engine.Exactly(1, 0), chains, 2)
	clamped, free := tiny.relax(m, m.clamp(seen), m.visible, drawn), tiny.relax(m, g.Const(0).Broadcast(chains, units), 0, drawn)
	updates := m.contrast(clamped, free, g.Const(0))
	centre := clamped.Mean(0).Add(free.Mean(0)).Scale(0.5)
	got, err := host.Repeat(t.Context(), engine.Concat(0, updates[0].Direction.Reshape(-1), updates[1].Direction, centre), 1)
	if err != nil {
		t.Fatal(err)
	}
	// With a == b, this is the slope along a bias.
	slope := func(a, b int) float64 {
		logLikelihood := func(p []float64) float64 { return math.Log(p[1] + p[5] + p[9] + p[13]) }
		return (logLikelihood(exact(a, b, 1e-5)) - logLikelihood(exact(a, b, -1e-5))) / 2e-5
	}
	mean := func(unit int) float64 { return float64(got[units*units+units+unit]) }
	for a := range units {
		// The direction is the gradient in units that are measured from their means.
		bias := slope(a, a)
		for b := range units {
			want := slope(a, b) - mean(a)*slope(b, b) - mean(b)*slope(a, a)
			if a == b {
				want = 0
			}
			if bias -= want * mean(b); !(math.Abs(float64(got[a*units+b])-want) < 0.015) {
				t.Errorf("weight %d, %d: got %.3f, want %.3f", a, b, got[a*units+b], want)
			}
		}
		if !(math.Abs(float64(got[units*units+a])-bias) < 0.02) {
			t.Errorf("bias %d: got %.3f, want %.3f", a, got[units*units+a], bias)
		}
	}
}

func TestItLearnsTheEncoder(t *testing.T) {
	set := testset.Points([]float32{1, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 1}, 8)
	c := Default(set)
	c.Hidden, c.Split = 2, 4
	// About one start in five ends with two patterns on one code.
	for seed := range uint64(6) {
		net, err := engine.Train(t.Context(), testdevice.CPU(t, 1), New(set, c), set, engine.Options{Seed: seed})
		if err != nil {
			t.Fatal(err)
		}
		defer net.Close()
		hidden, err := net.Predict(set.Inputs)
		if err != nil {
			t.Fatal(err)
		}
		codes := map[float64]bool{}
		for pair := range slices.Chunk(hidden.Float32s(), 2) {
			if code := float64(2*pair[0] + pair[1]); math.Abs(code-math.Round(code)) < 0.1 {
				codes[math.Round(code)] = true
			}
		}
		if len(codes) == 4 {
			return
		}
	}
	t.Error("no start gave each pattern a code of its own")
}
