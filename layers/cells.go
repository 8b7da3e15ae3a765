package layers

import "github.com/origo/origo/engine"

func (s sweep) elman(x engine.Value) (engine.Value, State) {
	return s.unroll(s.input(x, 1), func(z engine.Value, before State) State {
		return State{H: z.Add(s.recurrent(before.H, 1)).Tanh()}
	})
}

func (s sweep) jordan(x engine.Value, output func(engine.Value) engine.Value) (engine.Value, State) {
	if s.Before == nil {
		s.start.C = s.g.Const(0)
	}
	return s.unroll(s.input(x, 1), func(z engine.Value, before State) State {
		context := before.C.Scale(0.5).Add(output(before.H))
		return State{z.Add(s.recurrent(context, 1)).Tanh(), context}
	})
}

func (s sweep) gru(x engine.Value) (engine.Value, State) {
	z := s.project(x, "ih", 3).Add(s.bias("ih", 3))
	bias := s.bias("hh", 3)
	if s.fusable() {
		h := engine.GRU(s.pinned(z, 0, 1, 0), s.weight("hh", 3, s.hidden), bias, s.start.H, s.reverse)
		return h, State{H: at(h, s.time(s.steps-1))}
	}
	return s.unroll(z, func(z engine.Value, before State) State {
		q := s.recurrent(before.H, 3).Add(bias)
		reset := s.gate(z, 0).Add(s.gate(q, 0)).Sigmoid()
		keep := s.gate(z, 1).Add(s.gate(q, 1)).Sigmoid()
		return State{H: mix(keep, before.H, s.gate(z, 2).Add(reset.Mul(s.gate(q, 2))).Tanh())}
	})
}

func (s sweep) lstm(x engine.Value) (engine.Value, State) {
	z := s.input(x, 4)
	// Pinned gates hold c but make h zero, so a given h would not survive the padding that a reverse sweep starts in.
	if s.fusable() && (!s.ragged() || !s.reverse || s.Before == nil) {
		h, c := engine.LSTM(s.pinned(z, -1, 1, 0, -1), s.weight("hh", 4, s.hidden), s.start.H, s.start.C, s.reverse)
		return h, State{s.finalOutput(h), c}
	}
	return s.unroll(z, func(z engine.Value, before State) State {
		z = z.Add(s.recurrent(before.H, 4))
		gate := func(i int, role string, c engine.Value) engine.Value {
			if s.Peepholes {
				return s.gate(z, i).Add(c.Mul(s.param("weight_c"+role, s.hidden))).Sigmoid()
			}
			return s.gate(z, i).Sigmoid()
		}
		c := gate(1, "f", before.C).Mul(before.C).Add(gate(0, "i", before.C).Mul(s.gate(z, 2).Tanh()))
		return State{gate(3, "o", c).Mul(s.normalised(c, "c").Tanh()), c}
	})
}

// finalOutput is the hidden state with which each sequence ends, from outputs that are zero past its length.
func (s sweep) finalOutput(h engine.Value) engine.Value {
	if !s.ragged() || s.reverse {
		return at(h, s.time(s.steps-1))
	}
	last := h.Mul(s.overTime(engine.Value.Equal, s.Lengths.Shift(-1))).Sum(0)
	return engine.Select(at(s.live, 0), last, s.start.H)
}
