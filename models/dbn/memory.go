package dbn

import (
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/rbm"
)

// memory is the top of a generative net: one machine, whose visible units are the
// features below it and a softmax label.
type memory struct {
	rbm.Machine
	labelWeight, labelBias engine.Value
}

const memoryName = "top"

func declareMemory(g *engine.Graph, features, hidden, classes int) memory {
	return memory{
		rbm.Declare(g, memoryName, features, hidden),
		g.Param(memoryName+".label_weight", engine.Normal(0.01), classes, hidden), g.Param(memoryName+".label_bias", nil, classes),
	}
}

// gibbsState is a state of the memory. Of the hidden units it has the probabilities.
type gibbsState struct{ features, labels, hidden engine.Value }

func (m memory) infer(features, labels engine.Value) gibbsState {
	return gibbsState{features, labels, labels.MatMul(m.labelWeight).Add(m.HiddenInput(features)).Sigmoid()}
}

// step is one of Gibbs sampling.
func (m memory) step(t gibbsState) gibbsState {
	h := t.hidden.Bernoulli("hidden")
	labels := recipe.Choose(h.MatMul(m.labelWeight.T()).Add(m.labelBias).Softmax(), "label")
	return m.infer(m.Down(h).Bernoulli("features"), labels)
}

// scores is minus the free energy of some features with each label.
func (m memory) scores(features engine.Value) engine.Value {
	hidden := m.HiddenInput(features).Reshape(features.Dim(0), 1, -1).Add(m.labelWeight).Softplus().Sum(2)
	return hidden.Add(m.labelBias).Add(features.Mul(m.VisibleBias).Sum(1).Reshape(-1, 1))
}

// learn is CD-k. It also gives the features at which the chain ended.
func (m memory) learn(s *engine.Step, features, labels engine.Value, k int) ([]engine.Update, engine.Value) {
	positive := m.infer(features, labels)
	negative := m.step(positive)
	for range k - 1 {
		negative = m.step(negative)
	}
	s.Report("labels_lost", negative.labels.Sub(labels).ReLU().Sum(1))
	correlation := func(t gibbsState) engine.Value { return t.labels.T().MatMul(t.hidden) }
	return append(m.Contrast(features, positive.hidden, negative.features, negative.hidden, 0),
		engine.Update{Param: m.labelWeight, Direction: correlation(positive).Sub(correlation(negative)).Scale(1 / float64(labels.Dim(0)))},
		engine.Update{Param: m.labelBias, Direction: labels.Sub(negative.labels).Mean(0)},
	), negative.features
}

// discriminate adds to the memory's updates a multiple of the exact gradient of log p(class | features).
func (m memory) discriminate(updates []engine.Update, features, classes engine.Value, weight float64) {
	params := make([]engine.Value, len(updates))
	for i, u := range updates {
		params[i] = u.Param
	}
	loss := engine.CrossEntropy(m.scores(features), classes).Mean().Scale(weight)
	for i, gradient := range engine.Grad(loss, params...) {
		updates[i].Direction = updates[i].Direction.Sub(gradient)
	}
}
