package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/internal/modelfile"
)

// Net is what a report asks of a model.
type Net interface {
	Evaluate(ctx context.Context, set *data.Set) (map[string]float64, error)
	Assess(ctx context.Context, set *data.Set) (metric.Assessment, error)
	// Outputs are the predictions for some items, row after row.
	Outputs(ctx context.Context, inputs data.Fields) ([]float32, error)
	// Forecasts have no times and no truths.
	Forecasts(windows *data.Set) ([]Forecast, error)
	// Weights gives a variable.
	Weights(name string) (values []float32, shape []int, err error)
	// Alignment is the weight [N,T,S] that each of some outputs [N,T] puts on each
	// of their inputs [N,S]. It is nil if the model has no such function.
	Alignment(count int, inputs, outputs []int32) ([]float32, error)
	// Illustration is nil if the model has no figure of its own.
	Illustration() (*Illustration, error)
}

// Illustration is a model's own figure. Its images are float32 [N,H,W,C] in [0,1], or nil.
type Illustration struct {
	Title, Caption string
	Images         *tensor.Dense
	Text           string
}

// Run is a training run as it stands, from which a [Page] is assembled.
type Run struct {
	Net    Net
	Model  *modelfile.Header
	State  State
	Device string
	Seed   uint64
	// Validation and Test may be nil.
	Training, Validation, Test *data.Set
	// Phases get their histories from History.
	Phases  []Phase
	History []modelfile.EpochRecord
	// IsInLastPhase says that the model's predictions are worth drawing.
	IsInLastPhase bool
	// IsRefitted says that the model may have learnt from the validation items.
	IsRefitted bool
	// IntervalLevel is the share of values that a forecast's interval is meant to hold.
	IntervalLevel float64
	Notes         []string
}

// Page assembles the report. What cannot be drawn is noted on it, since that is no reason to stop a run.
func (r Run) Page(ctx context.Context) Page {
	m := r.Model
	page := Page{
		Model: cmp.Or(m.Name, "model"), State: r.State, Updated: time.Now(), Steps: m.Steps, Parameters: m.Parameters,
		Device: r.Device, Phases: r.phaseHistories(), Facts: r.facts(), Metrics: m.Metrics, Notes: r.Notes,
	}
	if n := len(r.History); n > 0 {
		page.Results = ResultsOf("training", r.History[n-1].Metrics, m.Metrics)
	}
	if r.State == Failed {
		return page
	}
	parts := []func(context.Context, *Page) error{r.addFinalResults}
	if r.IsInLastPhase {
		parts = append(parts, r.addClassification, r.addRegression, r.addBoundary, r.addPairs)
	}
	for _, add := range append(parts, r.addIllustration, r.addFilters) {
		if err := add(ctx, &page); err != nil {
			page.Problems = append(page.Problems, "Part of this report is missing: "+err.Error())
		}
	}
	return page
}

// namedSet is a set and its role in the run.
type namedSet struct {
	*data.Set
	name string
}

// sets lists the sets that the run has, the most telling first.
func (r Run) sets() []namedSet {
	all := []namedSet{{r.Test, "test"}, {r.Validation, "validation"}, {r.Training, "training"}}
	return slices.DeleteFunc(all, func(s namedSet) bool { return s.Set == nil })
}

// addFinalResults measures the saved model, which after early stopping is not the last epoch's.
func (r Run) addFinalResults(ctx context.Context, page *Page) error {
	if r.State != Finished {
		return nil
	}
	if first := r.sets()[0]; first.name != "training" {
		a, err := r.Net.Assess(ctx, first.Set)
		if err != nil {
			return fmt.Errorf("measuring the %s data: %w", first.name, err)
		}
		page.Verdict = a.Verdict()
		page.Notes = slices.Concat(page.Notes, a.Notes())
		page.Results = nil
		for _, result := range a.Results {
			page.Results = append(page.Results, Result{Set: first.name, Result: result})
		}
	}
	// A model that has learnt from the validation items would be flattered by them.
	if r.Test != nil && r.Validation != nil && !r.IsRefitted {
		figures, err := r.Net.Evaluate(ctx, r.Validation)
		if err != nil {
			return fmt.Errorf("measuring the validation data: %w", err)
		}
		own := maps.Clone(figures)
		maps.DeleteFunc(own, func(name string, _ float64) bool { return metric.IsBaseline(name, figures) })
		page.Results = append(page.Results, ResultsOf("validation", own, page.Metrics)...)
	}
	page.Results = append(page.Results, ResultsOf("", r.Model.Findings, page.Metrics)...)
	return nil
}

func (r Run) phaseHistories() []Phase {
	phases := slices.Clone(r.Phases)
	// Names may repeat, and so may phases, but each run of one has a first epoch.
	phase := -1
	for _, record := range r.History {
		for skipped := 0; record.Epoch == 1 && skipped < len(phases); skipped++ {
			phase = (phase + 1) % len(phases)
			if phases[phase].Name == record.Phase {
				break
			}
		}
		phases[phase].History = append(phases[phase].History, record.Metrics)
	}
	return phases
}

func (r Run) facts() []Fact {
	var facts []Fact
	for _, set := range slices.Backward(r.sets()) {
		facts = append(facts, Fact{set.name + " items", Count(set.Len())})
	}
	inputs := r.predict().Inputs
	for _, input := range inputs {
		name := "input"
		if len(inputs) > 1 {
			name += " " + input.Name
		}
		facts = append(facts, Fact{name, Dimensions(input.Shape[1:])})
	}
	facts = append(facts, Fact{"seed", fmt.Sprint(r.Seed)})
	for _, key := range slices.Sorted(maps.Keys(r.Model.Settings)) {
		facts = append(facts, Fact{key, r.Model.Settings[key]})
	}
	return facts
}

func (r Run) predict() *modelfile.Function { return r.Model.Functions[modelfile.Predict] }

func (r Run) addIllustration(_ context.Context, page *Page) error {
	drawn, err := r.Net.Illustration()
	if err != nil {
		return fmt.Errorf("illustrating: %w", err)
	}
	if drawn == nil {
		return nil
	}
	figure := Figure{Title: drawn.Title, Caption: drawn.Caption, Text: drawn.Text}
	if images := drawn.Images; images != nil {
		if images.Dtype() != tensor.Float32 || images.Dims() != 4 {
			return fmt.Errorf("each image is %v%v, and must be float32[H W C]", images.Dtype(), []int(images.Shape()[1:]))
		}
		figure.Pictures = Pictures(images.Float32s(), images.Shape()[1:], 1)
	}
	page.Figures = append(page.Figures, figure)
	return nil
}
