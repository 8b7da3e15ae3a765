package layers_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

const units = 3

// A frame holds a vector for each pixel of a square. Plain sequences have one pixel.
type frame [][]float64

// hostCell follows the equations of one direction of one layer, in float64.
type hostCell struct {
	kind, suffix string
	layers.RecurrentOptions
	side, size int // of a frame, and of a filter
	store      *engine.Store
}

func (c hostCell) get(name string) []float64 {
	values, _ := c.store.Get(name)
	return convertedTo[float64](values)
}

func (c hostCell) param(role string) []float64 { return c.get("r." + role + c.suffix) }

func (c hostCell) norm(v []float64, role string) []float64 {
	if !c.LayerNorm {
		return v
	}
	mean, variance := stat.PopMeanVariance(v, nil)
	weight, y := c.get("r.norm_"+role+c.suffix+".weight"), c.get("r.norm_"+role+c.suffix+".bias")
	for i := range y {
		y[i] += weight[i] * (v[i] - mean) / math.Sqrt(variance+1e-5)
	}
	return y
}

// affine is a role's normalised product with x, plus its bias, at one pixel.
func (c hostCell) affine(x frame, pixel int, role string) []float64 {
	w, bias, inputs := c.param("weight_"+role), c.param("bias_"+role), len(x[0])
	y := make([]float64, len(bias))
	for i, weight := range w {
		tap, input, output := i%(c.size*c.size), i/(c.size*c.size)%inputs, i/(c.size*c.size*inputs)
		if row, col := pixel/c.side+tap/c.size-c.size/2, pixel%c.side+tap%c.size-c.size/2; min(row, col) >= 0 && max(row, col) < c.side {
			y[output] += weight * x[row*c.side+col][input]
		}
	}
	return floats.AddTo(bias, bias, c.norm(y, role))
}

func (c hostCell) fedBack(h frame) frame {
	for i := range c.Transition {
		var next frame
		for pixel := range h {
			y := c.affine(h, pixel, fmt.Sprint("transition", i+1))
			for j := range y {
				y[j] = h[pixel][j] + math.Tanh(y[j])
			}
			next = append(next, y)
		}
		h = next
	}
	return h
}

func (c hostCell) step(x, h, cell frame) (hNext, cellNext frame) {
	sigmoid := func(v float64) float64 { return 1 / (1 + math.Exp(-v)) }
	back := c.fedBack(h)
	if c.kind == "jordan" {
		cell = frame{slices.Clone(cell[0])}
		for j, v := range h[0] {
			cell[0][j] = cell[0][j]/2 + math.Exp(v)
		}
		back = cell
	}
	for pixel := range x {
		z, q, out, state := c.affine(x, pixel, "ih"), c.affine(back, pixel, "hh"), make([]float64, units), slices.Clone(cell[pixel])
		gate := func(n, j int, peephole string) float64 {
			if c.Peepholes && peephole != "" {
				return z[n*units+j] + q[n*units+j] + c.param("weight_c" + peephole)[j]*state[j]
			}
			return z[n*units+j] + q[n*units+j]
		}
		for j := range units {
			switch c.kind {
			case "lstm":
				state[j] = sigmoid(gate(1, j, "f"))*state[j] + sigmoid(gate(0, j, "i"))*math.Tanh(gate(2, j, ""))
			case "gru":
				keep := sigmoid(gate(1, j, ""))
				out[j] = keep*h[pixel][j] + (1-keep)*math.Tanh(z[2*units+j]+sigmoid(gate(0, j, ""))*q[2*units+j])
			default:
				out[j] = math.Tanh(gate(0, j, ""))
			}
		}
		for j := 0; j < units && c.kind == "lstm"; j++ {
			out[j] = sigmoid(gate(3, j, "o")) * math.Tanh(c.norm(state, "c")[j])
		}
		hNext, cellNext = append(hNext, out), append(cellNext, state)
	}
	return hNext, cellNext
}

func (c hostCell) layer(x engine.Value, opts layers.RecurrentOptions) (engine.Value, []layers.State) {
	switch {
	case c.side > 1:
		return layers.ConvLSTM(x, "r", units, c.size, opts)
	case c.kind == "jordan":
		return layers.Jordan(x, "r", units, engine.Value.Exp, opts)
	}
	return map[string]func(engine.Value, string, int, layers.RecurrentOptions) (engine.Value, []layers.State){
		"lstm": layers.LSTM, "gru": layers.GRU, "elman": layers.Elman,
	}[c.kind](x, "r", units, opts)
}

