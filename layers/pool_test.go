package layers_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

// reach is the indices [from, to) that a window covers along one side, padding included.
type reach struct{ from, to int }

func sliding(length, size, stride, pad int) (reaches []reach) {
	for from := -pad; from+size <= length+pad; from += stride {
		reaches = append(reaches, reach{from, from + size})
	}
	return reaches
}

func adaptive(length, count int) (reaches []reach) {
	for i := range count {
		reaches = append(reaches, reach{i * length / count, ((i+1)*length + count - 1) / count})
	}
	return reaches
}

// poolOnHost reduces each window of images [2,5,7,3] to a number.
func poolOnHost(x []float64, rows, cols []reach, reduce func(window []float64) float64) (y []float64) {
	for i := range 2 * len(rows) * len(cols) * 3 {
		image, down, across, channel := i/3/len(cols)/len(rows), rows[i/3/len(cols)%len(rows)], cols[i/3%len(cols)], i%3
		var window []float64
		for row := down.from; row < down.to; row++ {
			for col := across.from; col < across.to; col++ {
				if window = append(window, 0); row >= 0 && row < 5 && col >= 0 && col < 7 {
					window[len(window)-1] = x[((image*5+row)*7+col)*3+channel]
				}
			}
		}
		y = append(y, reduce(window))
	}
	return y
}

func plainMean(window []float64) float64 { return floats.Sum(window) / float64(len(window)) }

func selfWeightedMean(window []float64) float64 {
	return floats.Dot(window, window) / floats.Sum(window)
}

func rounded(values []float64) (result []float32) {
	for _, v := range values {
		result = append(result, float32(v))
	}
	return result
}

func TestPoolingsAndTheirGradientsAgreeWithFloat64(t *testing.T) {
	type pooling struct {
		layer      func(engine.Value) engine.Value
		rows, cols []reach
		reduce     func([]float64) float64
	}
	cases := map[string]pooling{}
	for _, w := range [][3]int{{2, 2, 0}, {3, 2, 1}, {3, 1, 0}, {2, 3, 1}, {5, 5, 0}} {
		opts, rows, cols := engine.PoolOptions{Stride: w[1], Pad: w[2]}, sliding(5, w[0], w[1], w[2]), sliding(7, w[0], w[1], w[2])
		cases[fmt.Sprint("average ", w)] = pooling{func(x engine.Value) engine.Value { return layers.AvgPool(x, w[0], opts) }, rows, cols, plainMean}
		cases[fmt.Sprint("stochastic ", w)] = pooling{func(x engine.Value) engine.Value { return layers.StochasticPool(x, w[0], opts) }, rows, cols, selfWeightedMean}
	}
	for _, to := range [][2]int{{1, 1}, {3, 4}, {7, 7}, {5, 7}, {11, 2}} {
		layer := func(x engine.Value) engine.Value { return layers.AdaptiveAvgPool(x, to[0], to[1]) }
		cases[fmt.Sprint("adaptive ", to)] = pooling{layer, adaptive(5, to[0]), adaptive(7, to[1]), plainMean}
	}
	random, x := rand.New(rand.NewPCG(1, 0)), make([]float64, 2*5*7*3)
	for i := range x {
		x[i] = 0.1 + random.Float64()
	}
	d := testdevice.Open(t)
	for name, c := range cases {
		squares := func(x []float64) float64 {
			y := poolOnHost(x, c.rows, c.cols, c.reduce)
			return floats.Dot(y, y)
		}
		want := map[string][]float32{
			"y": rounded(poolOnHost(x, c.rows, c.cols, c.reduce)), "dx": rounded(fd.Gradient(nil, squares, x, &fd.Settings{Step: 1e-7})),
		}
		store := engine.NewStore(d, 1)
		g := store.Graph()
		images := g.State("x", engine.Exactly(rounded(x)...), 2, 5, 7, 3)
		y := c.layer(images)
		g.Assign(g.State("y", nil, 2, len(c.rows), len(c.cols), 3), y)
		g.Assign(g.State("dx", nil, images.Shape()...), engine.Grad(y.Square().Sum(), images)[0])
		p, err := g.Compile()
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := map[string][]float32{}
		err = p.Run()
		got["y"], _ = store.Get("y")
		got["dx"], _ = store.Get("dx")
		if err := cmp.Or(err, opcheck.Compare(got, want, backend.Precision(d.Status().Precision).Tolerance())); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		p.Close()
		store.Close()
	}
}

