package recurrent

import (
	"fmt"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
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

// A keeper gives a value that the last run of a program left, and a function that leaves the next.
type keeper func(name string, shape ...int) (before engine.Value, leave func(engine.Value))

// continued is scores for a text that goes on from where the last run ended.
func (n net) continued(text engine.Value, keep keeper) engine.Value {
	before, leaves := make([]layers.State, max(1, n.Layers)), map[string]func(engine.Value){}
	kept := func(part string, layer, width int) (state engine.Value) {
		name := fmt.Sprint(part, layer)
		state, leaves[name] = keep(name, text.Dim(1), width)
		return state
	}
	cellWidth := map[Cell]int{LSTM: n.Hidden, Jordan: n.outputs}[n.cell]
	for i := range before {
		before[i].H = kept("h", i, n.Hidden)
		if cellWidth > 0 {
			before[i].C = kept("c", i, cellWidth)
		}
	}
	scores, after := n.scores(text, before)
	for i := range before {
		leaves[fmt.Sprint("h", i)](after[i].H)
		if cellWidth > 0 {
			leaves[fmt.Sprint("c", i)](after[i].C)
		}
	}
	return scores
}

// modelLanguage makes model one of a text. Outside training, each window starts from a state of zeros.
func (n net) modelLanguage(model *engine.Model) {
	fresh := func(windows engine.Value) engine.Value {
		scores, _ := n.scores(windows.T(), nil)
		return scores
	}
	model.Predict = func(windows engine.Value) engine.Value { return fresh(windows).Transpose(1, 0, 2) }
	model.Illustrate = func(net *engine.Net) (engine.Figure, error) {
		text, err := Sample(net, "", 400, 0.8, 0)
		return engine.Figure{Title: "Samples", Caption: "Drawn from the model as it stands.", Text: text}, err
	}
	phase := &model.Phases[0]
	if n.Carry {
		phase.Order = engine.Continuous
	}
	phase.Rule = func(s *engine.Step) []engine.Update {
		var scores engine.Value
		if n.Carry {
			scores = n.continued(s.Inputs.T(), s.Carry)
		} else {
			scores = fresh(s.Inputs)
		}
		losses := engine.CrossEntropy(scores, s.Targets.T())
		s.Report("loss", losses)
		return engine.Descend(losses.Mean())
	}
}
