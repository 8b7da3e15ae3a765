//go:build cuda

package cuda

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/device/internal/cuda/lower"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// noisy gives a step memory, with inputs whose sums must be rounded.
func (r rig) noisy(s backend.Step) backend.Step {
	random := rand.New(rand.NewPCG(5, 6))
	s.In, s.Out = slices.Clone(s.In), slices.Clone(s.Out)
	for i, in := range s.In {
		s.In[i].Memory = r.empty(in.Shape.Len()).Memory
		var bytes []byte
		for range in.Shape.Len() {
			whole := backend.Cast[byte]([]float32{float32(random.NormFloat64() * random.ExpFloat64())})
			bytes = append(bytes, whole[4-in.DType.Size():]...)
		}
		must(r.t, r.Write(s.In[i], bytes))
	}
	for i, out := range s.Out {
		s.Out[i].Memory = r.empty(out.Shape.Len()).Memory
	}
	return s
}

func TestTheEntrantsOfAContestGiveTheSameBits(t *testing.T) {
	r := openTensorCores(t)
	compared := map[string]bool{}
	matMuls := slices.DeleteFunc(lower.AllTuned(r.target.Warpgroups), lower.Tuned.IsAttention)
	for _, kernel := range matMuls {
		// One tile of each class stands for it.
		if name := kernel.String(); !strings.Contains(name, "_tall_") && !strings.Contains(name, "_thin_") && !strings.Contains(name, "_huge_") {
			continue
		}
		step := r.noisy(kernel.Samples()[0])
		for _, parts := range []int{1, 2} {
			contest := kernel.Contest(step, parts)
			var want []float32
			for _, entrant := range contest.Entrants {
				run, err := r.instantiate([]backend.Step{step}, contest.Target(entrant))
				must(t, err)
				must(t, run.Launch())
				got := r.download(step.Out[0])
				if want != nil && !slices.Equal(got, want) {
					t.Errorf("in %d parts, %v differs from %v", parts, entrant, kernel)
				}
				want = got
				compared[entrant.String()] = true
				run.Close()
			}
		}
	}
	for _, kernel := range matMuls {
		if !compared[kernel.String()] {
			t.Errorf("%v was in no contest", kernel)
		}
	}
}

func TestTheFastestTileIsTimedOnceAndRemembered(t *testing.T) {
	simulate(t, "MULTIPROCESSORS=1")
	cache := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", cache)
	matmul := backend.Step{
		Op:  ir.Op{Kind: ir.MatMul, Shape: ir.Shape{256, 128}, Expr: ir.Passthrough()},
		In:  []backend.Buffer{{Type: ir.Type{Shape: ir.Shape{256, 64}}}, {Type: ir.Type{Shape: ir.Shape{64, 128}}}},
		Out: []backend.Buffer{{Type: ir.Type{Shape: ir.Shape{256, 128}}}},
	}
	var want []float32
	// process stands for a new run of a program.
	process := func(timesTiles string) (kernel string, timed bool) {
		t.Setenv("ORIGO_TIME_TILES", timesTiles)
		r := openRig(t, "")
		step := r.noisy(matmul)
		trace := traced(t, func() { r.run(step) })
		if got := r.download(step.Out[0]); want == nil {
			want = got
		} else if !slices.Equal(got, want) {
			t.Error("the result has changed")
		}
		names, _ := captured(trace)
		return names[len(names)-1], slices.Contains(trace, "cuEventElapsedTime")
	}
	records := func() []string {
		paths, err := filepath.Glob(filepath.Join(cache, "origo", "tiles", "*"))
		must(t, err)
		return paths
	}

	if _, timed := process("0"); timed || len(records()) > 0 {
		t.Fatal("it timed tiles when told not to")
	}
	// The simulator's clock counts instructions, of which the wider tile has fewer.
	const wide, tall = "matmul_nn_wide_tf32", "matmul_nn_tall_tf32"
	if kernel, timed := process(""); kernel != wide || !timed || len(records()) != 1 {
		t.Fatalf("ran %s, timed %v, and left %v", kernel, timed, records())
	}
	for _, c := range []struct {
		record, kernel string
		timed          bool
	}{{tall, tall, false}, {"matmul_nn_tiny_tf32", wide, true}, {"", wide, true}} {
		must(t, os.WriteFile(records()[0], []byte(c.record), 0o644))
		if kernel, timed := process(""); kernel != c.kernel || timed != c.timed {
			t.Errorf("with a record of %q it ran %s, timed %v", c.record, kernel, timed)
		}
	}
	t.Setenv("XDG_CACHE_HOME", records()[0]) // a file, so nothing can be saved
	if kernel, timed := process(""); kernel != wide || !timed {
		t.Errorf("without a cache it ran %s, timed %v", kernel, timed)
	}
}
