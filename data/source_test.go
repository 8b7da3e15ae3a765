package data_test

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testteam"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

const waveItems = 50

var waveFields = []data.Field{
	{Name: "wave", DType: "float32", Shape: []int{2}},
	{Name: "id", DType: "int32"},
	{Name: "sign", DType: "int32", Target: true, Classes: []string{"minus", "plus"}},
}

// wave has an id that float32 cannot hold.
func wave(i int) data.Item {
	sin, cos := math.Sincos(float64(i))
	sign := "minus"
	if sin > 0 {
		sign = "plus"
	}
	return data.Item{"wave": []float64{sin, cos}, "id": int64(math.MaxInt32 - i), "sign": sign}
}

func waves(yield func(data.Item, error) bool) {
	for i := range waveItems {
		if !yield(wave(i), nil) {
			return
		}
	}
}

// waveSource calls visit before it gives an item.
func waveSource(t *testing.T, workers int, visit func(index int) error) *data.Set {
	return must(data.FromSource(t.Context(), data.Source{Fields: waveFields, Len: waveItems, Workers: workers,
		Item: func(_ context.Context, i int) (data.Item, error) { return wave(i), visit(i) },
	}))
}

func heldWaves() *data.Set {
	var numbers []float32
	ids := make([]int32, waveItems)
	signs := make([]int32, waveItems)
	for i := range waveItems {
		sin, cos := math.Sincos(float64(i))
		numbers = append(numbers, float32(sin), float32(cos))
		ids[i] = int32(math.MaxInt32 - i)
		if sin > 0 {
			signs[i] = 1
		}
	}
	return must(data.FromArrays(waveFields, data.Fields{
		"wave": tensor.New(tensor.WithShape(waveItems, 2), tensor.WithBacking(numbers)),
		"id":   tensor.New(tensor.WithBacking(ids)),
		"sign": tensor.New(tensor.WithBacking(signs)),
	}))
}

// everyForm makes the items of heldWaves in each other way.
func everyForm(t *testing.T) map[string]*data.Set {
	succeed := func(int) error { return nil }
	return map[string]*data.Set{
		"source":           waveSource(t, 0, succeed),
		"parallel source":  waveSource(t, 4, succeed),
		"iterator":         must(data.FromIterator(t.Context(), waveFields, waves, data.IteratorOptions{})),
		"spooled iterator": must(data.FromIterator(t.Context(), waveFields, waves, data.IteratorOptions{Memory: 1, Dir: t.TempDir()})),
	}
}

func waveModel() engine.Model {
	return engine.Model{
		Predict: func(in engine.Value) engine.Value {
			return layers.Dense(layers.Dropout(layers.Dense(in.Field("wave"), "fc1", 8).Tanh(), 0.1), "fc2", 2)
		},
		Phases: []engine.Phase{{Epochs: 3, Batch: 8, Optimizer: engine.Optimizer{Method: "adam", Rate: 0.05}}},
	}
}

// trainWaves interrupts the run after a step, unless that is 0.
func trainWaves(t *testing.T, d *device.Device, set *data.Set, dir string, lastStep int) error {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	rest, held, err := set.Split(9, 1)
	if err != nil {
		return err
	}
	net, err := engine.Train(ctx, d, waveModel(), rest, engine.Options{Dir: dir, Resume: true, Validation: held, Progress: func(p engine.Progress) {
		if p.Step == lastStep {
			stop()
		}
	}})
	if err == nil {
		net.Close()
	}
	return err
}

func savedModel(dir string) []byte { return must(os.ReadFile(filepath.Join(dir, "model.safetensors"))) }

func TestAProgramsDataSplitsShufflesAndResumesAsAHeldSetDoes(t *testing.T) {
	cpu := testdevice.CPU(t, 1)
	whole := t.TempDir()
	must(0, trainWaves(t, cpu, heldWaves(), whole, 0))
	again := everyForm(t)
	for name, set := range everyForm(t) {
		dir := t.TempDir()
		if err := trainWaves(t, cpu, set, dir, 8); !errors.Is(err, context.Canceled) {
			t.Fatalf("%s: %v", name, err)
		}
		must(0, trainWaves(t, cpu, again[name], dir, 0))
		if !bytes.Equal(savedModel(dir), savedModel(whole)) {
			t.Errorf("%s: the model differs", name)
		}
	}
}

