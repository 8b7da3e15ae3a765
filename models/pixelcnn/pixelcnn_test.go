package pixelcnn

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/models/kit/host"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func evaluate(t *testing.T, build func(g *engine.Graph) engine.Value) []float32 {
	t.Helper()
	store := engine.NewStore(testdevice.CPU(t, 1), 1)
	defer store.Close()
	values, err := host.Repeat(context.Background(), build(store.Graph()), 1)
	check(t, err)
	return values
}

func TestAValueDependsOnlyOnThoseBeforeIt(t *testing.T) {
	// In a narrow net, all of a pixel's ReLUs may be off by chance.
	n := net{Config: Config{Levels: 4, Width: 32, Dilations: []int{1, 2}}, rows: 5, columns: 6, channels: 3}
	const values = 5 * 6 * 3
	// Image i of the batch is asked for the scores of its value i.
	gradients := evaluate(t, func(g *engine.Graph) engine.Value {
		x := g.Param("images", engine.Normal(1), values, n.rows, n.columns, n.channels)
		features := n.features(x, g.IotaInt(n.rows).Reshape(-1, 1), g.IotaInt(n.columns), convolve)
		var scores []engine.Value
		for channel := range n.channels {
			scores = append(scores, n.scores(features, x, channel).Sum(3).Reshape(values, -1, 1))
		}
		return engine.Grad(engine.Concat(2, scores...).Reshape(values, values).Mul(g.Iota(values).OneHot(values)).Sum(), x)[0]
	})
	for i := range values {
		row := gradients[i*values:][:values]
		if slices.ContainsFunc(row[i:], func(v float32) bool { return v != 0 }) {
			t.Errorf("value %d depends on itself or a later one: %v", i, row[i:])
		}
		if above := i - n.columns*n.channels; above >= 0 && row[above] == 0 || i%(n.columns*n.channels) > 0 && row[i-1] == 0 {
			t.Errorf("value %d is blind to the one above it or the one before", i)
		}
	}
}

func TestAConvolutionAtEachPixelIsThatOfTheWholeImage(t *testing.T) {
	const rows, columns, channels = 6, 5, 2
	for _, m := range []masked{{radius: 3, dilation: 1}, {radius: 1, dilation: 2, seesCentre: true}, {radius: 1, dilation: 7, seesCentre: true}} {
		m.name, m.inputs, m.outputs = "conv", channels, 3
		image := func(g *engine.Graph) engine.Value {
			return g.State("image", engine.Normal(1), 1, rows, columns, channels)
		}
		want := evaluate(t, func(g *engine.Graph) engine.Value { return convolve(m, image(g)) })
		got := evaluate(t, func(g *engine.Graph) engine.Value {
			pixels := image(g).Reshape(1, -1, channels)
			cache := g.Const(0).Broadcast(1, m.slots(columns), channels)
			var outputs []engine.Value
			for p := range rows * columns {
				cache = store(cache, pixels.Slice(1, p, p+1), g.ConstInt(p).Reshape(1))
				outputs = append(outputs, m.atPixel(cache, g.ConstInt(p/columns).Reshape(1, 1), g.ConstInt(p%columns).Reshape(1, 1), columns))
			}
			return engine.Concat(1, outputs...)
		})
		if err := opcheck.Compare(map[string][]float32{"y": got}, map[string][]float32{"y": want}, 1e-4); err != nil {
			t.Errorf("%+v: %v", m, err)
		}
	}
}

// everyImage lists the images of some values, as the digits of the numbers from 0 in base levels.
func everyImage(levels, values int) (images []float32) {
	for number := range int(math.Pow(float64(levels), float64(values))) {
		image := make([]float32, values)
		for i := values - 1; i >= 0; i-- {
			image[i] = float32(number%levels) / float32(levels-1)
			number /= levels
		}
		images = append(images, image...)
	}
	return images
}

// checkFrequencies is Pearson's test, with the images that are expected seldom counted as one.
func checkFrequencies(t *testing.T, drawn *tensor.Dense, levels int, probabilities []float64) {
	t.Helper()
	draws := drawn.Shape()[0]
	counts := make([]float64, len(probabilities))
	for image := range slices.Chunk(drawn.Float32s(), drawn.Size()/draws) {
		number := 0
		for _, v := range image {
			number = number*levels + int(v*float32(levels-1)+0.5)
		}
		counts[number]++
	}
	var statistic, cells, rareCount, rareExpected float64
	for i, p := range probabilities {
		expected := p * float64(draws)
		switch {
		case p == 0 && counts[i] > 0:
			t.Fatalf("image %d was drawn, and is impossible", i)
		case expected < 5:
			rareCount += counts[i]
			rareExpected += expected
		default:
			statistic += (counts[i] - expected) * (counts[i] - expected) / expected
			cells++
		}
	}
	statistic += (rareCount - rareExpected) * (rareCount - rareExpected) / max(rareExpected, 5)
	if limit := (distuv.ChiSquared{K: cells}).Quantile(0.9999); !(statistic < limit) {
		t.Errorf("chi-squared is %.0f over %.0f cells, and the limit is %.0f", statistic, cells, limit)
	}
}

func TestTheLikelihoodIsExactAndSamplesFollowIt(t *testing.T) {
	for _, c := range []struct {
		levels int
		shape  []int
	}{{2, []int{3, 3, 1}}, {3, []int{2, 1, 3}}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			values := tensor.Shape(c.shape).TotalSize()
			all := everyImage(c.levels, values)
			// A few of the images are learnt in part, so that every value comes to depend on the others.
			random := rand.New(rand.NewPCG(1, 2))
			var few []float32
			for range 12 {
				few = append(few, all[random.IntN(len(all)/values)*values:][:values]...)
			}
			set := &data.Set{Schema: data.Schema{Kind: data.Images, Shape: c.shape}, Inputs: host.Pictures(few, c.shape...)}
			model := New(set, Config{Levels: c.levels, Width: 8, Dilations: []int{1, 2}})
			model.Phases[0].Steps = 150
			net, err := engine.Train(t.Context(), testdevice.CPU(t, 1), model, set, engine.Options{Seed: 1})
			check(t, err)
			defer net.Close()

			logs, err := net.Predict(host.Pictures(all, c.shape...))
			check(t, err)
			var probabilities []float64
			total := 0.
			for _, log := range logs.Float32s() {
				probabilities = append(probabilities, math.Exp(float64(log)))
				total += math.Exp(float64(log))
			}
			if !(math.Abs(total-1) < 1e-5) || !(slices.Max(probabilities) > 10/float64(len(probabilities))) {
				t.Errorf("the probabilities sum to %v, and the largest is %v", total, slices.Max(probabilities))
			}

			const draws = 5000
			drawn, err := host.Sample(net, nil, draws, 0, 1)
			check(t, err)
			checkFrequencies(t, drawn, c.levels, probabilities)
			later, err := host.Sample(net, nil, draws, values+2, 1)
			check(t, err)
			if !slices.Equal(later.Float32s(), drawn.Float32s()) {
				t.Error("steps beyond the last pixel changed the images")
			}

			given, inRow := few[:values], values/c.shape[0]
			total = 0
			for i := range probabilities {
				if !slices.Equal(all[i*values:][:inRow], given[:inRow]) {
					probabilities[i] = 0
				}
				total += probabilities[i]
			}
			for i := range probabilities {
				probabilities[i] /= total
			}
			drawn, err = Complete(net, host.Pictures(slices.Repeat(given, draws), c.shape...), 1, 1)
			check(t, err)
			checkFrequencies(t, drawn, c.levels, probabilities)
		})
	}
}
