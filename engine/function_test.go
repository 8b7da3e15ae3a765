package engine_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

// runningTotal adds up rows of any length, over all calls.
var runningTotal = engine.Function{
	Inputs: map[string]engine.Port{"terms": {DType: engine.Float32, Shape: []int{engine.Batch, engine.Length}}},
	State:  map[string]engine.Port{"total": {DType: engine.Float32, Shape: []int{engine.Batch}}},
	Body: func(in engine.Value) engine.Value {
		terms := in.Field("terms")
		batch, length := terms.Dim(0), terms.Dim(1)
		flat := terms.Reshape(batch*length, 1).Mul(in.Graph().Param("gain", engine.Exactly(2), 1))
		total := in.Field("total").Add(flat.Reshape(batch, length).Sum(1))
		return engine.Record(engine.Fields{"total": total, "prediction": total, "last": terms.Slice(1, length-1, length).ToInt32()})
	},
}

var noise = engine.Function{Body: func(in engine.Value) engine.Value {
	return in.Graph().Uniform("noise", in.Graph().BatchSize(), 4)
}}

func withFunctions(functions map[string]engine.Function) engine.Model {
	return engine.Model{Predict: func(x engine.Value) engine.Value { return layers.Dense(x, "fc", 2) }, Functions: functions}
}

func savedAndLoaded(t *testing.T, d *device.Device, functions map[string]engine.Function) *engine.Net {
	t.Helper()
	net := must(engine.NewNet(d, withFunctions(functions), quadrants(4), engine.Options{}))
	defer net.Close()
	path := filepath.Join(t.TempDir(), "model.safetensors")
	must(0, net.Save(path))
	loaded := must(engine.Load(d, path))
	t.Cleanup(loaded.Close)
	return loaded
}

func TestASavedFunctionTakesAnySizesAndKeepsItsState(t *testing.T) {
	const batch = 7
	net := savedAndLoaded(t, testdevice.Open(t), map[string]engine.Function{"add": runningTotal})
	s := must(net.Start("add", batch, 0))
	defer s.Close()
	want := make([]float32, batch)
	for _, length := range []int{1, 11, 4, 11, 0, 3} {
		if length == 0 {
			must(0, s.Reset())
			clear(want)
			continue
		}
		terms := make([]float32, batch*length)
		for i := range terms {
			terms[i] = float32(i)
			want[i/length] += 2 * terms[i]
		}
		got := must(s.Call(data.Fields{"terms": dense(terms, batch, length)}))
		if len(got) != 2 || !slices.Equal(got["prediction"].Float32s(), want) || got["last"].Int32s()[1] != int32(2*length-1) {
			t.Errorf("length %d: got %v, want the totals %v", length, got, want)
		}
	}
	_, err := s.Call(data.Fields{"terms": dense(make([]float32, 6), 2, 3)})
	wantError(t, err, "is float32[2 3], and must be float32[7 3]")

	once := must(net.Call(t.Context(), "add", data.Fields{"terms": dense([]float32{1, 2, 3, 4}, 2, 2)}))
	if got := once["prediction"].Float32s(); !slices.Equal(got, []float32{6, 14}) {
		t.Errorf("a single call gives %v", got)
	}
}

func TestASessionsDrawsDependOnItsSeedAlone(t *testing.T) {
	net := savedAndLoaded(t, testdevice.Open(t), map[string]engine.Function{"noise": noise})
	draws := func(seed uint64) (both [2][]float32) {
		s := must(net.Start("noise", 3, seed))
		defer s.Close()
		for i := range both {
			both[i] = must(s.Call(nil))["prediction"].Float32s()
		}
		return both
	}
	first, other, again := draws(1), draws(2), draws(1)
	if len(first[0]) != 12 || slices.Equal(first[0], first[1]) || slices.Equal(first[0], other[0]) || !slices.Equal(first[1], again[1]) {
		t.Errorf("seed 1 gives %v and then %v, and seed 2 gives %v", first, again, other)
	}
}

// counted keeps track of how many allocations are alive.
type counted struct {
	backend.Backend
	alive *int
}

func (c counted) Alloc(bytes int) (backend.Memory, error) {
	*c.alive++
	return c.Backend.Alloc(bytes)
}

func (c counted) Free(m backend.Memory) {
	*c.alive--
	c.Backend.Free(m)
}

