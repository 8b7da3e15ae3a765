package reference

import (
	"math"

	"github.com/origo/origo/internal/ir"
)

func init() {
	ops[ir.LSTM] = lstm
	ops[ir.LSTMGrad] = lstmGrad
	ops[ir.GRU] = gru
	ops[ir.GRUGrad] = gruGrad
}

// cell is unit j of item b at time t. A recurrence comes from time t - stride.
type cell struct{ t, b, j, stride, hidden int }

// eachCell visits the cells of states [T,B,H] in the order of the recurrence, or backwards.
func eachCell(op ir.Op, states ir.Shape, backwards bool, visit func(cell)) {
	each(states, func(index []int) {
		c := cell{index[0], index[1], index[2], 1, states[2]}
		if op.Reverse {
			c.stride = -1
		}
		if op.Reverse != backwards {
			c.t = states[0] - 1 - c.t
		}
		visit(c)
	})
}

// of is the cell's element of one of the arrays that lie side by side in a.
func (c cell) of(a array, which int) *float64 { return a.at(c.t, c.b, which*c.hidden+c.j) }

// before is unit j's state one step earlier.
func (c cell) before(states, first array, j int) float64 {
	if t := c.t - c.stride; t >= 0 && t < states.shape[0] {
		return *states.at(t, c.b, j)
	}
	return *first.at(c.b, j)
}

// recurrent is the earlier state's share of a gate.
func (c cell) recurrent(h, h0, w array, gate int) (total float64) {
	for k := range c.hidden {
		total += c.before(h, h0, k) * *w.at(gate*c.hidden+c.j, k)
	}
	return total
}

// fromAfter is the gradient that the next step's matmul sends back.
func (c cell) fromAfter(d, w array) (total float64) {
	for k, t := 0, c.t+c.stride; t >= 0 && t < d.shape[0] && k < w.shape[0]; k++ {
		total += *d.at(t, c.b, k) * *w.at(k, c.j)
	}
	return total
}

func (c cell) set(a array, values ...float64) {
	for which, v := range values {
		*c.of(a, which) = v
	}
}

func lstm(op ir.Op, in, out []array) {
	z, w, h0, c0 := in[0], in[1], in[2], in[3]
	h, last, cells, gates := out[0], out[1], out[2], out[3]
	eachCell(op, h.shape, false, func(c cell) {
		sum := func(gate int) float64 { return *c.of(z, gate) + c.recurrent(h, h0, w, gate) }
		i, f, g, o := sigmoid(sum(0)), sigmoid(sum(1)), math.Tanh(sum(2)), sigmoid(sum(3))
		state := f*c.before(cells, c0, c.j) + i*g
		c.set(gates, i, f, g, o)
		*c.of(cells, 0), *last.at(c.b, c.j), *c.of(h, 0) = state, state, o*math.Tanh(state)
	})
}

func lstmGrad(op ir.Op, in, out []array) {
	w, c0, cells, gates := in[2], in[3], in[4], in[5]
	dz, carried := out[0], out[1]
	copy(carried.data, in[1].data)
	eachCell(op, cells.shape, true, func(c cell) {
		i, f, g, o := *c.of(gates, 0), *c.of(gates, 1), *c.of(gates, 2), *c.of(gates, 3)
		dh, squashed := *c.of(in[0], 0)+c.fromAfter(dz, w), math.Tanh(*c.of(cells, 0))
		dc := *carried.at(c.b, c.j) + dh*o*(1-squashed*squashed)
		c.set(dz, dc*g*i*(1-i), dc*c.before(cells, c0, c.j)*f*(1-f), dc*i*(1-g*g), dh*squashed*o*(1-o))
		*carried.at(c.b, c.j) = dc * f
	})
}

func gru(op ir.Op, in, out []array) {
	z, w, bias, h0, h := in[0], in[1], in[2], in[3], out[0]
	eachCell(op, h.shape, false, func(c cell) {
		q := func(gate int) float64 { return c.recurrent(h, h0, w, gate) + bias.data[gate*c.hidden+c.j] }
		r, u := sigmoid(*c.of(z, 0)+q(0)), sigmoid(*c.of(z, 1)+q(1))
		n := math.Tanh(*c.of(z, 2) + r*q(2))
		c.set(out[1], r, u, n, q(2))
		c.set(h, (1-u)*n+u*c.before(h, h0, c.j))
	})
}

func gruGrad(op ir.Op, in, out []array) {
	w, h0, h, gates := in[1], in[2], in[3], in[4]
	dz, dq, kept := out[0], out[1], out[2]
	eachCell(op, h.shape, true, func(c cell) {
		r, u, n, q := *c.of(gates, 0), *c.of(gates, 1), *c.of(gates, 2), *c.of(gates, 3)
		dh := *c.of(in[0], 0) + c.fromAfter(dq, w) + *kept.at(c.b, c.j)
		dn := dh * (1 - u) * (1 - n*n)
		dr, du := dn*q*r*(1-r), dh*(c.before(h, h0, c.j)-n)*u*(1-u)
		c.set(dz, dr, du, dn)
		c.set(dq, dr, du, dn*r)
		*kept.at(c.b, c.j) = dh * u
	})
}
