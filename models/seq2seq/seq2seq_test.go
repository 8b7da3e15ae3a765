package seq2seq

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func small(attention Attention) Config {
	return Config{Embedding: 6, Hidden: 8, Layers: 1, Attention: attention, AttentionWidth: 8, Beam: 1}
}

// rig is an untrained network of three target symbols, the end mark among them.
type rig struct {
	network
	store *engine.Store
}

func newRig(t *testing.T, d *device.Device, attention Attention, longest int) rig {
	r := rig{network{Config: small(attention), sources: 4, targets: 3, longest: longest}, engine.NewStore(d, 1)}
	t.Cleanup(r.store.Close)
	r.run([][]int32{{1}}, [][]int32{{0}}, func(sources, targets engine.Value) map[string]engine.Value {
		r.encode(sources).objective(targets)
		return nil
	})
	// Larger weights give opinions that vary with the input.
	r.enlarge(2.5, r.params()...)
	return r
}

func (r rig) enlarge(factor float32, names ...string) {
	for _, name := range names {
		weights := must(r.store.Get(name))
		for i := range weights {
			weights[i] *= factor
		}
		must(0, r.store.Set(name, weights))
	}
}

func (r rig) params() []string {
	return slices.DeleteFunc(r.store.Names(), func(name string) bool { return strings.Contains(name, "/") })
}

func (r rig) run(sources, targets [][]int32, f func(sources, targets engine.Value) map[string]engine.Value) map[string][]float32 {
	g, inputs := r.store.Graph(), map[string][][]int32{"sources": sources, "targets": targets}
	input := func(name string) engine.Value {
		return g.Input(name, engine.Int32, len(inputs[name]), len(inputs[name][0]))
	}
	results := map[string][]float32{}
	for name, v := range f(input("sources"), input("targets")) {
		g.Output(name, v)
		results[name] = nil
	}
	p := must(g.Compile())
	defer p.Close()
	for name, rows := range inputs {
		must(0, p.Set(name, floats(slices.Concat(rows...))))
	}
	must(0, p.Run())
	for name := range results {
		results[name] = must(p.Get(name))
	}
	return results
}

func floats(symbols []int32) (values []float32) {
	for _, s := range symbols {
		values = append(values, float32(s))
	}
	return values
}

// hypothesis is a target, with the log-probability of each of its beginnings.
type hypothesis struct {
	symbols []int32
	sofar   []float64
}

// everyTarget rates each possible target of a source by teacher forcing.
func (r rig) everyTarget(source []int32) (all []hypothesis) {
	var targets [][]int32
	for length := range r.longest {
		for bits := range int32(1) << length {
			target := slices.Repeat([]int32{-1}, r.longest)
			for i := range length {
				target[i] = 1 + bits>>i&1
			}
			target[length], targets = endMark, append(targets, target)
		}
	}
	losses := r.run(slices.Repeat([][]int32{source}, len(targets)), targets, func(sources, targets engine.Value) map[string]engine.Value {
		return map[string]engine.Value{"loss": r.encode(sources).loss(targets).T()}
	})["loss"]
	for i, target := range targets {
		h, sum := hypothesis{symbols: target}, 0.
		for _, loss := range losses[i*r.longest:][:r.longest] {
			sum -= float64(loss)
			h.sofar = append(h.sofar, sum)
		}
		all = append(all, h)
	}
	return all
}

// winnow is beam search by elimination: at each step, only the targets with the likeliest beginnings stay.
func winnow(all []hypothesis, width int) []int32 {
	all = slices.Clone(all)
	for step := range all[0].symbols {
		slices.SortFunc(all, func(a, b hypothesis) int { return cmp.Compare(b.sofar[step], a.sofar[step]) })
		kept := map[string]bool{}
		all = slices.DeleteFunc(all, func(h hypothesis) bool {
			beginning := fmt.Sprint(h.symbols[:step+1])
			if len(kept) < width {
				kept[beginning] = true
			}
			return !kept[beginning]
		})
	}
	return all[0].symbols
}

func TestBeamSearchAgreesWithEnumeration(t *testing.T) {
	const longest, everything = 5, 31
	sources := slices.Collect(slices.Chunk(testset.Pairs(24, 4).Inputs.Int32s(), 4))
	for _, attention := range []Attention{Soft, Hard} {
		r, want := newRig(t, testdevice.Open(t), attention, longest), map[int][]int32{}
		// Otherwise the empty target would always be the likeliest.
		r.enlarge(2, "decoder.weight_hh_l0", "decoder.weight_ih_l0")
		must(0, r.store.Set("output.bias", []float32{-4, 0, 0}))
		for _, source := range sources {
			all := r.everyTarget(source)
			best := slices.MaxFunc(all, func(a, b hypothesis) int { return cmp.Compare(a.sofar[longest-1], b.sofar[longest-1]) })
			want[everything] = append(want[everything], best.symbols...)
			want[1], want[2] = append(want[1], winnow(all, 1)...), append(want[2], winnow(all, 2)...)
		}
		if slices.Equal(want[1], want[2]) || slices.Equal(want[2], want[everything]) {
			t.Errorf("%s: the width makes no difference here, so this shows little", attention)
		}
		for r.Beam = range want {
			got := r.run(sources, sources, func(sources, _ engine.Value) map[string]engine.Value {
				return map[string]engine.Value{"found": r.encode(sources).search()}
			})["found"]
			if !slices.Equal(got, floats(want[r.Beam])) {
				t.Errorf("%s, beam %d:\ngot  %v\nwant %v", attention, r.Beam, got, want[r.Beam])
			}
		}
	}
}

