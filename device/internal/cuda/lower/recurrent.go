package lower

import (
	"slices"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	lowerings[ir.LSTM] = handWritten((*builder).lstm)
	lowerings[ir.LSTMGrad] = handWritten((*builder).lstmGrad)
	lowerings[ir.GRU] = handWritten((*builder).gru)
	lowerings[ir.GRUGrad] = handWritten((*builder).gruGrad)
}

var (
	lstmForward  = family{source: "lstm", variant: "forward", use: batchSteps}
	lstmBackward = family{source: "lstm", variant: "backward", use: batchSteps}
	gruForward   = family{source: "gru", variant: "forward", use: batchSteps}
	gruBackward  = family{source: "gru", variant: "backward", use: batchSteps}
)

// moment points into the time-major arrays of a recurrent op, at the step that it takes i-th.
type moment struct {
	backend.Step
	i int
}

func (m moment) now(sequence backend.Buffer) Argument {
	step, _ := m.Moment(sequence, m.i)
	return pointer(step)
}

func (m moment) before(sequence, start backend.Buffer) Argument {
	if step, ok := m.Moment(sequence, m.i-1); ok {
		return pointer(step)
	}
	return pointer(start)
}

// unlessFinal is a at every step but the one that the forward pass ends with.
func (m moment) unlessFinal(a, final Argument) Argument {
	if m.i == m.Shape[0]-1 {
		return final
	}
	return a
}

// relay says where each step leaves what the next one multiplies by w. That is its slice of
// sequence, unless w is bf16: then the kernel also stores a copy, in two places by turns.
func (b *builder) relay(sequence, w backend.Buffer) func(moment) (operand, copied Argument) {
	if w.DType != ir.BFloat16 {
		return func(m moment) (Argument, Argument) { return m.now(sequence), null }
	}
	copies := [2]backend.Buffer{b.scratch(w.DType, sequence.Shape[1:]...), b.scratch(w.DType, sequence.Shape[1:]...)}
	return func(m moment) (Argument, Argument) { return pointer(copies[m.i%2]), pointer(copies[m.i%2]) }
}

// recur launches a kernel of kernels/recurrence.cuh for each of the moments. The first
// multiplies start by w, and each of the others what the one before left in sequence.
func (b *builder) recur(t task, moments []moment, start Argument, sequence, w backend.Buffer, rest func(moment) []Argument) []Launch {
	step, relay := b.choose(t, w.DType), b.relay(sequence, w)
	var launches []Launch
	for _, m := range moments {
		left, copied := relay(m)
		launches = append(launches, step.launch([]Argument{start, pointer(w), integer(t.size.m), integer(w.Shape[1]), copied}, rest(m)))
		start = left
	}
	return launches
}

func momentsOf(s backend.Step) []moment {
	moments := make([]moment, s.Shape[0])
	for i := range moments {
		moments[i] = moment{s, i}
	}
	return moments
}

func (b *builder) forward(f family, s backend.Step, w, h0 backend.Buffer, rest func(moment) []Argument) []Launch {
	size := extent{s.Shape[1], 4 * w.Shape[1], w.Shape[1], 1}
	return b.recur(task{family: f, size: size}, momentsOf(s), pointer(h0), s.Out[0], w, rest)
}

func (b *builder) backward(f family, s backend.Step, w, gradients backend.Buffer, rest func(moment) []Argument) []Launch {
	size, moments := extent{s.Shape[1], w.Shape[1], w.Shape[0], 1}, momentsOf(s)
	slices.Reverse(moments)
	return b.recur(task{family: f, size: size}, moments, null, gradients, w, rest)
}

func (b *builder) lstm(s backend.Step) []Launch {
	z, w, h0, c0 := s.In[0], s.In[1], s.In[2], s.In[3]
	h, cLast, c, gates := s.Out[0], s.Out[1], s.Out[2], s.Out[3]
	return b.forward(lstmForward, s, w, h0, func(m moment) []Argument {
		return []Argument{m.now(z), m.before(c, c0), m.now(h), m.now(c), m.now(gates), m.unlessFinal(null, pointer(cLast))}
	})
}

func (b *builder) lstmGrad(s backend.Step) []Launch {
	dh, dcLast, w, c0, c, gates := s.In[0], s.In[1], s.In[2], s.In[3], s.In[4], s.In[5]
	dz, dc := s.Out[0], pointer(s.Out[1]) // which carries the cell's gradient from step to step
	return b.backward(lstmBackward, s, w, dz, func(m moment) []Argument {
		return []Argument{m.now(dh), m.unlessFinal(dc, pointer(dcLast)), m.before(c, c0), m.now(c), m.now(gates), m.now(dz), dc}
	})
}

func (b *builder) gru(s backend.Step) []Launch {
	z, w, bias, h0 := s.In[0], s.In[1], s.In[2], s.In[3]
	return b.forward(gruForward, s, w, h0, func(m moment) []Argument {
		return []Argument{m.now(z), pointer(bias), m.before(s.Out[0], h0), m.now(s.Out[0]), m.now(s.Out[1])}
	})
}

func (b *builder) gruGrad(s backend.Step) []Launch {
	dh, w, h0, h, gates := s.In[0], s.In[1], s.In[2], s.In[3], s.In[4]
	dz, dq, kept := s.Out[0], s.Out[1], pointer(s.Out[2])
	return b.backward(gruBackward, s, w, dq, func(m moment) []Argument {
		return []Argument{m.now(dh), m.unlessFinal(kept, null), m.before(h, h0), m.now(gates), m.now(dz), m.now(dq), kept}
	})
}
