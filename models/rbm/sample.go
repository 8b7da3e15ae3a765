package rbm

import (
	"gorgonia.org/tensor"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/host"
	"github.com/origo/origo/models/kit/recipe"
)

// Sample runs count Gibbs chains of a trained machine from noise, and gives the
// visible units' means after the last step, as inputs.
func Sample(net *engine.Net, count, steps int, seed uint64) (*tensor.Dense, error) {
	if err := DefineSample(net); err != nil {
		return nil, err
	}
	return host.Sample(net, nil, count, steps, seed)
}

// DefineSample adds the function "sample" to a machine that was saved without it.
func DefineSample(net *engine.Net) error {
	c := savedConfig(net)
	c.Hidden = Find(net.Store().Graph(), layerName).Weight.Dim(0)
	return host.DefineSample(net, c.sampleFunction(net.Info().Schema.Shape))
}

// sampleFunction takes a Gibbs step at each call.
func (c Config) sampleFunction(shape []int) engine.Function {
	return engine.Function{
		// The state is each hidden unit's input, so a chain starts from fair coins.
		State: map[string]engine.Port{"hidden": {DType: engine.Float32, Shape: []int{engine.Batch, c.Hidden}}},
		Steps: recipe.GibbsSteps,
		Body: func(in engine.Value) engine.Value {
			m := Find(in.Graph(), layerName)
			m.Visible = c.units(in.Graph())
			visible := m.Down(in.Field("hidden").Sigmoid().Bernoulli("hidden"))
			return engine.Record(engine.Fields{
				"hidden":     m.HiddenInput(m.Visible.draw(visible, "visible")),
				"prediction": recipe.Items(c.decode(visible), shape),
			})
		},
	}
}
