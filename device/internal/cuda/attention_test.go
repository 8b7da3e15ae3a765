//go:build cuda

package cuda

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/device/internal/cuda/lower"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func tunedKernel(t *testing.T, name string) lower.Tuned {
	t.Helper()
	all := lower.AllTuned(false)
	i := slices.IndexFunc(all, func(k lower.Tuned) bool { return k.String() == name })
	if i < 0 {
		t.Fatalf("there is no kernel %s", name)
	}
	return all[i]
}

// A ramp is causal attention of one head whose result needs no reference. Every element of key j
// and of value j is j, so a query of zeros gives the mean of 0 to i, and a large one gives i.
type ramp struct{ length, width int }

func (p ramp) positions() []float32 {
	return tabulate(p.length*p.width, func(i int) float32 { return float32(i / p.width) })
}

func (p ramp) step(r rig, query float32, keys []float32) backend.Step {
	shape := []int{1, p.length, 1, p.width}
	q := r.upload(slices.Repeat([]float32{query}, p.length*p.width), shape...)
	return backend.Step{
		Op:  ir.Op{Kind: ir.Attention, Shape: shape, Causal: true, Scale: 1},
		In:  []backend.Buffer{q, r.upload(keys, shape...), r.upload(p.positions(), shape...)},
		Out: []backend.Buffer{r.empty(shape...), r.empty(1, 1, p.length)},
	}
}

// check runs a step, and holds each element of row i of its result to want(i).
func (p ramp) check(r rig, step backend.Step, want func(i float64) float64) {
	r.t.Helper()
	r.run(step)
	for i, got := range r.download(step.Out[0]) {
		row := float64(i / p.width)
		isRight := math.Abs(float64(got)-want(row)) <= 1e-3*row
		if math.IsNaN(want(row)) {
			isRight = math.IsNaN(float64(got))
		}
		if !isRight {
			r.t.Fatalf("row %v has %v, want %v", row, got, want(row))
		}
	}
}

func half(i float64) float64 { return i / 2 }

func TestWhichAttentionKernelRuns(t *testing.T) {
	for name, c := range map[string]struct {
		setting   string
		precision backend.Precision
		width     int
		kernel    string
		warnings  int
	}{
		"by default":           {"CAPABILITY=90", "", 20, "attention_forward_32_tf32", 0},
		"with 99 KiB":          {"CAPABILITY=86", "", 128, "attention_forward_128_tf32", 0},
		"with fp32":            {"CAPABILITY=90", backend.FP32, 20, "attention_forward_any_plain", 0},
		"on sm_75":             {"CAPABILITY=75", "", 20, "attention_forward_any_plain", 0},
		"with unaligned heads": {"CAPABILITY=90", "", 22, "attention_forward_any_plain", 0},
		"with wide heads":      {"CAPABILITY=90", "", 132, "attention_forward_any_plain", 0},
		"when a trial fails":   {"WRONG_MMA=1", "", 20, "attention_forward_any_plain", 1},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, c.setting)
			r := openRig(t, c.precision)
			p := ramp{40, c.width}
			step := p.step(r, 0, p.positions())
			r.compile(step) // which runs the trial
			names, _ := captured(traced(t, func() { p.check(r, step, half) }))
			if !slices.Equal(names, []string{c.kernel}) {
				t.Errorf("ran %v, want %s", names, c.kernel)
			}
			if len(r.Info().Warnings) != c.warnings {
				t.Errorf("warnings are %q", r.Info().Warnings)
			}
		})
	}
}

func TestAttentionTakesExtremeScores(t *testing.T) {
	for _, precision := range []backend.Precision{backend.FP32, ""} {
		r := openRig(t, precision)
		p := ramp{150, 16}
		// Scores reach 240,000, and the maximum rises in every turn.
		p.check(r, p.step(r, 100, p.positions()), func(i float64) float64 { return i })
		// Here it is the first, and every later weight underflows.
		p.check(r, p.step(r, -100, p.positions()), func(float64) float64 { return 0 })

		// A maximum ignores NaN, which must still reach the queries that see it, and no others.
		const badKey = 70
		keys := p.positions()
		keys[badKey*p.width] = math.Float32frombits(0x7FFFFFFF)
		p.check(r, p.step(r, 0, keys), func(i float64) float64 {
			if i >= badKey {
				return math.NaN()
			}
			return half(i)
		})
	}
}

// The simulator shuffles blocks and warps anew in each launch, as a card may.
func TestAttentionGradientsRepeatToTheBit(t *testing.T) {
	r := openTensorCores(t)
	kernel := tunedKernel(t, "attention_key_grad_32_bf16")
	for _, target := range []lower.Target{kernel.Target(), lower.Twins} {
		step := kernel.Samples()[0]
		step.Scale = 0.1
		step = r.noisy(step)
		run, err := r.instantiate([]backend.Step{step}, target)
		must(t, err)
		gradients := func() []float32 {
			must(t, run.Launch())
			return slices.Concat(r.download(step.Out[0]), r.download(step.Out[1]), r.download(step.Out[2]))
		}
		first := gradients()
		if !slices.Equal(gradients(), first) {
			t.Error("two launches differ")
		}
	}
}

func TestPlantedFaultsInAttentionAreCaught(t *testing.T) {
	for name, c := range map[string]struct {
		kernel, old, replacement string
		complaint                string // from the simulator; without one, the trial must find the fault
	}{
		"no barrier":          {"attention_forward_32_bf16", "bar.sync \t0;", "", "asynchronous copy|missing barrier"},
		"no wait for copies":  {"attention_key_grad_32_bf16", "cp.async.wait_group 0;", "cp.async.wait_group 1;", "asynchronous copy"},
		"values as they lie":  {"attention_forward_32_bf16", ".x4.trans.", ".x4.", ""},
		"keys as they lie":    {"attention_query_grad_32_bf16", ".x4.trans.", ".x4.", ""},
		"exponents in base e": {"attention_key_grad_32_bf16", "0f3FB8AA3B", "0f3F800000", ""},
		"nothing hidden":      {"attention_forward_32_bf16", "0fFF800000", "0f00000000", ""},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t)
			r := openRig(t, "")
			kernel := tunedKernel(t, c.kernel)
			r.alter(kernel.Kernel().Module, c.old, c.replacement)
			var trusted bool
			var err error
			trace := strings.Join(traced(t, func() { trusted, err = r.trusts(kernel) }), "\n")
			if trusted {
				t.Fatal("the kernel passed its trial")
			}
			if c.complaint == "" {
				must(t, err)
				return
			}
			if err == nil || !regexp.MustCompile(c.complaint).MatchString(trace) {
				t.Errorf("got error %v, want a fault about %q", err, c.complaint)
			}
		})
	}
}