func TestProgramsForManySizesTakeBoundedMemory(t *testing.T) {
	alive := 0
	d := backend.NewHandle(counted{(*backend.Handle)(testdevice.CPU(t, 1)).Backend(), &alive}, backend.Settings{})
	net := savedAndLoaded(t, (*device.Device)(d), map[string]engine.Function{"add": runningTotal})
	before := alive
	s := must(net.Start("add", 1, 0))
	var halfway int
	for length := 2; length <= 100; length++ {
		must(0, s.Run(data.Fields{"terms": dense(make([]float32, length), 1, length)}))
		if length == 50 {
			halfway = alive
		}
	}
	if alive != halfway {
		t.Errorf("%d allocations after 50 lengths grew to %d after 100", halfway, alive)
	}
	s.Close()
	if alive != before {
		t.Errorf("the session left %d allocations", alive-before)
	}
}

func TestFunctionsThatCannotBeSavedAreRefused(t *testing.T) {
	rows := map[string]engine.Port{"x": {Shape: []int{engine.Batch, engine.Length}}}
	state := map[string]engine.Port{"s": {Shape: []int{engine.Batch, 2}}}
	for want, f := range map[string]engine.Function{
		"needs a Body": {},
		"grow in step with the batch and the length": {Inputs: rows, Body: func(x engine.Value) engine.Value {
			return x.Graph().Iota(x.Dim(1) * x.Dim(1))
		}},
		"differ for 1 items of length 1024": {Inputs: rows, Body: func(x engine.Value) engine.Value {
			if x.Dim(1) > 100 {
				return x.Exp()
			}
			return x
		}},
		`does not return the next value of its state "s"`: {State: state, Body: func(s engine.Value) engine.Value { return s }},
		`its state "s" is float32[2 2], and it returns float32[2]`: {State: state, Body: func(s engine.Value) engine.Value {
			return engine.Record(engine.Fields{"s": s.Sum(1)})
		}},
		`assigns to "count"`: {Body: func(in engine.Value) engine.Value {
			count := in.Graph().State("count", nil, 1)
			in.Graph().Assign(count, count.Shift(1))
			return count
		}},
		"has the dimension Length": {State: rows, Body: func(s engine.Value) engine.Value { return s }},
	} {
		_, err := engine.NewNet(testdevice.Open(t), withFunctions(map[string]engine.Function{"f": f}), quadrants(4), engine.Options{})
		wantError(t, err, `function "f"`, want)
	}
}

func TestANetWithoutTrainingHasTheWeightsThatTrainingStartsFrom(t *testing.T) {
	set, model := quadrants(8), withFunctions(nil)
	net := must(engine.NewNet(testdevice.Open(t), model, set, engine.Options{Seed: 5}))
	defer net.Close()
	model.Phases = []engine.Phase{{Rule: func(*engine.Step) []engine.Update { return nil }}}
	trained := train(t, model, set, engine.Options{Seed: 5})
	got, want := must(net.Predict(set.Inputs)).Float32s(), must(trained.Predict(set.Inputs)).Float32s()
	if info := net.Info(); !slices.Equal(got, want) || got[0] == 0 || info.Task != engine.Classify || info.Parameters != 6 {
		t.Errorf("got %v from %+v, want %v", got, info, want)
	}
}

func TestAnExplicitTaskMustFitTheTargets(t *testing.T) {
	model := withFunctions(nil)
	model.Task = engine.Embed
	net := must(engine.NewNet(testdevice.Open(t), model, quadrants(4), engine.Options{}))
	defer net.Close()
	if info := net.Info(); info.Task != engine.Embed || info.Classifier {
		t.Errorf("got %+v", info)
	}
	for task, want := range map[engine.Task]string{engine.Regress: "does not fit targets of int32", "guess": "there is no task"} {
		model.Task = task
		_, err := engine.NewNet(testdevice.Open(t), model, quadrants(4), engine.Options{})
		wantError(t, err, want)
	}
}

func TestASessionOnMeasureReadsItsTargets(t *testing.T) {
	items := data.Fields{"inputs": dense([]float32{1, 2}, 2, 1), "targets": dense([]float32{4, -3}, 2, 1)}
	set := &data.Set{Inputs: items["inputs"], Targets: items["targets"]}
	net := must(engine.NewNet(testdevice.Open(t), engine.Model{Predict: engine.Value.ReLU}, set, engine.Options{}))
	defer net.Close()
	s := must(net.Start("measure", 2, 0))
	defer s.Close()
	if got := must(s.Call(items))["squared_error"].Float32s(); !slices.Equal(got, []float32{9, 25}) {
		t.Errorf("got %v", got)
	}
}

func TestASessionFailsOnceItsDeviceIsClosed(t *testing.T) {
	d := must(device.Open("cpu", device.Options{Threads: 1}))
	s := must(savedAndLoaded(t, d, map[string]engine.Function{"add": runningTotal}).Start("add", 1, 0))
	must(0, s.Run(data.Fields{"terms": dense([]float32{1}, 1, 1)}))
	must(0, d.Close())
	wantError(t, s.Reset(), "closed")
}
