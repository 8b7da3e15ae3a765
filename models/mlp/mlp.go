// Package mlp is the multilayer perceptron.
package mlp

import (
	"fmt"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/recipe"
)

// Config shapes the network. Start from [Default]. With no Members and no Bins, it is
// a plain stack of linear layers.
type Config struct {
	Hidden     []int   `set:"hidden" help:"units in each hidden layer"`
	Activation string  `set:"activation" help:"relu, sigmoid or tanh"`
	Dropout    float64 `set:"dropout" help:"fraction of hidden units dropped"`
	Members    int     `set:"members" own:"true" help:"if set, average so many nets that share their weight matrices; set for tables"`
	Bins       int     `set:"bins" own:"true" help:"if set, embed a table's columns, and each number by so many quantiles; set for tables"`
}

// Default is a configuration that works for set.
func Default(set *data.Set) Config {
	if recipe.Tabular(set) {
		return defaultForTables(set)
	}
	return defaultForImages(set)
}

var activations = map[string]func(engine.Value) engine.Value{
	"relu": engine.Value.ReLU, "sigmoid": engine.Value.Sigmoid, "tanh": engine.Value.Tanh,
}

// New is a net that predicts the classes or the numeric targets of set, with the layers fc1, fc2 and so on.
func New(set *data.Set, c Config) engine.Model {
	n := network{c, set, layers.Flatten}
	if c.Bins > 0 {
		n.features = newEmbedding(set, c.Bins)
	}
	model := engine.Model{Name: "mlp", Predict: n.plain, Phases: []engine.Phase{imagePhase(set)}}
	if recipe.Tabular(set) {
		model.Phases[0] = tablePhase(set, c)
	}
	if c.Members > 0 {
		model.Predict, model.Phases[0].Rule = n.average, n.trainMembers
	}
	return model
}

type network struct {
	Config
	set      *data.Set
	features func(inputs engine.Value) engine.Value
}

func (n network) plain(inputs engine.Value) engine.Value {
	x := n.features(inputs)
	for i, units := range n.Hidden {
		x = n.activate(layers.Dense(x, layerName(i), units))
	}
	return recipe.Head(x, layerName(len(n.Hidden)), n.set)
}

func (n network) activate(x engine.Value) engine.Value {
	activation, ok := activations[n.Activation]
	if !ok {
		return x.Graph().Errorf("unknown activation %q: use relu, sigmoid or tanh", n.Activation)
	}
	return layers.Dropout(activation(x), n.Dropout)
}

func layerName(index int) string { return fmt.Sprint("fc", index+1) }
