package recurrent

import (
	"fmt"
	"maps"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/language"
	"github.com/origo/origo/models/kit/recipe"
)

func languagePhase(set *data.Set, p engine.Phase) engine.Phase {
	const usualEpochs = 10
	p.Optimizer.Method, p.Optimizer.WeightDecay = "adamw", 0.1
	p.Epochs = recipe.Epochs(set, p.Batch, usualEpochs, 200)
	// A text so short that it needs more epochs is soon learnt by heart.
	if p.Epochs > usualEpochs {
		p.Patience = recipe.Epochs(set, p.Batch, 4, 40)
	}
	return p
}

// scores reads symbols [T,B], and rates each symbol as the next [T,B,symbols].
func (n net) scores(text engine.Value, before []layers.State) (engine.Value, []layers.State) {
	if n.Bidirectional {
		text = text.Graph().Errorf("a model of a text cannot be bidirectional: it would read the symbol that it is to predict")
	}
	h, after := n.recur(text, layers.RecurrentOptions{Before: before})
	return layers.Dense(n.features(h), "output", n.outputs), after
}

// stateWidths names what the stack carries from step to step, and gives the width of each.
func (n net) stateWidths() map[string]int {
	widths := map[string]int{}
	for layer := range max(1, n.Layers) {
		widths[fmt.Sprint("h", layer)] = n.Hidden
		switch n.cell {
		case LSTM:
			widths[fmt.Sprint("c", layer)] = n.Hidden
		case Jordan:
			widths[fmt.Sprint("c", layer)] = n.outputs
		}
	}
	return widths
}

// continued is scores for a text that goes on from a state, with the state that it leaves.
func (n net) continued(text engine.Value, state engine.Fields) (scores engine.Value, next engine.Fields) {
	before := make([]layers.State, max(1, n.Layers))
	for i := range before {
		before[i] = layers.State{H: state[fmt.Sprint("h", i)], C: state[fmt.Sprint("c", i)]}
	}
	scores, after := n.scores(text, before)
	next = engine.Fields{}
	for i := range before {
		next[fmt.Sprint("h", i)] = after[i].H
		if _, hasCell := state[fmt.Sprint("c", i)]; hasCell {
			next[fmt.Sprint("c", i)] = after[i].C
		}
	}
	return scores, next
}

// carried is scores for a batch that goes on from the batch before.
func (n net) carried(s *engine.Step) engine.Value {
	widths := n.stateWidths()
	names := slices.Sorted(maps.Keys(widths))
	state := engine.Fields{}
	leaves := make([]func(engine.Value), len(names))
	for i, name := range names {
		state[name], leaves[i] = s.Carry(name, s.Inputs.Dim(0), widths[name])
	}
	scores, next := n.continued(s.Inputs.T(), state)
	for i, name := range names {
		leaves[i](next[name])
	}
	return scores
}

// step is the function that sampling calls. It takes one symbol at a time, because
// some cells are unrolled, and a function must have the same ops at any length.
func (n net) step() engine.Function {
	ports := map[string]engine.Port{}
	for name, width := range n.stateWidths() {
		ports[name] = engine.Port{Shape: []int{engine.Batch, width}}
	}
	return engine.Function{
		Inputs: map[string]engine.Port{"inputs": {DType: engine.Int32, Shape: []int{engine.Batch, 1}}},
		State:  ports,
		Body: func(in engine.Value) engine.Value {
			state := engine.Fields{}
			for name := range ports {
				state[name] = in.Field(name)
			}
			scores, outputs := n.continued(in.Field("inputs").Reshape(1, -1), state)
			outputs["prediction"] = scores.Reshape(-1, n.outputs)
			return engine.Record(outputs)
		},
	}
}

// modelLanguage makes model one of a text. Outside training, each window starts from a state of zeros.
func (n net) modelLanguage(model *engine.Model) {
	fresh := func(windows engine.Value) engine.Value {
		scores, _ := n.scores(windows.T(), nil)
		return scores
	}
	model.Predict = func(windows engine.Value) engine.Value { return fresh(windows).Transpose(1, 0, 2) }
	model.Functions = map[string]engine.Function{"step": n.step()}
	model.Illustrate = language.Illustrate
	phase := &model.Phases[0]
	if n.Carry {
		phase.Order = engine.Continuous
	}
	phase.Rule = func(s *engine.Step) []engine.Update {
		var scores engine.Value
		if n.Carry {
			scores = n.carried(s)
		} else {
			scores = fresh(s.Inputs)
		}
		losses := engine.CrossEntropy(scores, s.Targets.T())
		s.Report("loss", losses)
		return engine.Descend(losses.Mean())
	}
}

// Sample continues a prompt by count symbols. A temperature of 0 always takes the likeliest.
// [language.Sample] has further options.
func Sample(net *engine.Net, prompt string, count int, temperature float64, seed uint64) (string, error) {
	return language.Sample(net, language.Options{Prompt: prompt, Count: count, Temperature: temperature, Seed: seed})
}
