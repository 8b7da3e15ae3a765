package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/report"
	"github.com/origo/origo/internal/tfevents"
)

const (
	reportFile = "report.html"
	eventsFile = "events.out.tfevents.origo"
)

// stage is how far a run has come.
type stage = report.State

const (
	running     = report.Running
	interrupted = report.Interrupted
	failed      = report.Failed
	finished    = report.Finished
)

// reporter remembers what has been published.
type reporter struct {
	logged                int // records of the history that the events file holds
	nextHistory, nextPage time.Time
}

// publish brings the events up to date, and the history and the page if they are due.
func (t *trainer) publish(ctx context.Context, stage stage) error {
	if err := whenDue(stage, &t.reporter.nextHistory, 0, func() error { return t.folder.writeHistory(t.History) }); err != nil {
		return err
	}
	if err := t.logEvents(); err != nil {
		return fmt.Errorf("TensorBoard's events: %w", err)
	}
	return whenDue(stage, &t.reporter.nextPage, 3*time.Second, func() error {
		html, err := t.page(ctx, stage).HTML()
		if err != nil {
			return err
		}
		return replaceFile(t.folder.path(reportFile), html)
	})
}

// whenDue keeps the rewriting of a file to a fortieth of the run, by waiting
// forty times as long as it took. When a run stops, every file is due.
func whenDue(stage stage, next *time.Time, leastWait time.Duration, rewrite func() error) error {
	start := time.Now()
	if stage == running && start.Before(*next) {
		return nil
	}
	err := rewrite()
	*next = time.Now().Add(max(leastWait, 40*time.Since(start)))
	return err
}

func (t *trainer) logEvents() error {
	var events []tfevents.Event
	for _, record := range t.History[t.reporter.logged:] {
		scalars := map[string]float64{}
		for name, v := range record.Metrics {
			scalars[record.Phase+"/"+name] = v
		}
		events = append(events, tfevents.Event{Step: record.Steps, Scalars: scalars})
	}
	write := tfevents.Append
	if t.reporter.logged == 0 {
		// A run that was killed has logged epochs that its checkpoint lacks.
		write = tfevents.Restore
	}
	t.reporter.logged = len(t.History)
	return write(t.folder.path(eventsFile), events)
}

// page gathers the report. What cannot be drawn is noted on it, since that is no
// reason to stop a run.
func (t *trainer) page(ctx context.Context, stage stage) report.Page {
	info, status := t.net.Info(), (*device.Device)(t.net.store.device).Status()
	page := report.Page{
		Model: cmp.Or(info.Name, "model"), State: stage, Updated: time.Now(), Steps: info.Steps, Parameters: info.Parameters,
		Device: fmt.Sprintf("%s (%s), %s", status.Name, status.Description, status.Precision),
		Phases: t.phaseHistories(), Facts: t.facts(), Metrics: info.Metrics,
	}
	if n := len(t.History); n > 0 {
		page.Results = report.ResultsOf("training", t.History[n-1].Metrics, info.Metrics)
	}
	if stage == failed {
		return page
	}
	for _, add := range []func(context.Context, *report.Page) error{t.addFinalResults, t.addPredictions, t.addBoundary, t.addPairs, t.addIllustration, t.addFilters} {
		if err := t.net.store.unnoticed(func() error { return add(ctx, &page) }); err != nil {
			page.Problems = append(page.Problems, "Part of this report is missing: "+err.Error())
		}
	}
	return page
}

// unnoticed runs programs that training must not depend on. It turns the random
// clock back afterwards, and frees the variables that they created.
func (s *Store) unnoticed(run func() error) error {
	before := maps.Clone(s.variables)
	defer s.drop(func(name string) bool { return before[name] == nil })
	clock, ticks := before[clockName], make([]int32, 1)
	if clock == nil {
		return run()
	}
	if err := read(ticks, clock); err != nil {
		return err
	}
	err := run()
	return cmp.Or(write(clock, ticks), err)
}

// namedSet is a set and its role in the run.
type namedSet struct {
	*data.Set
	name string
}

// sets lists the sets that the run has, the most telling first.
func (t *trainer) sets() []namedSet {
	all := []namedSet{{t.opts.Test, "test"}, {t.opts.Validation, "validation"}, {t.set, "training"}}
	return slices.DeleteFunc(all, func(s namedSet) bool { return s.Set == nil })
}

// addFinalResults measures the saved model, which after early stopping is not the last epoch's.
func (t *trainer) addFinalResults(ctx context.Context, page *report.Page) error {
	if page.State != finished {
		return nil
	}
	if first := t.sets()[0]; first.name != "training" {
		a, err := t.net.Assess(ctx, first.Set)
		if err != nil {
			return fmt.Errorf("measuring the %s data: %w", first.name, err)
		}
		page.Results, page.Verdict, page.Notes = nil, a.Verdict(), a.Notes()
		for _, r := range a.Results {
			page.Results = append(page.Results, report.Result{Set: first.name, Result: r})
		}
	}
	// A model that has learnt from the validation items would be flattered by them.
	mayHaveRefitted := t.opts.Refit && t.model.Phases[len(t.model.Phases)-1].Then != nil
	if t.opts.Test != nil && t.opts.Validation != nil && !mayHaveRefitted {
		figures, err := t.net.Evaluate(ctx, t.opts.Validation)
		if err != nil {
			return fmt.Errorf("measuring the validation data: %w", err)
		}
		page.Results = append(page.Results, report.ResultsOf("validation", withoutBaselines(figures), page.Metrics)...)
	}
	page.Results = append(page.Results, report.ResultsOf("", t.net.Info().Findings, page.Metrics)...)
	return nil
}

func (t *trainer) phaseHistories() (phases []report.Phase) {
	for _, p := range t.model.Phases {
		optimizer := cmp.Or(p.Optimizer.Method, "sgd")
		for _, name := range []string{"learning rate", "momentum", "Nesterov momentum", "weight decay", "clip norm", "max norm", "patience", "items"} {
			if v := p.numbers()[name]; v != 0 {
				optimizer += fmt.Sprintf(", %s %g", name, v)
			}
		}
		phases = append(phases, report.Phase{Name: p.Name, Epochs: p.Epochs, Steps: p.Steps, Batch: p.Batch, Optimizer: optimizer})
	}
	// Names may repeat, and so may phases, but each turn has a first epoch.
	phase := -1
	for _, record := range t.History {
		for skipped := 0; record.Epoch == 1 && skipped < len(phases); skipped++ {
			if phase = (phase + 1) % len(phases); phases[phase].Name == record.Phase {
				break
			}
		}
		phases[phase].History = append(phases[phase].History, record.Metrics)
	}
	phases[len(phases)-1].BestEpoch = t.Best.Epoch
	return phases
}

func (t *trainer) facts() (facts []report.Fact) {
	add := func(name, value string) { facts = append(facts, report.Fact{Name: name, Value: value}) }
	for _, set := range slices.Backward(t.sets()) {
		add(set.name+" items", report.Count(set.Len()))
	}
	add("input", report.Dimensions(t.data.input().Shape))
	add("seed", fmt.Sprint(t.opts.Seed))
	for _, key := range slices.Sorted(maps.Keys(t.model.Settings)) {
		add(key, t.model.Settings[key])
	}
	return facts
}
