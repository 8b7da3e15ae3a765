package engine

import (
	"context"
	"math"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/fault"
)

const classWeightsName = ownPrefix + "class weights"

// ClassCounts is how many targets of a set are of each class. It is nil if they are not classes.
// Of a streamed set it counts a sample of at most 100,000 items.
func ClassCounts(set *data.Set) []int {
	items, err := datasetOf(set)
	if err != nil || items.target() == nil || items.target().DType != "int32" {
		return nil
	}
	classes := len(set.Classes)
	if held := items.target().classes(); len(held) > 0 {
		classes = max(classes, int(slices.Max(held))+1)
	}
	counts, err := items.forStatistics(items.target()).countClasses(context.Background(), classes)
	if err != nil {
		return nil
	}
	return counts
}

// Balanced gives the [Model.ClassWeights] under which every class of a set weighs the same in all.
func Balanced(set *data.Set) (weights []float64) {
	for _, count := range ClassCounts(set) {
		weights = append(weights, 1/float64(max(1, count)))
	}
	return weights
}

// normalWeights checks class weights, and brings their mean over the training items to 1,
// so that they leave the size of a step as it was.
func (h *header) normalWeights(weights []float64) ([]float32, error) {
	switch {
	case weights == nil:
		return nil, nil
	case !h.is(Classify):
		return nil, fault.Inputf("class weights are for a model that predicts classes, and this one does not")
	case len(weights) != len(h.Schema.Classes):
		return nil, fault.Inputf("there are %d class weights for %d classes", len(weights), len(h.Schema.Classes))
	}
	largest := slices.Max(weights)
	sum, items := 0.0, 0
	for class, weight := range weights {
		if !(weight > 0) || math.IsInf(weight, 0) {
			return nil, fault.Inputf("the class %q has the weight %v, which must be a positive number", h.Schema.Classes[class], weight)
		}
		sum += weight / largest * float64(h.Baseline.Counts[class])
		items += h.Baseline.Counts[class]
	}
	normal := make([]float32, len(weights))
	for class, weight := range weights {
		normal[class] = float32(weight / largest * float64(items) / sum)
	}
	return normal, nil
}

func (o objective) weighted(s *Step, losses Value) Value {
	if o.classWeights == nil {
		return losses
	}
	if losses.shape().Len() != s.Targets.shape().Len() {
		return s.Errorf("Weighted: the losses %v do not match the targets %v", losses, s.Targets)
	}
	weights := s.State(classWeightsName, Exactly(o.classWeights...), len(o.classWeights))
	return losses.Mul(weights.Gather(s.Targets).Reshape(losses.shape()...))
}

// checkWeighted fails once the last phase has begun and no rule has read the class weights.
func (t *trainer) checkWeighted() error {
	if t.net.header.ClassWeights != nil && t.inLastPhase() && t.net.store.variables[classWeightsName] == nil {
		return fault.Inputf("this model's learning rule takes no class weights: leave them out, or use a model that descends a loss")
	}
	return nil
}
