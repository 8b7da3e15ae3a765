package models_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/models"
)

// A trial says how a small model's step is compared with float64. Unless it says
// otherwise, every direction is held to the precision's tolerance.
type trial struct {
	// items is the size of the batch, if not manyItems.
	items    int
	settings settings
	// thresholds says that a ReLU, a draw or a winner decides the directions, in all
	// phases but smoothPhase.
	thresholds  bool
	smoothPhase string
	// deep says that so many ReLUs follow each other that those which tf32 or bf16
	// flips would swamp the gradient. There they are softened, on both sides.
	deep bool
	// cancels says that some direction is a small difference of rounded terms at any
	// weights, as that of attention's query is: a softmax's gradient sums to zero. The
	// precision's tolerance then holds for all directions as one, and the loose one for each.
	cancels bool
	// stretch multiplies the noise in the weights, where that keeps statistics from cancelling.
	stretch float64
}

// With manyItems in a batch, or as many chains, one flipped draw is a small part of the whole.
const manyItems = 32

var manyChains = settings{"chains": fmt.Sprint(manyItems)}

var trials = map[string]trial{
	"mlp":            {thresholds: true},
	"perceptron":     {thresholds: true},
	"som":            {thresholds: true},
	"neocognitron":   {thresholds: true},
	"evolve":         {thresholds: true},
	"cascade":        {thresholds: true, smoothPhase: "outputs"},
	"tiling":         {thresholds: true, items: 6}, // and so 128 rows of 7 bits
	"upstart":        {thresholds: true, items: 6},
	"rbm":            {thresholds: true},
	"rbm-cf":         {thresholds: true, stretch: 4},
	"dbn":            {thresholds: true, smoothPhase: "finetune"},
	"dbn-generative": {thresholds: true},
	"helmholtz":      {thresholds: true},
	"autoencoder":    {thresholds: true, smoothPhase: "finetune"},
	"dbm":            {thresholds: true, smoothPhase: "finetune", settings: manyChains},
	"boltzmann":      {thresholds: true, items: 4, settings: manyChains},
	"vae":            {thresholds: true},
	"gan":            {thresholds: true},
	"pixelcnn":       {thresholds: true, items: 6},
	"lenet":          {thresholds: true, items: 12},
	"convnet":        {thresholds: true, items: 12},
	"alexnet":        {thresholds: true, items: 3},
	"vgg11":          {thresholds: true, items: 24, deep: true},
	"resnet18":       {thresholds: true, items: 6, deep: true},
	"resnet20":       {thresholds: true, items: 6, deep: true},
	"resnet50":       {thresholds: true, items: 6, deep: true},
	"elman":          {items: 4},
	"jordan":         {items: 4},
	"lstm":           {items: 4},
	"gru":            {items: 4},
	"seq2seq":        {items: 4, cancels: true},
}

// firstStep gives the predictions of an untrained model, and the directions that a phase's rule then gives.
func firstStep(t *testing.T, d *device.Device, model engine.Model, phase engine.Phase, set *data.Set) (predictions, directions arrays) {
	rule := phase.Rule
	if rule == nil {
		rule = func(s *engine.Step) []engine.Update {
			return engine.Descend(engine.CrossEntropy(model.Predict(s.Inputs), s.Targets).Mean())
		}
	}
	// A fresh machine's units all sit at a half, where its statistics cancel to
	// rounding error, so the parameters are first moved to a more general place.
	scatter := engine.Phase{Steps: 1, Optimizer: engine.Optimizer{Rate: 1}, Rule: func(s *engine.Step) []engine.Update {
		updates := rule(s)
		for i, u := range updates {
			shape := u.Param.Shape()
			spread := 0.1 // of a bias, or of a norm's gain, which should stay well away from zero
			if len(shape) > 1 {
				spread = 0.5 * cmp.Or(trials[model.Name].stretch, 1) / math.Sqrt(float64(ir.Shape(shape[1:]).Len()))
			}
			updates[i].Direction = s.State(fmt.Sprint("noise ", i), engine.Normal(spread), shape...)
		}
		return updates
	}}
	scatter.Batch = set.Len()
	model.Keep = nil // since the phases that make those variables may not run
	model.Phases = []engine.Phase{scatter, {Steps: 1, Batch: set.Len(), Rule: func(s *engine.Step) []engine.Update {
		for i, u := range rule(s) {
			s.Assign(s.State(fmt.Sprint("direction ", i), nil, u.Param.Shape()...), u.Direction)
		}
		return nil
	}}}
	net := train(t, d, model, set)
	directions = arrays{}
	for _, name := range net.Store().Names() {
		if strings.HasPrefix(name, "direction") {
			directions[name], _ = net.Store().Get(name)
		}
		// Both sides predict from the same state, and not from their own statistics of so few items.
		if fresh, ok := map[string]float32{".running_mean": 0, ".running_var": 1}[path.Ext(name)]; ok {
			values, err := net.Store().Get(name)
			if err := cmp.Or(err, net.Store().Set(name, slices.Repeat([]float32{fresh}, len(values)))); err != nil {
				t.Fatal(err)
			}
		}
	}
	scores, err := net.Predict(set.Inputs)
	if err != nil || len(directions) == 0 {
		t.Fatalf("%d directions, %v", len(directions), err)
	}
	return arrays{"predictions": scores.Float32s()}, directions
}

