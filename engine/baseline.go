package engine

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/scores"
)

// fitBaseline takes what a trivial answer may know of the targets.
func (h *header) fitBaseline(ctx context.Context, items *dataset) (b *scores.Baseline, err error) {
	b = new(scores.Baseline)
	target := items.target()
	items = items.forStatistics(target)
	switch {
	case h.is(Regress):
		var m *moments
		m, err = items.momentsOf(ctx, target)
		if err == nil {
			b.Means = narrowed(m.means)
		}
	case h.is(Classify):
		b.Counts, err = items.countClasses(ctx, len(h.Schema.Classes))
	case h.is(Transduce) && target != nil && target.DType == "int32":
		b.Counts, err = items.countClasses(ctx, len(h.Schema.Classes))
		if err == nil {
			b.Commonest, err = items.commonestTarget(ctx)
		}
	}
	return b, err
}

// hasBaseline reports whether the saved baseline serves for some targets.
func (h *header) hasBaseline(target *column) bool {
	switch {
	case h.Baseline == nil:
		return false
	case h.is(Regress):
		return len(h.Baseline.Means) == target.width()
	}
	return len(h.Baseline.Counts) == len(h.Schema.Classes)
}

// baseline is the saved one. For a model that has none, it is fitted to the very targets
// that it will be measured on, where no constant answer has a lower error or loss.
func (e *evaluation) baseline(ctx context.Context) (*scores.Baseline, error) {
	if e.header.hasBaseline(e.items.target()) {
		return e.header.Baseline, nil
	}
	return e.header.fitBaseline(ctx, e.items)
}

// trivialFigures names the trivial answer to the set, and gives its usual metrics.
func (e *evaluation) trivialFigures(ctx context.Context) (name string, figures map[string]float64, err error) {
	h, target := e.header, e.items.target()
	b, err := e.baseline(ctx)
	if err != nil {
		return "", nil, err
	}
	whose := "the training data's"
	if !h.hasBaseline(target) {
		whose = "this data's own"
	}
	if h.is(Regress) {
		name = whose + " mean"
		guesses := b.Means
		if last := e.items.set.LastValues(); len(last) == target.count*target.width() {
			name = "the last value, repeated"
			guesses = last
		}
		figures, err = e.numericFigures(ctx, guesses)
		return name, figures, err
	}
	if !h.is(Classify) && b.Commonest == nil {
		return "", nil, nil
	}
	counts, err := e.items.countClasses(ctx, len(b.Counts))
	switch {
	case err != nil:
		return "", nil, err
	case h.is(Transduce):
		figures, err = e.pairFigures(ctx, b, counts)
		return whose + " commonest target, and its frequencies of symbols", figures, err
	case target.isOneClass():
		return fmt.Sprintf("%s commonest class, %q", whose, h.Schema.Classes[b.Majority()]), classFigures(b, counts), nil
	}
	return whose + " frequencies of symbols", classFigures(b, counts), nil
}

// numericFigures repeats the guesses as often as the targets need.
func (e *evaluation) numericFigures(ctx context.Context, guesses []float32) (map[string]float64, error) {
	var squares, distances float64
	count := 0
	err := e.items.scanColumn(ctx, e.items.target(), func(part *column) error {
		for _, y := range part.numbers() {
			distance := math.Abs(float64(y) - float64(guesses[count%len(guesses)]))
			squares += distance * distance
			distances += distance
			count++
		}
		return nil
	})
	unit := e.header.Schema.TargetScales.Unit()
	return map[string]float64{metric.RMSE: unit * math.Sqrt(squares/float64(count)), metric.MAE: unit * distances / float64(count)}, err
}

// classFigures are those of always answering the majority, on targets with so many of each class.
func classFigures(b *scores.Baseline, counts []int) map[string]float64 {
	majority := b.Majority()
	confusion := scores.NewConfusion(len(counts))
	total := 0.0
	for class, count := range counts {
		for range count {
			confusion.Add(class, majority)
		}
		total += float64(count)
	}
	figures := map[string]float64{metric.Error: (total - float64(counts[majority])) / total, metric.Loss: b.Nats(counts) / total, metric.AUC: 0.5}
	for name, finish := range classFinishes {
		if finish != metric.ROCArea {
			figures[name] = classFigure(confusion, finish, len(counts), b.Rarer())
		}
	}
	return figures
}

// pairFigures are those of a whole target.
func (e *evaluation) pairFigures(ctx context.Context, b *scores.Baseline, counts []int) (map[string]float64, error) {
	wrong := 0.0
	err := e.items.scanColumn(ctx, e.items.target(), func(part *column) error {
		for item := range slices.Chunk(part.classes(), part.width()) {
			if !slices.Equal(item, b.Commonest) {
				wrong++
			}
		}
		return nil
	})
	count := float64(e.items.count)
	return map[string]float64{metric.Error: wrong / count, metric.Loss: b.Nats(counts) / count}, err
}

// commonestTarget is the first to reach the largest count.
func (d *dataset) commonestTarget(ctx context.Context) (best []int32, err error) {
	counts, most := map[string]int{}, 0
	err = d.scanColumn(ctx, d.target(), func(part *column) error {
		for item := range slices.Chunk(part.classes(), part.width()) {
			key := string(backend.Cast[uint8](item))
			counts[key]++
			if counts[key] > most {
				best = slices.Clone(item)
				most = counts[key]
			}
		}
		return nil
	})
	return best, err
}

// ownBaseline names the trivial answer that the model measures itself.
func (h *header) ownBaseline() string {
	return cmp.Or(cmp.Or(h.Baseline, new(scores.Baseline)).Name, "a trivial answer of the model's own")
}
