package rbm_test

import (
	"math"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/models/rbm"
)

func variable(t *testing.T, store *engine.Store, name string) (wide []float64) {
	values, err := store.Get(name)
	if err != nil {
		t.Fatal(err)
	}
	for _, v := range values {
		wide = append(wide, float64(v))
	}
	return wide
}

// exactLogZ visits every hidden state, one flip at a time. logSum sums out the visible units.
func exactLogZ(t *testing.T, store *engine.Store, logSum func(inputs []float64) float64) float64 {
	weights, bias, inputs := variable(t, store, "rbm.weight"), variable(t, store, "rbm.bias"), variable(t, store, "rbm.visible_bias")
	terms, own, flips := []float64{logSum(inputs)}, 0., slices.Repeat([]float64{1}, len(bias))
	for state := uint(1); state < 1<<len(bias); state++ {
		j := bits.TrailingZeros(state)
		floats.AddScaled(inputs, flips[j], weights[j*len(inputs):][:len(inputs)])
		own, flips[j] = own+flips[j]*bias[j], -flips[j]
		terms = append(terms, own+logSum(inputs))
	}
	return floats.LogSumExp(terms)
}

func binarySum(inputs []float64) (sum float64) {
	for _, x := range inputs {
		sum += math.Log1p(math.Exp(x))
	}
	return sum
}

func TestAnnealingFindsTheExactPartitionFunction(t *testing.T) {
	for units, logSum := range map[rbm.Units]func([]float64) float64{
		rbm.Binary{}:   binarySum,
		rbm.Gaussian{}: func(x []float64) float64 { return (floats.Dot(x, x) + float64(len(x))*math.Log(2*math.Pi)) / 2 },
		rbm.Softmax{Levels: 3}: func(x []float64) (sum float64) {
			for group := range slices.Chunk(x, 3) {
				sum += floats.LogSumExp(group)
			}
			return sum
		},
	} {
		const visible, hidden = 12, 8
		store := engine.NewStore(testdevice.CPU(t, 1), 1)
		defer store.Close()
		g := store.Graph()
		g.Param("rbm.weight", engine.Normal(0.4), hidden, visible)
		g.Param("rbm.bias", engine.Normal(1), hidden)
		g.Param("rbm.visible_bias", engine.Normal(1), visible)
		m := rbm.Find(g, "rbm")
		m.Visible = units
		got, margin, err := m.LogPartition(t.Context(), g.Const(0.3).Broadcast(visible), 2000)
		if want := exactLogZ(t, store, logSum); err != nil || !(math.Abs(got-want) < 2*margin && margin < 0.05) {
			t.Errorf("%T: got %.4f ± %.4f, %v; want %.4f", units, got, margin, err, want)
		}
	}
}

func TestAnnealingOnMNIST(t *testing.T) {
	if os.Getenv("ORIGO_DATA") == "" {
		t.Skip("ORIGO_DATA names no folder")
	}
	set, _, err := data.Load(t.Context(), filepath.Join(os.Getenv("ORIGO_DATA"), "mnist"), data.Options{})
	if err != nil {
		t.Fatal(err)
	}
	c := rbm.Default(set)
	c.Hidden = 20
	net, err := engine.Train(t.Context(), testdevice.CPU(t, 1), rbm.New(set, c), set, engine.Options{Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer net.Close()
	found, want := net.Info().Findings, exactLogZ(t, net.Store(), binarySum)
	if t.Logf("found %v, and the exact value is %.4f", found, want); !(math.Abs(found["log_z"]-want) < 0.1) {
		t.Fail()
	}
}
