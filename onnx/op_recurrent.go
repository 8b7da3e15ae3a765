package onnx

import (
	"slices"
	"strings"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/onnxpb"
)

func init() {
	const attributes = "activations clip direction hidden_size layout"
	operators["RNN"] = operator{build: rnn.build, attributes: attributes}
	operators["GRU"] = operator{build: gru.build, attributes: attributes + " linear_before_reset"}
	operators["LSTM"] = operator{build: lstm.build, attributes: attributes + " input_forget"}
}

// A cell is a kind of recurrence.
type cell struct {
	gates, states int
	activations   []string // by default
	// whole runs all the steps as one of the engine's ops, if that has the node's form.
	// It gives every hidden state, and the last of any other.
	whole func(r *recurrence, state []*value) (hidden *value, others []*value)
	// step gives the next state, from the input's share of the gates.
	step func(r *recurrence, z *value, state []*value) []*value
}

var (
	rnn  = cell{gates: 1, states: 1, activations: []string{"tanh"}, step: stepRNN}
	gru  = cell{gates: 3, states: 1, activations: []string{"sigmoid", "tanh"}, whole: wholeGRU, step: stepGRU}
	lstm = cell{gates: 4, states: 2, activations: []string{"sigmoid", "tanh", "tanh"}, whole: wholeLSTM, step: stepLSTM}
)

var cellActivations = map[string]func(*value) *value{"sigmoid": (*value).sigmoid, "tanh": (*value).tanh, "relu": relu}

// A recurrence is one direction of a node.
type recurrence struct {
	*call
	x                                  *value // [T,B,I]
	input, recurrent                   *value // the weights
	inputBias, recurrentBias, peephole *value
	hidden                             int
	isReverse                          bool
	activations                        []string
}

func (k cell) build(c *call) *value {
	direction := c.choice("direction", "forward", "reverse", "bidirectional")
	directions := 1
	if direction == "bidirectional" {
		directions = 2
	}
	timeMajor := func(x *value) *value { return x.moveAxis(min(1, max(0, c.int("layout", 0))), 0) }
	x, hidden := timeMajor(c.floats(0, 3)), c.floats(2, 3).shape[2]
	if c.int("hidden_size", hidden) != hidden || c.flag("input_forget") || x.size() == 0 {
		refuse("its hidden_size is not that of its weights, or it has input_forget or an empty input")
	}
	width := k.gates * hidden
	activations := k.activationsOf(c, directions)
	var sequences []*value
	finals := make([][]*value, k.states)
	for d := range directions {
		r := &recurrence{
			call: c, x: x, hidden: hidden, isReverse: d == 1 || direction == "reverse", activations: activations[d],
			input: c.shaped(1, directions, width, x.shape[2]).at(0, d), recurrent: c.shaped(2, directions, width, hidden).at(0, d),
		}
		biases := c.filled(x.dtype, 0, 2*width)
		if c.optional(3) != nil {
			biases = c.shaped(3, directions, 2*width).at(0, d)
		}
		r.inputBias, r.recurrentBias = biases.slice(0, 0, width), biases.slice(0, width, 2*width)
		if c.optional(7) != nil {
			r.peephole = c.shaped(7, directions, 3*hidden).at(0, d)
		}
		state := make([]*value, k.states)
		for i := range state {
			state[i] = c.filled(x.dtype, 0, x.shape[1], hidden)
			if c.optional(5+i) != nil {
				state[i] = timeMajor(c.floats(5+i, 3)).at(0, d).broadcast(x.shape[1], hidden)
			}
		}
		sequence, state := k.run(r, state)
		sequences = append(sequences, sequence)
		for i := range finals {
			finals[i] = append(finals[i], state[i])
		}
	}
	for i, final := range finals {
		c.give(1+i, timeMajor(stack(0, final...)))
	}
	// Models go on to join the directions of each item, so they are stored side by side.
	y := stack(2, sequences...)
	if c.flag("layout") {
		return y.transpose(1, 0, 2, 3)
	}
	return y.transpose(0, 2, 1, 3)
}

// activationsOf lists the names of each direction's activations.
func (k cell) activationsOf(c *call, directions int) [][]string {
	names := slices.Repeat(k.activations, directions)
	if given := c.attribute("activations", onnxpb.AttributeProto_STRINGS).GetStrings(); len(given) > 0 {
		names = mapSlice(given, func(name []byte) string { return strings.ToLower(string(name)) })
	}
	if len(names) < directions*len(k.activations) || slices.ContainsFunc(names, func(name string) bool { return cellActivations[name] == nil }) {
		refuse("its activations are %.20q, and must be %d of Sigmoid, Tanh and Relu", names, directions*len(k.activations))
	}
	return slices.Collect(slices.Chunk(names, len(k.activations)))
}