func TestOtherItemsDoNotResume(t *testing.T) {
	cpu := testdevice.CPU(t, 1)
	dir := t.TempDir()
	wantError(t, trainWaves(t, cpu, heldWaves(), dir, 2), "canceled")
	backwards := func(yield func(data.Item, error) bool) {
		for i := range waveItems {
			yield(wave(waveItems-1-i), nil)
		}
	}
	for _, memory := range []int{0, 1} {
		set := must(data.FromIterator(t.Context(), waveFields, backwards, data.IteratorOptions{Memory: memory}))
		wantError(t, trainWaves(t, cpu, set, dir, 0), "cannot resume", "checksum")
	}
}

func TestRanksShareAProgramsDataAsTheyDoAHeldSet(t *testing.T) {
	asTeam := func(set *data.Set) []byte {
		dir := t.TempDir()
		errs := testteam.Run(t, 2, func(d *device.Device, _ int) error { return trainWaves(t, d, set, dir, 0) })
		must(0, errors.Join(errs...))
		return savedModel(dir)
	}
	want := asTeam(heldWaves())
	for name, set := range everyForm(t) {
		if !bytes.Equal(asTeam(set), want) {
			t.Errorf("%s: the model differs", name)
		}
	}
}

func TestEachRankReadsOnlyItsShareOfASource(t *testing.T) {
	model := waveModel()
	model.Phases = []engine.Phase{{Name: "first", Epochs: 1, Batch: 10}, {Name: "second", Epochs: 1, Batch: 10}}
	shares := testteam.Run(t, 2, func(d *device.Device, _ int) []int {
		var read []int
		set := waveSource(t, 0, func(i int) error {
			read = append(read, i)
			return nil
		})
		must(engine.Train(t.Context(), d, model, set, engine.Options{})).Close()
		return read[len(read)-waveItems/2:]
	})
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(shares...))))
	if len(all) != waveItems || slices.IsSorted(shares[0]) {
		t.Errorf("in the last epoch, the ranks read %v", shares)
	}
}

func TestAFailingSourceEndsTrainingWithItsCause(t *testing.T) {
	errLost := errors.New("the connection was lost")
	for _, workers := range []int{0, 4} {
		for want, fail := range map[string]func() error{
			"item 17: the connection was lost":            func() error { return errLost },
			"item 17: Source.Item panicked: out of range": func() error { panic("out of range") },
		} {
			var isTraining atomic.Bool
			set := waveSource(t, workers, func(i int) error {
				if i == 17 && isTraining.Load() {
					return fail()
				}
				return nil
			})
			opts := engine.Options{Progress: func(engine.Progress) { isTraining.Store(true) }}
			_, err := engine.Train(t.Context(), testdevice.CPU(t, 1), waveModel(), set, opts)
			wantError(t, err, want)
			if !errors.Is(err, errLost) {
				wantError(t, err, "source_test.go")
			}
		}
	}
}

func TestLargeIntegersSurvive(t *testing.T) {
	model := engine.Model{Predict: func(in engine.Value) engine.Value { return in.Field("id") }}
	model.Measure = func(in, _ engine.Value) map[string]engine.Value {
		return map[string]engine.Value{"size": in.Field("wave").Sum(1)}
	}
	for name, set := range everyForm(t) {
		net := must(engine.NewNet(testdevice.CPU(t, 1), model, set, engine.Options{}))
		fields := must(set.Read(t.Context(), []int32{2, 0}))
		delete(fields, "sign")
		got := must(net.Call(t.Context(), "predict", fields))["prediction"].Int32s()
		if !slices.Equal(got, []int32{math.MaxInt32 - 2, math.MaxInt32}) {
			t.Errorf("%s: got %v", name, got)
		}
		net.Close()
	}
}

func only(item data.Item, err error) iter.Seq2[data.Item, error] {
	return func(yield func(data.Item, error) bool) { yield(item, err) }
}

