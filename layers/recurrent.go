package layers

import (
	"fmt"
	"slices"

	"github.com/origo/origo/engine"
)

// State is what one direction of a recurrent layer carries from step to step:
// the hidden state [B,hidden] and, in an LSTM, the cell state, or in a Jordan net the context.
type State struct{ H, C engine.Value }

// RecurrentOptions adjust a recurrent layer.
type RecurrentOptions struct {
	// Layers is the depth of the stack; 0 means 1.
	Layers int
	// Dropout is the rate between layers.
	Dropout float64
	// Bidirectional gives each layer a twin that runs backwards in time, and puts
	// their outputs side by side.
	Bidirectional bool
	// Lengths [B], if set, are those of the sequences. Past its length a sequence's
	// outputs are zero, and its state stays as it is.
	Lengths engine.Value
	// Before is the state before the first step, for each layer and within that for
	// each direction; nil means zeros.
	Before []State

	// The options below have no fused kernel, so the steps are unrolled in the graph.

	// Peepholes let an LSTM's gates see the cell state.
	Peepholes bool
	// LayerNorm normalises the input's and the state's shares of the gates, and an
	// LSTM's cell state on its way out.
	LayerNorm bool
	// Transition is the number of residual tanh layers between a state and the next step's gates.
	Transition int
}

// LSTM runs a stack of long short-term memories over x [T,B,I]. It returns the
// top layer's outputs [T,B,hidden], and the final states in the order of
// opts.Before. The parameters are name.weight_ih_l0, weight_hh_l0, bias_ih_l0,
// bias_hh_l0 and so on, followed by _reverse for the backward direction.
func LSTM(x engine.Value, name string, hidden int, opts RecurrentOptions) (engine.Value, []State) {
	return sweep{RecurrentOptions: opts, name: name, hidden: hidden}.stack("LSTM", x, sweep.lstm)
}

// GRU is [LSTM] with gated recurrent units.
func GRU(x engine.Value, name string, hidden int, opts RecurrentOptions) (engine.Value, []State) {
	return sweep{RecurrentOptions: opts, name: name, hidden: hidden}.stack("GRU", x, sweep.gru)
}

// Elman is [LSTM] with plain tanh units that read their own last state.
func Elman(x engine.Value, name string, hidden int, opts RecurrentOptions) (engine.Value, []State) {
	return sweep{RecurrentOptions: opts, name: name, hidden: hidden}.stack("Elman", x, sweep.elman)
}

// Jordan is [Elman] with units that read the network's past outputs instead, which
// output makes from a hidden state [B,hidden]. They come through context units,
// State.C, which halve at each step and gain the last output. It has one layer and
// one direction.
func Jordan(x engine.Value, name string, hidden int, output func(h engine.Value) engine.Value, opts RecurrentOptions) (engine.Value, []State) {
	if opts.Layers > 1 || opts.Bidirectional || opts.Transition > 0 {
		x = x.Graph().Errorf("Jordan: the output comes straight back to one layer, in one direction")
	}
	return sweep{RecurrentOptions: opts, name: name, hidden: hidden}.stack("Jordan", x, func(s sweep, x engine.Value) (engine.Value, State) {
		return s.jordan(x, output)
	})
}

// ConvLSTM is [LSTM] over frames [T,B,H,W,C], with a convolution of odd size in
// place of each matmul. Its states are images [B,H,W,hidden].
func ConvLSTM(x engine.Value, name string, hidden, size int, opts RecurrentOptions) (engine.Value, []State) {
	if size%2 != 1 {
		x = x.Graph().Errorf("ConvLSTM: the size is %d, and must be odd", size)
	}
	return sweep{RecurrentOptions: opts, name: name, hidden: hidden, filter: []int{size, size}}.stack("ConvLSTM", x, sweep.lstm)
}

// stack runs a cell for each layer and direction.
func (s sweep) stack(layer string, x engine.Value, cell func(sweep, engine.Value) (engine.Value, State)) (engine.Value, []State) {
	g, directions := x.Graph(), []string{""}
	if s.Bidirectional {
		directions = append(directions, "_reverse")
	}
	after := make([]State, max(1, s.Layers)*len(directions))
	rank := 3 + len(s.filter)
	switch {
	case len(x.Shape()) != rank:
		return g.Errorf("%s: the input is %v, and needs %d axes, from time to features", layer, x, rank), after
	case s.Before != nil && len(s.Before) != len(after):
		return g.Errorf("%s: it needs %d states, and has %d", layer, len(after), len(s.Before)), after
	case s.ragged() && !slices.Equal(s.Lengths.Shape(), x.Shape()[1:2]):
		return g.Errorf("%s: it needs %d lengths, and has %v", layer, x.Dim(1), s.Lengths), after
	case s.Peepholes && layer != "LSTM" && layer != "ConvLSTM":
		return g.Errorf("%s: only an LSTM has a cell state for peepholes to see", layer), after
	}
	s.g, s.steps = g, x.Dim(0)
	if s.ragged() {
		s.live = s.overTime(engine.Value.Less, s.Lengths)
	}
	zeros := g.Const(0).Broadcast(append(x.Shape()[1:rank-1], s.hidden)...)
	for level := range max(1, s.Layers) {
		if level > 0 {
			x = Dropout(x, s.Dropout)
		}
		outputs := make([]engine.Value, len(directions))
		for d, direction := range directions {
			i := level*len(directions) + d
			s.suffix = fmt.Sprint("_l", level, direction)
			s.reverse = d == 1
			s.start = State{zeros, zeros}
			if s.Before != nil {
				s.start = s.Before[i]
			}
			outputs[d], after[i] = cell(s, x)
		}
		x = engine.Concat(-1, outputs...)
		if s.ragged() {
			x = x.Mul(s.live)
		}
	}
	return x, after
}
