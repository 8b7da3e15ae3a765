package cpu

import (
	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// attentionBackward makes the weights again from lse. A task is a whole head, so no two add to one gradient.
type attentionBackward struct {
	*attention
	dy, dq, dk, dv []float32
	// These hold every query of the head, in panels.
	qPanels, dyPanels, dqPanels part
	// These hold them too, but not transposed: strip columns of every query, and then the next strip.
	qRows, dyRows part
	strip, width  int // width is the size of a head, in whole vectors
	// These hold a block of keys by a group of queries, in panels.
	weights, dScores        part
	scoreRows, scoreColumns []int32
	dkSums, dvSums, temp    part
}

func (p *program) attentionGrad(s backend.Step) {
	a := attentionBackward{
		attention: p.newAttention(s, s.In[3], s.In[4], s.In[6:]),
		dy:        p.floats(s.In[5]), dq: p.floats(s.Out[0]), dk: p.floats(s.Out[1]), dv: p.floats(s.Out[2]),
	}
	a.strip = min(2, len(simd.TileShapes())) * simd.Lanes()
	a.width = wholeVectors(a.size)
	panels := ceilDiv(a.queries, a.panel) * a.panel * (a.size + 1)
	a.qPanels = a.reserve(panels)
	a.dyPanels = a.reserve(panels)
	a.dqPanels = a.reserve(panels)
	a.qRows = a.reserve(a.queries * a.width)
	a.dyRows = a.reserve(a.queries * a.width)
	a.weights = a.reserve(keyBlock * groupQueries)
	a.dScores = a.reserve(keyBlock * groupQueries)
	a.scoreRows = offsets(ir.Shape{keyBlock}, a.panel)
	a.scoreColumns = offsets(ir.Shape{groupQueries / a.panel, a.panel}, keyBlock*a.panel, 1)
	a.dkSums = a.reserve(keyBlock * a.width)
	a.dvSums = a.reserve(keyBlock * a.width)
	a.temp = a.reserve((a.size + 1) * a.panel)
	p.pool.needSpare(a.spare)
	p.add(a.batch*a.heads, a.run)
}

func (a *attentionBackward) run(w *worker, head int) {
	a.packQueries(w, head)
	a.foresee(w, head, min(keyBlock, a.keys), min(taskQueries, a.keys), a.k, a.v)
	a.foresee(w, head, 0, min(taskQueries, a.keys), a.dk, a.dv)
	a.foresee(w, head, 0, min(taskQueries, a.queries), a.dq)
	a.foresee(w, head+1, 0, min(taskQueries, a.queries), a.q, a.dy, a.y)
	a.foresee(w, head+1, 0, min(keyBlock, a.keys), a.k, a.v)
	dk := simd.Rows{Data: a.dkSums.of(w), Stride: a.width}
	dv := simd.Rows{Data: a.dvSums.of(w), Stride: a.width}
	for firstKey := 0; firstKey < a.keys; firstKey += keyBlock {
		keys := min(keyBlock, a.keys-firstKey)
		k, v := a.packKeys(w, head, firstKey, keys)
		clear(dk.Data)
		clear(dv.Data)
		for first := 0; first < a.queries; first += groupQueries {
			end := min(first+groupQueries, a.queries)
			a.differentiateScores(w, k, v, head, firstKey, first, end)
			a.addToKeys(w, dv, a.weights.of(w), a.dyRows.of(w), firstKey, first, end)
			a.addToKeys(w, dk, a.dScores.of(w), a.qRows.of(w), firstKey, first, end)
		}
		scaleBy(a.scale, a.rows(a.dk, head, firstKey), dk, a.temp.of(w), keys, a.size)
		simd.Copy(a.rows(a.dv, head, firstKey), dv, keys, a.size)
	}
	for query := 0; query < a.queries; query += a.panel {
		dq := a.panelAt(a.dqPanels.of(w), query)
		scaleBy(a.scale, dq, dq, a.temp.of(w), a.size, a.panel)
		simd.Transpose(a.rows(a.dq, head, query), dq, a.size, min(a.panel, a.queries-query))
	}
}

// packQueries packs q and dy both ways. The last row of q's panels is -lse, and that of dy's is -dy·y.
func (a *attentionBackward) packQueries(w *worker, head int) {
	for query := 0; query < a.queries; query += a.panel {
		q := a.panelAt(a.qPanels.of(w), query)
		a.packPanel(q, a.q, head, query)
		scaleBy(a.scale, q, q, a.temp.of(w), a.size, a.panel)
		for i := range min(a.panel, a.queries-query) {
			q.Data[a.size*a.panel+i] = -a.lse[head*a.queries+query+i]
		}

		dy := a.panelAt(a.dyPanels.of(w), query)
		y := a.panelAt(a.temp.of(w), 0)
		a.packPanel(dy, a.dy, head, query)
		a.packPanel(y, a.y, head, query)
		simd.Binary(ir.Mul, y, y, dy, 1, a.size*a.panel)
		delta := flat(dy.At(a.size, 0).Data)
		clear(delta.Data)
		simd.Binary(ir.Sub, delta, delta, y, a.size, a.panel)
	}
	clear(a.dqPanels.of(w))
	q := operand{data: a.rows(a.q, head, 0).Data, stride: a.heads * a.size}
	q.pack(a.qRows.of(w), a.strip, 0, 0, a.queries, 0, a.size)
	dy := operand{data: a.rows(a.dy, head, 0).Data, stride: a.heads * a.size}
	dy.pack(a.dyRows.of(w), a.strip, 0, 0, a.queries, 0, a.size)
}

// differentiateScores makes the weights of a group of queries and the gradient of their scores, and adds to dq.
func (a *attentionBackward) differentiateScores(w *worker, k, v []float32, head, firstKey, first, end int) {
	for query := first; query < end; query += a.panel {
		keys := a.visible(firstKey, query+a.panel)
		if keys == 0 {
			continue
		}
		rows := a.keyOffsets[:keys]
		weights := simd.Rows{Data: a.weights.of(w)[(query-first)*keyBlock:], Stride: a.panel}
		simd.Tile(weights, k, rows, a.features, a.panelAt(a.qPanels.of(w), query).Data, a.vectors, false, &w.ahead, nil)
		a.hide(w, weights.Data, head, query, firstKey, keys)
		simd.Unary(ir.Exp, weights, weights, 1, keys*a.panel)

		dScores := simd.Rows{Data: a.dScores.of(w)[(query-first)*keyBlock:], Stride: a.panel}
		simd.Tile(dScores, v, rows, a.features, a.panelAt(a.dyPanels.of(w), query).Data, a.vectors, false, &w.ahead, nil)
		simd.Binary(ir.Mul, dScores, dScores, weights, 1, keys*a.panel)
		simd.Tile(a.panelAt(a.dqPanels.of(w), query), k, a.features[:a.size], rows, dScores.Data, a.vectors, true, &w.ahead, nil)
	}
}

// addToKeys adds, to each key's row of sums, the rows of a group's queries times that key's factors.
func (a *attentionBackward) addToKeys(w *worker, sums simd.Rows, factors, rows []float32, firstKey, first, end int) {
	// Each panel sees the keys of the one before and perhaps more. Those take only the queries from there on.
	done := 0
	for query := first; query < end; query += a.panel {
		keys := a.visible(firstKey, query+a.panel)
		if keys == done {
			continue
		}
		for c := 0; c < a.width; c += a.strip {
			used := min(a.strip, a.width-c)
			simd.Tile(sums.At(done, c), factors, a.scoreRows[done:keys], a.scoreColumns[query-first:end-first],
				rows[c*a.queries+query*used:], used/simd.Lanes(), true, &w.ahead, nil)
		}
		done = keys
	}
}
