package ngram

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
)

// Weights are those of a fitted classifier, on the host.
type Weights struct {
	*lexicon
	terms  [][]float32 // for each class
	biases []float32
}

// An Item is a line without its padding, and its class.
type Item struct {
	Symbols []int32
	Class   int32
}

// Items lists those of a labelled set that the engine has accepted.
func (c Classifier) Items(set *data.Set) (items []Item, err error) {
	inputs := set.Inputs.Materialize().(*tensor.Dense)
	targets := set.Targets.Materialize().(*tensor.Dense)
	for line := range slices.Chunk(inputs.Int32s(), inputs.Shape()[1]) {
		for len(line) > 0 && line[len(line)-1] < 0 {
			line = line[:len(line)-1]
		}
		if len(line) > 0 && (slices.Min(line) < 0 || int(slices.Max(line)) >= len(c.Schema.Symbols)) {
			return nil, engine.Inputf("item %d is not numbers into the %d symbols, padded at the end", len(items), len(c.Schema.Symbols))
		}
		items = append(items, Item{line, targets.Int32s()[len(items)]})
	}
	return items, nil
}

// Fit learns from some items. The result depends on nothing else.
func (c Classifier) Fit(ctx context.Context, items []Item) (*Weights, error) {
	p := c.newProblem(items)
	classes := len(c.Schema.Classes)
	w := &Weights{lexicon: p.lexicon, terms: make([][]float32, classes), biases: make([]float32, classes)}
	for class := range classes {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if class == 1 && classes == 2 { // the mirror of the first
			for _, weight := range w.terms[0] {
				w.terms[1] = append(w.terms[1], -weight)
			}
			w.biases[1] = -w.biases[0]
			break
		}
		w.terms[class], w.biases[class] = p.separate(int32(class))
	}
	return w, nil
}

// Store sets the variables that [Classifier.Scores] reads, so that it gives the
// margins of the classes times a factor, plus their offsets.
func (w *Weights) Store(store *engine.Store, factor float32, offsets []float32) error {
	width := 1 + len(w.terms)
	setRow := func(table []float32, row int, term int32) {
		table[row*width] = w.squares[term]
		for class, weights := range w.terms {
			table[row*width+1+class] = factor * weights[term]
		}
	}
	symbols := make([]float32, len(w.Schema.Symbols)*width)
	for term := range w.Schema.Symbols {
		setRow(symbols, term, int32(term))
	}
	var biases []float32
	for class, bias := range w.biases {
		biases = append(biases, factor*bias+offsets[class])
	}
	err := errors.Join(store.Set(symbolsName, symbols), store.Set(biasName, biases))
	if err != nil || w.Order == 1 {
		return err
	}

	keys := make([]float32, w.buckets*slots)
	ngrams := make([]float32, int(w.buckets)*slots*width)
	for _, h := range slices.SortedFunc(maps.Keys(w.ngrams), func(a, b hash) int { return cmp.Compare(w.ngrams[a], w.ngrams[b]) }) {
		first := int(h.bucket) * slots
		row := first + slices.Index(keys[first:], 0)
		keys[row] = float32(h.key)
		setRow(ngrams, row, w.ngrams[h])
	}
	return errors.Join(store.Set(keysName, keys), store.Set(ngramsName, ngrams))
}

// Margins gives each item the margin of each class.
func (w *Weights) Margins(items []Item) (margins []float32) {
	for _, item := range items {
		vector := w.vector(item.Symbols)
		for class, weights := range w.terms {
			sum := w.biases[class]
			for _, term := range vector {
				sum += term.value * weights[term.index]
			}
			margins = append(margins, sum)
		}
	}
	return margins
}
