package dbm

import (
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/rbm"
)

// machine is two restricted machines that share the middle layer, whose bias is the sum of theirs.
type machine struct{ lower, upper rbm.Machine }

const lowerName, upperName = "lower", "upper"

// middle is that layer's probabilities, given the lower machine's input and the top layer.
func (m machine) middle(fromBelow, top engine.Value) engine.Value {
	return m.upper.VisibleInput(top).Add(fromBelow).Sigmoid()
}

// meanField settles the hidden layers' probabilities under v. The first pass doubles
// the input from below, to stand for the one from above.
func (m machine) meanField(v engine.Value, steps int) (middle, top engine.Value) {
	fromBelow := m.lower.HiddenInput(v)
	middle = fromBelow.Scale(2).Sigmoid()
	top = m.upper.Up(middle)
	for range steps {
		middle = m.middle(fromBelow, top)
		top = m.upper.Up(middle)
	}
	return middle, top
}

// sweep draws the even layers from the middle one, and gives its new probabilities.
func (m machine) sweep(middle engine.Value, site string) (v, next, top engine.Value) {
	drawn := middle.Bernoulli(site)
	v = m.lower.Down(drawn).Bernoulli(site)
	top = m.upper.Up(drawn).Bernoulli(site)
	return v, m.middle(m.lower.HiddenInput(v), top), top
}

// pretrain is CD-1 for a machine that gets twice its input in one direction, as the
// middle layer will once it has two neighbours.
func pretrain(s *engine.Step, m rbm.Machine, v0 engine.Value, upwards, downwards, weightCost float64) []engine.Update {
	up := func(v engine.Value) engine.Value { return m.HiddenInput(v).Scale(upwards).Sigmoid() }
	h0 := up(v0)
	v := m.VisibleInput(h0.Bernoulli("hidden")).Scale(downwards).Sigmoid()
	s.Report("reconstruction_error", v.Sub(v0).Square().Sum(1))
	v = v.Bernoulli("visible")
	return m.Contrast(v0, h0, v, up(v), weightCost)
}