func TestStochasticPoolingDrawsInProportionFromEachWindow(t *testing.T) {
	const draws = 2000
	image := []float32{1, 2, 3, 4, 5, 6, -7, 8, 9, 10, 0, 0, 0, 0, 0}
	training, _ := bothModes(t, func(x engine.Value) engine.Value {
		return layers.StochasticPool(x, 3, engine.PoolOptions{Stride: 2, Pad: 1})
	}, draws, image, 3, 5, 1)
	for i, window := range [][]float64{{1, 2, 6}, {2, 3, 4, 8, 9}, {4, 5, 9, 10}, {6}, {8, 9}, {9, 10}} {
		counts := map[float64]float64{}
		for outputs := range slices.Chunk(training, 6) {
			counts[float64(outputs[i])]++
		}
		for _, v := range window {
			p := v / floats.Sum(window)
			if len(counts) != len(window) || math.Abs(counts[v]-draws*p) > 4*math.Sqrt(draws*p*(1-p)) {
				t.Fatalf("the window %v gave %v", window, counts)
			}
		}
	}
}

func TestStochasticPoolingPassesTheGradientToItsDraw(t *testing.T) {
	// With a gradient of y, the pixel that was drawn gets its own value and the others none.
	training, predicting := bothModes(t, func(x engine.Value) engine.Value {
		y := layers.StochasticPool(x, 2, engine.PoolOptions{})
		if !x.Graph().Training() {
			return y
		}
		return engine.Grad(y.Square().Sum().Scale(0.5), x)[0].Square()
	}, 200, []float32{1, 0, 2, 0, 3, 0, 4, 0}, 2, 2, 2)
	counts := tally(training, 8)
	if counts["[1 0 0 0 0 0 0 0]"]+counts["[0 0 4 0 0 0 0 0]"]+counts["[0 0 0 0 9 0 0 0]"]+counts["[0 0 0 0 0 0 16 0]"] != 200 {
		t.Errorf("the squares of the gradients are %v", counts)
	}
	if !slices.Equal(predicting[:2], []float32{3, 0}) {
		t.Errorf("prediction gave %v", predicting[:2])
	}
}

func TestImageLayersRefuseWhatDoesNotFit(t *testing.T) {
	type layer = func(engine.Value) engine.Value
	for want, apply := range map[string]layer{
		"AvgPool: a window of 5":        func(x engine.Value) engine.Value { return layers.AvgPool(x, 5, engine.PoolOptions{}) },
		"AvgPool: a window of 0":        func(x engine.Value) engine.Value { return layers.AvgPool(x, 0, engine.PoolOptions{}) },
		"StochasticPool: a window of 2": func(x engine.Value) engine.Value { return layers.StochasticPool(x, 2, engine.PoolOptions{Pad: 2}) },
		"images of 0x1":                 func(x engine.Value) engine.Value { return layers.AdaptiveAvgPool(x, 0, 1) },
		"Distort: it takes images":      func(x engine.Value) engine.Value { return layers.Distort(layers.Flatten(x), layers.DistortOptions{}) },
		"at most 180":                   func(x engine.Value) engine.Value { return layers.Distort(x, layers.DistortOptions{Rotate: 181}) },
		"from 0 to 1":                   func(x engine.Value) engine.Value { return layers.Distort(x, layers.DistortOptions{Shear: math.NaN()}) },
		"branch1.conv.weight":           func(x engine.Value) engine.Value { return layers.Inception(x, "block", layers.InceptionWidths{}) },
	} {
		store := engine.NewStore(testdevice.CPU(t, 1), 1)
		g := store.Graph()
		apply(g.Input("x", engine.Float32, 1, 4, 4, 1))
		if _, err := g.Compile(); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		store.Close()
	}
}