// lump joins the arrays that are shorter than a length into one.
func lump(all arrays, length int) arrays {
	lumped := arrays{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if len(all[name]) < length {
			lumped["the lumped directions"] = append(lumped["the lumped directions"], all[name]...)
		} else {
			lumped[name] = all[name]
		}
	}
	return lumped
}

// compare takes a phase's first step on d and in float64, and says how the
// predictions and the directions differ by more than the precision explains.
func compare(t *testing.T, d *device.Device, precision backend.Precision, name string, phase int) (predictions, directions error) {
	c := trials[name]
	model, set := build(t, name, cmp.Or(c.items, manyItems), c.settings)
	exact := opcheck.Reference()
	rounds := precision != backend.FP32
	if rounds && c.deep {
		d = testdevice.SoftenReLUs(d)
		exact = testdevice.SoftenReLUs(exact)
	}
	gotPredictions, got := firstStep(t, d, model, model.Phases[phase], set)
	wantPredictions, want := firstStep(t, exact, model, model.Phases[phase], set)
	predictions = opcheck.Compare(gotPredictions, wantPredictions, precision.Tolerance())
	loose := testdevice.LooseTolerance(precision)
	switch {
	case rounds && c.thresholds && model.Phases[phase].Name != c.smoothPhase:
		directions = opcheck.Compare(lump(got, testdevice.FewElements), lump(want, testdevice.FewElements), loose)
	case rounds && c.cancels:
		directions = errors.Join(
			opcheck.Compare(lump(got, math.MaxInt), lump(want, math.MaxInt), precision.Tolerance()),
			opcheck.Compare(got, want, loose))
	default:
		directions = opcheck.Compare(got, want, precision.Tolerance())
	}
	return predictions, directions
}

func TestAStepOfEachPhaseAgreesWithFloat64(t *testing.T) {
	d := testdevice.Open(t)
	for _, description := range models.List() {
		name := description.Name
		if slices.Contains(deeper, name) {
			continue
		}
		model, _ := build(t, name, 2, nil)
		for i, phase := range model.Phases {
			t.Run(name+"/"+phase.Name, func(t *testing.T) {
				if err := errors.Join(compare(t, d, backend.Precision(d.Status().Precision), name, i)); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

// Each fault is planted on the CPU, in the backward pass alone, and judged as bf16 would be.
func TestTheLooseToleranceCatchesFaults(t *testing.T) {
	testdevice.SkipUnlessCPU(t)
	for _, c := range []struct {
		model, term string
		matches     func(ir.Op) bool
	}{
		// Of the two correlations, this is the one whose epilogue has no other to subtract.
		{"dbn", "a correlation", func(op ir.Op) bool { return op.TransA && len(op.Expr.Inputs()) == 0 }},
		{"resnet20", "the shortcuts", testdevice.IsShortcutGradient},
		{"resnet50", "the shortcuts", testdevice.IsShortcutGradient},
		{"lenet", "the convolutions' input gradients", func(op ir.Op) bool { return op.Kind == ir.ConvInputGrad }},
	} {
		for fault, factor := range map[string]float32{"wrong sign": -1, "missing": 0} {
			t.Run(c.model+"/"+c.term+"/"+fault, func(t *testing.T) {
				faulty := testdevice.ScaleProducts(testdevice.CPU(t, 0), factor, c.matches)
				predictions, directions := compare(t, faulty, backend.BF16, c.model, 0)
				if predictions != nil || directions == nil {
					t.Errorf("only the directions should differ; predictions: %v; directions: %v", predictions, directions)
				}
			})
		}
	}
}
