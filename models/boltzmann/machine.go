package boltzmann

import (
	"math"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/recipe"
)

// machine has the energy -(½ sᵀ W s + bᵀ s). The visible units come first.
type machine struct {
	weight, bias engine.Value
	// links is 1 where two units are connected. W is symmetric, and zero elsewhere.
	links          engine.Value
	visible, units int
}

// maxUnits bounds a sweep, which is a few ops for each unit.
const maxUnits = 256

func (c Config) declare(g *engine.Graph, visible int) machine {
	units := visible + c.Hidden
	switch {
	case units > maxUnits:
		g.Errorf("%d inputs and %d hidden units are over the %d that can be updated one by one: use rbm or dbm", visible, c.Hidden, maxUnits)
	case c.Hidden < 1 || c.Split >= visible:
		g.Errorf("hidden must be at least 1, and split under the %d inputs", visible)
	}
	index := g.Iota(units)
	first := index.Less(g.Const(float64(c.Split)))
	second := index.Less(g.Const(float64(visible))).Sub(first)
	across := first.Reshape(-1, 1).Mul(second).Add(second.Reshape(-1, 1).Mul(first))
	return machine{g.Param("weight", nil, units, units), g.Param("bias", nil, units), recipe.OffDiagonal(g, units).Sub(across), visible, units}
}

// sweep updates the units from one on, in turn, each by what settle makes of its probability.
func (m machine) sweep(states engine.Value, from int, temperature float64, settle func(engine.Value) engine.Value) engine.Value {
	g := states.Graph()
	for unit := from; unit < m.units && unit < maxUnits; unit++ {
		input := states.MatMul(m.weight.Slice(0, unit, unit+1).T()).Add(m.bias.Slice(0, unit, unit+1))
		states = engine.Select(g.Iota(m.units).Equal(g.Const(float64(unit))), settle(input.Scale(1/temperature).Sigmoid()), states)
	}
	return states
}

func drawn(probability engine.Value) engine.Value { return probability.Bernoulli("gibbs") }
func mean(probability engine.Value) engine.Value  { return probability }

// relax takes the units from one on towards equilibrium, in sweeps that cool to a temperature of 1.
func (c Config) relax(m machine, states engine.Value, from int, settle func(engine.Value) engine.Value) engine.Value {
	for sweep := range c.Sweeps {
		cooled := min(1, float64(2*sweep+2)/float64(c.Sweeps))
		states = m.sweep(states, from, math.Pow(c.Temperature, 1-cooled), settle)
	}
	return states
}

// clamp sets the visible units, beside hidden ones that are undecided.
func (m machine) clamp(v engine.Value) engine.Value {
	return v.Pad(1, 0, m.units-m.visible, 0.5)
}

// contrast is a direction of rising likelihood, from states with the data clamped and states left
// free. They are taken about their mean, so that a weight does not also act as a bias.
func (m machine) contrast(clamped, free, weightCost engine.Value) []engine.Update {
	centre := clamped.Mean(0).Add(free.Mean(0)).Scale(0.5)
	correlation := func(s engine.Value) engine.Value {
		return s.Sub(centre).T().MatMul(s.Sub(centre)).Scale(1 / float64(s.Dim(0)))
	}
	weights := correlation(clamped).Sub(correlation(free)).Sub(m.weight.Mul(weightCost)).Mul(m.links)
	// A hidden unit that is nearly always on or off learns nothing, so the cost also draws it to a half.
	isHidden := centre.Graph().Const(float64(m.visible) - 0.5).Less(centre.Graph().Iota(m.units))
	lopsided := centre.Shift(-0.5).Mul(isHidden).Mul(weightCost).Scale(20)
	return []engine.Update{
		{Param: m.weight, Direction: weights},
		{Param: m.bias, Direction: clamped.Mean(0).Sub(free.Mean(0)).Sub(lopsided).Sub(weights.Mul(centre).Sum(1))},
	}
}
