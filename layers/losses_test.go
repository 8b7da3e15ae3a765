package layers_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

const lossRows, lossColumns = 5, 3

func square(x float64) float64 { return x * x }

func asFloat32(values []float64) []float32 {
	rounded := make([]float32, len(values))
	for i, v := range values {
		rounded[i] = float32(v)
	}
	return rounded
}

// lossAndGradient computes a scalar loss of x [lossRows, lossColumns].
func lossAndGradient(t *testing.T, x []float64, loss func(x engine.Value) engine.Value) (map[string][]float32, error) {
	store := engine.NewStore(testdevice.Open(t), 0)
	defer store.Close()
	g := store.Graph()
	input := g.Param("x", engine.Exactly(asFloat32(x)...), lossRows, lossColumns)
	y := loss(input)
	g.Output("loss", y)
	g.Output("gradient", engine.Grad(y, input)[0])
	p, err := g.Compile()
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if err := p.Run(); err != nil {
		return nil, err
	}
	results := map[string][]float32{}
	for _, name := range []string{"loss", "gradient"} {
		results[name], err = p.Get(name)
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

func TestLossesAgreeWithFloat64(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	x := make([]float64, lossRows*lossColumns)
	for i := range x {
		x[i] = 2 * random.NormFloat64()
	}
	targets := []float64{0.2, 0.3, 0.5, 0, 1, 0, 0.6, 0, 0.4, 0.1, 0.1, 0.8, 1, 0, 0}
	classes := []float64{2, -1, 0, 1, 2}
	weights := []float64{0.5, 2, 3}
	itemWeights := []float64{1, 0, 2, 0.5, 4}
	array := func(x engine.Value, name string, values []float64, shape ...int) engine.Value {
		return x.Graph().State(name, engine.Exactly(asFloat32(values)...), shape...)
	}
	targetsOf := func(x engine.Value) engine.Value { return array(x, "targets", targets, lossRows, lossColumns) }
	classesOf := func(x engine.Value) engine.Value { return array(x, "classes", classes, lossRows).ToInt32() }

	// sum makes a reference from its term for each element.
	sum := func(term func(x []float64, i int) float64) func([]float64) float64 {
		return func(x []float64) (total float64) {
			for i := range x {
				total += term(x, i)
			}
			return total
		}
	}
	logSoftmax := func(x []float64, i int) float64 {
		return x[i] - floats.LogSumExp(x[i-i%lossColumns:][:lossColumns])
	}
	binary := func(positive ...float64) func([]float64) float64 {
		return sum(func(x []float64, i int) float64 {
			p := 1 / (1 + math.Exp(-x[i]))
			return -positive[i%len(positive)]*targets[i]*math.Log(p) - (1-targets[i])*math.Log(1-p)
		})
	}
	crossEntropy := func(weights []float64, smoothing, ignored, divisor float64) func([]float64) float64 {
		return sum(func(x []float64, i int) float64 {
			class, p := classes[i/lossColumns], smoothing/lossColumns
			if class < 0 || class == ignored {
				return 0
			}
			if int(class) == i%lossColumns {
				p += 1 - smoothing
			}
			return -weights[i%lossColumns] * p * logSoftmax(x, i) / divisor
		})
	}
	all := layers.CrossEntropyOptions{Weights: weights, Smoothing: 0.2, Ignore: []int{1}}
	ones := []float64{1, 1, 1}

	for name, c := range map[string]struct {
		loss      func(x engine.Value) engine.Value
		reference func(x []float64) float64
	}{
		"squared": {
			func(x engine.Value) engine.Value { return layers.SquaredError(x, targetsOf(x)).Sum() },
			sum(func(x []float64, i int) float64 { return square(x[i] - targets[i]) }),
		},
		"a column against a vector": {
			func(x engine.Value) engine.Value {
				return layers.SquaredError(x.Reshape(-1, 1), targetsOf(x).Reshape(-1)).Sum()
			},
			sum(func(x []float64, i int) float64 { return square(x[i] - targets[i]) }),
		},
		"absolute": {
			func(x engine.Value) engine.Value { return layers.AbsoluteError(x, targetsOf(x)).Sum() },
			sum(func(x []float64, i int) float64 { return math.Abs(x[i] - targets[i]) }),
		},
		"huber": {
			func(x engine.Value) engine.Value { return layers.Huber(x, targetsOf(x), 1.5).Sum() },
			sum(func(x []float64, i int) float64 {
				e := math.Abs(x[i] - targets[i])
				if e <= 1.5 {
					return e * e / 2
				}
				return 1.5 * (e - 0.75)
			}),
		},
		"binary": {
			func(x engine.Value) engine.Value { return layers.BinaryCrossEntropy(x, targetsOf(x)).Sum() }, binary(1),
		},
		"binary with a weight": {
			func(x engine.Value) engine.Value { return layers.BinaryCrossEntropy(x, targetsOf(x), 3).Sum() }, binary(3),
		},
		"binary with weights": {
			func(x engine.Value) engine.Value { return layers.BinaryCrossEntropy(x, targetsOf(x), weights...).Sum() }, binary(weights...),
		},
		"cross-entropy": {
			func(x engine.Value) engine.Value { return layers.CrossEntropy(x, classesOf(x), all).Sum() }, crossEntropy(weights, 0.2, 1, 1),
		},
		"weighted mean cross-entropy": {
			func(x engine.Value) engine.Value { return layers.MeanCrossEntropy(x, classesOf(x), all) }, crossEntropy(weights, 0.2, 1, 3+0.5+3),
		},
		"plain mean cross-entropy": {
			func(x engine.Value) engine.Value {
				return layers.MeanCrossEntropy(x, classesOf(x), layers.CrossEntropyOptions{})
			},
			crossEntropy(ones, 0, -1, 4),
		},
		"kl": {
			func(x engine.Value) engine.Value { return layers.KLDivergence(x, targetsOf(x)).Sum() },
			sum(func(x []float64, i int) float64 {
				if targets[i] == 0 {
					return 0
				}
				return targets[i] * (math.Log(targets[i]) - logSoftmax(x, i))
			}),
		},
		"gaussian kl": {
			func(x engine.Value) engine.Value { return layers.GaussianKL(x, x.Mul(targetsOf(x))).Sum() },
			sum(func(x []float64, i int) float64 {
				deviation := math.Exp(x[i] * targets[i] / 2)
				return -math.Log(deviation) + (deviation*deviation+x[i]*x[i])/2 - 0.5
			}),
		},
		"weighted mean": {
			func(x engine.Value) engine.Value {
				return layers.WeightedMean(x.Square(), array(x, "weights", itemWeights, lossRows))
			},
			sum(func(x []float64, i int) float64 {
				return x[i] * x[i] * itemWeights[i/lossColumns] / (lossColumns * floats.Sum(itemWeights))
			}),
		},
	} {
		got, err := lossAndGradient(t, x, c.loss)
		if err == nil {
			gradient := fd.Gradient(nil, c.reference, x, &fd.Settings{Formula: fd.Central})
			err = opcheck.Compare(got, map[string][]float32{"loss": {float32(c.reference(x))}, "gradient": asFloat32(gradient)}, 1e-4)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestLossesStayFiniteAtTheirEdges(t *testing.T) {
	x := slices.Repeat([]float64{-200, 0, 200}, lossRows)
	for name, c := range map[string]struct {
		loss func(x engine.Value) engine.Value
		want float64
	}{
		"saturated logits": {func(x engine.Value) engine.Value {
			return layers.BinaryCrossEntropy(x, x.Graph().Const(1)).Mean()
		}, (200 + math.Ln2) / 3},
		"all ignored": {func(x engine.Value) engine.Value {
			return layers.MeanCrossEntropy(x, x.ArgMax(), layers.CrossEntropyOptions{Ignore: []int{2}, Smoothing: 0.1})
		}, 0},
		"no weight": {func(x engine.Value) engine.Value {
			return layers.WeightedMean(x.Shift(math.Inf(1)), x.Graph().Const(0))
		}, 0},
	} {
		got, err := lossAndGradient(t, x, c.loss)
		if err != nil || !(math.Abs(float64(got["loss"][0])-c.want) < 1e-4) || !(slices.Max(got["gradient"]) <= 1) {
			t.Errorf("%s: got %v, %v; want a loss of %v", name, got, err, c.want)
		}
	}
}

func TestLossesRefuseBadArguments(t *testing.T) {
	for want, loss := range map[string]func(x engine.Value) engine.Value{
		"does not match":          func(x engine.Value) engine.Value { return layers.SquaredError(x, x.Sum(0)) },
		"delta is 0":              func(x engine.Value) engine.Value { return layers.Huber(x, x, 0) },
		"2 weights for 3 classes": func(x engine.Value) engine.Value { return layers.BinaryCrossEntropy(x, x, 1, 2) },
		"a weight is -1":          func(x engine.Value) engine.Value { return layers.BinaryCrossEntropy(x, x, -1) },
		"more axes":               func(x engine.Value) engine.Value { return layers.WeightedMean(x.Sum(1), x) },
		"smoothing is 2": func(x engine.Value) engine.Value {
			return layers.CrossEntropy(x, x.ArgMax(), layers.CrossEntropyOptions{Smoothing: 2})
		},
	} {
		_, err := lossAndGradient(t, []float64{0}, func(x engine.Value) engine.Value { return loss(x).Sum() })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
