// Package gpt holds GPT-2: a stack of causal transformer blocks that predicts the next symbol
// of a text. Its parameters have the names and layouts of Hugging Face's GPT2LMHeadModel.
package gpt

import (
	"cmp"
	"fmt"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/language"
)

// Config shapes the network. Start from [Default].
type Config struct {
	Layers  int     `set:"layers" help:"transformer blocks"`
	Width   int     `set:"width" help:"length of a symbol's vector"`
	Heads   int     `set:"heads" help:"attention heads in each block; they share the width"`
	Context int     `set:"context" help:"positions that the model has vectors for; at least the window"`
	Span    int     `set:"span" help:"if set, the most symbols that sampling looks back on, in place of the window"`
	Dropout float64 `set:"dropout" help:"fraction dropped of the embeddings and of each block's two outputs"`
}

// New is a model of set, which is a text.
func New(set *data.Set, c Config) engine.Model {
	n := net{Config: c, symbols: len(set.Classes)}
	phase := c.phase(set)
	phase.Rule = func(s *engine.Step) []engine.Update {
		losses := n.losses(s.Inputs, s.Targets)
		s.Report("loss", losses)
		return engine.Descend(losses.Mean())
	}
	// Positions past the window are not learnt, unless the weights came with them.
	span := cmp.Or(c.Span, window(set))
	return engine.Model{
		Name:       "gpt",
		Predict:    func(windows engine.Value) engine.Value { return n.scores(n.features(windows, nil)) },
		Functions:  map[string]engine.Function{"step": layers.CachedStep(c.Layers, c.Width, span, n.features, n.scores)},
		Illustrate: language.Illustrate,
		Phases:     []engine.Phase{phase},
	}
}

// net is a configuration, with the size of the vocabulary.
type net struct {
	Config
	symbols int
}

// embedding is the symbols' vectors, which are also the weights of the head.
func (n net) embedding(g *engine.Graph) engine.Value {
	return g.Param("transformer.wte.weight", engine.Normal(n.deviation()), n.symbols, n.Width)
}

// features reads symbols [B,T], and gives what the head reads [B,T,Width].
func (n net) features(symbols engine.Value, cache *layers.Cache) engine.Value {
	g := symbols.Graph()
	switch {
	case n.Layers < 1 || n.Heads < 1 || n.Width < 1 || n.Width%n.Heads != 0:
		return g.Errorf("gpt needs at least one layer and one head, and a width that the heads divide: it has layers=%d, heads=%d and width=%d",
			n.Layers, n.Heads, n.Width)
	case n.Span < 0 || n.Span > n.Context:
		return g.Errorf("the span is %d, and must be from 0 to the context of %d", n.Span, n.Context)
	case symbols.Dim(1) > n.Context:
		return g.Errorf("the context is %d, and must be at least the data's window of %d", n.Context, symbols.Dim(1))
	}
	positions := layers.Embedding(layers.Positions(symbols, cache), "transformer.wpe", n.Context, n.Width, layers.WeightInit(n.positionInit))
	x := layers.Dropout(n.embedding(g).Gather(symbols).Add(positions), n.Dropout)

	opts := layers.TransformerOptions{
		GPT2: true, Causal: true, Cache: cache, Dropout: n.Dropout,
		AttentionInit: n.attentionInit, OutputInit: n.outputInit(),
	}
	for i := range n.Layers {
		x = layers.TransformerBlock(x, fmt.Sprint("transformer.h.", i), n.Heads, opts, layers.WeightInit(engine.Normal(n.deviation())))
	}
	return layers.LayerNorm(x, "transformer.ln_f")
}

// scores rates each symbol as the next, along the last axis.
func (n net) scores(features engine.Value) engine.Value {
	shape := features.Shape()
	rows := features.Reshape(-1, n.Width).MatMul(n.embedding(features.Graph()).T())
	return rows.Reshape(append(shape[:max(0, len(shape)-1)], n.symbols)...)
}

// losses never holds the scores of a whole batch, which with a large vocabulary would fill the memory.
func (n net) losses(windows, targets engine.Value) engine.Value {
	return engine.LinearCrossEntropy(n.features(windows, nil), n.embedding(windows.Graph()), engine.Value{}, targets)
}
