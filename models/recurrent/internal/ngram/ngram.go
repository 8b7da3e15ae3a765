// Package ngram is a linear classifier of lines, on their symbols, the n-grams of
// those symbols and the character n-grams of their words. It is fitted on the host,
// and predicts in a graph, so that a saved or exported model holds all of it.
package ngram

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
)

// The variables. Their shapes depend on the schema and the order alone, and not on
// the items, so that one run can start from another.
const (
	// symbolsName [symbols, 1+classes] has the squared norm of each symbol's features, and then its scores.
	symbolsName = "linear.symbols"
	// ngramsName [buckets·slots, 1+classes] is a hash table of such rows, and keysName [buckets, slots] has their keys.
	ngramsName = "linear.ngrams"
	keysName   = "linear.keys"
	// codesName [symbols, order, 2] has what a symbol adds to the bucket and to
	// the key of an n-gram, at each position in it.
	codesName = "linear.codes"
	biasName  = "linear.bias"
)

const (
	// MaxOrder keeps a key, the sum of so many codes, exact in float32.
	MaxOrder = 7
	maxCode  = 1 << 21

	slots = 8 // in a bucket
	// These bound the hash table, and so the size of a saved model.
	maxNGrams       = 1 << 17
	maxTableNumbers = 1 << 21
)

// A Classifier reads the items of a schema of lines.
type Classifier struct {
	Schema data.Schema
	// Order is the length of the longest n-gram of symbols, from 1 to MaxOrder.
	Order int
}

// buckets is a power of two, so that a device takes a remainder exactly.
func (c Classifier) buckets() int {
	possible := math.Pow(float64(2+len(c.Schema.Symbols)), float64(c.Order))
	most := min(possible, maxNGrams, float64(maxTableNumbers/(1+len(c.Schema.Classes))))
	return 1 << (bits.Len(uint(max(1, most/slots))) - 1)
}

// fillCodes is an [engine.Init] that is the same at every seed.
func fillCodes(_ *rand.Rand, codes []float32) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range codes {
		codes[i] = float32(random.IntN(maxCode))
	}
}

// Scores gives lines [B,T] a score for each class. All are 0 until [Weights.Store].
// An unknown word adds nothing, even by its character n-grams.
func (c Classifier) Scores(lines engine.Value) engine.Value {
	g, classes := lines.Graph(), len(c.Schema.Classes)
	if c.Order < 1 || c.Order > MaxOrder {
		return g.Errorf("ngrams is %d, and must be at most %d", c.Order, MaxOrder)
	}
	rows := g.State(symbolsName, nil, len(c.Schema.Symbols), 1+classes).Gather(lines)
	squares, scores := pool(rows, lines.Shift(1)) // as floats, which compare faster
	for _, hashes := range c.hashes(lines) {
		moreSquares, moreScores := pool(c.lookUp(hashes), hashes.Slice(2, 1, 2))
		squares = squares.Add(moreSquares)
		scores = scores.Add(moreScores)
	}
	return scores.Div(squares.Shift(emptySquare).Sqrt()).Add(g.State(biasName, nil, classes))
}

// emptySquare is added to the squared norm of a line, which may have no known feature.
const emptySquare = 1

// pool sums rows [B,T,1+classes] over a line. Those that share a key count for the root of their number.
// Counting those takes time in the square of a line's length.
func pool(rows, keys engine.Value) (squares, scores engine.Value) {
	batch, length := rows.Dim(0), rows.Dim(1)
	counts := keys.Reshape(batch, length, 1).Equal(keys.Reshape(batch, 1, length)).Sum(2)
	damped := rows.Slice(2, 1, rows.Dim(2)).Div(counts.Sqrt().Reshape(batch, length, 1))
	return rows.Slice(2, 0, 1).Sum(1), damped.Sum(1)
}

// hashes gives the bucket and the key [B,positions,2] of the n-grams of each length from 2.
// Padding adds nothing to either, and one step of it marks each end of a line.
func (c Classifier) hashes(lines engine.Value) (all []engine.Value) {
	if c.Order == 1 {
		return nil
	}
	g, batch := lines.Graph(), lines.Dim(0)
	codes := g.State(codesName, fillCodes, len(c.Schema.Symbols), c.Order, 2).Gather(lines).Reshape(batch, -1, 2*c.Order)
	codes = codes.Pad(1, 1, 1, 0)
	length := codes.Dim(1)
	sums := codes.Slice(2, 0, 2)
	for n := 2; n <= min(c.Order, length); n++ {
		last := codes.Slice(1, n-1, length).Slice(2, 2*n-2, 2*n)
		// The 1 tells an n-gram at the end of a line from the shorter one before the padding.
		sums = sums.Slice(1, 0, length-n+1).Add(last).Shift(1)
		all = append(all, sums)
	}
	return all
}

// lookUp finds the rows [B,positions,1+classes] of hashes. One that the table lacks gets zeros.
func (c Classifier) lookUp(hashes engine.Value) engine.Value {
	g := hashes.Graph()
	buckets := c.buckets()
	sum := hashes.Slice(2, 0, 1)
	key := hashes.Slice(2, 1, 2)
	bucket := sum.ToInt32().ModInt(g.ConstInt(buckets))
	keys := g.State(keysName, nil, buckets, slots).Gather(bucket.Reshape(hashes.Dim(0), -1))
	// With no key that matches, the row is -1. An empty slot's key is 0, which no n-gram has.
	row := keys.Equal(key).Mul(bucket.Scale(slots).Add(g.Iota(slots)).Shift(1)).Sum(2).Shift(-1)
	return g.State(ngramsName, nil, buckets*slots, 1+len(c.Schema.Classes)).Gather(row.ToInt32())
}

// IsFrozen reports whether the classifier's variables were loaded to stay as they are.
func (c Classifier) IsFrozen(store *engine.Store) bool {
	return store.Graph().State(biasName, nil, len(c.Schema.Classes)).Frozen()
}