// check runs the layer on sequences of several lengths, and then each sequence alone on the host.
func (c hostCell) check(t *testing.T, started bool) {
	const steps, inputs = 4, 2
	d, lengths, directions := testdevice.Open(t), []float32{2, 4, 0, 1}, []string{"_l0"}
	c.store = engine.NewStore(d, 1)
	defer c.store.Close()
	g, opts, batch, item := c.store.Graph(), c.RecurrentOptions, len(lengths), []int{len(lengths)}
	if c.side > 1 {
		item = append(item, c.side, c.side)
	}
	if c.Bidirectional {
		directions = append(directions, "_l0_reverse")
	}
	opts.Lengths = g.State("lengths", engine.Exactly(lengths...), batch)
	for _, suffix := range directions {
		if state := append(slices.Clone(item), units); started {
			opts.Before = append(opts.Before, layers.State{H: g.State("h"+suffix, engine.Normal(0.5), state...), C: g.State("c"+suffix, engine.Normal(1), state...)})
		}
	}
	y, after := c.layer(g.State("x", engine.Normal(1), slices.Concat([]int{steps}, item, []int{inputs})...), opts)
	for i, suffix := range directions {
		g.Output("y"+suffix, y.Slice(-1, i*units, (i+1)*units))
		if g.Output("h"+suffix, after[i].H); c.kind == "lstm" {
			g.Output("c"+suffix, after[i].C)
		}
	}
	p, err := g.Compile()
	if err == nil {
		defer p.Close()
		err = p.Run()
	}
	if err != nil {
		t.Fatal(err)
	}

	pixels := c.side * c.side
	frameOf := func(name string, i, width int) frame {
		all := append(c.get(name), make([]float64, batch*pixels*width)...)
		return slices.Collect(slices.Chunk(all[i*pixels*width:][:pixels*width], width))
	}
	got, want := map[string][]float32{}, map[string][]float32{}
	for direction, suffix := range directions {
		c.suffix, want["y"+suffix] = suffix, make([]float32, steps*batch*pixels*units)
		for b, length := range lengths {
			h, cell := frameOf("h"+suffix, b, units), frameOf("c"+suffix, b, units)
			for i := range int(length) {
				time := []int{i, int(length) - 1 - i}[direction]
				h, cell = c.step(frameOf("x", time*batch+b, inputs), h, cell)
				copy(want["y"+suffix][(time*batch+b)*pixels*units:], convertedTo[float32](slices.Concat(h...)))
			}
			if want["h"+suffix] = append(want["h"+suffix], convertedTo[float32](slices.Concat(h...))...); c.kind == "lstm" {
				want["c"+suffix] = append(want["c"+suffix], convertedTo[float32](slices.Concat(cell...))...)
			}
		}
	}
	for name := range want {
		got[name], _ = p.Get(name)
	}
	if err := opcheck.Compare(got, want, backend.Precision(d.Status().Precision).Tolerance()); err != nil {
		t.Error(err)
	}
}

func TestRecurrentLayersFollowTheirEquations(t *testing.T) {
	type options = layers.RecurrentOptions
	for name, c := range map[string]hostCell{
		"lstm":                  {kind: "lstm", RecurrentOptions: options{Bidirectional: true}},
		"lstm with peepholes":   {kind: "lstm", RecurrentOptions: options{Bidirectional: true, Peepholes: true}},
		"lstm with layer norm":  {kind: "lstm", RecurrentOptions: options{LayerNorm: true}},
		"gru":                   {kind: "gru", RecurrentOptions: options{Bidirectional: true}},
		"gru with a transition": {kind: "gru", RecurrentOptions: options{Bidirectional: true, Transition: 2}},
		"elman":                 {kind: "elman", RecurrentOptions: options{Bidirectional: true}},
		"jordan":                {kind: "jordan"},
		"convolutional lstm":    {kind: "lstm", side: 3, size: 3, RecurrentOptions: options{Bidirectional: true, Peepholes: true, Transition: 1}},
	} {
		c.side, c.size = max(c.side, 1), max(c.size, 1)
		t.Run(name+" from zeros", func(t *testing.T) { c.check(t, false) })
		t.Run(name+" from a state", func(t *testing.T) { c.check(t, true) })
	}
}

func TestRecurrentLayersNameWhatDoesNotFit(t *testing.T) {
	type options = layers.RecurrentOptions
	for want, build := range map[string]func(x engine.Value){
		"needs 3 axes": func(x engine.Value) { layers.GRU(x.Reshape(4, 6), "r", 2, options{}) },
		"needs 5 axes": func(x engine.Value) { layers.ConvLSTM(x, "r", 2, 3, options{}) },
		"must be odd":  func(x engine.Value) { layers.ConvLSTM(x, "r", 2, 2, options{}) },
		"needs 2 states": func(x engine.Value) {
			layers.LSTM(x, "r", 2, options{Bidirectional: true, Before: make([]layers.State, 1)})
		},
		"peepholes": func(x engine.Value) { layers.Elman(x, "r", 2, options{Peepholes: true}) },
		"one layer": func(x engine.Value) { layers.Jordan(x, "r", 2, engine.Value.Tanh, options{Layers: 2}) },
		"3 lengths": func(x engine.Value) { layers.LSTM(x, "r", 2, options{Lengths: x.Graph().Iota(1)}) },
	} {
		g := engine.NewStore(opcheck.Reference(), 1).Graph()
		build(g.State("x", nil, 4, 3, 2))
		if _, err := g.Compile(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
