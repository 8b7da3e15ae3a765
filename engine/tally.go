package engine

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/scores"
)

// A tally gathers a value over the items of a set, in their order, and finishes it.
type tally interface {
	// add takes the values of a batch, and its target if there is just one.
	add(values []float32, target *column)
	// figure reports false if the set does not define one. Terms, if not 0, is
	// how many terms the values are the sums of.
	figure(terms float64) (float64, bool)
}

// noTally is for predictions that are not one for each target, as a model with its own measures may give.
type noTally struct{}

func (noTally) add([]float32, *column) {}

func (noTally) figure(float64) (float64, bool) { return 0, false }

// meanTally is for [metric.Mean] and [metric.RootMean].
type meanTally struct {
	sum    float64
	count  int
	isRoot bool
}

func (t *meanTally) add(values []float32, _ *column) {
	for _, v := range values {
		t.sum += float64(v)
	}
	t.count += len(values)
}

func (t *meanTally) figure(terms float64) (float64, bool) {
	mean := t.sum / cmp.Or(terms, float64(t.count))
	if t.isRoot {
		return math.Sqrt(mean), true
	}
	return mean, true
}

// weightedTally is the mean of a value for each target, by the weights of their classes.
type weightedTally struct {
	weights    []float32
	sum, total float64
	isMisfit   bool // whether the values are not one for each target
}

func (t *weightedTally) add(values []float32, target *column) {
	if target == nil || len(values) != len(target.classes()) {
		t.isMisfit = true
		return
	}
	for i, class := range target.classes() {
		weight := float64(t.weights[class])
		t.sum += weight * float64(values[i])
		t.total += weight
	}
}

func (t *weightedTally) figure(float64) (float64, bool) {
	return t.sum / t.total, t.total > 0 && !t.isMisfit
}

// classTally is for the ways to finish that take logits.
type classTally struct {
	finish    metric.Finish
	width     int
	rarer     int // of two classes
	confusion *scores.Confusion
	ranking   scores.Ranking
}

func (t *classTally) add(values []float32, target *column) {
	for i, class := range target.classes() {
		logits := values[i*t.width:][:t.width]
		if t.finish == metric.ROCArea {
			t.ranking.Add(int(class), logits)
		} else {
			t.confusion.Add(int(class), scores.Best(logits))
		}
	}
}

func (t *classTally) figure(float64) (float64, bool) {
	if t.finish == metric.ROCArea {
		return t.ranking.AUC()
	}
	isOfAbsentClass := t.width == 2 && t.finish != metric.MeanF1 && !t.confusion.Has(t.rarer)
	return classFigure(t.confusion, t.finish, t.width, t.rarer), !isOfAbsentClass
}

func classFigure(c *scores.Confusion, finish metric.Finish, classes, rarer int) float64 {
	ofClass := c.F1
	switch finish {
	case metric.ClassPrecision:
		ofClass = c.Precision
	case metric.ClassRecall:
		ofClass = c.Recall
	}
	if classes == 2 && finish != metric.MeanF1 {
		return ofClass(rarer)
	}
	return c.Macro(ofClass)
}

// absoluteTally is the mean distance of predictions from their targets.
type absoluteTally struct{ meanTally }

func (t *absoluteTally) add(values []float32, target *column) {
	for i, y := range target.numbers() {
		t.sum += math.Abs(float64(values[i]) - float64(y))
	}
	t.count += len(values)
}

// newTally is for a value of which each item has so many numbers.
func (e *evaluation) newTally(ctx context.Context, name string, finish metric.Finish, width int) (tally, error) {
	if !finish.TakesLogits() {
		return &meanTally{isRoot: finish == metric.RootMean}, nil
	}
	if !e.items.target().isOneClass() {
		return nil, fault.Inputf("the %s is finished as %s, which needs one class for each item", name, finish)
	}
	if _, err := e.items.countClasses(ctx, width); err != nil {
		return nil, fmt.Errorf("the %s needs a logit for each class: %w", name, err)
	}
	b, err := e.baseline(ctx)
	if err != nil {
		return nil, err
	}
	return &classTally{finish: finish, width: width, rarer: b.Rarer(), confusion: scores.NewConfusion(width)}, nil
}
