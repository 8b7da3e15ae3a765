package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
)

// Evaluate finishes each of the model's measures over a set, most often as a mean.
// A "squared_error" comes back as its root, "rmse", in the targets' own units. With
// class weights, a "loss" also gives a "weighted_loss". [Net.Assess] says more.
func (n *Net) Evaluate(ctx context.Context, set *data.Set) (map[string]float64, error) {
	items, err := n.measurable(set)
	if err != nil {
		return nil, err
	}
	e := n.newEvaluation(ctx, items)
	if weights := n.header.ClassWeights; n.header.is(Classify) && len(weights) == len(n.header.Schema.Classes) {
		e.derive(metric.Loss, metric.WeightedLoss, func(int) (tally, error) { return &weightedTally{weights: weights}, nil })
	}
	if err := n.tally(ctx, n.header.measure(), e); err != nil {
		return nil, err
	}
	return e.figures()
}

// tally runs a function over the set. Its random draws start afresh each time, and the
// clock is put back, so a measure repeats itself and training does not depend on it.
func (n *Net) tally(ctx context.Context, f *modelfile.Function, e *evaluation) error {
	if err := n.store.check(); err != nil {
		return err
	}
	ticks := []int32{0}
	if clock := n.store.variables[clockName]; clock != nil {
		if err := cmp.Or(read(ticks, clock), write(clock, []int32{0})); err != nil {
			return err
		}
	}
	err := n.overBatches(ctx, f, outputNames(f), e.items, e.add)
	if clock := n.store.variables[clockName]; clock != nil {
		err = cmp.Or(err, write(clock, ticks))
	}
	return err
}

// evaluation tallies the results of a function over a set.
type evaluation struct {
	header *header
	items  *dataset
	// uses lists the figures that are made from each result.
	uses    map[string][]use
	tallies map[string]tally
}

// use is a figure's name, and the way to start its tally once a result's width is known.
type use struct {
	name  string
	start func(width int) (tally, error)
}

func (n *Net) newEvaluation(ctx context.Context, items *dataset) *evaluation {
	e := &evaluation{header: &n.header, items: items, uses: map[string][]use{}, tallies: map[string]tally{}}
	for name := range n.header.measure().Outputs {
		e.uses[name] = []use{{name, e.finishing(ctx, name, n.header.Metrics.Of(name).Finish)}}
	}
	return e
}

// derive makes a further figure from a result, unless the model measures one of that name.
func (e *evaluation) derive(result, name string, start func(width int) (tally, error)) {
	if !e.header.measures(name) {
		e.uses[result] = append(e.uses[result], use{name, start})
	}
}

func (e *evaluation) finishing(ctx context.Context, name string, finish metric.Finish) func(int) (tally, error) {
	return func(width int) (tally, error) { return e.newTally(ctx, name, finish, width) }
}

func (e *evaluation) add(batch *dataset, output *column) error {
	target := batch.target()
	if target != nil && e.header.is(Classify) && !e.items.isHeld() {
		if err := target.checkClasses(len(e.header.Schema.Classes), false); err != nil {
			return err
		}
	}
	result, values := output.Name, output.numbers()
	// A logit of -∞ rules its class out.
	areLogits := result == assessed && e.header.is(Classify) || e.header.Metrics.Of(result).Finish.TakesLogits()
	if slices.ContainsFunc(values, func(v float32) bool { return notFinite(v) && !(areLogits && v < 0) }) {
		return fmt.Errorf("the %s is not finite", strings.TrimPrefix(result, ownPrefix))
	}
	for _, u := range e.uses[result] {
		if e.tallies[u.name] == nil {
			t, err := u.start(output.width())
			if err != nil {
				return err
			}
			e.tallies[u.name] = t
		}
		e.tallies[u.name].add(values, target)
	}
	return nil
}

func (e *evaluation) figures() (map[string]float64, error) {
	var terms float64
	if count, ok := e.tallies[metric.Count].(*meanTally); ok {
		terms = count.sum
		if terms == 0 {
			return nil, fault.Inputf("the data has nothing to measure")
		}
	}
	figures, table := map[string]float64{}, e.header.Metrics
	for name, t := range e.tallies {
		figure, ok := t.figure(terms)
		if !ok || name == metric.Count {
			continue
		}
		if table.Of(name).Unit == metric.Target {
			figure *= e.header.Schema.TargetScales.Unit()
		}
		figures[table.Finished(name)] = figure
	}
	return figures, nil
}

func (h *header) measures(name string) bool {
	_, ok := h.measure().Outputs[name]
	return ok
}

// needsTargets reports whether a measure reads the targets, or is finished against them.
func (h *header) needsTargets() bool {
	for name := range h.measure().Outputs {
		if h.Metrics.Of(name).Finish.TakesLogits() {
			return true
		}
	}
	return h.measure().Reads(modelfile.Target)
}

// measurable checks a set, and keeps those of its columns that the measures read.
func (n *Net) measurable(set *data.Set) (*dataset, error) {
	if err := n.needRecordedCalls("measured"); err != nil {
		return nil, err
	}
	h := &n.header
	items, err := datasetOf(set)
	if err != nil {
		return nil, err
	}
	if err := items.inputs().fits(h.predict().Inputs); err != nil {
		return nil, err
	}
	switch {
	case !h.needsTargets():
		return items.inputs(), nil
	case !items.isLabelled():
		return nil, fault.Inputf("this model is measured against labels, and the data has none")
	}
	if err := items.targets().fits(h.measure().Ports(modelfile.Target)); err != nil {
		return nil, err
	}
	if !slices.Equal(set.Symbols, h.Schema.Symbols) {
		return nil, fault.Inputf("the data's symbols are not the model's: read it with the model's schema")
	}
	if items.target() == nil || !h.is(Classify) && !h.is(Transduce) {
		return items, nil
	}
	known := h.Schema.Classes
	if len(set.Classes) > len(known) || !slices.Equal(set.Classes, known[:len(set.Classes)]) {
		return nil, fault.Inputf("the data's classes are not the model's: read it with the model's schema")
	}
	return items, items.target().checkClasses(len(known), h.is(Transduce))
}
