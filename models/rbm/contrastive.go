package rbm

import (
	"math"

	"github.com/origo/origo/engine"
)

// CD is the learning rule of contrastive divergence.
type CD struct {
	// K is the number of Gibbs steps; 0 means 1.
	K int
	// Rising has the number of steps climb from 1 to K over the phase. Each step costs as at K.
	Rising bool
	// Chains, if set, is the number of persistent chains, which go on from step to
	// step, and restart at the data once in 200. Otherwise a chain starts at each item of the batch.
	Chains int
	// SampleVisible draws the visible states too, as persistent chains always do.
	// Otherwise a chain passes their means, which is less noisy.
	SampleVisible bool
	// WeightCost times the weights is taken from their direction.
	WeightCost float64
}

const restartChance = 0.005

// Learn gives the statistics of the data v0 minus those of the chains, and
// reports the reconstruction error.
func (cd CD) Learn(s *engine.Step, m Machine, v0 engine.Value) []engine.Update {
	h0 := m.Up(v0)
	report := func(v engine.Value) { s.Report("reconstruction_error", v.Sub(v0).Square().Sum(1)) }
	var v, chains engine.Value
	h, persistent := h0, cd.Chains > 0
	if persistent {
		chains = s.State(m.name+".chains", engine.Exactly(0.5), cd.Chains, h0.Dim(1))
		h = s.Share(chains)
		report(m.Down(h0))
	}
	for k := range max(1, cd.K) {
		next := m.Down(m.Hidden.draw(h, "hidden"))
		if k == 0 && !persistent {
			report(next)
		}
		if cd.SampleVisible || persistent {
			next = m.Visible.draw(next, "visible")
		}
		if cd.Rising && k > 0 {
			due := s.Schedule(func(t engine.Time) float64 { return min(1, math.Floor(t.Fraction*float64(cd.K)/float64(k))) })
			next = engine.Select(due, next, v)
		}
		v = next
		h = m.Up(next)
	}
	if persistent {
		// Chains that cannot cross between modes would leave some unvisited, and those would grow without bound.
		items := s.Uniform("restart", cd.Chains, h0.Dim(0)).ArgMax()
		s.Assign(chains, engine.Select(s.Const(restartChance).Broadcast(cd.Chains, 1).Bernoulli("restart"), h0.Gather(items), h))
		return m.centredContrast(v0, h0, v, h, cd.WeightCost)
	}
	return m.Contrast(v0, h0, v, h, cd.WeightCost)
}
