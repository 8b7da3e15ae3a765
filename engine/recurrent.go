package engine

import (
	"errors"
	"slices"

	"github.com/origo/origo/internal/compile"
	"github.com/origo/origo/internal/ir"
)

func init() {
	operations["LSTM"] = operation{
		replay: func(r replaying) Value {
			h, _ := LSTM(r.arg(0), r.arg(1), r.arg(2), r.arg(3), len(r.Ints) > 0)
			return h
		},
		follow: followRecurrence(2, 3),
	}
	operations["GRU"] = operation{
		replay: func(r replaying) Value { return GRU(r.arg(0), r.arg(1), r.arg(2), r.arg(3), len(r.Ints) > 0) },
		follow: followRecurrence(3),
	}
	operations["LastCell"] = operation{
		replay: func(r replaying) Value {
			if !r.arg(0).valid() {
				return Value{}
			}
			return r.arg(0).lastCell
		},
		follow: func(a argumentAxis) (int, stride) { return 0, soundIf(a.axis == 1, lost) },
	}
}

// LSTM runs the recurrence of a long short-term memory over T steps, from the
// last to the first if reverse is set. z [T,B,4H] is the input's share of the
// gates, with the bias, in PyTorch's order i, f, g, o; w [4H,H] is the recurrent
// weight; h0 and c0 [B,H] are the state before. It returns every hidden state
// [T,B,H] and the final cell state [B,H].
func LSTM(z, w, h0, c0 Value, reverse bool) (h, c Value) {
	// Grad reaches c before h, so c leaves its gradient here for h to use.
	cellGradients := map[int]Value{} // by backward pass
	var last compile.Value
	args := []Value{z, w, h0, c0}
	h = apply(recurrentCall("LSTM", reverse), args, func(g *Graph) (*node, error) {
		if err := needFloats(args, 3, 2, 2, 2); err != nil {
			return nil, err
		}
		r, ok := newRecurrence(z, w, h0, 4, reverse)
		if !ok || !slices.Equal(c0.shape(), h0.shape()) {
			return nil, errors.New("the shapes must be [T,B,4H], [4H,H], [B,H] and [B,H]")
		}
		forward := r.add(ir.LSTM, []compile.Value{z.value, w.value, h0.value, c0.value}, r.states(1), r.state(), r.states(1), r.states(4))
		last = forward[1]

		return &node{value: forward[0], backward: func(dh Value) []Value {
			dc, ok := cellGradients[g.passes]
			if !ok {
				dc = g.Const(0).Broadcast(c0.shape()...)
			}
			backward := r.add(ir.LSTMGrad, []compile.Value{dh.value, dc.value, w.value, c0.value, forward[2], forward[3]}, r.states(4), r.state())
			dz := g.adopt(backward[0], dh, dc, h)
			dw, dh0 := r.throughMatMul(dz, h)
			return []Value{dz, dw, dh0, g.adopt(backward[1], dh, dc, h)}
		}}, nil
	})
	h.lastCell = apply(call{Op: "LastCell"}, []Value{h}, func(g *Graph) (*node, error) {
		return &node{value: last, backward: func(dy Value) []Value {
			cellGradients[g.passes] = dy
			return []Value{g.Const(0).Broadcast(h.shape()...)}
		}}, nil
	})
	return h, h.lastCell
}

// GRU runs the recurrence of a gated recurrent unit over T steps, from the last
// to the first if reverse is set. z [T,B,3H] is the input's share of the gates,
// with its bias, in PyTorch's order r, z, n; w [3H,H] and bias [3H] are the
// recurrent ones; h0 [B,H] is the state before. It returns every state [T,B,H].
func GRU(z, w, bias, h0 Value, reverse bool) (h Value) {
	args := []Value{z, w, bias, h0}
	return apply(recurrentCall("GRU", reverse), args, func(g *Graph) (*node, error) {
		if err := needFloats(args, 3, 2, 1, 2); err != nil {
			return nil, err
		}
		r, ok := newRecurrence(z, w, h0, 3, reverse)
		if !ok || bias.Dim(0) != w.Dim(0) {
			return nil, errors.New("the shapes must be [T,B,3H], [3H,H], [3H] and [B,H]")
		}
		forward := r.add(ir.GRU, []compile.Value{z.value, w.value, bias.value, h0.value}, r.states(1), r.states(4))

		return &node{value: forward[0], backward: func(dh Value) []Value {
			backward := r.add(ir.GRUGrad, []compile.Value{dh.value, w.value, h0.value, forward[0], forward[1]}, r.states(3), r.states(3), r.state())
			dq := g.adopt(backward[1], dh, h)
			dw, dh0 := r.throughMatMul(dq, h)
			return []Value{g.adopt(backward[0], dh, h), dw, dq.Sum(0, 1), dh0.Add(g.adopt(backward[2], dh, h))}
		}}, nil
	})
}

// followRecurrence is for an op whose first argument is a sequence, and some others are states.
func followRecurrence(states ...int) func(argumentAxis) (int, stride) {
	return func(a argumentAxis) (int, stride) {
		return 1, soundIf(a.place == 0 && a.axis == 1 || slices.Contains(states, a.place) && a.axis == 0, lost)
	}
}

func recurrentCall(op string, reverse bool) call {
	if reverse {
		return call{Op: op, Ints: []int{1}}
	}
	return call{Op: op}
}

// recurrence is what the recurrent ops share: a matmul of each state with w.
type recurrence struct {
	w, h0                Value
	steps, batch, hidden int
	reverse              bool
}

// newRecurrence also reports whether the shapes fit a cell of so many gates.
func newRecurrence(z, w, h0 Value, gates int, reverse bool) (recurrence, bool) {
	r := recurrence{w, h0, z.Dim(0), z.Dim(1), w.Dim(1), reverse}
	return r, z.Dim(2) == gates*r.hidden && w.Dim(0) == gates*r.hidden && slices.Equal(h0.shape(), r.state().Shape)
}

func (r recurrence) state() ir.Type { return ir.Type{Shape: ir.Shape{r.batch, r.hidden}} }

// states holds some numbers for each unit, item and step.
func (r recurrence) states(each int) ir.Type {
	return ir.Type{Shape: ir.Shape{r.steps, r.batch, each * r.hidden}}
}

func (r recurrence) add(kind ir.Kind, inputs []compile.Value, results ...ir.Type) []compile.Value {
	g := r.w.graph
	return g.ops.Add(ir.Op{Kind: kind, Shape: results[0].Shape, Reverse: r.reverse}, g.lane, inputs, results...)
}

// throughMatMul gives the gradients of w and h0 from that of every step's
// matmul. The first is one large matmul, outside the loop.
func (r recurrence) throughMatMul(d, h Value) (dw, dh0 Value) {
	first, before := 0, r.h0.Reshape(1, r.batch, r.hidden)
	switch {
	case r.steps == 1:
	case r.reverse:
		first = r.steps - 1
		before = Concat(0, h.Slice(0, 1, r.steps), before)
	default:
		before = Concat(0, before, h.Slice(0, 0, r.steps-1))
	}
	return d.Reshape(-1, r.w.Dim(0)).T().MatMul(before.Reshape(-1, r.hidden)),
		d.Slice(0, first, first+1).Reshape(r.batch, -1).MatMul(r.w)
}
