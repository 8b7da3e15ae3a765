package dbm

import (
	"gorgonia.org/tensor"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/host"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/rbm"
)

// Sample runs count Gibbs chains of a trained machine, which go on from those of its
// training, and gives the visible units' probabilities after the last sweep.
func Sample(net *engine.Net, count, steps int, seed uint64) (*tensor.Dense, error) {
	if err := DefineSample(net); err != nil {
		return nil, err
	}
	return host.Sample(net, nil, count, steps, seed)
}

// DefineSample adds the function "sample" to a machine that was saved without it.
func DefineSample(net *engine.Net) error {
	middle := rbm.Find(net.Store().Graph(), lowerName).Weight.Dim(0)
	return host.DefineSample(net, sampleFunction(middle, net.Info().Schema.Shape))
}

// sampleFunction makes a Gibbs sweep at each call.
func sampleFunction(middleUnits int, shape []int) engine.Function {
	return engine.Function{
		State: map[string]engine.Port{
			"started": {DType: engine.Float32, Shape: []int{engine.Batch, 1}},
			"middle":  {DType: engine.Float32, Shape: []int{engine.Batch, middleUnits}},
		},
		Steps: recipe.GibbsSteps,
		Body: func(in engine.Value) engine.Value {
			g, started := in.Graph(), in.Field("started")
			m := machine{rbm.Find(g, lowerName), rbm.Find(g, upperName)}
			start := g.Const(0.5)
			if chains := g.Store().Shape(chainsName); chains != nil {
				choice := g.Uniform("chain", started.Dim(0)).Scale(float64(chains[0])).ToInt32()
				start = g.State(chainsName, nil, chains...).Gather(choice)
			}
			_, middle, _ := m.sweep(engine.Select(started, in.Field("middle"), start), "sample")
			return engine.Record(engine.Fields{
				"started": g.Const(1).Broadcast(started.Shape()...), "middle": middle,
				"prediction": recipe.Items(m.lower.Down(middle), shape),
			})
		},
	}
}
