package dbn

import (
	"fmt"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/kit/wakesleep"
	"github.com/origo/origo/models/rbm"
)

// GenerativeConfig shapes a generative net. Start from [DefaultGenerative].
type GenerativeConfig struct {
	Hidden         []int   `set:"hidden" help:"units in each directed layer"`
	Top            int     `set:"top" help:"hidden units of the top machine, which also sees the label"`
	K              int     `set:"k" help:"Gibbs steps in pretraining the top machine"`
	UpDown         []int   `set:"up-down" help:"Gibbs steps at the top in each phase of fine-tuning; empty for none"`
	WeightCost     float64 `set:"weight-cost" help:"L2 penalty on the weights of the directed layers in pretraining"`
	Discriminative float64 `set:"discriminative" help:"weight of the label's log-probability for the top machine, in the last phase of up-down; by default 0, except for many nearly binary images"`
}

// DefaultGenerative is a configuration that works for set.
func DefaultGenerative(set *data.Set) GenerativeConfig {
	c := GenerativeConfig{Hidden: []int{500, 500}, Top: 2000, K: 3, UpDown: []int{3, 6, 10}, WeightCost: 0.0002}
	if recipe.ManyStrokes(set) {
		c.Discriminative = 10
	}
	return c
}

type generative struct {
	GenerativeConfig
	set           *data.Set
	probabilities func(engine.Value) engine.Value
}

// NewGenerative is a net that models the inputs and the classes of set together, and
// classifies by free energy. Its phases are pretrain1, pretrain2 and so on, top, and
// then updown1, updown2 and so on.
func NewGenerative(set *data.Set, c GenerativeConfig) engine.Model {
	n := generative{c, set, recipe.Probabilities(set)}
	model := engine.Model{Name: "dbn-generative", Predict: n.scores, Measure: n.measure}
	for layer := range c.Hidden {
		model.Phases = append(model.Phases, recipe.RBMPhase(set, fmt.Sprint("pretrain", layer+1), func(s *engine.Step) []engine.Update {
			stack, _, v := n.over(s.Inputs)
			return rbm.CD{WeightCost: c.WeightCost}.Learn(s, stack.Up[layer], wakesleep.Stack{Up: stack.Up[:layer]}.Features(v))
		}))
	}
	model.Phases = append(model.Phases, engine.Phase{
		Name: "top", Batch: 100, Epochs: recipe.Epochs(set, 100, 15, 500), Rule: n.pretrainTop, Then: wakesleep.Untie,
		Optimizer: engine.Optimizer{Method: "adam", Rate: 0.012, RateSchedule: engine.Cosine},
	})
	// On MNIST, up-down goes on gaining for a long time.
	epochs, rate := 5, 0.002
	if recipe.ManyStrokes(set) {
		epochs, rate = 20, 0.003
	}
	for i, k := range c.UpDown {
		model.Phases = append(model.Phases, engine.Phase{
			Name: fmt.Sprint("updown", i+1), Batch: 100, Epochs: recipe.Epochs(set, 100, epochs, 200), Rule: n.upDown(k, i == len(c.UpDown)-1),
			Optimizer: engine.Optimizer{Method: "adam", Rate: rate, RateSchedule: func(t engine.Time) float64 {
				return engine.Cosine(engine.Time{Fraction: (float64(i) + t.Fraction) / float64(len(c.UpDown))})
			}},
		})
	}
	last := &model.Phases[len(model.Phases)-1]
	last.Then = n.findStarts(last.Then)
	model.Keep = []string{startsName}
	if len(c.Hidden) > 0 {
		model.Functions = map[string]engine.Function{"sample": sampleFunction(c.Hidden[len(c.Hidden)-1], set.Schema)}
	}
	if set.Kind == data.Images {
		model.Illustrate = illustrateClasses
	}
	return model
}

func (n generative) over(x engine.Value) (wakesleep.Stack, memory, engine.Value) {
	g := x.Graph()
	v := recipe.Rows(n.probabilities(x))
	if len(n.Hidden) == 0 {
		g.Errorf("hidden needs at least one layer")
	}
	stack := wakesleep.Declare(g, v.Dim(1), n.Hidden)
	return stack, declareMemory(g, stack.Features(v).Dim(1), n.Top, recipe.Classes(g, n.set)), v
}

func (n generative) scores(x engine.Value) engine.Value {
	stack, top, v := n.over(x)
	return top.scores(stack.Features(v))
}

func (n generative) measure(x, targets engine.Value) map[string]engine.Value {
	stack, _, v := n.over(x)
	measures := recipe.Errors(n.scores)(x, targets)
	again := stack.Features(v)
	for _, layer := range slices.Backward(stack.Down) {
		again = layer.Down(again)
	}
	measures["reconstruction_error"] = again.Sub(v).Square().Sum(1)
	return measures
}

func (n generative) pretrainTop(s *engine.Step) []engine.Update {
	stack, top, v := n.over(s.Inputs)
	updates, _ := top.learn(s, stack.Features(v).Bernoulli("data"), recipe.Labels(s, n.set), n.K)
	return updates
}

// upDown is wake-sleep, with a dream that starts k Gibbs steps from what was seen.
func (n generative) upDown(k int, isLast bool) func(*engine.Step) []engine.Update {
	return func(s *engine.Step) []engine.Update {
		stack, top, v := n.over(s.Inputs)
		wake := stack.Wake(v)
		features := wake[len(wake)-1]
		updates, imagined := top.learn(s, features, recipe.Labels(s, n.set), k)
		if isLast && n.Discriminative > 0 {
			top.discriminate(updates, features, s.Targets, n.Discriminative)
		}
		return append(updates, stack.Learn(wake, stack.Generate(imagined, "sleep"))...)
	}
}
