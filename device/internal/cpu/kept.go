package cpu

import (
	"maps"

	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// minKeptUses is how many matmuls repay a pass over memory and a copy that must stay in cache.
const minKeptUses = 3

// kept is a right operand that several matmuls of one shape use unchanged, as a
// Gibbs chain or an unrolled recurrence does its weights. The first packs it for all.
type kept struct {
	scratch
	source       backend.Buffer
	uses         int
	panel, terms int // once it is packed
}

// findKept gives, for each step, its right operand if that is worth keeping.
func findKept(steps []backend.Step) []*kept {
	type use struct {
		memory                   backend.Memory
		offset, rows, cols, size int
		transposed               bool
	}
	found := make([]*kept, len(steps))
	unchanged := map[use]*kept{}
	for i, s := range steps {
		if s.Kind == ir.MatMul && len(s.Shape) == 2 {
			b := s.In[1]
			u := use{b.Memory, b.Offset, s.Shape[0], s.Shape[1], b.Bytes(), s.TransB}
			if unchanged[u] == nil {
				unchanged[u] = &kept{source: b}
			}
			found[i] = unchanged[u]
			found[i].uses++
		}
		for _, out := range s.Out {
			maps.DeleteFunc(unchanged, func(_ use, k *kept) bool { return k.source.Overlaps(out) })
		}
	}
	for i, k := range found {
		if k != nil && k.uses < minKeptUses {
			found[i] = nil
		}
	}
	return found
}

// keep appends the job that packs a matmul's right operand, unless an earlier matmul has.
func (p *program) keep(t *tiling) {
	k := t.kept
	if k.panel != 0 {
		return
	}
	k.panel = t.panel
	k.terms = len(t.terms)
	k.need(wholeVectors(t.cols) * k.terms)
	p.scratches = append(p.scratches, &k.scratch)
	p.addRange(ceilDiv(t.cols, k.panel), k.panel*k.terms, func(_ *worker, from, to int) {
		left := from * k.panel
		right := min(to*k.panel, t.cols)
		t.right.pack(k.data[left*k.terms:], k.panel, 0, 0, k.terms, left, right-left)
	})
}

// at is the panel of some width that starts at a column, from a term on.
func (k *kept) at(first, left, width int) []float32 { return k.data[left*k.terms+first*width:] }

// foresee lists the i-th of some shares of a pass's whole panels.
func (k *kept) foresee(w *worker, p pass, shares, i int) {
	from, to := share(p.last-p.first, shares, i)
	if panels := (p.right - p.left) / k.panel; panels > 0 {
		w.ahead.Add(simd.Rows{Data: k.at(p.first+from, p.left, k.panel), Stride: k.panel * k.terms}, panels, (to-from)*k.panel)
	}
}
