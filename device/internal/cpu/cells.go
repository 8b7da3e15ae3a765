package cpu

import (
	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	compilers[ir.LSTM] = (*program).lstm
	compilers[ir.LSTMGrad] = (*program).lstmGrad
	compilers[ir.GRU] = (*program).gru
	compilers[ir.GRUGrad] = (*program).gruGrad
}

var ones = constantRow(1, taskUnits)

// activate sets dst to op(a + b). It uses u.
func (c cells) activate(op ir.Opcode, dst, a, b simd.Rows) {
	c.binary(ir.Add, c.u, a, b)
	c.unary(op, dst, c.u)
}

// through sets dz to dy times factor times the slope of op where its result is y. It uses v.
func (c cells) through(op ir.Opcode, dz, dy, factor, y simd.Rows) {
	c.binary(ir.Mul, c.v, y, y)
	if op == ir.Tanh {
		y = ones
	}
	c.binary(ir.Sub, c.v, y, c.v)
	c.binary(ir.Mul, c.v, c.v, factor)
	c.binary(ir.Mul, dz, c.v, dy)
}

func (p *program) lstm(s backend.Step) {
	r := p.newRecurrence(s.In[1], s.Shape[1], true)
	h := p.floats(s.In[2])
	cell := p.floats(s.In[3])
	for step := range s.Shape[0] {
		now := func(b backend.Buffer) []float32 { return p.moment(s, b, step, nil) }
		z := now(s.In[0])
		gates := now(s.Out[3])
		before := cell
		hNow := now(s.Out[0])
		cellNow := now(s.Out[2])
		r.addStep(h, [][]float32{z, gates, hNow, cellNow}, func(c cells) {
			in := c.parts(z, 4)
			out := c.parts(gates, 4)
			for gate, op := range [...]ir.Opcode{ir.Sigmoid, ir.Sigmoid, ir.Tanh, ir.Sigmoid} {
				c.activate(op, out[gate], c.sum(gate), in[gate])
			}
			i := out[0]
			f := out[1]
			g := out[2]
			o := out[3]
			c.binary(ir.Mul, c.u, f, c.of(before))
			c.binary(ir.Mul, c.v, i, g)
			c.binary(ir.Add, c.of(cellNow), c.u, c.v)
			c.unary(ir.Tanh, c.u, c.of(cellNow))
			c.binary(ir.Mul, c.of(hNow), o, c.u)
		})
		h, cell = hNow, cellNow
	}
	p.addCopy(p.floats(s.Out[1]), cell)
}

func (p *program) lstmGrad(s backend.Step) {
	// dc0 carries the cell's gradient back through time.
	r := p.newRecurrence(s.In[2], s.Shape[1], false)
	carried := p.floats(s.Out[1])
	p.addCopy(carried, p.floats(s.In[1]))
	for step := s.Shape[0] - 1; step >= 0; step-- {
		now := func(b backend.Buffer) []float32 { return p.moment(s, b, step, nil) }
		outside := now(s.In[0])
		cell := now(s.In[4])
		gates := now(s.In[5])
		dz := now(s.Out[0])
		before := p.moment(s, s.In[4], step-1, p.floats(s.In[3]))
		r.addStep(p.moment(s, s.Out[0], step+1, nil), [][]float32{outside, gates, before, dz}, func(c cells) {
			in := c.parts(gates, 4)
			out := c.parts(dz, 4)
			i := in[0]
			f := in[1]
			g := in[2]
			o := in[3]
			dh := c.sum(0)
			dc := c.of(carried)
			c.binary(ir.Add, dh, dh, c.of(outside))
			c.unary(ir.Tanh, c.u, c.of(cell))
			c.through(ir.Sigmoid, out[3], dh, c.u, o)
			c.through(ir.Tanh, c.u, dh, o, c.u)
			c.binary(ir.Add, dc, dc, c.u)
			c.through(ir.Sigmoid, out[0], dc, g, i)
			c.through(ir.Sigmoid, out[1], dc, c.of(before), f)
			c.through(ir.Tanh, out[2], dc, i, g)
			c.binary(ir.Mul, dc, dc, f)
		})
	}
}

func (p *program) gru(s backend.Step) {
	r := p.newRecurrence(s.In[1], s.Shape[1], true)
	bias := simd.Rows{Data: p.floats(s.In[2])}
	hidden := s.Shape[2]
	for step := range s.Shape[0] {
		now := func(b backend.Buffer) []float32 { return p.moment(s, b, step, nil) }
		z := now(s.In[0])
		h := now(s.Out[0])
		gates := now(s.Out[1])
		before := p.moment(s, s.Out[0], step-1, p.floats(s.In[3]))
		r.addStep(before, [][]float32{z, gates, h}, func(c cells) {
			in := c.parts(z, 3)
			out := c.parts(gates, 4)
			reset := out[0]
			keep := out[1]
			n := out[2]
			q := out[3]
			for gate, dst := range [...]simd.Rows{c.sum(0), c.sum(1), q} {
				c.binary(ir.Add, dst, c.sum(gate), bias.At(0, gate*hidden+c.first))
			}
			c.activate(ir.Sigmoid, reset, c.sum(0), in[0])
			c.activate(ir.Sigmoid, keep, c.sum(1), in[1])
			c.binary(ir.Mul, c.v, reset, q)
			c.activate(ir.Tanh, n, c.v, in[2])
			c.binary(ir.Sub, c.u, ones, keep)
			c.binary(ir.Mul, c.u, c.u, n)
			c.binary(ir.Mul, c.v, keep, c.of(before))
			c.binary(ir.Add, c.of(h), c.u, c.v)
		})
	}
}

func (p *program) gruGrad(s backend.Step) {
	r := p.newRecurrence(s.In[1], s.Shape[1], false)
	carried := p.floats(s.Out[2])
	p.add(1, func(*worker, int) { clear(carried) })
	for step := s.Shape[0] - 1; step >= 0; step-- {
		now := func(b backend.Buffer) []float32 { return p.moment(s, b, step, nil) }
		outside := now(s.In[0])
		gates := now(s.In[4])
		dz := now(s.Out[0])
		dq := now(s.Out[1])
		before := p.moment(s, s.In[3], step-1, p.floats(s.In[2]))
		r.addStep(p.moment(s, s.Out[1], step+1, nil), [][]float32{outside, gates, before, dz, dq}, func(c cells) {
			in := c.parts(gates, 4)
			out := c.parts(dz, 3)
			recurrent := c.parts(dq, 3)
			reset := in[0]
			keep := in[1]
			n := in[2]
			q := in[3]
			dh := c.sum(0)
			c.binary(ir.Add, dh, dh, c.of(outside))
			c.binary(ir.Add, dh, dh, c.of(carried))
			c.binary(ir.Mul, c.of(carried), dh, keep)
			c.binary(ir.Sub, c.u, ones, keep)
			c.through(ir.Tanh, out[2], dh, c.u, n)
			c.binary(ir.Sub, c.u, c.of(before), n)
			c.through(ir.Sigmoid, out[1], dh, c.u, keep)
			c.through(ir.Sigmoid, out[0], out[2], q, reset)
			simd.Copy(recurrent[0], out[0], c.rows, c.units)
			simd.Copy(recurrent[1], out[1], c.rows, c.units)
			c.binary(ir.Mul, recurrent[2], out[2], reset)
		})
	}
}
