package parity

import (
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/testkit/testdevice"
)

var records = flag.String("records", "testdata", "the folder of PyTorch's records")

func TestEachStepAgreesWithPyTorch(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		t.Run(name, func(t *testing.T) {
			if cases[name].large && *records == "testdata" {
				t.Skip("only interop/test_parity.py records this case")
			}
			d := testdevice.Open(t)
			if err := compare(t, d, backend.Precision(d.Status().Precision), name, cases[name]); err != nil {
				t.Error(err)
			}
		})
	}
}

// Each fault is planted on the CPU, and judged as bf16 would be.
func TestTheLooseToleranceCatchesFaults(t *testing.T) {
	for fault, factor := range map[string]float32{"wrong sign": -1, "missing": 0} {
		t.Run("the shortcuts' gradient/"+fault, func(t *testing.T) {
			faulty := testdevice.ScaleProducts(testdevice.CPU(t, 0), factor, testdevice.IsShortcutGradient)
			err := compare(t, faulty, backend.BF16, "resnet20-narrow", cases["resnet20-narrow"])
			if err == nil || !strings.HasPrefix(err.Error(), "over all steps, gradient") {
				t.Errorf("got %v, want the loose tolerance to fail", err)
			}
		})
	}
	t.Run("momentum/missing", func(t *testing.T) {
		faulty := cases["rmsprop-momentum"]
		faulty.optimizer.Momentum = 0
		err := compare(t, testdevice.CPU(t, 0), backend.BF16, "rmsprop-momentum", faulty)
		if err == nil || !strings.HasPrefix(err.Error(), "over all steps, update") {
			t.Errorf("got %v, want the loose tolerance to fail", err)
		}
	})
}

// compare replays a case on d, and says what differs from PyTorch's record by more
// than the precision explains.
func compare(t *testing.T, d *device.Device, precision backend.Precision, name string, c trial) error {
	r := &replay{
		T: t, trial: c, record: readRecord(t, filepath.Join(*records, name+".safetensors")),
		precision: precision, worst: map[string]float64{}, overall: map[string]distance{},
	}
	// The batches come from the record, so the loop has only a stand-in for data.
	model := engine.Model{Predict: engine.Value.Detach, Phases: []engine.Phase{{Steps: steps, Optimizer: r.optimizer, Rule: r.rule}}}
	standIn := &data.Set{Inputs: tensor.New(tensor.Of(tensor.Float32), tensor.WithShape(1, 2))}
	net, err := engine.Train(t.Context(), d, model, standIn, engine.Options{Progress: r.afterStep})
	check(t, err)
	net.Close()
	for _, key := range slices.Sorted(maps.Keys(r.overall)) {
		r.hold("over all steps", key, r.overall[key], testdevice.LooseTolerance(precision))
	}
	t.Logf("worst output %.1e, gradient %.1e, update %.1e", r.worst["output"], r.worst["gradient"], r.worst["update"])
	return r.fault
}

// replay takes a record's steps in the engine's training loop. Only the
// optimizer's state is carried from one to the next.
type replay struct {
	*testing.T
	trial
	record    record
	precision backend.Precision
	store     *engine.Store
	variables []string            // the batch, the parameters and the running statistics
	overall   map[string]distance // of each tensor that a threshold decides, over the steps so far
	worst     map[string]float64  // for each role
	fault     error               // the first
}

func (r *replay) rule(s *engine.Step) []engine.Update {
	outputs := r.forward(batch{s.Graph})
	r.store = s.Store()
	r.variables = slices.DeleteFunc(r.store.Names(), func(name string) bool { return strings.HasPrefix(name, "origo/") })
	r.start(0)

	keep := func(key string, v engine.Value) { s.Assign(s.State(key, nil, v.Shape()...), v) }
	for name, v := range outputs {
		keep("output/"+name, v)
	}
	names := r.record.names("gradient")
	var variables []engine.Value
	for _, name := range names {
		variables = append(variables, s.State(name, nil, r.store.Shape(name)...))
	}
	for i, gradient := range engine.Grad(outputs["loss"], variables...) {
		keep("gradient/"+names[i], gradient)
	}
	if r.trial.rule != nil {
		return r.trial.rule(s)
	}
	// A backward pass of its own lets the update fuse with it, as it does in training.
	return engine.Descend(outputs["loss"])
}

func (r *replay) given(name string, step int) []float32 {
	return r.record.given(name, r.store.Shape(name), step)
}

func (r *replay) start(step int) {
	for _, name := range r.variables {
		check(r.T, r.store.Set(name, r.given(name, step)))
	}
}

func (r *replay) afterStep(p engine.Progress) {
	step := p.Step - 1
	for _, role := range []string{"output", "gradient"} {
		for _, name := range r.record.names(role) {
			r.compare(role, name, step, r.get(role+"/"+name))
		}
	}
	for _, name := range r.record.names("update") {
		update := r.get(name)
		for i, before := range r.given(name, step) {
			update[i] -= before
		}
		r.compare("update", name, step, update)
	}
	if p.Step < steps {
		r.start(p.Step)
	}
}

func (r *replay) get(name string) []float32 {
	values, err := r.store.Get(name)
	check(r.T, err)
	return values
}

func (r *replay) compare(role, name string, step int, got []float32) {
	key := role + "/" + name
	d := r.record.distance(key, step, got)
	if r.precision == backend.FP32 || !slices.Contains(r.thresholds, role) {
		r.hold(fmt.Sprint("at step ", step+1), key, d, r.precision.Tolerance())
		return
	}
	if len(got) < testdevice.FewElements {
		key = role + "/the short tensors"
	}
	r.overall[key] = r.overall[key].join(d)
}

func (r *replay) hold(when, key string, d distance, limit float64) {
	role, _, _ := strings.Cut(key, "/")
	off := d.relative()
	r.worst[role] = max(r.worst[role], off)
	if !(off <= limit) && r.fault == nil {
		r.fault = fmt.Errorf("%s, %s is off by %.3g of its norm, over the limit of %g", when, key, off, limit)
	}
}
