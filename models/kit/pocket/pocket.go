// Package pocket grows nets of threshold units for two classes, a unit at a time. Each
// unit is a perceptron that keeps the best weights it has met "in its pocket".
// Growth is sure to make progress only on inputs of two values.
package pocket

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/host"
	"github.com/origo/origo/models/kit/recipe"
)

// Task is what the next unit has to learn.
type Task struct {
	// Unit names its weights.
	Unit string
	// Inputs gives the unit's inputs, from the net's.
	Inputs func(inputs engine.Value) engine.Value
	// Targets has a number for each training item. Its sign is the wanted output, and
	// its size is the cost of a mistake.
	Targets []float32
}

// Grower is a way to grow. Both functions find the units so far in the store.
type Grower struct {
	// Output is the net's answer for each item [N,1]: positive for the second class.
	Output func(inputs engine.Value) engine.Value
	// Next gives the next task, from the class of each training item as -1 or 1.
	// With no Unit in it, growth ends.
	Next func(store *engine.Store, classes []float32) (Task, error)
}

// Unit is the output [N,1], -1 or 1, of the unit with some weights. Before it has been grown, that is -1.
func Unit(x engine.Value, name string) engine.Value {
	if x.Graph().Store().Shape(name) == nil {
		return x.Slice(1, 0, 1).Scale(0).Shift(-1)
	}
	return recipe.Sign(recipe.WithOne(x).MatMul(x.Graph().Param(name, nil, 1, 1+x.Dim(1)).T()))
}

// A unit is the best of some perceptrons, which each make some corrections in a step.
const perceptrons, corrections = 32, 8

// Model has one phase, which runs again for each unit, until set is separated or there are maxUnits.
func (gr Grower) Model(name string, set *data.Set, maxUnits int) engine.Model {
	predict := func(x engine.Value) engine.Value {
		classes := recipe.Classes(x.Graph(), set)
		if classes != 2 {
			x.Graph().Errorf("%s parts two classes, and the data has %d: cascade takes more", name, classes)
		}
		y := gr.Output(x)
		return engine.Concat(1, y.Scale(-1), y)
	}
	// All items are one batch, so they fit in memory.
	hold := sync.OnceValues(func() (*data.Set, error) { return set.Sample(context.Background(), set.Len()) })
	next := func(store *engine.Store) (Task, error) {
		held, err := hold()
		if err != nil {
			return Task{}, err
		}
		classes := make([]float32, set.Len())
		for i, class := range held.Targets.Int32s() {
			classes[i] = float32(2*class - 1)
		}
		return gr.Next(store, classes)
	}
	rule := func(s *engine.Step) []engine.Update {
		task, err := next(s.Store())
		switch {
		case err != nil:
			s.Errorf("%w", err)
		case task.Unit == "":
			s.Errorf("there is no unit to grow")
		case s.Inputs.Dim(0) < set.Len():
			s.Errorf("the pocket rule counts the mistakes on all %d items, so they must be one batch", set.Len())
		default:
			return learn(s, task)
		}
		return nil
	}
	then := func(ctx context.Context, p *engine.Pause) error {
		task, err := next(p.Net.Store())
		if err != nil {
			return err
		}
		if err := cmp.Or(install(p.Net.Store(), task.Unit), p.Refresh()); err != nil {
			return err
		}
		p.Findings["units"]++
		separated, err := recipe.Separated(ctx, p, set)
		if separated || err != nil {
			return err
		}
		task, err = next(p.Net.Store())
		if task.Unit != "" && int(p.Findings["units"]) < maxUnits {
			p.Next = "grow"
		}
		return err
	}
	return engine.Model{Name: name, Predict: predict, Measure: recipe.Errors(predict), Phases: []engine.Phase{{
		Name: "grow", Batch: set.Len(), Steps: 50, Optimizer: engine.Optimizer{Method: "sgd", Rate: 1}, Rule: rule, Then: then,
	}}}
}

func learn(s *engine.Step, task Task) []engine.Update {
	x := recipe.WithOne(task.Inputs(s.Inputs))
	own := task.Unit + "/"
	targets := s.State(own+"targets", engine.Exactly(task.Targets...), len(task.Targets)).Gather(s.Rows)
	start := s.State(own+"perceptrons", engine.Normal(1), perceptrons, x.Dim(1))
	keptWeights := s.State(own+"pockets", nil, perceptrons, x.Dim(1))
	keptScores := s.State(own+"merits", engine.Exactly(-1e30), perceptrons, 1)
	w := start
	pockets := keptWeights
	scores := keptScores
	wanted := recipe.Sign(targets)
	for range corrections {
		costs := recipe.Sign(w.MatMul(x.T())).Mul(targets).Scale(-1).ReLU()
		score := costs.Sum(1).Scale(-1).Reshape(-1, 1)
		pockets = engine.Select(scores.Less(score), w, pockets)
		scores = scores.Max(score)
		// A perceptron with no mistakes draws an item that costs nothing, and stays.
		mistake := recipe.Choose(costs, "mistake").Mul(s.Const(0).Less(costs))
		w = w.Add(mistake.Mul(wanted).MatMul(x))
	}
	s.Assign(keptWeights, pockets)
	s.Assign(keptScores, scores)
	s.Report("mistakes", scores.Scale(-1))
	return []engine.Update{{Param: start, Direction: w.Sub(start)}}
}

// install makes the best pocket a unit, and clears the task away.
func install(store *engine.Store, unit string) error {
	pockets, errOfPockets := store.Get(unit + "/pockets")
	scores, err := store.Get(unit + "/merits")
	err = cmp.Or(errOfPockets, err)
	if err != nil {
		return err
	}
	for _, part := range []string{"targets", "perceptrons", "pockets", "merits"} {
		store.Remove(unit + "/" + part)
	}
	width := len(pockets) / perceptrons
	best := max(0, slices.Index(scores, slices.Max(scores)))
	return host.Put(store, unit, pockets[best*width:][:width], 1, width)
}
