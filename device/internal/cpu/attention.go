package cpu

import (
	"math"

	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	compilers[ir.Attention] = (*program).attention
	compilers[ir.AttentionGrad] = (*program).attentionGrad
}

// Attention works on transposed scores: a row for each key of a block, and a lane for each query of
// a panel. A softmax then needs no sum across lanes, and the weights are already packed for the next matmul.
//
// Keys and values are packed with a last column of ones. It gives the forward pass the sum of the
// weights, and lets the backward pass subtract a number for each query, both within a matmul.
const (
	keyBlock = 128
	// taskQueries is the most queries in a task of the forward pass.
	taskQueries = 256
	// groupQueries is how many queries add to the gradients of the keys and values at once.
	groupQueries = 64
)

// attention is what the two passes share.
type attention struct {
	q, k, v, y, lse             []float32
	batch, queries, keys, heads int
	size                        int // of a head
	scale                       float32
	causal                      bool

	mask                     []float32
	maskItem, maskQuery      int // strides, which are 0 where the mask is broadcast
	vectors, panel           int // a panel's width, in vectors and in queries
	keyOffsets, features     []int32
	packedKeys, packedValues part
	packedMask               part
	// triangle says which queries of a panel see each key from the diagonal on. hidden is a row of -∞.
	triangle, hidden simd.Rows
	spare            int // floats of each worker's spare memory that parts take
}

// part is a stretch of each worker's spare memory.
type part struct{ offset, floats int }

func (p part) of(w *worker) []float32 { return w.spare[p.offset:][:p.floats] }

func (a *attention) reserve(floats int) part {
	p := part{a.spare, floats}
	a.spare += ceilDiv(floats, lineFloats) * lineFloats
	return p
}

// newAttention takes the mask, or nothing, in masks.
func (p *program) newAttention(s backend.Step, y, lse backend.Buffer, masks []backend.Buffer) *attention {
	a := &attention{
		q: p.floats(s.In[0]), k: p.floats(s.In[1]), v: p.floats(s.In[2]), y: p.floats(y), lse: p.floats(lse),
		batch: s.Shape[0], queries: s.Shape[1], keys: s.In[1].Shape[1], heads: s.Shape[2], size: s.Shape[3],
		scale: s.Scale, causal: s.Causal,
	}
	for _, mask := range masks {
		a.mask = p.floats(mask)
		if mask.Shape[0] > 1 {
			a.maskItem = mask.Shape[1] * a.keys
		}
		if mask.Shape[1] > 1 {
			a.maskQuery = a.keys
		}
	}
	a.vectors = min(2, len(simd.TileShapes()), ceilDiv(a.queries, simd.Lanes()))
	a.panel = a.vectors * simd.Lanes()
	a.keyOffsets = offsets(ir.Shape{keyBlock}, a.size+1)
	a.features = offsets(ir.Shape{a.size + 1}, 1)
	a.packedKeys = a.reserve(keyBlock * (a.size + 1))
	a.packedValues = a.reserve(keyBlock * (a.size + 1))
	a.packedMask = a.reserve(len(masks) * keyBlock * a.panel)
	a.triangle = upperTriangle(a.panel)
	a.hidden = constantRow(float32(math.Inf(-1)), a.panel)
	return a
}

// rows is one head of an array [B,T,H,D], from position t on. Heads are numbered through the whole batch.
func (a *attention) rows(data []float32, head, t int) simd.Rows {
	stride := a.heads * a.size
	item := len(data) / a.batch
	return simd.Rows{Data: data[head/a.heads*item+t*stride+head%a.heads*a.size:], Stride: stride}
}

// foresee has the matmuls fetch some rows of a head of each array. They lie too far apart for the hardware to.
func (a *attention) foresee(w *worker, head, first, end int, arrays ...[]float32) {
	if head == a.batch*a.heads || first == end {
		return
	}
	for _, data := range arrays {
		w.ahead.Add(a.rows(data, head, first), end-first, a.size)
	}
}

// visible is how many keys of the block that starts at firstKey the queries before end may see.
func (a *attention) visible(firstKey, end int) int {
	keys := a.keys
	if a.causal {
		keys += min(end, a.queries) - a.queries
	}
	return max(0, min(keyBlock, keys-firstKey))
}

// packKeys copies some keys and their values, each with a 1 after it.
func (a *attention) packKeys(w *worker, head, firstKey, count int) (k, v []float32) {
	k = a.packedKeys.of(w)
	v = a.packedValues.of(w)
	simd.Copy(simd.Rows{Data: k, Stride: a.size + 1}, a.rows(a.k, head, firstKey), count, a.size)
	simd.Copy(simd.Rows{Data: v, Stride: a.size + 1}, a.rows(a.v, head, firstKey), count, a.size)
	for _, offset := range a.keyOffsets[:count] {
		k[int(offset)+a.size] = 1
		v[int(offset)+a.size] = 1
	}
	return k, v
}

// panelAt is the panel that starts at some query, in an array of panels of size+1 rows.
func (a *attention) panelAt(panels []float32, query int) simd.Rows {
	return simd.Rows{Data: panels[query*(a.size+1):][:a.panel*(a.size+1)], Stride: a.panel}
}

// packPanel transposes a panel's rows of an array into dst. Lanes past the last query get zeros.
func (a *attention) packPanel(dst simd.Rows, data []float32, head, query int) {
	count := min(a.panel, a.queries-query)
	if count < a.panel {
		clear(dst.Data)
	}
	simd.Transpose(dst, a.rows(data, head, query), count, a.size)
}

// hide sets to -∞ the scores that a panel's queries may not see.
func (a *attention) hide(w *worker, scores []float32, head, query, firstKey, keys int) {
	keepWhere := func(allowed simd.Rows, from int) {
		rows := simd.Rows{Data: scores[from*a.panel:], Stride: a.panel}
		simd.Select(rows, allowed, rows, a.hidden, keys-from, a.panel)
	}
	// This is the last key that the panel's first query sees.
	diagonal := query + a.keys - a.queries - firstKey
	if from := max(0, diagonal+1); a.causal && from < keys {
		keepWhere(a.triangle.At(from-diagonal, 0), from)
	}
	if a.mask == nil {
		return
	}
	mask := a.mask[head/a.heads*a.maskItem+query*a.maskQuery+firstKey:]
	allowed := simd.Rows{Data: a.packedMask.of(w), Stride: a.panel}
	if a.maskQuery == 0 {
		simd.Spread(allowed, mask[:keys], a.panel)
	} else {
		// Lanes past the last query keep what they held, and their results are never read.
		simd.Transpose(allowed, simd.Rows{Data: mask, Stride: a.maskQuery}, min(a.panel, a.queries-query), keys)
	}
	keepWhere(allowed, 0)
}

// upperTriangle is a square matrix with ones on and above its diagonal.
func upperTriangle(side int) simd.Rows {
	m := simd.Rows{Data: newFloats(side * side), Stride: side}
	for i := range side {
		simd.Fill(m.At(i, i).Data[:side-i], 1)
	}
	return m
}

// flat is a slice as one row, or as any number of rows that are all the same.
func flat(data []float32) simd.Rows { return simd.Rows{Data: data} }

// scaleBy multiplies every element. temp must hold one row of cols.
func scaleBy(factor float32, dst, src simd.Rows, temp []float32, rows, cols int) {
	simd.Fill(temp[:cols], factor)
	simd.Binary(ir.Mul, dst, src, flat(temp), rows, cols)
}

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
