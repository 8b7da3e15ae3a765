package cpu

import (
	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

const (
	// A task of a recurrence takes at most taskUnits hidden units.
	taskUnits = 128
	// sharedWeights is the most that every thread keeps in its cache, and minTaskRows the fewest rows that repay reading them.
	sharedWeights = 384 << 10
	minTaskRows   = 16
	// minMultiplications is about the fewest multiplications that repay handing to another thread.
	minMultiplications = 1 << 18
)

// recurrence is the matmul that a recurrent op takes at every time step. Its
// weights are packed once. A task takes the same rows and units at every step, with all
// their gates, so it finds its weights in its own cache and can finish its cells.
type recurrence struct {
	*program
	batch, hidden         int
	gates                 int // columns of the matmul for each unit
	rows, terms           []int32
	panel                 int
	rowBlocks, unitBlocks int
}

// newRecurrence packs w, for a matmul with its transpose in the forward pass and with w itself in the backward pass.
func (p *program) newRecurrence(w backend.Buffer, batch int, forward bool) *recurrence {
	hidden, depth := w.Shape[1], w.Shape[0]
	r := &recurrence{program: p, batch: batch, hidden: hidden, gates: 1, panel: widestPanel()}
	if forward {
		r.gates, depth = depth/hidden, hidden
	}
	r.rows = offsets(ir.Shape{batch}, depth)
	r.terms = offsets(ir.Shape{depth}, 1)

	panels := ceilDiv(hidden, r.panel)
	tasks := max(1, min(len(p.pool.workers), batch*w.Shape.Len()/minMultiplications))
	// Threads that share out the rows never read each other's states, but each reads all the weights.
	byRows := 1
	if w.Shape.Len() <= sharedWeights {
		byRows = max(1, min(tasks, batch/minTaskRows))
	}
	for tasks%byRows != 0 {
		byRows--
	}
	byUnits := tasks / byRows
	r.unitBlocks = min(panels, ceilDiv(ceilDiv(hidden, taskUnits), byUnits)*byUnits)
	r.rowBlocks = min(batch, max(byRows, ceilDiv(batch, tileFloats/(r.gates*taskUnits)), ceilDiv(tasks, r.unitBlocks)))
	p.pool.needSpare(2 * blockFloats)

	weights := simd.Rows{Data: p.floats(w), Stride: hidden}
	p.staged.need(panels * r.gates * depth * r.panel)
	p.addRange(panels, r.gates*depth*r.panel, func(_ *worker, from, to int) {
		for unit := from * r.panel; unit < to*r.panel; unit += r.panel {
			for gate := range r.gates {
				if panel := r.packed(unit, gate); forward {
					simd.Transpose(panel, weights.At(gate*hidden+unit, 0), min(r.panel, hidden-unit), depth)
				} else {
					simd.Copy(panel, weights.At(0, unit), depth, min(r.panel, hidden-unit))
				}
			}
		}
	})
	return r
}

// packed is the panel for one gate of the units from unit on.
func (r *recurrence) packed(unit, gate int) simd.Rows {
	return simd.Rows{
		Data:   r.staged.data[(unit*r.gates+gate*r.panel)*len(r.terms):],
		Stride: min(r.panel, wholeVectors(r.hidden-unit)),
	}
}

// addStep appends one time step: the matmul of left, or zero if that is nil, and then finish.
// The arrays, of a row for each item, are those that finish must fetch from memory.
func (r *recurrence) addStep(left []float32, arrays [][]float32, finish func(cells)) {
	r.add(r.unitBlocks*r.rowBlocks, func(w *worker, task int) {
		first, end := span(r.hidden, r.panel, r.unitBlocks, task%r.unitBlocks)
		top, bottom := share(r.batch, r.rowBlocks, task/r.unitBlocks)
		width := ceilDiv(end-first, r.panel) * r.panel
		sums := simd.Rows{Data: w.tile, Stride: r.gates * width}
		for _, array := range arrays {
			parts := len(array) / (r.batch * r.hidden)
			w.ahead.Add(simd.Rows{Data: array, Stride: r.hidden}.At(top*parts, first), (bottom-top)*parts, end-first)
		}
		w.ahead.Spread((bottom - top) * sums.Stride * len(r.terms))
		if left == nil {
			clear(sums.Data[:(bottom-top)*sums.Stride])
		}
		for k := 0; left != nil && k < len(r.terms); k += maxDepth {
			terms := r.terms[k:min(k+maxDepth, len(r.terms))]
			for unit := first; unit < end; unit += r.panel {
				for gate := range r.gates {
					panel := r.packed(unit, gate).At(k, 0)
					out := sums.At(0, gate*width+unit-first)
					simd.Tile(out, left, r.rows[top:bottom], terms, panel.Data, panel.Stride/simd.Lanes(), k > 0, &w.ahead, nil)
				}
			}
		}
		// Half a block of each of a cell's dozen arrays fills L1.
		rows := blockFloats / 2 / width
		spare := simd.Rows{Data: w.spare, Stride: width}
		for i := top; i < bottom; i += rows {
			finish(cells{i, min(rows, bottom-i), first, end - first, r.hidden, sums.At(i-top, 0), spare, spare.At(rows, 0)})
		}
	})
}

// cells applies vector routines to some units of some rows of a batch.
type cells struct {
	top, rows, first, units int
	hidden                  int
	sums                    simd.Rows
	u, v                    simd.Rows // temporaries
}

// sum is the recurrent matmul's share of a gate.
func (c cells) sum(gate int) simd.Rows { return c.sums.At(0, gate*c.u.Stride) }

// of is the cells' part of a state [B,H].
func (c cells) of(data []float32) simd.Rows { return c.parts(data, 1)[0] }

// parts is the cells' part of each of the n arrays that lie side by side in data [B,nH].
func (c cells) parts(data []float32, n int) (parts [4]simd.Rows) {
	for i := range n {
		parts[i] = simd.Rows{Data: data, Stride: n * c.hidden}.At(c.top, i*c.hidden+c.first)
	}
	return parts
}

func (c cells) unary(op ir.Opcode, dst, a simd.Rows) { simd.Unary(op, dst, a, c.rows, c.units) }

func (c cells) binary(op ir.Opcode, dst, a, b simd.Rows) { simd.Binary(op, dst, a, b, c.rows, c.units) }

// moment is the step of a [T,B,C] buffer that s takes i-th, or outside if there is none.
func (p *program) moment(s backend.Step, b backend.Buffer, i int, outside []float32) []float32 {
	if step, ok := s.Moment(b, i); ok {
		return p.floats(step)
	}
	return outside
}
