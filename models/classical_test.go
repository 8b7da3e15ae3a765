package models_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/models"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// fit trains a model of the catalogue, and measures it on the same data.
func fit(t *testing.T, name string, set *data.Set, s settings) (*engine.Net, map[string]float64) {
	t.Helper()
	net := train(t, testdevice.CPU(t, 1), must(models.New(name, set, s)), set)
	return net, must(net.Evaluate(t.Context(), set))
}

func parity(on int) int { return on % 2 }

func TestOneLayerSeparatesAndButNotXOR(t *testing.T) {
	for _, name := range []string{"perceptron", "adaline"} {
		for want, f := range map[float64]func(int) int{1: func(on int) int { return on / 2 }, 0: parity} {
			net, measures := fit(t, name, testset.Logic(2, f), settings{"steps": "400"})
			if found := net.Info().Findings; found["separated"] != want || (measures["error"] == 0) != (want == 1) {
				t.Errorf("%s: found %v and measured %v; want separated %v", name, found, measures, want)
			}
		}
	}
}

// cloud is points far from the origin, with a different spread along each of four skew axes.
func cloud() (*data.Set, *mat.Dense) {
	const n, width = 500, 4
	random, values, matrix := rand.New(rand.NewPCG(1, 2)), make([]float32, n*width), mat.NewDense(n, width, nil)
	for i := range n {
		sum := 100.
		for j := range width {
			sum += 10 * random.NormFloat64()
			values[i*width+j] = float32(sum)
			matrix.Set(i, j, sum)
		}
	}
	return testset.Points(values, width), matrix
}

func TestOjaFindsThePrincipalComponentsWhereHebbGrows(t *testing.T) {
	set, matrix := cloud()
	var pca stat.PC
	var components mat.Dense
	if !pca.PrincipalComponents(matrix, nil) {
		t.Fatal("gonum found no components")
	}
	pca.VectorsTo(&components)
	compare := func(net *engine.Net, unit, component int) (cosine, norm float64) {
		w := mat.NewVecDense(4, nil)
		for j, v := range must(net.Store().Get("weight"))[4*unit:][:4] {
			w.SetVec(j, float64(v))
		}
		return math.Abs(mat.Dot(w, components.ColView(component))) / w.Norm(2), w.Norm(2)
	}
	oja, _ := fit(t, "oja", set, settings{"components": "3"})
	hebb, _ := fit(t, "hebb", set, settings{"components": "3"})
	for unit := range 3 {
		if cosine, norm := compare(oja, unit, unit); !(cosine > 0.99 && math.Abs(norm-1) < 0.02) {
			t.Errorf("oja's unit %d has the cosine %v and the norm %v", unit, cosine, norm)
		}
		if cosine, norm := compare(hebb, unit, 0); !(cosine > 0.99 && norm > 1000) {
			t.Errorf("hebb's unit %d has the cosine %v and the norm %v", unit, cosine, norm)
		}
	}
}

func TestAMapUnfoldsOverASquare(t *testing.T) {
	random, points := rand.New(rand.NewPCG(1, 2)), make([]float32, 2*300)
	for i := range points {
		points[i] = random.Float32()
	}
	for _, online := range []string{"false", "true"} {
		net, measures := fit(t, "som", testset.Points(points, 2), settings{"online": online, "rows": "5", "columns": "6", "final-radius": "0.7", "epochs": "30"})
		units, distance, torn := must(net.Store().Get("units")), 0., 0.
		for p := range slices.Chunk(points, 2) {
			to := func(unit int) float64 { return math.Hypot(float64(units[2*unit]-p[0]), float64(units[2*unit+1]-p[1])) }
			order := random.Perm(30)
			slices.SortFunc(order, func(a, b int) int { return int(math.Copysign(1, to(a)-to(b))) })
			if distance += to(order[0]) / 300; math.Abs(float64(order[0]/6-order[1]/6)) > 1 || math.Abs(float64(order[0]%6-order[1]%6)) > 1 {
				torn += 1. / 300
			}
		}
		// A perfect grid of 30 leaves a distance of 0.07.
		if !(distance < 0.09 && torn < 0.05 && math.Abs(measures["quantisation_error"]-distance) < 1e-4 && math.Abs(measures["topographic_error"]-torn) < 1e-4) {
			t.Errorf("online %s: measured %v, where the weights give %v and %v", online, measures, distance, torn)
		}
	}
}

func randomBits(patterns, units int) *data.Set {
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float32, patterns*units)
	for i := range values {
		values[i] = float32(random.IntN(2))
	}
	return testset.Points(values, units)
}

func TestHopfieldRecallsFromNoise(t *testing.T) {
	for _, c := range []struct {
		rule     string
		patterns int
		recalls  bool
	}{{"hebb", 6, true}, {"hebb", 28, false}, {"storkey", 28, true}} {
		for _, asynchronous := range []string{"false", "true"} {
			_, measures := fit(t, "hopfield", randomBits(c.patterns, 120), settings{"rule": c.rule, "asynchronous": asynchronous})
			if (measures["recall_error"] < 0.01) != c.recalls {
				t.Errorf("%+v, asynchronous %s: got %v", c, asynchronous, measures)
			}
		}
	}
}

func TestStorkeysRuleFollowsItsDefinition(t *testing.T) {
	const n = 7
	set := randomBits(1, n)
	x, want := set.Inputs.Float32s(), make([]float64, n*n)
	for range 3 {
		before := slices.Clone(want)
		sign := func(i int) float64 { return float64(2*x[i] - 1) }
		field := func(i, without int) (h float64) {
			for k := range n {
				if k != i && k != without {
					h += before[i*n+k] * sign(k)
				}
			}
			return h
		}
		for at := range want {
			if i, j := at/n, at%n; i != j {
				want[at] += (sign(i)*sign(j) - sign(i)*field(j, i) - field(i, j)*sign(j)) / n
			}
		}
	}
	net, _ := fit(t, "hopfield", set, settings{"epochs": "3"})
	for i, got := range must(net.Store().Get("weight")) {
		if !(math.Abs(float64(got)-want[i]) < 1e-6) {
			t.Fatalf("weight %d is %v, want %v", i, got, want[i])
		}
	}
}

// Filters that compete for stripes must come to answer them more than random ones do.
func TestFiltersLearnWithoutLabels(t *testing.T) {
	const n, side = 8, 12
	set := testset.Images(n, side, 1)
	for i := range n * side * side {
		across := []int{i % side, i / side % side}[i/(side*side)%2]
		set.Inputs.Uint8s()[i] = uint8(across / 2 % 2 * 255)
	}
	for name, s := range map[string]settings{"neocognitron": {"planes": "12"}, "convnet": {"widths": "12", "pretrain": "true"}} {
		model := must(models.New(name, set, s))
		var responses []float64
		model.Phases = model.Phases[:1]
		model.Phases[0].Steps = 40
		must(engine.Train(t.Context(), testdevice.CPU(t, 1), model, set, engine.Options{Progress: func(p engine.Progress) {
			responses = append(responses, p.Metrics["response"])
		}})).Close()
		if first, last := responses[0], responses[len(responses)-1]; !(last > 1.3*first) {
			t.Errorf("%s: the winners' response went from %v to %v", name, first, last)
		}
	}
}
