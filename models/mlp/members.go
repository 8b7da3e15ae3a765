package mlp

import (
	"math"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/models/kit/recipe"
)

// members gives the outputs [B,Members,C] of an ensemble in one net, as in TabM (Gorishniy
// and others, 2024). A member has its own hidden biases, and its own scale for each input
// of the first and the last layer. So each layer is still one matmul.
func (n network) members(inputs engine.Value) engine.Value {
	g := inputs.Graph()
	x := n.features(inputs)
	x = x.Reshape(x.Dim(0), 1, -1)
	for i, units := range n.Hidden {
		name := layerName(i)
		fanIn := x.Dim(2)
		if i == 0 {
			x = x.Mul(g.Param(name+".scale", engine.Normal(1), n.Members, fanIn))
		}
		bound := 1 / math.Sqrt(float64(fanIn))
		weight := g.Param(name+".weight", engine.Uniform(-bound, bound), units, fanIn)
		bias := g.Param(name+".bias", engine.Uniform(-bound, bound), n.Members, units)
		x = n.activate(x.Reshape(-1, fanIn).MatMul(weight.T()).Reshape(-1, n.Members, units).Add(bias))
	}
	head := layerName(len(n.Hidden))
	return recipe.Head(x.Mul(g.Param(head+".scale", engine.Normal(0.3), n.Members, x.Dim(2))), head, n.set)
}

// average is the members' mean prediction, or the logarithm of their mean probabilities.
func (n network) average(inputs engine.Value) engine.Value {
	outputs := n.members(inputs)
	if hasNumericTargets(n.set) {
		return outputs.Mean(1)
	}
	const leastProbability = 1e-30 // keeps the scores finite
	return outputs.Softmax().Mean(1).Shift(leastProbability).Log()
}

// trainMembers gives each member a loss of its own. On the loss of their average, they
// would act as one wide net, and overfit as it does.
func (n network) trainMembers(s *engine.Step) []engine.Update {
	outputs := n.members(s.Inputs)
	losses := s.Const(0)
	for i := range outputs.Dim(1) {
		losses = losses.Add(s.Loss(outputs.Slice(1, i, i+1).Reshape(outputs.Dim(0), -1)))
	}
	losses = losses.Scale(1 / float64(n.Members))
	s.Report(metric.Loss, losses)
	return engine.Descend(losses.Mean())
}
