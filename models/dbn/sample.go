package dbn

import (
	"context"
	"fmt"
	"strings"

	"gorgonia.org/tensor"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/host"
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
	g, site, known := net.Store().Graph(), fmt.Sprint("sample ", seed), len(net.Info().Schema.Classes)
	visible, hidden := wakesleep.Sizes(net.Store())
	size := rbm.Find(g, memoryName).Weight
	stack, top := wakesleep.Declare(g, visible, hidden), declareMemory(g, size.Dim(1), size.Dim(0), known)
	var numbers []engine.Value
	for _, class := range classes {
		numbers = append(numbers, g.Const(float64(class)).Reshape(1))
	}
	labels := engine.Concat(0, numbers...).OneHot(known)
	start, moved := labels.MatMul(g.State(startsName, nil, known, size.Dim(1))), g.Input("chains", engine.Float32, len(classes), size.Dim(1))
	features := top.Down(top.see(start.Add(moved), labels).hidden.Bernoulli(site)).Bernoulli(site)
	g.Assign(moved, features.Sub(start))
	return host.Draw(net, stack.Generate(features, site)[0], steps)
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
	images, err := Sample(net, classes, 200, 0)
	return engine.Figure{Title: "Samples", Caption: "Eight with each label held: " + strings.Join(names, ", ") + ".", Images: images}, err
}
