package network

import (
	"cmp"
	"maps"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/recipe"
)

var schedules = map[string]engine.Schedule{"cosine": recipe.WarmCosine, "constant": nil}

// rates has each optimizer's default learning rate.
var rates = map[string]float64{
	"adam": 0.002, "adamw": 0.002, "rmsprop": 0.001, "adagrad": 0.01, "adadelta": 1, "rprop": 0.01, "sgd": 0.02,
}

// training is the [train] table. Its zeros are sized to the data.
type training struct {
	epochs, batch, patience int
	schedule                string
	optimizer               engine.Optimizer
}

func readTraining(t *table) training {
	r := training{epochs: t.whole("epochs", 0, 1), batch: t.whole("batch", 0, 1)}
	// Adam is the default because one rate serves nets of most shapes.
	o, momentum := &r.optimizer, 0.0
	o.Method = t.choice("optimizer", "adam", slices.Sorted(maps.Keys(rates)))
	if o.Method == "sgd" {
		momentum = 0.9
	}
	o.Rate = t.number("lr", rates[o.Method], positive)
	o.Momentum = t.number("momentum", momentum, fraction)
	t.check("momentum", o.Method == "sgd" || o.Method == "rmsprop", `left out unless optimizer is "sgd" or "rmsprop"`)
	o.WeightDecay = t.number("weight_decay", 1e-4, notNegative)
	r.schedule = t.choice("schedule", "cosine", slices.Sorted(maps.Keys(schedules)))
	o.RateSchedule = schedules[r.schedule]
	r.patience = t.whole("patience", 0, 0)
	return r
}

func (r training) phase(set *data.Set) engine.Phase {
	batch := cmp.Or(r.batch, min(max(set.Len()/100, 32), 128))
	return engine.Phase{
		Name: "train", Batch: batch, Epochs: cmp.Or(r.epochs, recipe.Epochs(set, batch, 20, 1000)),
		Patience: r.patience, Optimizer: r.optimizer,
	}
}
