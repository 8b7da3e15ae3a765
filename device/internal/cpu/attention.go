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
