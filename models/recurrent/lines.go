package recurrent

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/recurrent/internal/ngram"
)

// Classifying is the part of [Config] that only labelled lines read.
type Classifying struct {
	NGrams int `set:"ngrams" help:"of lines: the longest n-gram of symbols in a linear path beside the recurrence; 0 for no such path"`
	Span   int `set:"span" help:"of lines: if set, the recurrence reads only so many symbols from the start"`
}

// recurrentShareName is the variable that scales the recurrence's scores beside the linear path's.
const recurrentShareName = "linear.recurrent_share"

func defaultForLines(set *data.Set) Config {
	c := Config{Embedding: 64, Hidden: 96, Layers: 1, Dropout: 0.3, Bidirectional: true}
	c.NGrams, c.Span = 2, 128
	if set.InputAs == "characters" {
		c.NGrams = 4
	}
	return c
}

func linesPhase(set *data.Set, p engine.Phase) engine.Phase {
	p.Order = engine.ByLength
	p.Epochs = recipe.Epochs(set, p.Batch, 8, 600)
	p.Patience = recipe.Epochs(set, p.Batch, 2, 120)
	return p
}

// embedLines gives zeros for a rare word, and so for an unknown one, which training then never meets.
func (n net) embedLines(lines engine.Value) engine.Value {
	vectors := layers.Embedding(lines, "embedding", len(n.schema.Symbols)-n.schema.Rare, n.Embedding)
	if n.schema.Rare == 0 {
		return vectors
	}
	isKnown := lines.Graph().Const(0).Less(lines)
	return vectors.Mul(isKnown.Reshape(append(lines.Shape(), 1)...))
}

// modelLines makes model a classifier of lines. The two paths learn apart, since either
// could fit the training items alone and would leave the other nothing to learn from.
func (n net) modelLines(model *engine.Model, set *data.Set) {
	recurrence := func(lines engine.Value) engine.Value {
		if n.Span > 0 && n.Span < lines.Dim(1) {
			lines = lines.Slice(1, 0, n.Span)
		}
		return recipe.Head(n.summary(lines), "output", set)
	}
	model.Predict = recurrence
	if n.NGrams == 0 || len(set.Classes) == 0 {
		return
	}
	linear := ngram.Classifier{Schema: set.Schema, Order: n.NGrams}
	model.Predict = func(lines engine.Value) engine.Value {
		g := lines.Graph()
		if g.Training() {
			return recurrence(lines)
		}
		return recurrence(lines).Mul(g.State(recurrentShareName, engine.Exactly(1), 1)).Add(linear.Scores(lines))
	}
	phase := &model.Phases[0]
	phase.Then = func(ctx context.Context, p *engine.Pause) error {
		if linear.IsFrozen(p.Net.Store()) {
			return nil
		}
		items, err := linear.Items(set)
		if err != nil {
			return err
		}
		if phase.Items > 0 && phase.Items < len(items) {
			for i := range phase.Items {
				items[i] = items[i*len(items)/phase.Items]
			}
			return addLinearPath(ctx, p, linear, items[:phase.Items], false)
		}
		return addLinearPath(ctx, p, linear, items, p.Refit)
	}
}

// addLinearPath fits the linear path, and blends the two as the validation items suggest.
func addLinearPath(ctx context.Context, p *engine.Pause, linear ngram.Classifier, items []ngram.Item, refits bool) error {
	weights, err := linear.Fit(ctx, items)
	if err != nil {
		return err
	}
	if p.Validation == nil {
		return storeBlend(p, weights, priorBlend)
	}
	validation, err := linear.Items(p.Validation)
	if err != nil {
		return err
	}
	before, current, err := newTrial(p.Net, p.Validation.Inputs, validation)
	if err != nil {
		return err
	}
	after := before
	after.linear = weights.Margins(validation)
	chosen := after.bestBlend()
	// A pretrained path may know more than a few new items teach.
	isPretrained := slices.Max(before.linear) > 0
	if isPretrained && len(p.ClassWeights) == 0 && before.loss(current) <= after.loss(chosen) {
		return nil
	}
	if refits {
		weights, err = linear.Fit(ctx, slices.Concat(items, validation))
		if err != nil {
			return err
		}
	}
	return storeBlend(p, weights, chosen)
}

func storeBlend(p *engine.Pause, weights *ngram.Weights, b blend) error {
	// Class weights add their logarithms to the best scores. The recurrence has learnt its share of that.
	const leastWeight = 1e-9
	offsets := make([]float32, len(p.Net.Info().Schema.Classes))
	for class, weight := range p.ClassWeights {
		offsets[class] = float32(max(0, 1-b.recurrent) * math.Log(max(float64(weight), leastWeight)))
	}
	p.Findings["recurrent_share"] = b.recurrent
	store := p.Net.Store()
	return errors.Join(store.Set(recurrentShareName, []float32{float32(b.recurrent)}), weights.Store(store, float32(b.linear), offsets))
}
