package rbm

import "github.com/origo/origo/engine"

// Machine is a restricted Boltzmann machine, in one graph. Its energy is
// -(hᵀ W v + bᵀ h + aᵀ v), and ½x² more for each Gaussian unit x.
type Machine struct {
	Weight          engine.Value // W [hidden, visible]
	Bias            engine.Value // b
	VisibleBias     engine.Value // a
	Visible, Hidden Units

	name string
}

// Declare makes the machine of binary units whose parameters are name.weight, name.bias
// and name.visible_bias. The first two are those of a dense layer of that name.
func Declare(g *engine.Graph, name string, visible, hidden int) Machine {
	return Machine{
		Weight:      g.Param(name+".weight", engine.Normal(0.01), hidden, visible),
		Bias:        g.Param(name+".bias", nil, hidden),
		VisibleBias: g.Param(name+".visible_bias", nil, visible),
		Visible:     Binary{}, Hidden: Binary{}, name: name,
	}
}

// Find is the machine that was declared under a name in the graph's store.
func Find(g *engine.Graph, name string) Machine {
	size := g.Store().Shape(name + ".weight")
	if len(size) != 2 {
		g.Errorf("the model has no machine %q", name)
		size = []int{1, 1}
	}
	return Declare(g, name, size[1], size[0])
}

// HiddenInput is W v + b, for each row of v.
func (m Machine) HiddenInput(v engine.Value) engine.Value { return v.MatMul(m.Weight.T()).Add(m.Bias) }

// VisibleInput is Wᵀ h + a, for each row of h.
func (m Machine) VisibleInput(h engine.Value) engine.Value {
	return h.MatMul(m.Weight).Add(m.VisibleBias)
}

// Up is the mean of the hidden units, given v: for a binary one, the probability that it is on.
func (m Machine) Up(v engine.Value) engine.Value { return m.Hidden.mean(m.HiddenInput(v)) }

// Down is the mean of the visible units, given h.
func (m Machine) Down(h engine.Value) engine.Value { return m.Visible.mean(m.VisibleInput(h)) }

// FreeEnergy is -log Σ exp(-energy) over the hidden states, for each row of v.
func (m Machine) FreeEnergy(v engine.Value) engine.Value {
	return m.Visible.energy(v).Sub(v.Mul(m.VisibleBias).Sum(1)).Sub(m.Hidden.logSum(m.HiddenInput(v)))
}

// Contrast is the direction of rising likelihood: the statistics of the data's
// states v0 and h0, less those of the model's. Each is a mean over its own rows.
func (m Machine) Contrast(v0, h0, v, h engine.Value, weightCost float64) []engine.Update {
	correlation := func(v, h engine.Value) engine.Value { return h.T().MatMul(v).Scale(1 / float64(v.Dim(0))) }
	return []engine.Update{
		{Param: m.Weight, Direction: correlation(v0, h0).Sub(correlation(v, h)).Sub(m.Weight.Scale(weightCost))},
		{Param: m.Bias, Direction: h0.Mean(0).Sub(h.Mean(0))},
		{Param: m.VisibleBias, Direction: v0.Mean(0).Sub(v.Mean(0))},
	}
}

// centredContrast takes the states about their means, so that a weight does not also act as
// a bias. Without that, hidden units can stick on or off while they learn the data's mean.
func (m Machine) centredContrast(v0, h0, v, h engine.Value, weightCost float64) []engine.Update {
	visible := v0.Mean(0).Add(v.Mean(0)).Scale(0.5)
	hidden := h0.Mean(0).Add(h.Mean(0)).Scale(0.5)
	updates := m.Contrast(v0.Sub(visible), h0.Sub(hidden), v.Sub(visible), h.Sub(hidden), weightCost)
	weights := updates[0].Direction
	updates[1].Direction = updates[1].Direction.Sub(visible.Reshape(1, -1).MatMul(weights.T()).Reshape(-1))
	updates[2].Direction = updates[2].Direction.Sub(hidden.Reshape(1, -1).MatMul(weights).Reshape(-1))
	return updates
}
