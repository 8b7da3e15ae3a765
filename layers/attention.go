package layers

import (
	"math"
	"slices"

	"github.com/origo/origo/engine"
)

// Attention is additive attention over memory [S,B,M]. It returns a function,
// which may be called at every step of a decoder, from queries [T,B,Q] to weights
// [T,B,S]: the softmax over the positions of
//
//	score · tanh(query q + key m + bias)
//
// The parameters are name.query.weight [width,Q], name.key.weight [width,M],
// name.key.bias and name.score.weight [1,width]. Time and memory grow as
// T·S·B·width.
//
// lengths [B] may be the zero Value. Positions past a length have no weight, so an
// item of length 0 has none at all.
func Attention(memory, lengths engine.Value, name string, width int) func(queries engine.Value) engine.Value {
	g := memory.Graph()
	positions := memory.Dim(0)
	batch := memory.Dim(1)
	if !isSet(lengths) {
		lengths = g.Const(float64(positions)).Broadcast(batch)
	}
	if len(memory.Shape()) != 3 || !slices.Equal(lengths.Shape(), []int{batch}) {
		g.Errorf("Attention: the memory is %v and the lengths are %v, and must be [S,B,M] and [B]", memory, lengths)
	}
	weight := func(role string, outputs, inputs int) engine.Value {
		bound := 1 / math.Sqrt(float64(inputs))
		return g.Param(name+"."+role+".weight", engine.Uniform(-bound, bound), outputs, inputs)
	}
	keys := linear(memory, weight("key", width, memory.Dim(2))).Add(g.Param(name+".key.bias", nil, width))
	present := g.Iota(positions).Less(lengths.Reshape(batch, 1))
	// With -∞ in place of this, a row with nothing present would be NaN.
	absent := g.Const(-1e30)

	return func(queries engine.Value) engine.Value {
		if len(queries.Shape()) != 3 || queries.Dim(1) != batch {
			return g.Errorf("Attention: the queries are %v, and must be [T,%d,Q]", queries, batch)
		}
		steps := queries.Dim(0)
		size := queries.Dim(2)
		asked := queries.Reshape(-1, size).MatMul(weight("query", width, size).T()).Reshape(steps, 1, batch, width)
		scores := asked.Add(keys).Tanh().Reshape(-1, width).MatMul(weight("score", 1, width).T())
		scores = scores.Reshape(steps, positions, batch).Transpose(0, 2, 1)
		return engine.Select(present, scores, absent).Softmax().Mul(present)
	}
}

// Attend sums the positions of memory [S,B,M] with weights [T,B,S], and gives [T,B,M].
func Attend(memory, weights engine.Value) engine.Value {
	positions := memory.Dim(0)
	batch := memory.Dim(1)
	steps := weights.Dim(0)
	if len(memory.Shape()) != 3 || !slices.Equal(weights.Shape(), []int{steps, batch, positions}) {
		return memory.Graph().Errorf("Attend: the memory is %v and the weights are %v, and must be [S,B,M] and [T,B,S]", memory, weights)
	}
	return weights.Transpose(1, 0, 2).MatMul(memory.Transpose(1, 0, 2)).Transpose(1, 0, 2)
}
