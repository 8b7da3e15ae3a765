// Package tiling is Mézard and Nadal's tiling algorithm. Each layer has a master unit,
// which tries for the classes, and as many more as it takes for items of different
// classes to have different states there. The next layer's master can then do better.
package tiling

import (
	"fmt"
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

// New is a net for the two classes of set, which grows until it makes no mistake on it.
func New(set *data.Set, c Config) engine.Model {
	return pocket.Grower{
		Output: func(x engine.Value) engine.Value {
			top := max(1, depth(x.Graph().Store()))
			return pocket.Unit(states(x, top-1), unitName(top, 1))
		},
		Next: func(store *engine.Store, classes []float32) (pocket.Task, error) { return next(store, set, classes) },
	}.Model("tiling", set, c.Units)
}

// unitName counts from 1. A layer's first unit is its master.
func unitName(layer, unit int) string { return fmt.Sprintf("layer%d.unit%d", layer, unit) }

func depth(store *engine.Store) int {
	return host.Count(store, func(layer int) string { return unitName(layer, 1) })
}

func width(store *engine.Store, layer int) int {
	return host.Count(store, func(unit int) string { return unitName(layer, unit) })
}

// states are the outputs of a layer, or of layer 0 the inputs.
func states(inputs engine.Value, layer int) engine.Value {
	if layer == 0 {
		return recipe.Rows(inputs)
	}
	below := states(inputs, layer-1)
	var units []engine.Value
	for unit := range width(inputs.Graph().Store(), layer) {
		units = append(units, pocket.Unit(below, unitName(layer, unit+1)))
	}
	return engine.Concat(1, units...)
}

func next(store *engine.Store, set *data.Set, classes []float32) (pocket.Task, error) {
	layer := depth(store)
	sees := func(layer int) func(engine.Value) engine.Value {
		return func(x engine.Value) engine.Value { return states(x, layer) }
	}
	if layer > 0 {
		all, err := host.Apply(store, set, set.Len(), sees(layer))
		if err != nil {
			return pocket.Task{}, err
		}
		targets := confused(all, classes)
		if targets != nil {
			return pocket.Task{Unit: unitName(layer, width(store, layer)+1), Inputs: sees(layer - 1), Targets: targets}, nil
		}
	}
	return pocket.Task{Unit: unitName(layer+1, 1), Inputs: sees(layer), Targets: classes}, nil
}

// confused gives targets for the largest group of items that share a state and not a class, if
// there is one. Both classes weigh the same, so that any split beats one answer for all.
func confused(states, classes []float32) (targets []float32) {
	var keys []string
	counts := map[string]map[float32]int{}
	for state := range slices.Chunk(states, len(states)/len(classes)) {
		key := fmt.Sprint(state)
		if counts[key] == nil {
			counts[key] = map[float32]int{}
		}
		counts[key][classes[len(keys)]]++
		keys = append(keys, key)
	}
	pairs := func(key string) int { return counts[key][1] * counts[key][-1] }
	worst := slices.MaxFunc(keys, func(a, b string) int { return pairs(a) - pairs(b) })
	if pairs(worst) == 0 {
		return nil
	}
	targets = make([]float32, len(classes))
	for i, class := range classes {
		if keys[i] == worst {
			targets[i] = class * float32(counts[worst][-class])
		}
	}
	return targets
}
