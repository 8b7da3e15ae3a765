package cpu

import (
	"cmp"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() { compilers[ir.TopK] = (*program).topK }

func (p *program) topK(s backend.Step) {
	x := p.floats(s.In[0])
	out := p.ints(s.Out[0])
	cols, k := s.In[0].Shape[1], s.Shape[1]
	p.addRange(s.Shape[0], 4*cols, func(_ *worker, from, to int) {
		for r := from; r < to; r++ {
			ranking{x[r*cols:][:cols], out[r*k:][:k]}.fill()
		}
	})
}

// A ranking keeps the indices of a row's largest elements in a heap, with the least of them on top.
type ranking struct {
	row  []float32
	heap []int32
}

// fill ranks the whole row, and leaves the indices sorted.
func (r ranking) fill() {
	k := len(r.heap)
	for i := k - 1; i >= 0; i-- {
		r.heap[i] = int32(i)
		r.sink(i)
	}
	least := r.row[r.heap[0]]
	for i := k; i < len(r.row); i++ {
		if r.row[i] <= least || !r.outranks(int32(i), r.heap[0]) {
			continue
		}
		r.heap[0] = int32(i)
		r.sink(0)
		least = r.row[r.heap[0]]
	}
	for last := k - 1; last > 0; last-- {
		r.heap[0], r.heap[last] = r.heap[last], r.heap[0]
		r.heap = r.heap[:last]
		r.sink(0)
	}
}

func (r ranking) outranks(a, b int32) bool {
	order := cmp.Compare(-r.row[a], -r.row[b]) // which puts NaN first
	return order < 0 || order == 0 && a < b
}

// sink moves an entry down until it outranks neither of its children.
func (r ranking) sink(i int) {
	for child := 2*i + 1; child < len(r.heap); child = 2*i + 1 {
		if child+1 < len(r.heap) && r.outranks(r.heap[child], r.heap[child+1]) {
			child++
		}
		if !r.outranks(r.heap[i], r.heap[child]) {
			return
		}
		r.heap[i], r.heap[child] = r.heap[child], r.heap[i]
		i = child
	}
}
