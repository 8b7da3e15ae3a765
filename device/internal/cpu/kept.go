package cpu

import (
	"fmt"
	"maps"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// minKeptUses is how many matmuls repay a pass over memory and a copy that must stay in cache.
const minKeptUses = 3

// kept is a right operand that several matmuls of one shape use unchanged, as a
// Gibbs chain or an unrolled recurrence does its weights. The first packs it for all.
// A constant operand has the same layout, but is packed before the launch.
type kept struct {
	scratch
	source              backend.Buffer
	uses                int
	panel, terms, width int // once it is packed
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
		if s.Kind == ir.MatMul && len(s.Shape) == 2 && s.In[1].Constant == nil {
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
	k.need(k.fit(t))
	p.scratches = append(p.scratches, &k.scratch)
	t.addPacking(p, &k.data, t.right)
}

// keepConstant gives a GEMM the panels of its constant operand.
func (p *program) keepConstant(t *tiling) {
	t.kept = new(kept)
	layout := fmt.Sprint("panels ", t.panel, t.groups, len(t.terms), t.cols)
	t.kept.data = p.prepacked(t.right, layout, t.kept.fit(t), t.addPacking)
}

// fit takes the layout that a GEMM reads, and gives its size.
func (k *kept) fit(t *tiling) int {
	k.panel = t.panel
	k.terms = len(t.terms)
	k.width = wholeVectors(t.cols)
	return t.groups * k.width * k.terms
}

// addPacking appends a job that packs all of the right operand, in panels as deep as the sum.
func (t *tiling) addPacking(p *program, dst *[]float32, right operand) {
	k := t.kept
	panels := ceilDiv(t.cols, k.panel)
	p.addRange(t.groups*panels, k.panel*k.terms, func(_ *worker, from, to int) {
		for from < to {
			group := from / panels
			end := min(to, (group+1)*panels)
			left := from % panels * k.panel
			cols := min((end-from)*k.panel, t.cols-left)
			right.pack((*dst)[(group*k.width+left)*k.terms:], k.panel, group, 0, k.terms, left, cols)
			from = end
		}
	})
}

// at is the panel of some width that starts at a column, from a term on.
func (k *kept) at(group, first, left, width int) []float32 {
	return k.data[(group*k.width+left)*k.terms+first*width:]
}

// foresee lists the i-th of some shares of a pass's panels.
func (k *kept) foresee(w *worker, p pass, shares, i int) {
	from, to := share(p.last-p.first, shares, i)
	for left := p.left; left < p.right; left += k.panel {
		width := min(k.panel, k.width-left)
		w.ahead.Add(flat(k.at(p.group, p.first+from, left, width)), 1, (to-from)*width)
	}
}
