package seq2seq

import (
	"math"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
)

// maxBeam bounds a graph that grows with the beam, and arrays that grow with its square.
const maxBeam = 64

// beam is K hypotheses for each of B sources, the likeliest first.
type beam struct {
	logChance engine.Value // [K,B,1]
	ended     engine.Value // [K,B,1], 1 once the end mark is written
	written   engine.Value // [K,B,steps so far + 1], from the prompt on
	last      engine.Value // [K,B], Int32
	state     layers.State // [K·B,2·Hidden], before reading last
}

// search is beam search, unrolled into the graph so that a saved model holds it.
// It gives the likeliest target that it finds [B,longest], with an end mark and
// then -1. Every source takes all the steps, each about Beam times the work of a greedy one.
func (d decoder) search() engine.Value {
	g, batch := d.memory.Graph(), d.memory.Dim(1)
	if d.Beam < 1 || d.Beam > maxBeam {
		return g.Errorf("beam is %d, and must be from 1 to %d", d.Beam, maxBeam)
	}
	zeros := g.Const(0).Broadcast(1, batch, 1)
	b := beam{logChance: zeros, ended: zeros, written: zeros, last: g.ConstInt(endMark).BroadcastInt(1, batch), state: d.start}
	for range d.longest - 1 {
		b = d.extend(b, d.Beam, false)
	}
	return d.extend(b, 1, true).written.Reshape(batch, -1).Slice(1, 1, d.longest+1)
}

// extend tries every symbol after every hypothesis, and keeps the likeliest.
func (d decoder) extend(b beam, keep int, mustEnd bool) beam {
	g, width, batch := b.last.Graph(), b.last.Dim(0), b.last.Dim(1)
	states, after := d.advance(b.last.Reshape(1, -1), b.state)
	// To attention, the hypotheses of a source are so many steps.
	states = states.Reshape(width, batch, -1)
	next := d.scores(states, d.look(states)).LogSoftmax()

	// A hypothesis that has ended repeats its end mark, at no cost.
	closed := b.ended
	if mustEnd {
		closed = g.Const(1)
	}
	barred := g.Const(endMark).Less(g.Iota(d.targets)).Mul(closed)
	totals := b.logChance.Add(engine.Select(b.ended, g.Const(0), next))
	totals = engine.Select(barred, g.Const(math.Inf(-1)), totals)

	keep = min(keep, width*d.targets)
	logChance, chosen := totals.Transpose(1, 0, 2).Reshape(batch, -1).TopK(keep)
	parents := chosen.DivInt(g.ConstInt(d.targets))
	symbols := chosen.ModInt(g.ConstInt(d.targets)).T()
	inherit := func(x engine.Value) engine.Value {
		return x.Reshape(width, batch, -1).Transpose(1, 0, 2).GatherLast(parents).Transpose(1, 0, 2)
	}
	column := symbols.Reshape(keep, batch, 1)
	return beam{
		logChance: logChance.T().Reshape(keep, batch, 1),
		ended:     column.Equal(g.Const(endMark)),
		// A repeated end mark is written as padding.
		written: engine.Concat(2, inherit(b.written), column.Sub(inherit(b.ended))),
		last:    symbols,
		state:   layers.State{H: inherit(after.H).Reshape(keep*batch, -1), C: inherit(after.C).Reshape(keep*batch, -1)},
	}
}
