// Package metric says how to read what a model measures: which way is better, in
// what unit, and how the values of a set's items become one figure.
package metric

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Metric describes a named value. The zero value is a plain mean, of which less is better.
type Metric struct {
	Better Direction `json:"better,omitempty"`
	Unit   Unit      `json:"unit,omitempty"`
	Finish Finish    `json:"finish,omitempty"`
}

// Direction is the way in which a metric improves.
type Direction string

// The directions. Early stopping never watches a metric that has Neither, such as a norm.
const (
	Lower   Direction = ""
	Higher  Direction = "higher"
	Neither Direction = "neither"
)

// Unit is what a metric's figure counts.
type Unit string

// The units.
const (
	Plain Unit = ""
	// Fraction is shown as a percentage.
	Fraction Unit = "fraction"
	Nats     Unit = "nats"
	// Target is the unit of numeric targets. A model measures them as its set holds
	// them, and the finished figure is scaled back by the schema's TargetScales.
	Target Unit = "target"
)

// Finish is the way from the values of all items to one figure.
type Finish string

// The ways to finish. For all but Mean and RootMean an item's value is a logit for
// each class, and its target is one class.
const (
	Mean     Finish = ""
	RootMean Finish = "root_mean"
	// ROCArea is the area under the ROC curve of each class against the rest,
	// averaged over the classes that the set has.
	ROCArea Finish = "roc_area"
	// MeanF1 is averaged over the classes that are true or predicted at least once.
	MeanF1 Finish = "mean_f1"
	// ClassPrecision and ClassRecall are those of the rarer of two classes. Of
	// more, they are averaged as MeanF1 is.
	ClassPrecision Finish = "precision"
	ClassRecall    Finish = "recall"
)

// TakesLogits reports whether an item's value is a logit for each class.
func (f Finish) TakesLogits() bool { return f != Mean && f != RootMean }

// Names with a usual meaning.
const (
	// Loss is the cross-entropy, and WeightedLoss is its mean by the class weights.
	Loss         = "loss"
	WeightedLoss = "weighted_loss"
	// Error is the fraction of targets that are predicted wrongly.
	Error = "error"
	// SquaredError is measured for each item, and finished as RMSE.
	SquaredError = "squared_error"
	RMSE         = "rmse"
	MAE          = "mae"
	AUC          = "auc"
	MacroF1      = "macro_f1"
	Precision    = "precision"
	Recall       = "recall"
	// Coverage is the fraction of targets that lie inside a forecast's interval.
	Coverage = "coverage"
	// Count is no metric. It makes the other values sums of so many terms.
	Count = "count"
)

// Prefixes of a metric's name.
const (
	// OfBaseline marks the same metric of a trivial answer.
	OfBaseline = "baseline_"
	// OfValidation marks, among an epoch's metrics, those of the validation data.
	OfValidation = "validation_"
)

// Table declares metrics by name. It need not list those with a usual meaning. "loss", "error"
// and "squared_error" get the baseline of that meaning, so declare another unit for one that differs.
type Table map[string]Metric

var usual = Table{
	Loss:         {Unit: Nats},
	WeightedLoss: {Unit: Nats},
	Error:        {Unit: Fraction},
	SquaredError: {Unit: Target, Finish: RootMean},
	RMSE:         {Unit: Target},
	MAE:          {Unit: Target},
	AUC:          {Better: Higher},
	MacroF1:      {Better: Higher},
	Precision:    {Better: Higher, Unit: Fraction},
	Recall:       {Better: Higher, Unit: Fraction},
	Coverage:     {Better: Neither, Unit: Fraction},

	"accuracy":          {Better: Higher, Unit: Fraction},
	"likelihood":        {Better: Higher},
	"log_likelihood":    {Better: Higher, Unit: Nats},
	"pseudo_likelihood": {Better: Higher, Unit: Nats},
}

// Of describes a name, with or without a prefix: as declared, or else as is usual.
func (t Table) Of(name string) Metric {
	bare := strings.TrimPrefix(strings.TrimPrefix(name, OfValidation), OfBaseline)
	for _, key := range []string{name, bare} {
		if m, ok := t[key]; ok {
			return m
		}
	}
	return usual[bare]
}

// IsUsual reports whether a name has a usual meaning, and keeps it.
func (t Table) IsUsual(name string) bool {
	m, ok := usual[name]
	return ok && t.Of(name) == m
}

// Finished is the name of the figure that is made from a measured value.
func (t Table) Finished(name string) string {
	if strings.TrimPrefix(name, OfBaseline) == SquaredError && t.Of(name).Finish == RootMean {
		return strings.TrimSuffix(name, SquaredError) + RMSE
	}
	return name
}

// Check refuses a direction or a way to finish that is unknown.
func (t Table) Check() error {
	for _, name := range slices.Sorted(maps.Keys(t)) {
		m := t[name]
		if !slices.Contains([]Direction{Lower, Higher, Neither}, m.Better) {
			return fmt.Errorf("the metric %q has the unknown direction %q", name, m.Better)
		}
		if !slices.Contains([]Finish{Mean, RootMean, ROCArea, MeanF1, ClassPrecision, ClassRecall}, m.Finish) {
			return fmt.Errorf("the metric %q has the unknown finish %q", name, m.Finish)
		}
	}
	return nil
}

// Main picks the name that tells most of a model's progress: its loss, or else the
// first that has a direction. It is "" if none has.
func (t Table) Main(names []string) string {
	for _, name := range slices.Concat([]string{WeightedLoss, Loss}, slices.Sorted(slices.Values(names))) {
		if slices.Contains(names, name) && t.Of(name).Better != Neither {
			return name
		}
	}
	return ""
}

// Beats reports whether a is strictly better than b.
func (m Metric) Beats(a, b float64) bool {
	return m.Better == Lower && a < b || m.Better == Higher && a > b
}

// Format writes a figure for people.
func (m Metric) Format(v float64) string {
	switch {
	case m.Unit == Fraction:
		return fmt.Sprintf("%.2f%%", 100*v)
	case max(v, -v) >= 1000 && max(v, -v) < 1e9:
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.4g", v)
}

// Label writes a name for people.
func Label(name string) string { return strings.ReplaceAll(name, "_", " ") }

// Title is [Label] with its acronyms in capitals.
func Title(name string) string {
	words := strings.Split(name, "_")
	for i, word := range words {
		if slices.Contains([]string{RMSE, MAE, AUC, "f1"}, word) {
			words[i] = strings.ToUpper(word)
		}
	}
	return strings.Join(words, " ")
}
