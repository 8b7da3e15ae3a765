package scores

import (
	"math"
	"slices"
)

// Baseline is what a trivial answer knows of the training targets.
type Baseline struct {
	// Name is that of a trivial answer that the model measures itself.
	Name string `json:"name,omitempty"`
	// Counts has one for each class or symbol.
	Counts []int `json:"counts,omitempty"`
	// Means has one for each element of a numeric target.
	Means []float32 `json:"means,omitempty"`
	// Commonest is the most frequent whole target of pairs.
	Commonest []int32 `json:"commonest,omitempty"`
}

// Majority is the most frequent class.
func (b *Baseline) Majority() int { return slices.Index(b.Counts, slices.Max(b.Counts)) }

// Rarer is the one of two classes that is not the majority.
func (b *Baseline) Rarer() int {
	if len(b.Counts) == 2 {
		return 1 - b.Majority()
	}
	return 1
}

// Nats is the summed cross-entropy of the frequencies, on targets with so many of each
// class. A class that was never seen counts as seen half a time, so that it stays finite.
func (b *Baseline) Nats(counts []int) (sum float64) {
	total := 0.0
	for _, count := range b.Counts {
		total += max(0.5, float64(count))
	}
	for class, count := range counts {
		sum -= float64(count) * math.Log(max(0.5, float64(b.Counts[class]))/total)
	}
	return sum
}