func (r rig) gradients(objective engine.Value) map[string]engine.Value {
	var params []engine.Value
	for _, name := range r.params() {
		params = append(params, objective.Graph().Param(name, nil, r.store.Shape(name)...))
	}
	all := map[string]engine.Value{}
	for i, gradient := range engine.Grad(objective.Sum(0).Mean(), params...) {
		all[r.params()[i]] = gradient
	}
	return all
}

func TestReinforceAveragesToTheGradientOfTheExpectedLoss(t *testing.T) {
	const draws = 10_000
	r := newRig(t, testdevice.CPU(t, 1), Hard, 3)
	r.Entropy = 0.3
	source, target := [][]int32{{1, 3, 2, -1}}, [][]int32{{2, 0, -1}}
	exact := r.run(source, target, func(sources, targets engine.Value) map[string]engine.Value {
		d, g := r.encode(sources), sources.Graph()
		states := d.follow(targets)
		weights, expected := d.attention(states).Slice(0, 0, 2), g.Const(0)
		for position := range 3 {
			there := g.Const(float64(position)).Broadcast(3, 1).OneHot(4)
			loss, chance := engine.CrossEntropy(d.scores(states, there), targets.T()).Slice(0, 0, 2), weights.Slice(2, position, position+1).Reshape(2, 1)
			expected = expected.Add(chance.Mul(loss.Add(chance.Log().Scale(r.Entropy))))
		}
		return r.gradients(expected)
	})
	sampled := r.run(slices.Repeat(source, draws), slices.Repeat(target, draws), func(sources, targets engine.Value) map[string]engine.Value {
		_, objective := r.encode(sources).objective(targets)
		return r.gradients(objective)
	})
	// This is five standard errors, if one draw's deviation is the size of the mean.
	if err := opcheck.Compare(sampled, exact, 5/math.Sqrt(draws)); err != nil {
		t.Error(err)
	}
}

func TestPaddingChangesNoGradient(t *testing.T) {
	d := testdevice.Open(t)
	r := newRig(t, d, Soft, 4)
	step := func(sources, targets engine.Value) map[string]engine.Value {
		_, objective := r.encode(sources).objective(targets)
		return r.gradients(objective)
	}
	tight := r.run([][]int32{{1, 2}, {-1, -1}}, [][]int32{{1, 0}, {0, -1}}, step)
	padded := r.run([][]int32{{1, 2, -1, -1}, {-1, -1, -1, -1}}, [][]int32{{1, 0, -1}, {0, -1, -1}}, step)
	if err := opcheck.Compare(padded, tight, backend.Precision(d.Status().Precision).Tolerance()); err != nil {
		t.Error(err)
	}
}

func TestASavedModelReversesWordsAndCountsItsMistakes(t *testing.T) {
	for _, attention := range []Attention{Soft, Hard, None} {
		d, set, c := testdevice.CPU(t, 1), testset.Pairs(320, 3), small(attention)
		c.Beam = 2
		model, path := New(set, c), filepath.Join(t.TempDir(), "model.safetensors")
		model.Phases[0].Epochs, model.Phases[0].Optimizer.Rate = 20, 0.03
		trained := must(engine.Train(t.Context(), d, model, set, engine.Options{}))
		defer trained.Close()
		must(0, trained.Save(path))
		net := must(engine.Load(d, path))
		defer net.Close()

		test := testset.Pairs(20, 3)
		if got := must(net.Predict(test.Inputs)).Float32s(); !slices.Equal(got, floats(test.Targets.Int32s())) {
			t.Errorf("%s:\ngot  %v\nwant %v", attention, got, test.Targets.Int32s())
		}
		test.Targets.Int32s()[0] = 1 + test.Targets.Int32s()[0]%3
		if got := must(net.Evaluate(t.Context(), test))["error"]; got != 1./20 {
			t.Errorf("%s: with one target in 20 changed, the error is %v", attention, got)
		}
	}
}

func TestBadConfigurationsNameTheirCause(t *testing.T) {
	for want, spoil := range map[string]func(*Config, *data.Set){
		`attention is "firm"`: func(c *Config, _ *data.Set) { c.Attention = "firm" },
		"beam is 0":           func(c *Config, _ *data.Set) { c.Beam = 0 },
		"at least 1":          func(c *Config, _ *data.Set) { c.Layers = 0 },
		"learns from pairs":   func(_ *Config, set *data.Set) { *set = *testset.Images(4, 3, 1) },
	} {
		set, c := testset.Pairs(4, 3), small(Soft)
		spoil(&c, set)
		if _, err := engine.Train(t.Context(), testdevice.Open(t), New(set, c), set, engine.Options{}); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
