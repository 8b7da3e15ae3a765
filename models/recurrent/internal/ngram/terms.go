package ngram

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// An entry is an element of a sparse vector.
type entry struct {
	index int32
	value float32
}

// A hash identifies an n-gram of symbols.
type hash struct{ bucket, key int32 }

const (
	// The lengths of the pieces of a word: its character n-grams, with a mark at each end.
	shortestPiece = 3
	longestPiece  = 5

	// The weights of an n-gram, and of a word's pieces together, beside that of a symbol.
	ngramWeight  = 0.7
	piecesWeight = 1.7
)

// A lexicon is the terms of some lines, and their TF-IDF features. A term is what the
// graph looks up: a symbol, or an n-gram of the hash table, numbered after the symbols.
// Its features are itself and, for a word, its pieces. Their weights fold into one for the term.
type lexicon struct {
	Classifier
	codes   []float32
	buckets int32
	ngrams  map[hash]int32 // the term of each
	// features lists those of each term, its own first.
	features     [][]entry
	squares      []float32 // of the norm of each term's features
	featureCount int
}

func (c Classifier) newLexicon(items []Item) *lexicon {
	l := &lexicon{Classifier: c, buckets: int32(c.buckets()), codes: make([]float32, len(c.Schema.Symbols)*c.Order*2)}
	fillCodes(nil, l.codes)
	l.chooseNGrams(items)
	l.listFeatures()
	l.weighFeatures(items)
	return l
}

// hashesOf is [Classifier.hashes] on the host, less the n-grams with more padding than marks an end.
func (l *lexicon) hashesOf(line []int32) (hashes []hash) {
	for start := -1; start < len(line); start++ {
		var h hash
		for n := 0; n < l.Order && start+n <= len(line); n++ {
			at := start + n
			if at >= 0 && at < len(line) {
				codes := l.codes[(int(line[at])*l.Order+n)*2:]
				h.bucket += int32(codes[0])
				h.key += int32(codes[1])
			}
			if n > 0 {
				hashes = append(hashes, hash{(h.bucket + int32(n)) % l.buckets, h.key + int32(n)})
			}
		}
	}
	return hashes
}

// chooseNGrams fills each bucket with its commonest n-grams.
func (l *lexicon) chooseNGrams(items []Item) {
	counts := map[hash]int32{}
	for _, item := range items {
		for _, h := range l.hashesOf(item.Symbols) {
			counts[h]++
		}
	}
	commonest := slices.SortedFunc(maps.Keys(counts), func(a, b hash) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a.key, b.key), cmp.Compare(a.bucket, b.bucket))
	})
	l.ngrams = map[hash]int32{}
	filled := make([]int, l.buckets)
	for _, h := range commonest {
		if filled[h.bucket] < slots {
			filled[h.bucket]++
			l.ngrams[h] = int32(len(l.Schema.Symbols) + len(l.ngrams))
		}
	}
}

func (l *lexicon) listFeatures() {
	l.features = make([][]entry, len(l.Schema.Symbols)+len(l.ngrams))
	for term := range l.features {
		l.features[term] = []entry{{index: int32(term)}}
	}
	pieces := map[string]int32{}
	for term := 1; term < len(l.Schema.Symbols) && l.Schema.InputAs != "characters"; term++ {
		for _, piece := range piecesOf(l.Schema.Symbols[term]) {
			if pieces[piece] == 0 {
				pieces[piece] = int32(len(l.features) + len(pieces))
			}
			l.features[term] = append(l.features[term], entry{index: pieces[piece]})
		}
	}
	l.featureCount = len(l.features) + len(pieces)
}

// piecesOf lists the different character n-grams of a word.
func piecesOf(word string) (pieces []string) {
	marked := []rune(" " + word + " ")
	for start := range marked {
		for end := start + shortestPiece; end <= min(start+longestPiece, len(marked)); end++ {
			pieces = append(pieces, string(marked[start:end]))
		}
	}
	slices.Sort(pieces)
	return slices.Compact(pieces)
}

// weighFeatures gives each feature its inverse document frequency, or 0 if no line has it.
func (l *lexicon) weighFeatures(items []Item) {
	frequencies := make([]int32, l.featureCount)
	lastLine := make([]int32, l.featureCount)
	for i, item := range items {
		for _, term := range l.termsOf(item.Symbols) {
			for _, f := range l.features[term] {
				if lastLine[f.index] != int32(i+1) {
					lastLine[f.index] = int32(i + 1)
					frequencies[f.index]++
				}
			}
		}
	}
	l.squares = make([]float32, len(l.features))
	for term, features := range l.features {
		for i, f := range features {
			if frequencies[f.index] == 0 {
				continue
			}
			value := 1 + math.Log(float64(1+len(items))/float64(1+frequencies[f.index]))
			switch {
			case i > 0:
				value *= piecesWeight / math.Sqrt(float64(len(features)-1))
			case term >= len(l.Schema.Symbols):
				value *= ngramWeight
			}
			features[i].value = float32(value)
			l.squares[term] += float32(value * value)
		}
	}
}

// termsOf lists the terms of a line, each as often as it occurs.
func (l *lexicon) termsOf(line []int32) []int32 {
	terms := slices.Clone(line)
	for _, h := range l.hashesOf(line) {
		if term, ok := l.ngrams[h]; ok {
			terms = append(terms, term)
		}
	}
	return terms
}

// vector weighs the terms of a line as [Classifier.Scores] does.
func (l *lexicon) vector(line []int32) (vector []entry) {
	terms := l.termsOf(line)
	slices.Sort(terms)
	square := float64(emptySquare)
	for i, term := range terms {
		square += float64(l.squares[term])
		if i == 0 || term != terms[i-1] {
			vector = append(vector, entry{index: term})
		}
		vector[len(vector)-1].value++
	}
	for i, count := range vector {
		vector[i].value = float32(math.Sqrt(float64(count.value) / square))
	}
	return vector
}
