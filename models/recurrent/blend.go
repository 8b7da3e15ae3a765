package recurrent

import (
	"gonum.org/v1/gonum/floats"
	"gorgonia.org/tensor"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/recurrent/internal/ngram"
)

// A blend scales the scores of the two paths of a classifier of lines, which are then added.
type blend struct{ linear, recurrent float64 }

var (
	// priorBlend holds until validation items say otherwise, and priorSpread is how
	// far they may be expected to move it.
	priorBlend  = blend{linear: 3, recurrent: 0.15}
	priorSpread = blend{linear: 2, recurrent: 0.2}
)

// A trial is the scores [N,classes] that each path gives some labelled items.
type trial struct {
	linear, recurrent []float32
	items             []ngram.Item
}

// newTrial separates a net's scores, by predicting with and without its recurrence. It gives the net's blend too.
func newTrial(net *engine.Net, inputs *tensor.Dense, items []ngram.Item) (trial, blend, error) {
	store := net.Store()
	share, err := store.Get(recurrentShareName)
	if err != nil {
		return trial{}, blend{}, err
	}
	var scores [2][]float32
	for i := range scores {
		if err := store.Set(recurrentShareName, []float32{float32(i)}); err != nil {
			return trial{}, blend{}, err
		}
		predicted, err := net.Predict(inputs)
		if err != nil {
			return trial{}, blend{}, err
		}
		scores[i] = predicted.Float32s()
	}
	for i, linear := range scores[0] {
		scores[1][i] -= linear
	}
	return trial{scores[0], scores[1], items}, blend{1, float64(share[0])}, store.Set(recurrentShareName, share)
}

// loss is the total cross-entropy of a blend.
func (t trial) loss(b blend) (total float64) {
	scores := make([]float64, len(t.linear)/len(t.items))
	for i, item := range t.items {
		for class := range scores {
			at := i*len(scores) + class
			scores[class] = b.linear*float64(t.linear[at]) + b.recurrent*float64(t.recurrent[at])
		}
		total += floats.LogSumExp(scores) - scores[item.Class]
	}
	return total
}

// bestBlend is the most probable one, given the items and the prior.
func (t trial) bestBlend() blend {
	cost := func(b blend) float64 {
		linear := (b.linear - priorBlend.linear) / priorSpread.linear
		recurrent := (b.recurrent - priorBlend.recurrent) / priorSpread.recurrent
		return t.loss(b) + (linear*linear+recurrent*recurrent)/2
	}
	// The cost is convex, so a pattern search finds its minimum.
	best := priorBlend
	least := cost(priorBlend)
	for step := 1.0; step > 0.02; {
		from := best
		for _, direction := range []blend{{1, 0}, {-1, 0}, {0, 1}, {0, -1}} {
			next := blend{
				linear:    max(0, best.linear+step*direction.linear*priorSpread.linear),
				recurrent: max(0, best.recurrent+step*direction.recurrent*priorSpread.recurrent),
			}
			nextCost := cost(next)
			if nextCost < least {
				best, least = next, nextCost
			}
		}
		if best == from {
			step /= 2
		}
	}
	return best
}
