package layers

import (
	"fmt"
	"math"
	"slices"

	"github.com/origo/origo/engine"
)

// sweep is one direction of one recurrent layer, and holds what its cells share.
type sweep struct {
	RecurrentOptions
	g            *engine.Graph
	name, suffix string
	hidden       int
	filter       []int // the height and width, if matmuls are convolutions
	steps        int
	reverse      bool
	start        State
	live         engine.Value // [T,B,1]: 1 within a sequence's length, if there are lengths
}

func (s sweep) ragged() bool { return s.Lengths != engine.Value{} }

// fusable reports whether the cell is just the one that the engine has an op for.
func (s sweep) fusable() bool {
	return !s.Peepholes && !s.LayerNorm && s.Transition == 0 && s.filter == nil
}

// overTime compares each step's number with a number for each sequence, in a
// shape that broadcasts over the outputs.
func (s sweep) overTime(compare func(step, other engine.Value) engine.Value, other engine.Value) engine.Value {
	return compare(s.g.Iota(s.steps).Reshape(-1, 1), other).Reshape(append([]int{s.steps, -1}, slices.Repeat([]int{1}, 1+len(s.filter))...)...)
}

func (s sweep) qualified(role string) string { return s.name + "." + role + s.suffix }

func (s sweep) param(role string, shape ...int) engine.Value {
	bound := 1 / math.Sqrt(float64(s.hidden))
	for _, side := range s.filter {
		bound /= math.Sqrt(float64(side))
	}
	return s.g.Param(s.qualified(role), engine.Uniform(-bound, bound), shape...)
}

func (s sweep) weight(role string, gates, inputs int) engine.Value {
	return s.param("weight_"+role, append([]int{gates * s.hidden, inputs}, s.filter...)...)
}

func (s sweep) bias(role string, gates int) engine.Value {
	return s.param("bias_"+role, gates*s.hidden)
}

// project gives the share that x, of any number of steps, has in some gates.
func (s sweep) project(x engine.Value, role string, gates int) engine.Value {
	weight := s.weight(role, gates, x.Dim(-1))
	if s.filter == nil {
		return s.normalised(linear(x, weight), role)
	}
	y := x.Reshape(-1, x.Dim(-3), x.Dim(-2), x.Dim(-1)).Conv(weight, engine.ConvOptions{Pad: s.filter[0] / 2})
	return s.normalised(y.Reshape(withLast(x, gates*s.hidden)...), role)
}

func (s sweep) normalised(x engine.Value, role string) engine.Value {
	if !s.LayerNorm {
		return x
	}
	return LayerNorm(x, s.qualified("norm_"+role))
}

// recurrent is the share that a state has in the next step's gates.
func (s sweep) recurrent(h engine.Value, gates int) engine.Value {
	for i := range s.Transition {
		role := fmt.Sprint("transition", i+1)
		h = h.Add(s.project(h, role, 1).Add(s.bias(role, 1)).Tanh())
	}
	return s.project(h, "hh", gates)
}

// input is the input's share of some gates, with both biases: one large matmul, for all steps at once.
func (s sweep) input(x engine.Value, gates int) engine.Value {
	return s.project(x, "ih", gates).Add(s.bias("ih", gates).Add(s.bias("hh", gates)))
}

// gate is one of those that lie side by side in z.
func (s sweep) gate(z engine.Value, i int) engine.Value {
	return z.Slice(-1, i*s.hidden, (i+1)*s.hidden)
}

// at is one step of a sequence.
func at(sequence engine.Value, t int) engine.Value {
	shape := sequence.Shape()
	return sequence.Slice(0, t, t+1).Reshape(shape[min(1, len(shape)):]...)
}

// time is the step that the sweep takes i-th.
func (s sweep) time(i int) int {
	if s.reverse {
		return s.steps - 1 - i
	}
	return i
}

// unroll applies step to each moment of z in turn.
func (s sweep) unroll(z engine.Value, step func(z engine.Value, before State) State) (engine.Value, State) {
	state := s.start
	outputs := make([]engine.Value, s.steps)
	for i := range outputs {
		t := s.time(i)
		next := step(at(z, t), state)
		if s.ragged() {
			live := at(s.live, t)
			next.H = engine.Select(live, next.H, state.H)
			if next.C != (engine.Value{}) {
				next.C = engine.Select(live, next.C, state.C)
			}
		}
		state, outputs[t] = next, next.H
	}
	return engine.Concat(0, outputs...).Reshape(withLast(z, s.hidden)...), state
}

// mix interpolates. It is exactly a where share is 1, and b where it is 0.
func mix(share, a, b engine.Value) engine.Value {
	return a.Mul(share).Add(b.Mul(share.Scale(-1).Shift(1)))
}

// pinned is z with some gates forced open (1) or shut (-1) past each sequence's
// length. That holds the state there, so the fused kernels need know no lengths.
func (s sweep) pinned(z engine.Value, directions ...float64) engine.Value {
	if !s.ragged() {
		return z
	}
	const saturating = 1e6
	var pins []engine.Value
	for _, direction := range directions {
		pins = append(pins, s.g.Const(direction*saturating).Broadcast(s.hidden))
	}
	return z.Add(s.live.Equal(s.g.Const(0)).Mul(engine.Concat(0, pins...)))
}
