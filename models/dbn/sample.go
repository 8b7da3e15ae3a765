package dbn

import (
	"context"
	"strings"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/host"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/kit/wakesleep"
	"github.com/origo/origo/models/rbm"
)

// startsName holds the features of a clear example of each class. Sampling starts there, because
// contrastive divergence shapes the energy only near the data, and other chains fall into false minima.
const startsName = memoryName + ".starts"

// findStarts follows the last phase's own pause, if it has one.
func (n generative) findStarts(before func(context.Context, *engine.Pause) error) func(context.Context, *engine.Pause) error {
	return func(ctx context.Context, p *engine.Pause) error {
		if before != nil {
			if err := before(ctx, p); err != nil {
				return err
			}
		}
		const items = 2000
		starts, err := host.Apply(p.Net.Store(), n.set, items, func(x engine.Value) engine.Value {
			stack, top, v := n.over(x)
			features := stack.Features(v)
			return features.Gather(top.scores(features).LogSoftmax().T().ArgMax())
		})
		if err != nil {
			return err
		}
		return host.Put(p.Net.Store(), startsName, starts, len(n.set.Classes), len(starts)/len(n.set.Classes))
	}
}

// Sample draws an input for each of some classes, from a trained generative net:
// Gibbs steps at the top with the label held, and then one pass down.
func Sample(net *engine.Net, classes []int, steps int, seed uint64) (*tensor.Dense, error) {
	if err := DefineSample(net); err != nil {
		return nil, err
	}
	return host.Sample(net, host.Labels(classes), len(classes), steps, seed)
}

// DefineSample adds the function "sample" to a generative net that was saved without it.
func DefineSample(net *engine.Net) error {
	features := rbm.Find(net.Store().Graph(), memoryName).Weight.Dim(1)
	return host.DefineSample(net, sampleFunction(features, net.Info().Schema))
}

// sampleFunction takes a Gibbs step at each call.
func sampleFunction(features int, schema data.Schema) engine.Function {
	return engine.Function{
		Inputs: map[string]engine.Port{"labels": {DType: engine.Int32, Shape: []int{engine.Batch}}},
		// The state is how far the features have moved from their start.
		State: map[string]engine.Port{"moved": {DType: engine.Float32, Shape: []int{engine.Batch, features}}},
		Steps: recipe.GibbsSteps,
		Body: func(in engine.Value) engine.Value {
			g, labels, classes := in.Graph(), in.Field("labels"), len(schema.Classes)
			visible, hidden := wakesleep.Sizes(g.Store())
			stack := wakesleep.Declare(g, visible, hidden)
			top := declareMemory(g, features, rbm.Find(g, memoryName).Weight.Dim(0), classes)
			start := g.Const(0)
			if g.Store().Shape(startsName) != nil {
				start = g.State(startsName, nil, classes, features).Gather(labels)
			}
			above := top.infer(start.Add(in.Field("moved")), labels.OneHot(classes)).hidden.Bernoulli("hidden")
			drawn := top.Down(above).Bernoulli("features")
			return engine.Record(engine.Fields{"moved": drawn.Sub(start), "prediction": recipe.Items(stack.Generate(drawn, "sample")[0], schema.Shape)})
		},
	}
}

func illustrateClasses(net *engine.Net) (engine.Figure, error) {
	const each, mostClasses = 8, 10
	if net.Store().Shape(startsName) == nil {
		return engine.Figure{Title: "Samples", Caption: "They are drawn when training has ended."}, nil
	}
	names := net.Info().Schema.Classes
	names = names[:min(len(names), mostClasses)]
	classes := make([]int, each*len(names))
	for i := range classes {
		classes[i] = i / each
	}
	images, err := Sample(net, classes, recipe.FigureSteps, 0)
	return engine.Figure{Title: "Samples", Caption: "Eight with each label held: " + strings.Join(names, ", ") + ".", Images: images}, err
}
