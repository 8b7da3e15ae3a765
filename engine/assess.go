package engine

import (
	"context"
	"fmt"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine/metric"
)

// classFinishes are the figures that [Net.Assess] makes from a classifier's predictions.
var classFinishes = map[string]metric.Finish{
	metric.AUC: metric.ROCArea, metric.MacroF1: metric.MeanF1,
	metric.Precision: metric.ClassPrecision, metric.Recall: metric.ClassRecall,
}

// maxRanked bounds the logits that are kept for the AUC, at 256 MiB.
const maxRanked = 1 << 26

// assessed names the prediction among the measures. No model's own name has the prefix.
const assessed = ownPrefix + prediction

// Assess is [Net.Evaluate] for a final result. It adds a classifier's precision, recall,
// macro F1 and AUC, or a regression's MAE, and gives each figure beside that of a
// trivial answer on the same items: the training majority or mean, a series' last
// value, or the frequencies of symbols.
func (n *Net) Assess(ctx context.Context, set *data.Set) (a metric.Assessment, err error) {
	items, err := n.measurable(set)
	if err != nil {
		return a, err
	}
	e, f := n.newEvaluation(ctx, items), n.header.measure()
	e.deriveFromPredictions(ctx)
	if e.uses[assessed] != nil {
		f = f.With(assessed, n.header.predict(), n.header.mainOutput())
		defer n.programs.forget(f)
	}
	if err := n.tally(ctx, f, e); err != nil {
		return a, err
	}
	figures, err := e.figures()
	if err != nil {
		return a, err
	}
	if n.header.Interval != nil && set.Targets != nil && items.target() != nil {
		a.Interval = IntervalLevel
		figures[metric.Coverage], err = n.coverage(set, items.target().numbers())
		if err != nil {
			return a, err
		}
	}
	a.Baseline, err = e.addBaseline(ctx, figures)
	if err != nil {
		return a, err
	}
	a.Scope = e.scope()
	a.Results = n.header.Metrics.Results(figures)
	return a, nil
}

func (e *evaluation) deriveFromPredictions(ctx context.Context) {
	h, target := e.header, e.items.target()
	switch {
	case target == nil:
	case h.measures(metric.Count):
		// Not every target counts, and only the model knows which.
	case h.is(Regress) && h.measuresAsUsual(metric.SquaredError):
		e.derive(assessed, metric.MAE, func(width int) (tally, error) {
			if width != target.width() {
				return noTally{}, nil
			}
			return new(absoluteTally), nil
		})
	case h.is(Classify) && target.isOneClass():
		isRankable := len(h.Schema.Classes)*target.count <= maxRanked
		for name, finish := range classFinishes {
			if finish != metric.ROCArea || isRankable {
				e.derive(assessed, name, func(width int) (tally, error) {
					if width > len(h.Schema.Classes) {
						return noTally{}, nil
					}
					return e.newTally(ctx, name, finish, width)
				})
			}
		}
	}
}

func (h *header) measuresAsUsual(name string) bool {
	return h.measures(name) && h.Metrics.IsUsual(name)
}

// addBaseline adds the trivial answer's figures, unless the model measures its own, and names it.
func (e *evaluation) addBaseline(ctx context.Context, figures map[string]float64) (name string, err error) {
	h := e.header
	if len(withoutBaselines(figures)) < len(figures) {
		return h.ownBaseline(), nil
	}
	if e.items.target() == nil || h.measures(metric.Count) {
		return "", nil
	}
	answer, trivial, err := e.trivialFigures(ctx)
	for key, figure := range trivial {
		if _, ok := figures[key]; ok && h.hasUsualMeaning(key) {
			figures[metric.OfBaseline+key] = figure
			name = answer
		}
	}
	return name, err
}

// hasUsualMeaning is false for a figure that the model makes in a way of its own, and
// to which the usual baseline therefore does not apply.
func (h *header) hasUsualMeaning(name string) bool {
	if finish, ok := classFinishes[name]; ok && h.measures(name) {
		return h.Metrics.Of(name).Finish == finish
	}
	if name == metric.RMSE {
		return h.measuresAsUsual(metric.SquaredError)
	}
	return h.Metrics.IsUsual(name)
}

// scope says which classes the derived precision and recall are of.
func (e *evaluation) scope() string {
	t, ok := e.tallies[metric.Recall].(*classTally)
	switch {
	case !ok:
		return ""
	case t.width == 2 && len(e.header.Schema.Classes) == 2:
		return fmt.Sprintf("those of the class %q", e.header.Schema.Classes[t.rarer])
	}
	return "means over the classes"
}
