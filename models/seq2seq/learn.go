package seq2seq

import (
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/recipe"
)

func (n network) learn(s *engine.Step) []engine.Update {
	losses, objective := n.encode(s.Inputs).objective(s.Targets)
	s.Report("loss", losses.Sum(0))
	return engine.Descend(objective.Sum(0).Mean())
}

// loss is the nats [T,B] of each symbol of targets [B,T], given those before it.
func (d decoder) loss(targets engine.Value) engine.Value {
	states := d.follow(targets)
	return engine.CrossEntropy(d.scores(states, d.look(states)), targets.T())
}

// objective gives the loss as training sees it, and what to differentiate for it.
func (d decoder) objective(targets engine.Value) (losses, objective engine.Value) {
	if d.Attention != Hard {
		losses = d.loss(targets)
		return losses, losses
	}
	states := d.follow(targets)
	weights := d.attention(states)
	// A choice of position changes no later state, so one symbol's loss is all its cost.
	losses, objective = reinforce(weights, func(choice engine.Value) engine.Value {
		return engine.CrossEntropy(d.scores(states, choice), targets.T())
	})
	return losses, objective.Sub(entropy(weights).Mul(present(targets.T())).Scale(d.Entropy))
}

// tiny keeps a logarithm, and its derivative, finite.
const tiny = 1e-20

// reinforce draws positions by their weights [...,S], and gives the loss of the
// draws with a surrogate whose gradient is, on average, that of the expected loss.
// The function loss takes one-hot rows, and must treat each alone.
//
// It draws twice, and each draw's loss is the other's baseline. That is unbiased,
// has nothing to learn, and wastes no pass.
func reinforce(weights engine.Value, loss func(choice engine.Value) engine.Value) (losses, surrogate engine.Value) {
	draw := func() (cost, logChance engine.Value) {
		choice := recipe.Choose(weights, "attention")
		return loss(choice), weights.Mul(choice).Sum(-1).Shift(tiny).Log()
	}
	first, ofFirst := draw()
	second, ofSecond := draw()
	losses = first.Add(second).Scale(0.5)
	return losses, losses.Add(first.Sub(second).Detach().Mul(ofFirst.Sub(ofSecond)).Scale(0.5))
}

func entropy(weights engine.Value) engine.Value {
	return weights.Mul(weights.Shift(tiny).Log()).Sum(-1).Scale(-1)
}