func TestAWrongItemIsNamed(t *testing.T) {
	for _, c := range []struct {
		field string
		value any
		want  string
	}{
		{"id", int64(1) << 31, "the value is 2147483648, and must be a whole number"},
		{"id", 1.0, "the numbers are float64"},
		{"wave", []float32{1}, "there are 1 numbers, and its shape [2] takes 2"},
		{"wave", []float64{0, math.NaN()}, "number 1 is NaN"},
		{"wave", nil, "the value is a <nil>"},
		{"sign", "zero", `"zero" is not among its classes`},
		{"sign", 2, "the classes are numbered from 0 to 1"},
		{"extra", 2, `"extra"`},
	} {
		item := wave(0)
		item[c.field] = c.value
		_, err := data.FromIterator(t.Context(), waveFields, only(item, nil), data.IteratorOptions{})
		wantError(t, err, "item 0", c.field, c.want)
		if !errors.Is(err, engine.ErrInput) {
			t.Errorf("%v is no input error", err)
		}
	}
}

func TestHowAnIteratorEnds(t *testing.T) {
	endless := func(yield func(data.Item, error) bool) {
		for i := 0; yield(wave(i), nil); i++ {
		}
	}
	if set := must(data.FromIterator(t.Context(), waveFields, endless, data.IteratorOptions{Limit: 7})); set.Len() != 7 {
		t.Errorf("it took %d items", set.Len())
	}
	_, err := data.FromIterator(t.Context(), waveFields, only(nil, os.ErrClosed), data.IteratorOptions{})
	if !errors.Is(err, os.ErrClosed) {
		t.Errorf("got %v", err)
	}
	_, err = data.FromIterator(t.Context(), waveFields, func(func(data.Item, error) bool) {}, data.IteratorOptions{})
	wantError(t, err, "no items")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = data.FromIterator(ctx, waveFields, endless, data.IteratorOptions{})
	wantError(t, err, "canceled")

	defer func() {
		if cause := recover(); cause != "own" {
			t.Errorf("the caller recovered %v", cause)
		}
	}()
	must(data.FromIterator(t.Context(), waveFields, func(func(data.Item, error) bool) { panic("own") }, data.IteratorOptions{}))
}

func TestAnItemMayGiveAnImageAsAFile(t *testing.T) {
	pixels := []uint8{0, 50, 100, 150, 200, 250}
	var file bytes.Buffer
	must(0, png.Encode(&file, &image.Gray{Pix: pixels, Stride: 3, Rect: image.Rect(0, 0, 3, 2)}))
	fields := []data.Field{{Name: "photo", DType: "uint8", Shape: []int{2, 3, 1}}}
	set := must(data.FromIterator(t.Context(), fields, only(data.Item{"photo": &file}, nil), data.IteratorOptions{}))
	if !bytes.Equal(set.Inputs.Uint8s(), pixels) {
		t.Errorf("got %v", set.Inputs.Uint8s())
	}
	_, err := data.FromIterator(t.Context(), fields, only(data.Item{"photo": strings.NewReader("<html>")}, nil), data.IteratorOptions{})
	wantError(t, err, `item 0, field "photo"`, "not a JPEG")
}

func TestTheCatalogueTakesASourceOfOneInput(t *testing.T) {
	for _, target := range []data.Field{waveFields[2], {Name: "sign", DType: "float32", Shape: []int{1}, Target: true}} {
		streamed := must(data.FromSource(t.Context(), data.Source{Fields: []data.Field{waveFields[0], target}, Len: 20,
			Item: func(_ context.Context, i int) (data.Item, error) {
				item := wave(i)
				delete(item, "id")
				if target.DType == "float32" {
					item["sign"] = float64(i)
				}
				return item, nil
			},
		}))
		held := must(streamed.Sample(t.Context(), streamed.Len()))
		for _, name := range []string{"mlp", "jordan", "helmholtz"} {
			var files [][]byte
			for _, set := range []*data.Set{held, streamed} {
				dir := t.TempDir()
				model := must(models.New(name, set, map[string]string{"steps": "2"}))
				must(engine.Train(t.Context(), testdevice.CPU(t, 1), model, set, engine.Options{Dir: dir})).Close()
				files = append(files, savedModel(dir))
			}
			if !bytes.Equal(files[0], files[1]) {
				t.Errorf("%s, with %s targets: streaming changed the model", name, target.DType)
			}
		}
	}
}
