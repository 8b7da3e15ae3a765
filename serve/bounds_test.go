package serve_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/serve"
)

func TestFewImagesAreDecodedAtOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	_, m := served(t, "mlp", testset.Images(16, 6, 1), "1")
	for side, most := range map[int]int32{8000: 1, 3000: 2, 10: 3} {
		// A format whose header claims a side, and whose decoder sees who else is in it.
		var inside, crowd atomic.Int32
		magic := fmt.Sprintf("%p side %d.", &inside, side)
		image.RegisterFormat("counted", magic, func(io.Reader) (image.Image, error) {
			if n := inside.Add(1); n > most {
				crowd.Store(n)
			}
			defer inside.Add(-1)
			for range 1000 {
				runtime.Gosched()
			}
			return image.NewGray(image.Rect(0, 0, 6, 6)), nil
		}, func(io.Reader) (image.Config, error) { return image.Config{Width: side, Height: side}, nil })
		var callers sync.WaitGroup
		for range 12 {
			callers.Go(func() {
				if _, err := m.PredictImage(strings.NewReader(magic)); err != nil {
					t.Error(err)
				}
			})
		}
		callers.Wait()
		if n := crowd.Load(); n > 0 {
			t.Errorf("%d images of %d a side were decoded at once, want at most %d", n, side, most)
		}
	}
}

func TestAStalledClientHoldsUpNobody(t *testing.T) {
	_, m := served(t, "gru", loaded(t, testset.SeriesFile(40), data.Series, data.Options{Window: 6}), "1")
	var stalled sync.WaitGroup
	defer stalled.Wait()
	for range runtime.GOMAXPROCS(0) {
		body, client := io.Pipe()
		defer func() { must(0, client.Close()) }()
		stalled.Go(func() { _, _ = m.PredictSeries(body) })
		must(client.Write([]byte("month")))
	}
	must(m.PredictSeries(strings.NewReader(testset.SeriesFile(10))))
}

func allocated(call func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	call()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestTextsAreBoundedBySize(t *testing.T) {
	huge := strings.Repeat("é fine ", 30<<20/8)
	_, lines := served(t, "gru", loaded(t, "pos\ta fine film\nneg\ta dull film\npos\tfine\nneg\tdull\n", data.Lines, data.Options{InputAs: "words"}), "1")
	var got serve.Prediction
	if took := allocated(func() { got = must(lines.PredictLine("a" + huge[2:])) }); took > 128<<20 {
		t.Errorf("a line of 30 MiB took %d MiB", took>>20)
	}
	if want := must(lines.PredictLine("a" + huge[2:8000])); !near(got.Values, want.Values) {
		t.Errorf("it gave %v, and its start %v", got, want)
	}

	gzipped := func(content string) string {
		var packed bytes.Buffer
		w := must(gzip.NewWriterLevel(&packed, gzip.BestSpeed))
		must(io.WriteString(w, content))
		must(0, w.Close())
		return packed.String()
	}
	_, series := served(t, "gru", loaded(t, testset.SeriesFile(40), data.Series, data.Options{Window: 6}), "1")
	forecast := func(file string) (serve.Prediction, error) { return series.PredictSeries(strings.NewReader(file)) }
	short, bomb := testset.SeriesFile(10), gzipped(huge)
	if got, want := must(forecast(gzipped(short))), must(forecast(short)); !near(got.Values, want.Values) {
		t.Errorf("a gzipped series gave %v, want %v", got, want)
	}
	_, table := served(t, "mlp", loaded(t, testset.Table(40), data.Table, data.Options{Target: "price"}), "1")
	refused := func(_ serve.Prediction, err error) string {
		if !errors.Is(err, engine.ErrInput) {
			return fmt.Sprint("no input error, but ", err == nil)
		}
		return err.Error()
	}
	for _, c := range [][2]string{
		{refused(forecast(huge)), "limit of 16 MiB"},
		{refused(forecast(bomb)), "limit of 16 MiB"},
		{refused(forecast(strings.Repeat("1\n", 600_000))), "over 524288 rows"},
		{refused(forecast(gzipped(bomb))), "gzipped twice"},
		{refused(table.PredictRow(map[string]string{"route": huge})), "limit of 16 MiB"},
		{refused(table.PredictImage(nil)), "nil"},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("got %.200q, want %q", c[0], c[1])
		}
	}
	for _, matrix := range []mat.Matrix{nil, (*mat.Dense)(nil), &mat.Dense{}} {
		if _, err := table.PredictMatrix(matrix); !errors.Is(err, engine.ErrInput) {
			t.Errorf("%#v gave %v", matrix, err)
		}
	}
}

func TestTargetsKeepTheDigitsThatFloat32Lacks(t *testing.T) {
	table := "x,y\n"
	for i := range 100 {
		table += fmt.Sprintf("%d.5,%d\n", i*37%100, 1_700_000_000+i*37%100)
	}
	_, m := served(t, "mlp", loaded(t, table, data.Table, data.Options{Target: "y"}), "300")
	const want = 1_700_000_070
	row, matrix := must(m.PredictRow(map[string]string{"x": "70.5"})), must(m.PredictMatrix(mat.NewDense(1, 1, []float64{70.5})))
	if len(row.Numbers) != 1 || !(math.Abs(row.Numbers[0]-want) < 8) || matrix.At(0, 0) != row.Numbers[0] || row.Values[0] != float32(row.Numbers[0]) {
		t.Errorf("a row gave %+v and a matrix %v, want %v", row, matrix.At(0, 0), want)
	}
}

func TestAnOverflowIsAnInputError(t *testing.T) {
	table := "a,b,y\n"
	for i := range 40 {
		table += fmt.Sprintf("%d.5,%d.5,%s\n", i%4, i%5, []string{"no", "yes"}[i%4/2])
	}
	// Whatever the table's encoding does to an outlier, this overflows on it.
	model := engine.Model{Phases: []engine.Phase{{Steps: 1}}, Predict: func(x engine.Value) engine.Value {
		return layers.Dense(x.Square().Scale(10).Exp(), "fc", 2)
	}}
	net := must(engine.Train(t.Context(), testdevice.CPU(t, 1), model, loaded(t, table, data.Table, data.Options{Target: "y"}), engine.Options{}))
	defer net.Close()
	dir := t.TempDir()
	must(0, net.Save(filepath.Join(dir, "m")))
	m := must(serve.LoadFS(os.DirFS(dir), "m"))
	defer func() { must(0, m.Close()) }()

	must(m.PredictRow(map[string]string{"a": "1", "b": "2"}))
	if got, err := m.PredictRow(map[string]string{"a": "3e38", "b": "9e37"}); !errors.Is(err, engine.ErrInput) {
		t.Errorf("a row gave %v, %v", got, err)
	}
	if _, err := m.PredictMatrix(mat.NewDense(2, 2, []float64{1, 2, 3e38, 9e37})); !errors.Is(err, engine.ErrInput) || !strings.Contains(err.Error(), "item 1") {
		t.Errorf("a matrix gave %v", err)
	}
}
