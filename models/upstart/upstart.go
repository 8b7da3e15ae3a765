// Package upstart is Frean's upstart algorithm: a tree of threshold units, in which a
// unit has one daughter to hold it off where it is wrongly on, and one for the reverse.
package upstart

import (
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/host"
	"github.com/origo/origo/models/kit/pocket"
	"github.com/origo/origo/models/kit/recipe"
)

// Config bounds the growth. Start from [Default].
type Config struct {
	Units int `set:"units" help:"most units to grow"`
}

// Default is a configuration that works for set.
func Default(*data.Set) Config { return Config{Units: 100} }

// A daughter's name is her mother's and then one of these.
const root, off, on = "unit", ".off", ".on"

// New is a net for the two classes of set, which grows until it makes no mistake on it.
func New(set *data.Set, c Config) engine.Model {
	return pocket.Grower{
		Output: func(x engine.Value) engine.Value { return output(recipe.Rows(x), root) },
		Next:   func(store *engine.Store, classes []float32) (pocket.Task, error) { return next(store, set, classes) },
	}.Model("upstart", set, c.Units)
}

// output is that of a unit, overruled by a daughter that fires alone.
func output(x engine.Value, unit string) engine.Value {
	own := pocket.Unit(x, unit)
	if x.Graph().Store().Shape(unit) == nil {
		return own
	}
	return recipe.Sign(own.Add(output(x, unit+on)).Sub(output(x, unit+off)))
}

// next finds the shallowest daughter that is needed and missing.
func next(store *engine.Store, set *data.Set, classes []float32) (pocket.Task, error) {
	queue := []pocket.Task{{Unit: root, Targets: classes}}
	for ; len(queue) > 0; queue = queue[1:] {
		mother := queue[0]
		if store.Shape(mother.Unit) == nil {
			mother.Inputs = recipe.Rows
			return mother, nil
		}
		outputs, err := host.Apply(store, set, set.Len(), func(x engine.Value) engine.Value { return pocket.Unit(recipe.Rows(x), mother.Unit) })
		if err != nil {
			return pocket.Task{}, err
		}
		for i, daughter := range []string{off, on} {
			targets := corrections(mother.Targets, outputs, float32(2*i-1))
			if slices.Contains(targets, 1) {
				queue = append(queue, pocket.Task{Unit: mother.Unit + daughter, Targets: targets})
			}
		}
	}
	return pocket.Task{}, nil
}

// corrections are the targets of a daughter that forces her mother's output to forced. She
// must fire where that mends a mistake, and not where it would make one.
func corrections(wanted, outputs []float32, forced float32) []float32 {
	targets := make([]float32, len(wanted))
	for i := range wanted {
		switch {
		case wanted[i] == -forced:
			targets[i] = -1
		case wanted[i] == forced && outputs[i] != forced:
			targets[i] = 1
		}
	}
	return targets
}
