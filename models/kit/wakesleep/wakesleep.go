// Package wakesleep is a stack of directed layers of binary units, with one set of
// weights that recognises and another that generates. Each teaches the other.
package wakesleep

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/host"
	"github.com/origo/origo/models/rbm"
)

// Stack uses each machine of Up only upwards, and each of Down only downwards.
type Stack struct{ Up, Down []rbm.Machine }

// upName names a layer of recognition, from 1.
func upName(layer int) string { return fmt.Sprint("up", layer) }

// downName names a layer of generation, from 1.
func downName(layer int) string { return fmt.Sprint("down", layer) }

// Declare makes a stack of some hidden layers.
func Declare(g *engine.Graph, visible int, hidden []int) (s Stack) {
	for i, units := range hidden {
		s.Up = append(s.Up, rbm.Declare(g, upName(i+1), visible, units))
		s.Down = append(s.Down, rbm.Declare(g, downName(i+1), visible, units))
		visible = units
	}
	return s
}

// Features passes probabilities all the way up.
func (s Stack) Features(v engine.Value) engine.Value {
	for _, layer := range s.Up {
		v = layer.Up(v)
	}
	return v
}

// Wake lists v, and the states that recognition draws above it.
func (s Stack) Wake(v engine.Value) []engine.Value {
	states := []engine.Value{v}
	for i, layer := range s.Up {
		states = append(states, layer.Up(states[i]).Bernoulli("wake"))
	}
	return states
}

// Generate lists the states that generation draws below top, and then top. Of the
// visible units it gives the probabilities.
func (s Stack) Generate(top engine.Value, site string) []engine.Value {
	states := []engine.Value{top}
	for i, layer := range slices.Backward(s.Down) {
		below := layer.Down(states[0])
		if i > 0 {
			below = below.Bernoulli(site)
		}
		states = slices.Insert(states, 0, below)
	}
	return states
}

// Learn is the delta rule, twice: generation learns to give the states of
// waking, and recognition those of the dream.
func (s Stack) Learn(wake, sleep []engine.Value) (updates []engine.Update) {
	for i, up := range s.Up {
		down := s.Down[i]
		below := wake[i].Sub(down.Down(wake[i+1]))
		above := sleep[i+1].Sub(up.Up(sleep[i]))
		updates = append(updates,
			engine.Update{Param: down.Weight, Direction: wake[i+1].T().MatMul(below).Scale(1 / float64(below.Dim(0)))},
			engine.Update{Param: down.VisibleBias, Direction: below.Mean(0)},
			engine.Update{Param: up.Weight, Direction: above.T().MatMul(sleep[i]).Scale(1 / float64(above.Dim(0)))},
			engine.Update{Param: up.Bias, Direction: above.Mean(0)})
	}
	return updates
}

// LogRatio is log p(the states below | the top) - log q(the states above | v), for each row.
func (s Stack) LogRatio(states []engine.Value) engine.Value {
	ratio := states[0].Graph().Const(0)
	for i, up := range s.Up {
		ratio = ratio.Add(LogProbability(states[i], s.Down[i].VisibleInput(states[i+1]))).Sub(LogProbability(states[i+1], up.HiddenInput(states[i])))
	}
	return ratio
}

// LogProbability is the log-probability of each row of states, for binary units with some input.
func LogProbability(states, input engine.Value) engine.Value {
	return states.Mul(input).Sub(input.Softplus()).Sum(1)
}

// Sizes are those of the stack in a store.
func Sizes(store *engine.Store) (visible int, hidden []int) {
	for layer := 1; ; layer++ {
		shape := store.Shape(upName(layer) + ".weight")
		if len(shape) != 2 {
			return visible, hidden
		}
		visible = cmp.Or(visible, shape[1])
		hidden = append(hidden, shape[0])
	}
}

// Untie ends pretraining: it starts the generative weights as the recognition
// weights, which until then serve for both.
func Untie(_ context.Context, p *engine.Pause) (err error) {
	_, hidden := Sizes(p.Net.Store())
	for layer := range hidden {
		for _, part := range []string{".weight", ".visible_bias"} {
			err = cmp.Or(err, host.Copy(p.Net.Store(), upName(layer+1)+part, downName(layer+1)+part))
		}
	}
	return err
}
