package serve_test

import (
	"bytes"
	"errors"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/models"
	"github.com/origo/origo/serve"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// served trains a model, and gives it both as it is and loaded for serving.
func served(t testing.TB, name string, set *data.Set, steps string) (*engine.Net, *serve.Model) {
	model := must(models.New(name, set, map[string]string{"steps": steps, "batch": "16"}))
	net, dir := must(engine.Train(t.Context(), testdevice.CPU(t, 0), model, set, engine.Options{})), t.TempDir()
	must(0, net.Save(filepath.Join(dir, "m")))
	m := must(serve.LoadFS(os.DirFS(dir), "m"))
	t.Cleanup(func() {
		net.Close()
		must(0, m.Close())
	})
	return net, m
}

func near(a, b []float32) bool {
	return slices.EqualFunc(a, b, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 })
}

func TestEveryFormOfAnImageGivesItsProbabilities(t *testing.T) {
	const side = 14
	set := testset.Images(48, side, 1)
	net, m := served(t, "lenet", set, "30")
	scores, pixels := must(net.Predict(set.Inputs)).Float32s(), set.Inputs.Uint8s()
	var want []float32
	for row := range slices.Chunk(scores, 3) {
		for _, score := range row {
			want = append(want, float32(1/(math.Exp(float64(row[0]-score))+math.Exp(float64(row[1]-score))+math.Exp(float64(row[2]-score)))))
		}
	}
	if got := must(m.Predict(set.Inputs)); !near(got.Float32s(), want) {
		t.Errorf("a tensor gave %v, want %v", got, want)
	}

	matrix := mat.NewDense(side*side, 2, nil)
	matrix.Apply(func(pixel, item int, _ float64) float64 { return float64(pixels[item*side*side+pixel]) }, matrix)
	if got := must(m.PredictMatrix(matrix.T())); math.Abs(got.At(1, 1)-float64(want[4])) > 1e-5 {
		t.Errorf("a matrix gave %v, want %v", mat.Formatted(got), want[:6])
	}

	var file bytes.Buffer
	must(0, png.Encode(&file, &image.Gray{Pix: pixels[side*side:], Stride: side, Rect: image.Rect(0, 0, side, side)}))
	if got := must(m.PredictImage(&file)); got.Class != "middle" || !near(got.Values, want[3:6]) {
		t.Errorf("a file gave %v, want %v", got, want[3:6])
	}

	for want, inputs := range map[string]*tensor.Dense{
		"from 0 to 255":       tensor.New(tensor.WithShape(1, side, side), tensor.WithBacking(slices.Repeat([]float32{0.5}, side*side))),
		"not [7 28]":          tensor.New(tensor.WithShape(1, 7, 28), tensor.Of(tensor.Uint8)),
		"the model's 196":     tensor.New(tensor.WithShape(2, 3), tensor.Of(tensor.Float64)),
		"must be uint8":       tensor.New(tensor.WithShape(1, side, side), tensor.Of(tensor.Bool)),
		"with an axis of ite": nil,
	} {
		if _, err := m.Predict(inputs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRowsAndNumbersAreEncodedAsInTraining(t *testing.T) {
	load := func(opts data.Options) *data.Set { return loaded(t, testset.Table(200), data.Table, opts) }
	_, prices := served(t, "mlp", load(data.Options{Target: "price", Columns: map[string]string{"size": "ignore"}}), "800")
	if got := must(prices.PredictRow(map[string]string{"Route": "air", "weight": "15", "note": "x"})); got.Class != "" || math.Abs(float64(got.Values[0])-65) > 3 {
		t.Errorf("got %v, want about 65", got)
	}
	if _, err := prices.PredictRow(map[string]string{"route": "air"}); err == nil || !strings.Contains(err.Error(), "weight") {
		t.Errorf("got %v, want the missing column's name", err)
	}
	if _, err := prices.PredictMatrix(mat.NewDense(1, 2, []float64{15, 1})); !errors.Is(err, engine.ErrInput) || !strings.Contains(err.Error(), `"route" holds words`) {
		t.Errorf("got %v, want a number for a word refused", err)
	}

	_, sizes := served(t, "mlp", load(data.Options{Target: "size", Columns: map[string]string{"route": "ignore"}}), "100")
	row := must(sizes.PredictRow(map[string]string{"weight": "17.5", "price": ""}))
	numbers := must(sizes.Predict(tensor.New(tensor.WithShape(1, 2), tensor.WithBacking([]float64{17.5, math.NaN()}))))
	if row.Class != "heavy" || !slices.Equal(row.Values, numbers.Float32s()) {
		t.Errorf("a row gave %v, and its numbers %v", row, numbers)
	}
}

// loaded reads a file's contents as one kind of data.
func loaded(t *testing.T, contents string, kind data.Kind, opts data.Options) *data.Set {
	path := filepath.Join(t.TempDir(), "file")
	must(0, os.WriteFile(path, []byte(contents), 0o644))
	opts.Kinds = []data.Kind{kind}
	set, _, err := data.Load(t.Context(), path, opts)
	return must(set, err)
}

func TestSequencesAreEncodedAsInTraining(t *testing.T) {
	series := loaded(t, testset.SeriesFile(40), data.Series, data.Options{Window: 6, Horizon: 2})
	net, m := served(t, "gru", series, "2")
	// Item 4 looks back over months 4 to 9.
	want := must(net.Predict(must(series.Items(t.Context(), []int32{4})))).Float32s()
	if got := must(m.PredictSeries(strings.NewReader(testset.SeriesFile(10)))); !slices.Equal(got.Values, want) {
		t.Errorf("a series gave %v, want %v", got, want)
	}
	if _, err := m.PredictLine("fine"); !errors.Is(err, engine.ErrInput) {
		t.Errorf("a line for a model of series gave %v", err)
	}

	lines := loaded(t, "pos\ta fine film\nneg\ta dull film\npos\tfine\nneg\tdull\n", data.Lines, data.Options{InputAs: "words"})
	_, m = served(t, "gru", lines, "20")
	if got, want := must(m.PredictLine("A dull  film")), must(m.Predict(lines.Inputs)).Float32s()[2:4]; got.Class != "neg" || !near(got.Values, want) {
		t.Errorf("a line gave %v, want %v", got, want)
	}

	_, m = served(t, "seq2seq", loaded(t, "ab\tA B\nb\tB B\n", data.Pairs, data.Options{}), "40")
	if got := must(m.PredictLine("ab")); got.Text != "A B" || got.Class != "" {
		t.Errorf("a source gave %+v", got)
	}
}

func TestManyGoroutinesGetTheirOwnAnswersInFlatMemory(t *testing.T) {
	set := testset.Images(40, 14, 1)
	_, m := served(t, "lenet", set, "5")
	want := must(m.Predict(set.Inputs)).Float32s()
	storm := func() uint64 {
		var callers sync.WaitGroup
		for caller := range 16 {
			callers.Go(func() {
				for count := 1; count <= 20; count++ {
					batch := tensor.New(tensor.WithShape(count, 14, 14, 1), tensor.WithBacking(set.Inputs.Uint8s()[caller*196:][:count*196]))
					if got := must(m.Predict(batch)).Float32s(); !near(got, want[3*caller:][:3*count]) {
						t.Errorf("caller %d got %v", caller, got)
					}
				}
			})
		}
		callers.Wait()
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	storm()
	if before, _, after := storm(), storm(), storm(); after > before+before/10 {
		t.Errorf("the heap grew from %d to %d bytes", before, after)
	}
	must(0, m.Close())
	if _, err := m.Predict(set.Inputs); err == nil {
		t.Error("a closed model predicted")
	}
}

func BenchmarkOneLeNetPrediction(b *testing.B) {
	set := testset.Images(16, 28, 1)
	set.Classes = strings.Fields("0 1 2 3 4 5 6 7 8 9")
	_, m := served(b, "lenet", set, "1")
	one := testset.Images(1, 28, 1).Inputs
	b.ReportAllocs()
	for b.Loop() {
		must(m.Predict(one))
	}
}
