package text

import (
	"cmp"
	"container/heap"
	"context"
	"slices"

	"github.com/origo/origo/data/internal/codec"
)

const (
	defaultBPEVocabulary = 2000
	// maxLearnedBytes bounds the different pieces that merges are learned from, and so the
	// memory. Later pieces count only if they were seen before.
	maxLearnedBytes = 4 << 20
)

// pieceCounts counts the pieces of a training text.
type pieceCounts struct {
	indices map[string]int
	counts  []int
	bytes   int
}

func (p *pieceCounts) add(piece []byte) {
	if i, ok := p.indices[string(piece)]; ok {
		p.counts[i]++
		return
	}
	if p.bytes < maxLearnedBytes {
		p.indices[string(piece)] = len(p.counts)
		p.counts = append(p.counts, 1)
		p.bytes += len(piece)
	}
}

// A bpeLearner keeps the count of every pair up to date, so that a merge costs only the pieces that have it.
type bpeLearner struct {
	pieces [][]int32
	counts []int
	pairs  map[symbolPair]int
	// holders lists the pieces that have, or once had, each pair.
	holders map[symbolPair][]int32
	// queue may hold a pair with counts that are out of date, beside its true one.
	queue pairQueue
}

// learnMerges merges the commonest pair, until there are size symbols or no pair occurs twice.
func learnMerges(ctx context.Context, seen *pieceCounts, size int) (symbols, merges []string, err error) {
	symbols = byteSymbols()
	bytes, err := newBPEEncoder(codec.Schema{Classes: symbols})
	if err != nil {
		return nil, nil, err
	}
	l := bpeLearner{pieces: make([][]int32, len(seen.counts)), counts: seen.counts, pairs: map[symbolPair]int{}, holders: map[symbolPair][]int32{}}
	for piece, i := range seen.indices {
		l.pieces[i] = bytes.unmerged([]byte(piece))
	}
	changes := map[symbolPair]int{}
	for i, piece := range l.pieces {
		l.tally(changes, int32(i), 1)
		for j := 1; j < len(piece); j++ {
			l.noteHolder(symbolPair{piece[j-1], piece[j]}, int32(i))
		}
	}
	l.apply(changes)

	numbers := map[string]int32{}
	for len(symbols) < size && len(l.queue) > 0 && ctx.Err() == nil {
		best := heap.Pop(&l.queue).(countedPair)
		if best.count != l.pairs[best.symbolPair] {
			continue
		}
		left := symbols[best.left]
		right := symbols[best.right]
		merges = append(merges, left+" "+right)
		if _, known := numbers[left+right]; !known { // two pairs may spell the same
			numbers[left+right] = int32(len(symbols))
			symbols = append(symbols, left+right)
		}
		l.merge(best.symbolPair, numbers[left+right])
	}
	return symbols, merges, ctx.Err()
}

func (l *bpeLearner) merge(pair symbolPair, result int32) {
	changes := map[symbolPair]int{}
	for _, i := range l.holders[pair] {
		l.tally(changes, i, -1)
		piece := mergeAll(l.pieces[i], pair, result)
		l.pieces[i] = piece
		l.tally(changes, i, 1)
		for j := 1; j < len(piece); j++ {
			if piece[j-1] == result || piece[j] == result {
				l.noteHolder(symbolPair{piece[j-1], piece[j]}, i)
			}
		}
	}
	delete(l.holders, pair)
	l.apply(changes)
}

// tally adds the pairs of a piece to some changes, or with a sign of -1 takes them away.
func (l *bpeLearner) tally(changes map[symbolPair]int, index int32, sign int) {
	piece := l.pieces[index]
	for j := 1; j < len(piece); j++ {
		changes[symbolPair{piece[j-1], piece[j]}] += sign * l.counts[index]
	}
}

func (l *bpeLearner) noteHolder(pair symbolPair, index int32) {
	holders := l.holders[pair]
	if len(holders) == 0 || holders[len(holders)-1] != index {
		l.holders[pair] = append(holders, index)
	}
}

func (l *bpeLearner) apply(changes map[symbolPair]int) {
	for pair, change := range changes {
		l.pairs[pair] += change
		if change != 0 && l.pairs[pair] > 1 {
			heap.Push(&l.queue, countedPair{pair, l.pairs[pair]})
		}
	}
}

type countedPair struct {
	symbolPair
	count int
}

// A pairQueue is a [heap.Interface] with the commonest pair first. Ties go by the
// symbols, so that the order in which pairs arrive does not matter.
type pairQueue []countedPair

func (q pairQueue) Len() int { return len(q) }

func (q pairQueue) Less(i, j int) bool {
	return cmp.Or(q[j].count-q[i].count, int(q[i].left-q[j].left), int(q[i].right-q[j].right)) < 0
}

func (q pairQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }

func (q *pairQueue) Push(pair any) { *q = append(*q, pair.(countedPair)) }

func (q *pairQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = slices.Delete(*q, len(*q)-1, len(*q))
	return last
}
