//go:build cuda

package cuda

import (
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/device/internal/cuda/lower"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// The results are wider than they are tall, so their tiles also run down the columns.
func TestAlignedCopiesOfOperandsGiveTheSameBits(t *testing.T) {
	r := openTensorCores(t)
	for _, c := range []struct {
		kernel string
		batch  ir.Shape
		a, b   ir.Shape
		pads   int
	}{
		{"matmul_nt_wide_bf16", nil, ir.Shape{385, 35}, ir.Shape{513, 35}, 2},
		{"matmul_tn_wide_tf32", nil, ir.Shape{27, 385}, ir.Shape{27, 514}, 2},
		// Only a is read by enough tiles.
		{"matmul_nn_tall_bf16", ir.Shape{2}, ir.Shape{131, 43}, ir.Shape{43, 387}, 1},
	} {
		kernel := tunedKernel(t, c.kernel)
		s := kernel.Samples()[0]
		s.In[0].Shape = slices.Concat(c.batch, c.a)
		s.In[1].Shape = slices.Concat(c.batch, c.b)
		m, n := c.a[0], c.b[1]
		if s.TransA {
			m = c.a[1]
		}
		if s.TransB {
			n = c.b[0]
		}
		s.Shape = slices.Concat(c.batch, ir.Shape{m, n})
		s.Out[0].Shape = s.Shape

		// The matmul is large enough to align on one multiprocessor, and not on two.
		result := func(multiprocessors, wantPads int) []float32 {
			step := r.noisy(s)
			target := kernel.Target()
			target.Multiprocessors = multiprocessors
			plan, err := lower.Steps([]backend.Step{step}, target, func(int) (uint64, error) { return 0, nil })
			must(t, err)
			pads := slices.IndexFunc(plan.Launches[0], func(l lower.Launch) bool { return !strings.HasPrefix(l.Name, "pad_rows") })
			if pads != wantPads {
				t.Errorf("%v pads %d operands on %d multiprocessors, want %d", kernel, pads, multiprocessors, wantPads)
			}
			run, err := r.instantiate([]backend.Step{step}, target)
			must(t, err)
			defer run.Close()
			must(t, run.Launch())
			return r.download(step.Out[0])
		}
		if !slices.Equal(result(1, c.pads), result(2, 0)) {
			t.Errorf("%v gives other results on aligned copies", kernel)
		}
	}
}