// run gives every hidden state [T,B,H], and the last state.
func (k cell) run(r *recurrence, state []*value) (sequence *value, last []*value) {
	count, lengths := r.x.shape[0], r.optional(4)
	times := upTo(r.spend(count))
	if r.isReverse {
		slices.Reverse(times)
	}
	if k.whole != nil && lengths == nil && r.peephole == nil && !r.has("clip") && slices.Equal(r.activations, k.activations) {
		if sequence, others := k.whole(r, state); sequence != nil {
			return sequence, append([]*value{sequence.at(0, times[count-1])}, others...)
		}
	}
	if lengths != nil {
		lengths = lengths.cast(int32Type).reshape(r.x.shape[1], 1)
		r.forbid(lengths.less(lengths.like(0)).or(lengths.like(float64(count)).less(lengths)), "a length is out of range")
	}
	z := r.x.matMul(r.input.swapped()).add(r.inputBias)
	outputs := make([]*value, count)
	for _, t := range times {
		next := k.step(r, z.at(0, t), state)
		outputs[t] = next[0]
		if lengths != nil {
			isLive := lengths.like(float64(t)).less(lengths)
			outputs[t] = where(isLive, next[0], z.like(0))
			for i := range next {
				next[i] = where(isLive, next[i], state[i])
			}
		}
		state = next
	}
	if lengths != nil { // a sequence of no steps ends in zeros
		state = mapSlice(state, func(x *value) *value { return where(lengths.cast(boolType), x, x.like(0)) })
	}
	return stack(0, outputs...), state
}

// gate is one gate's part of an axis.
func (r *recurrence) gate(x *value, axis, i int) *value {
	return x.slice(axis, i*r.hidden, (i+1)*r.hidden)
}

// reordered has the gates of a weight or a bias in another order.
func (r *recurrence) reordered(x *value, gates ...int) *value {
	return concat(0, mapSlice(gates, func(i int) *value { return r.gate(x, 0, i) })...)
}

func (r *recurrence) activate(i int, x *value) *value {
	if r.has("clip") {
		limit := r.float("clip", 0)
		x = x.max(x.like(-limit)).min(x.like(limit))
	}
	return cellActivations[r.activations[i]](x)
}

func (r *recurrence) fromState(h *value) *value {
	return h.matMul(r.recurrent.swapped()).add(r.recurrentBias)
}

func stepRNN(r *recurrence, z *value, state []*value) []*value {
	return []*value{r.activate(0, z.add(r.fromState(state[0])))}
}

// ONNX has the gates of a GRU as update, reset, candidate, and the engine as reset, update, candidate.
func wholeGRU(r *recurrence, state []*value) (*value, []*value) {
	if !r.flag("linear_before_reset") {
		return nil, nil
	}
	gates := func(x *value) *value { return r.reordered(x, 1, 0, 2) }
	z := r.x.matMul(gates(r.input).swapped()).add(gates(r.inputBias))
	h := engine.GRU(z.plain(), gates(r.recurrent).plain(), gates(r.recurrentBias).plain(), state[0].plain(), r.isReverse)
	return z.derive(h, nil), nil
}

func stepGRU(r *recurrence, z *value, state []*value) []*value {
	h := state[0]
	q := r.fromState(h)
	update := r.activate(0, r.gate(z, 1, 0).add(r.gate(q, 1, 0)))
	reset := r.activate(0, r.gate(z, 1, 1).add(r.gate(q, 1, 1)))
	recalled := reset.mul(r.gate(q, 1, 2))
	if !r.flag("linear_before_reset") {
		recalled = r.gate(r.fromState(reset.mul(h)), 1, 2)
	}
	candidate := r.activate(1, r.gate(z, 1, 2).add(recalled))
	return []*value{h.like(1).sub(update).mul(candidate).add(update.mul(h))}
}

// ONNX has the gates of an LSTM as input, output, forget, cell, and the engine as input, forget, cell, output.
func wholeLSTM(r *recurrence, state []*value) (*value, []*value) {
	gates := func(x *value) *value { return r.reordered(x, 0, 2, 3, 1) }
	z := r.x.matMul(gates(r.input).swapped()).add(gates(r.inputBias.add(r.recurrentBias)))
	h, c := engine.LSTM(z.plain(), gates(r.recurrent).plain(), state[0].plain(), state[1].plain(), r.isReverse)
	return z.derive(h, nil), []*value{z.derive(c, nil)}
}

func stepLSTM(r *recurrence, z *value, state []*value) []*value {
	z = z.add(r.fromState(state[0]))
	gate := func(i int, c *value) *value {
		sum := r.gate(z, 1, i)
		if r.peephole != nil {
			sum = sum.add(r.gate(r.peephole, 0, i).mul(c))
		}
		return r.activate(0, sum)
	}
	c := state[1]
	c = gate(2, c).mul(c).add(gate(0, c).mul(r.activate(1, r.gate(z, 1, 3))))
	return []*value{gate(1, c).mul(cellActivations[r.activations[2]](c)), c}
}
