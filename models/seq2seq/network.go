package seq2seq

import (
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
)

// endMark is the symbol that closes a target. It also prompts the first.
const endMark = 0

// network is a configuration, with the sizes that the data decides.
type network struct {
	Config
	sources, targets int // symbols in each vocabulary
	longest          int // target, with its end mark
}

// decoder writes targets for one batch of sources. Its LSTM reads only the
// symbols written so far, and attention comes after it. So in training the whole
// recurrence is one fused op, and attention is a few large ones.
type decoder struct {
	network
	memory engine.Value // [S,B,2·Hidden]
	start  layers.State
	// attention gives weights [T,B,S] for states [T,B,2·Hidden].
	attention func(states engine.Value) engine.Value
}

// encode reads sources [B,S], which are padded with -1.
func (n network) encode(sources engine.Value) decoder {
	g := sources.Graph()
	switch {
	case n.sources == 0 || n.targets == 0 || n.longest == 0:
		g.Errorf("seq2seq learns from pairs: lines of a source, a tab and a target")
	case n.Attention != Soft && n.Attention != Hard && n.Attention != None:
		g.Errorf("attention is %q, and must be soft, hard or none", n.Attention)
	case min(n.Embedding, n.Hidden, n.Layers, n.AttentionWidth) < 1:
		g.Errorf("embedding, hidden, layers and attention-width must each be at least 1")
	}
	lengths := present(sources).Sum(1)
	x := layers.Dropout(layers.Embedding(sources.T(), "source", n.sources, n.Embedding), n.Dropout)
	memory, after := layers.LSTM(x, "encoder", n.Hidden, layers.RecurrentOptions{
		Layers: n.Layers, Dropout: n.Dropout, Bidirectional: true, Lengths: lengths,
	})
	forward, backward := after[len(after)-2], after[len(after)-1]
	d := decoder{
		network: n, memory: layers.Dropout(memory, n.Dropout),
		start: layers.State{H: engine.Concat(1, forward.H, backward.H), C: engine.Concat(1, forward.C, backward.C)},
	}
	if n.Attention != None {
		d.attention = layers.Attention(d.memory, lengths, "attention", n.AttentionWidth)
	}
	return d
}

// present is 1 for a symbol and 0 for padding.
func present(symbols engine.Value) engine.Value { return symbols.Graph().Const(-1).Less(symbols) }

// advance reads symbols [T,N], and gives the state after each [T,N,2·Hidden].
func (d decoder) advance(symbols engine.Value, before layers.State) (engine.Value, layers.State) {
	x := layers.Dropout(layers.Embedding(symbols, "target", d.targets, d.Embedding), d.Dropout)
	states, after := layers.LSTM(x, "decoder", 2*d.Hidden, layers.RecurrentOptions{Before: []layers.State{before}})
	return states, after[0]
}

// follow is teacher forcing: it gives the state [T,B,2·Hidden] from which each
// symbol of targets [B,T] is to be predicted.
func (d decoder) follow(targets engine.Value) engine.Value {
	prompted := targets.T().Pad(0, 1, 0, endMark)
	states, _ := d.advance(prompted.Slice(0, 0, targets.Dim(1)), d.start)
	return states
}

// look gives the weights [T,B,S] with which states read the memory, if they do.
func (d decoder) look(states engine.Value) (weights engine.Value) {
	if d.Attention != None {
		weights = d.attention(states)
	}
	if d.Attention == Hard {
		weights = weights.ArgMax().OneHot(weights.Dim(-1))
	}
	return weights
}

// scores rates each symbol as the next [T,B,targets].
func (d decoder) scores(states, weights engine.Value) engine.Value {
	if d.Attention != None {
		states = engine.Concat(2, states, layers.Attend(d.memory, weights))
	}
	x := layers.Dense(states, "combine", 2*d.Hidden).Tanh()
	return layers.Dense(layers.Dropout(x, d.Dropout), "output", d.targets)
}
