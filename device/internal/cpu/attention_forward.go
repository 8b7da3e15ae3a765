package cpu

import (
	"math"

	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// attentionForward keeps, for each query of a task, the largest score so far, and
// sums of the values and of the weights that are relative to it.
type attentionForward struct {
	*attention
	packedQueries, sums, largest, scores, temp part
}

func (p *program) attention(s backend.Step) {
	a := attentionForward{attention: p.newAttention(s, s.Out[0], s.Out[1], s.In[3:])}
	a.packedQueries = a.reserve(taskQueries * (a.size + 1))
	a.sums = a.reserve(taskQueries * (a.size + 1))
	a.largest = a.reserve(taskQueries)
	a.scores = a.reserve(keyBlock * a.panel)
	a.temp = a.reserve(keyBlock * a.panel)
	p.pool.needSpare(a.spare)
	blocks := ceilDiv(a.queries, taskQueries)
	p.add(a.batch*a.heads*blocks, func(w *worker, task int) {
		first := task % blocks * taskQueries
		a.run(w, task/blocks, first, min(first+taskQueries, a.queries))
	})
}

func (a *attentionForward) run(w *worker, head, first, end int) {
	for query := first; query < end; query += a.panel {
		q := a.panelAt(a.packedQueries.of(w), query-first)
		a.packPanel(q, a.q, head, query)
		scaleBy(a.scale, q, q, a.temp.of(w), a.size, a.panel)
		clear(a.panelAt(a.sums.of(w), query-first).Data)
		// With -∞ here, a query that has seen no key yet would subtract it from itself.
		simd.Fill(a.largest.of(w)[query-first:][:a.panel], -math.MaxFloat32)
	}
	// A worker most often goes on to the next head.
	a.foresee(w, head, min(keyBlock, a.keys), min(taskQueries, a.keys), a.k, a.v)
	a.foresee(w, head, first, end, a.y)
	a.foresee(w, head+1, first, end, a.q)
	a.foresee(w, head+1, 0, min(keyBlock, a.keys), a.k, a.v)
	for firstKey := 0; a.visible(firstKey, end) > 0; firstKey += keyBlock {
		k, v := a.packKeys(w, head, firstKey, a.visible(firstKey, end))
		for query := first; query < end; query += a.panel {
			keys := a.visible(firstKey, query+a.panel)
			if keys == 0 {
				continue
			}
			scores := simd.Rows{Data: a.scores.of(w), Stride: a.panel}
			q := a.panelAt(a.packedQueries.of(w), query-first)
			simd.Tile(scores, k, a.keyOffsets[:keys], a.features[:a.size], q.Data, a.vectors, false, &w.ahead, nil)
			a.hide(w, scores.Data, head, query, firstKey, keys)

			sums := a.panelAt(a.sums.of(w), query-first)
			largest := flat(a.largest.of(w)[query-first:])
			a.raise(w, largest, sums, scores, keys, firstKey > 0)
			simd.Binary(ir.Sub, scores, scores, largest, keys, a.panel)
			simd.Unary(ir.Exp, scores, scores, 1, keys*a.panel)
			simd.Tile(sums, v, a.features, a.keyOffsets[:keys], scores.Data, a.vectors, true, &w.ahead, nil)
		}
	}
	for query := first; query < end; query += a.panel {
		a.finish(head, query, a.panelAt(a.sums.of(w), query-first), a.largest.of(w)[query-first:])
	}
}

// raise takes a block's scores into each query's largest, and shrinks any earlier sums to match.
func (a *attentionForward) raise(w *worker, largest, sums, scores simd.Rows, keys int, hasSums bool) {
	// Folding the rows in half again and again keeps the vector loops long.
	temp := flat(a.temp.of(w))
	folded := scores
	for keys > 1 {
		half := ceilDiv(keys, 2)
		simd.Binary(ir.Max, temp, folded, flat(folded.Data[keys/2*a.panel:]), 1, half*a.panel)
		folded = temp
		keys = half
	}
	simd.Binary(ir.Max, temp, largest, folded, 1, a.panel)
	if hasSums {
		simd.Binary(ir.Sub, largest, largest, temp, 1, a.panel)
		simd.Unary(ir.Exp, largest, largest, 1, a.panel)
		simd.Binary(ir.Mul, sums, sums, largest, a.size+1, a.panel)
	}
	copy(largest.Data[:a.panel], temp.Data)
}

// finish divides a panel's sums of values by those of the weights, which are their last row.
func (a *attentionForward) finish(head, query int, sums simd.Rows, largest []float32) {
	count := min(a.panel, a.queries-query)
	weights := sums.At(a.size, 0).Data
	lse := a.lse[head*a.queries+query:][:count]
	simd.Unary(ir.Log, flat(lse), flat(weights), 1, count)
	for i, total := range weights[:count] {
		if total == 0 {
			lse[i] = 0
			continue
		}
		lse[i] += largest[i]
		weights[i] = 1 / total
	}
	simd.Binary(ir.Mul, sums, sums, flat(weights), a.size, a.panel)
	simd.Transpose(a.rows(a.y, head, query), sums, a.size, count)
}
